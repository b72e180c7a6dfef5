// Package footnote owns finding a page's footnotes, and the marks in its text that refer to them. It changes nothing in the tree.
//
// A mark is known by its form: a number or a sign that is raised, or that its markup names as a footnote's.
// Its note comes later in the page. It is what the mark links to, or else has the same number in a list of notes.
package footnote

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const (
	maxMarks     = 20_000 // on a page; any more stay links
	maxNoteNodes = 2000   // anything larger is a part of the page
	nearStart    = 4      // how many nodes into an element its first part may lie
)

// A Note is one footnote.
type Note struct {
	// Label is a number that no other note has. It is the page's own, where that is free.
	Label string
	// Nodes are the siblings that make up the note.
	Nodes []*html.Node

	sign string // what the page's marks say, such as "3" or "*"
}

// Notes are the footnotes of a page, by the nodes that have a part in them.
type Notes struct {
	// ByMark has the note that each mark refers to. A sidenote is its own mark.
	ByMark map[*html.Node]*Note
	// ByNode has the note that each of [Note.Nodes] belongs to.
	ByNode map[*html.Node]*Note
	// Trimmed has what is left to say of a node in a note, once the note's number and its links back are taken out.
	Trimmed map[*html.Node]string
}

// MayBeMark reports whether n could refer to a footnote. A page with no such element needs no [Find].
func MayBeMark(n *html.Node) bool {
	switch n.DataAtom {
	case atom.A:
		return signOf(n) != "" && strings.Contains(htmltree.Attr(n, "href"), "#")
	case atom.Sup:
		return signOf(n) != ""
	case atom.Label:
		return isSidenoteToggle(n)
	case atom.Span:
		return isSidenote(n)
	}
	return false
}

// Find returns the footnotes of a document. resolve makes a reference absolute.
func Find(root *html.Node, resolve func(ref string) string) *Notes {
	f := finder{
		Notes:   &Notes{ByMark: map[*html.Node]*Note{}, ByNode: map[*html.Node]*Note{}, Trimmed: map[*html.Node]string{}},
		resolve: resolve,
		byID:    map[string]*link{},
	}
	for n := range htmltree.Elements(root) {
		f.visit(n)
	}
	f.addLinked()
	f.addNumbered()
	f.label()
	return f.Notes
}

type finder struct {
	*Notes
	resolve func(ref string) string
	all     []*Note
	marks   int

	byID     map[string]*link
	links    []*link      // those whose target has been found
	unlinked []*html.Node // raised numbers
	lists    []*html.Node // what may be followed by numbered notes
}

func (f *finder) visit(n *html.Node) {
	f.noteTarget(n)
	if len(f.unlinked) > 0 && len(f.lists) < maxMarks && mayOpenNotes(n) {
		f.lists = append(f.lists, n)
	}
	if f.marks == maxMarks || !MayBeMark(n) {
		return
	}
	f.marks++
	switch n.DataAtom {
	case atom.A:
		f.noteLink(n)
	case atom.Sup:
		f.noteRaised(n)
	case atom.Span:
		f.addSidenote(n)
	}
}

// add makes a note of nodes, unless they are too much for one or belong to another.
func (f *finder) add(sign string, nodes, marks []*html.Node) {
	if !isNote(nodes) || f.ByNode[nodes[0]] != nil {
		return
	}
	note := &Note{Nodes: nodes, sign: sign}
	f.all = append(f.all, note)
	for _, n := range nodes {
		f.ByNode[n] = note
	}
	for _, mark := range marks {
		f.ByMark[mark] = note
	}
	f.trim(note)
}

func isNote(nodes []*html.Node) bool {
	size, hasText := 0, false
	for _, n := range nodes {
		size += 1 + htmltree.CountNodes(n, maxNoteNodes)
		if size > maxNoteNodes || isHeading(n) || htmltree.Find(n, maxNoteNodes, isHeading) != nil {
			return false
		}
		hasText = hasText || htmltree.HasText(n, nil)
	}
	return hasText
}

func isHeading(n *html.Node) bool { return htmltree.HeadingLevel(n) > 0 }

// label gives the notes their own numbers first, and the others the numbers that are left.
func (f *finder) label() {
	taken := map[string]bool{}
	for _, note := range f.all {
		if isNumber(note.sign) && !taken[note.sign] {
			note.Label, taken[note.sign] = note.sign, true
		}
	}
	next := 1
	for _, note := range f.all {
		for ; note.Label == ""; next++ {
			if label := strconv.Itoa(next); !taken[label] {
				note.Label = label
			}
		}
	}
}

// sign matches what a mark may say, such as 3, [3], (a), † or [note 3]. A caret is what a raised number has been given.
var sign = regexp.MustCompile(`^\^?[\[(]?(\d{1,4}|[a-z]|[ivx]{2,5}|[*†‡§]{1,3})[\])]?[.:]?$|^\[(\pL{1,8} \d{1,3})\]$`)

// signOf returns what n says, without brackets, if that is all that a mark would say. Otherwise it returns "".
func signOf(n *html.Node) string {
	const mostNodes = 12
	text := htmltree.FirstText(n, mostNodes)
	if text == nil || !mayOpenSign(strings.TrimSpace(text.Data)) || htmltree.HasMoreNodes(n, mostNodes) {
		return ""
	}
	match := sign.FindStringSubmatch(strings.TrimSpace(htmltree.RawText(n)))
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}

// mayOpenSign spares most links the regular expression, since they begin with a word.
func mayOpenSign(text string) bool {
	const longest = 16
	first, size := utf8.DecodeRuneInString(text)
	return len(text) <= longest && (!unicode.IsLetter(first) && first != '_' || size == len(text) || strings.Trim(text, "ivx.:") == "")
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
