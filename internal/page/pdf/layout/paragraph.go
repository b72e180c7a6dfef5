package layout

import (
	"slices"
	"strings"
)

const (
	// shortestFullLine is the width below which a line ends where its writer ended it, as in an address.
	shortestFullLine = 9
	widestLeading    = 2.4
)

// A paragraph is a block of text that may still get more lines.
type paragraph struct {
	*Block
	column      *column // that of its last line
	first, last *line
	lines       int
	lastRight   float64 // where the line before the last ended
	leading     float64 // the distance between its first two lines
	isItem      bool
}

// addText adds a line that is neither code nor in a table.
func (r *Reader) addText(l *line) {
	c := r.column
	r.code = nil
	l = withoutLeaders(l)
	m := c.markerOf(l)
	if p := r.paragraph; p != nil {
		if j, ok := r.continues(p, l); ok && !m.startsItem(p, l, j) {
			p.add(c, l, j)
			return
		}
	}
	if m == nil && r.resumes(l) {
		r.paragraph.add(c, l, r.paragraph.jointWith(l))
		return
	}
	b := &Block{Page: c.Number}
	p := &paragraph{Block: b, first: l}
	b.look = c.lookOf(l)
	if m != nil && (b.look == nil || m.isBullet && l.heading == nil) {
		b.look = nil
		l = r.openItem(b, m, l)
		p.isItem = true
	} else {
		b.Depth = r.depthAt(l, b.look)
	}
	r.doc.Blocks = append(r.doc.Blocks, b)
	p.add(c, l, lineBreak)
	r.interrupt()
	r.paragraph = p
}

// interrupt closes the open paragraph. If that stops in the middle of a sentence at the end of a column,
// it may still go on after the tables and captions at the top of the next.
func (r *Reader) interrupt() {
	p := r.paragraph
	r.paragraph = nil
	if p != nil && p.lines > 1 && p.column != r.column && !p.last.endsSentence() && p.column.right-p.last.Right < p.last.size {
		r.interrupted, r.interruptedIn = p, r.column.Number
	}
}

// resumes reports whether a line goes on with the paragraph that was interrupted, and makes that the open one.
func (r *Reader) resumes(l *line) bool {
	p := r.interrupted
	if p == nil || r.interruptedIn != r.column.Number || !l.startsLower() || !near(l.size, p.last.size, 0.2) {
		return false
	}
	if l.Left-r.column.left > l.size/2 || r.column.right-l.Right > 2*l.size && !l.endsSentence() {
		return false
	}
	r.paragraph, r.interrupted = p, nil
	return true
}

func (p *paragraph) add(c *column, l *line, j joint) {
	if p.look != nil && p.lines > 0 {
		p.look = p.look.with(c, l)
		if p.look != nil && j == lineBreak {
			j = raggedWrap
		}
	}
	c.addLine(&p.Text, l, j)
	if p.lines == 1 && c == p.column {
		p.leading = l.baseline - p.last.baseline
	}
	if p.last != nil {
		p.lastRight = p.last.Right
	}
	p.column, p.last = c, l
	p.lines++
}

// continues reports whether a line goes on with a paragraph, and how.
func (r *Reader) continues(p *paragraph, l *line) (joint, bool) {
	c := r.column
	if l.heading != nil || p.last.heading != nil {
		return raggedWrap, l.heading == p.last.heading
	}
	j := p.jointWith(l)
	isSamePage := p.column.sheet == c.sheet
	if block := l.tag().Block; isSamePage && block != 0 && p.last.tag().Block != 0 && !p.isCutInSentence(l, j) {
		return j, block == p.last.tag().Block
	}
	if !near(l.size, p.last.size, 0.09*l.size) && !(p.isCutInSentence(l, j) && near(l.size, p.last.size, 0.2*l.size)) {
		return j, false
	}
	if isSamePage && l.baseline > p.last.baseline && (c == p.column || l.overlapX(p.last.Box) > 0) {
		return j, p.goesOnBelow(l, j, r.stats.leading(l.size))
	}
	return j, p.goesOnElsewhere(c, l, j)
}

// jointWith says whether the paragraph's last line was full, so that the first word of the next had no room on it.
func (p *paragraph) jointWith(next *line) joint {
	c, last := p.column, p.last
	if endsInLeaders(last) || last.Width() < shortestFullLine*last.size {
		return lineBreak
	}
	const exactly = 0.15
	isFlushWith := func(right float64) bool { return near(last.Right, right, exactly*last.size) }
	room := c.right - last.Right
	isOpen := !last.endsSentence()
	switch {
	case c.isJustified && room < exactly*last.size, isFlushWith(p.lastRight), isFlushWith(next.Right) && next.Width() > last.Width()*0.8:
		return justifiedWrap
	case c.isJustified && !isOpen && room > last.size && !near(room, last.Left-c.left, last.size):
		return lineBreak
	case room < next.firstWordWidth():
		return raggedWrap
	case isOpen && room-(last.Left-c.left) < next.firstWordWidth() && last.Width() > 2*shortestFullLine*last.size:
		return raggedWrap // it is indented on both sides
	case isOpen && next.startsLower() && room < 0.3*(c.right-c.left):
		return raggedWrap
	default:
		return lineBreak
	}
}

