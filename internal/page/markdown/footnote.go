package markdown

import (
	"regexp"
	"slices"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/footnote"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// footnotes are a page's notes, and how far each has been written.
type footnotes struct {
	*footnote.Notes
	referred []*footnote.Note // in the order of their first marks
	states   map[*footnote.Note]noteState
	open     *footnote.Note // the one that is being written
}

type noteState int

const (
	unreferred noteState = iota
	referred
	written
)

// footnotePart deals with n if it has a part in a footnote, and reports whether it has. The page is
// searched for notes only once something that could be a mark is met.
func (r *renderer) footnotePart(n *html.Node) bool {
	if r.notes == nil {
		if n.Type != html.ElementNode || !footnote.MayBeMark(n) {
			return false
		}
		r.notes = &footnotes{Notes: footnote.Find(htmltree.Top(n), r.Resolve), states: map[*footnote.Note]noteState{}}
	}
	f := r.notes
	if text, ok := f.Trimmed[n]; ok && f.open != nil {
		r.para.text(text, r.style)
		return true
	}
	if note := f.ByMark[n]; note != nil && note != f.open && !r.Omit[n] {
		r.writeMark(note)
		return true
	}
	// A note whose marks have all been left out is ordinary text, or it would not be shown.
	note := f.ByNode[n]
	if note == nil || note == f.open || f.states[note] == unreferred {
		return false
	}
	if f.states[note] == referred && f.open == nil && !r.inCell && r.heading == 0 {
		r.writeNote(note)
	}
	return true
}

func (r *renderer) writeMark(note *footnote.Note) {
	f := r.notes
	if f.states[note] == unreferred {
		f.states[note] = referred
		f.referred = append(f.referred, note)
	}
	mark := "[^" + note.Label + "]"
	if !r.para.endsIn(mark) { // a sidenote has several parts that each stand for it
		r.para.markup(mark, style{marks: r.style.marks})
	}
}

// writeRemainingNotes writes the notes that the text refers to, but that could not stand where the page has them.
func (r *renderer) writeRemainingNotes() {
	// A note may refer to more.
	for i := 0; r.notes != nil && i < len(r.notes.referred) && !r.isFull(); i++ {
		if note := r.notes.referred[i]; r.notes.states[note] == referred {
			r.writeNote(note)
		}
	}
}

func (r *renderer) writeNote(note *footnote.Note) {
	r.endBlock()
	outerList, outerStyle := r.list, r.style
	if outerList != nil {
		r.doc.popTo(outerList.depth)
		outerList.number++
	}
	depth, start := len(r.doc.frames), len(r.doc.out)
	r.doc.push("[^"+note.Label+"]: ", "    ")
	r.notes.open, r.notes.states[note] = note, written
	r.list, r.style = nil, style{}
	for _, n := range note.Nodes {
		if n.Type == html.ElementNode && r.Omit[n] {
			r.element(n)
		} else {
			r.node(n)
		}
	}
	r.endBlock()
	r.doc.popTo(depth)
	r.doc.out = breakAddress(r.doc.out, start)
	r.notes.open, r.list, r.style = nil, outerList, outerStyle
}

var openingAddress = regexp.MustCompile(`^[^\[]*\[\^\d+\]: ([a-zA-Z][a-zA-Z0-9+.-]*:)\S`)

// breakAddress puts a space into the first word of the note at start, if that is an address such as a script's.
// Markdown that has no footnotes would make the note's mark a link to it.
func breakAddress(out []byte, start int) []byte {
	match := openingAddress.FindSubmatchIndex(out[start:])
	if match == nil {
		return out
	}
	if scheme := string(out[start+match[2] : start+match[3]]); scheme == "http:" || scheme == "https:" {
		return out
	}
	return slices.Insert(out, start+match[3], ' ')
}
