package layout

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxCodeIndent bounds the spaces that stand for one gap.
const maxCodeIndent = 120

// A listing is a block of code that may still get more lines.
type listing struct {
	*Block
	column *column
	last   *line
	left   float64 // where a line with no indent starts
}

// addCode adds the first of some lines to a listing, and reports whether it is code.
func (r *Reader) addCode(lines []*line) bool {
	c, l := r.column, lines[0]
	if c.body.isMonospace || l.heading != nil {
		return false
	}
	open := r.code
	if open == nil || !open.takes(c, l) {
		if !r.startsListing(lines) {
			return false
		}
		r.interrupt()
		open = &listing{Block: &Block{Kind: Code, Page: c.Number, Depth: r.depthAt(l, nil)}}
		r.doc.Blocks = append(r.doc.Blocks, open.Block)
		r.code = open
	}
	open.add(c, lines)
	return true
}

// isCode reports whether a line is monospace, but for a comment, which is sometimes set as text.
func isCode(l *line) bool {
	if l.rows != nil || !l.words[0].Font.IsMonospace {
		return l.rows == nil && l.monospaceShare() > 0.9 && markerWord(l) == nil
	}
	text := slices.IndexFunc(l.words, func(w *Word) bool { return !w.Font.IsMonospace })
	return text < 0 || slices.Contains([]string{"#", "##", "//", "/*", ";;"}, l.words[text-1].Text) || l.monospaceShare() > 0.85
}

func (r *Reader) startsListing(lines []*line) bool {
	l := lines[0]
	if r.isNote && len(r.doc.Blocks) == 0 {
		return false // a footnote that is only a URL is no listing
	}
	if start, end := leadersIn(l); start != end && l.monospaceShare() < 1 {
		return false
	}
	if p := r.paragraph; p != nil {
		// A long name may fill a line of a paragraph.
		j, ok := r.continues(p, l)
		if ok && j != lineBreak && l.baseline-p.last.baseline < 1.15*r.stats.leading(p.last.size) && !p.last.endsSentence() {
			return false
		}
	}
	if len(lines) == 1 {
		return isCode(l)
	}
	next := lines[1]
	isTight := next.baseline-l.baseline < 1.45*max(l.size, next.size)
	if isCode(next) && isTight {
		return isCode(l) || r.column.mayBeCode(l)
	}
	isTerm := next.Left > l.Left+l.size && next.baseline-l.baseline < 2*next.size && !isCode(next)
	startsSentence := isTight && l.monospaceShare() < 1 && r.column.right-l.Right < next.firstWordWidth()
	return isCode(l) && !isTerm && !startsSentence
}

// mayBeCode reports whether a line that is partly text, as placeholders are, is code if it stands beside some.
func (c *column) mayBeCode(l *line) bool {
	return l.rows == nil && l.words[0].Font.IsMonospace && (l.monospaceShare() > 0.6 || c.right-l.Right > 4*l.size && !l.endsSentence())
}

func (open *listing) takes(c *column, l *line) bool {
	if c != open.column {
		return isCode(l)
	}
	distance := (l.baseline - open.last.baseline) / l.size
	const tight, withEmptyLines = 1.45, 4.2
	return isCode(l) && distance < withEmptyLines || c.mayBeCode(l) && distance < tight
}

// add writes the first of some lines, with spaces for its indent and its gaps.
func (open *listing) add(c *column, lines []*line) {
	l := lines[0]
	style := Style{Page: c.Number}
	if open.column == nil {
		open.left = listingLeft(lines)
	} else if c != open.column {
		open.left = min(listingLeft(lines), open.left+c.shiftFrom(open.column))
	}
	if open.last != nil {
		open.Text.add("\n", style)
	}
	const usualLeading = 1.2
	if c == open.column && l.baseline-open.last.baseline > 1.5*usualLeading*l.size {
		open.Text.add("\n", style)
	}
	open.column, open.last = c, l
	if c.isMirrored {
		open.Text.add(c.plainText(l), style)
		return
	}
	width, end := characterWidth(l), open.left
	for i, w := range l.words {
		spaces := int(min(max(math.Round((w.Left-end)/width), 0), maxCodeIndent))
		if spaces == 0 && l.hasSpaceBefore(i) {
			spaces = 1
		}
		open.Text.add(strings.Repeat(" ", spaces)+plainLetters(w.Text), style)
		end = w.Right
	}
}

// listingLeft returns the least indent of the code with which some lines start.
func listingLeft(lines []*line) float64 {
	left := lines[0].Left
	for i := 1; i < len(lines) && isCode(lines[i]) && lines[i].baseline-lines[i-1].baseline < 4.2*lines[i].size; i++ {
		left = min(left, lines[i].Left)
	}
	return left
}

func characterWidth(l *line) float64 {
	width, longest := 0.6*l.size, 0
	for _, w := range l.words {
		if length := utf8.RuneCountInString(w.Text); w.Font.IsMonospace && length > longest {
			width, longest = w.Width()/float64(length), length
		}
	}
	return max(width, 0.1*l.size)
}