// isCutInSentence reports whether the paragraph's last line is full, and its sentence goes on in the next.
func (p *paragraph) isCutInSentence(next *line, j joint) bool {
	return j != lineBreak && !p.last.endsSentence() && next.startsLower() && !p.isItem
}

// goesOnBelow is continues for the line under the paragraph's last.
func (p *paragraph) goesOnBelow(l *line, j joint, leading float64) bool {
	last := p.last
	limit := 1.1*max(leading, p.leading) + 0.3
	switch {
	case p.look != nil:
		limit = max(limit, 1.5*l.size)
	case j != lineBreak && !last.endsSentence() && p.lines == 1 && last.Width() > 2*shortestFullLine*l.size:
		limit = max(limit, widestLeading*l.size) // this paragraph may be spaced unlike the others
	case j != lineBreak && !last.endsSentence():
		limit = max(limit, min(1.45*leading, 2*l.size)) // a formula may have pushed the lines apart
	}
	if l.baseline-last.baseline > limit {
		return false
	}
	const indent = 0.5
	isAligned := near(l.Left, last.Left, indent*l.size) || near(l.centerX(), last.centerX(), 0.2*l.size) && !near(l.Right, last.Right, 1)
	if l.isBold() != last.isBold() && (j == lineBreak || p.look != nil && !l.startsLower()) {
		return false
	}
	if j == lineBreak {
		return (isAligned || near(l.Right, last.Right, 1)) && !last.endsSentence() || endsInLeaders(last) && endsInLeaders(l)
	}
	// Only a first line is indented, or hangs out.
	return isAligned || p.lines == 1 && (l.Left < last.Left || !last.endsSentence() || p.hangsAt(l)) || p.isCutInSentence(l, j)
}

// hangsAt reports whether a line starts under a word of the first line, as it does after a term or a number.
func (p *paragraph) hangsAt(l *line) bool {
	return slices.ContainsFunc(p.first.words[:min(len(p.first.words), 6)], func(w *Word) bool { return near(w.Left, l.Left, 0.5) })
}

// goesOnElsewhere is continues for the first line of another column or page.
func (p *paragraph) goesOnElsewhere(c *column, l *line, j joint) bool {
	last := p.last
	if j == lineBreak || p.look != nil || l.isBold() != last.isBold() {
		return false
	}
	isIndented := l.Left-c.left > last.Left-p.column.left+0.5*l.size
	if !last.endsSentence() {
		return l.startsLower() || !isIndented && (j == justifiedWrap || p.lines > 1 || l.Width() > shortestFullLine*l.size)
	}
	isOutdented := p.lines > 1 && l.Left-c.left < last.Left-p.column.left-0.5*l.size
	return j == justifiedWrap && !isIndented && !isOutdented
}

// leaders stands for the row of dots that leads to a page number or a price.
const leaders = "…"

// withoutLeaders returns a line with any row of dots made short.
func withoutLeaders(l *line) *line {
	start, end := leadersIn(l)
	if start == end {
		return l
	}
	short := *l.words[start]
	short.Text, short.IsJoined = strings.TrimRight(short.Text, leaderDots)+leaders, false
	short.Right = l.words[end-1].Right
	changed := *l
	changed.words = slices.Concat(l.words[:start], []*Word{&short}, l.words[end:])
	return &changed
}

const leaderDots = ".·…"

// leadersIn returns the words of a line that are a row of dots. The first may have text before its dots.
func leadersIn(l *line) (start, end int) {
	const fewestDots = 5
	var dots int
	for i, w := range l.words {
		rest := strings.TrimRight(w.Text, leaderDots)
		if rest != "" && dots >= fewestDots {
			return start, i
		}
		if rest != "" {
			start, dots = i+1, 0
			if len(w.Text)-len(rest) < fewestDots {
				continue
			}
			start = i
		}
		dots += len(w.Text) - len(rest)
		if i+2 == len(l.words) && i > start && rest == "" && newLine(l.words[i+1:]).isNumeric() {
			return start, i + 1 // a long entry leaves room for only a few
		}
	}
	return 0, 0
}

// endsInLeaders reports whether a line that has been through withoutLeaders is an entry in a table of contents, or the like.
func endsInLeaders(l *line) bool {
	return slices.ContainsFunc(l.words, func(w *Word) bool { return strings.HasSuffix(w.Text, leaders) && w.Width() > 2*w.Size })
}
