package layout

import (
	"regexp"
	"slices"
	"strings"
)

var noteSign = regexp.MustCompile(`^(\d{1,4}|[*∗†‡§¶]{1,3}|[a-z])\.?$`)

// takeNotes moves the footnotes at the foot of a column into the document.
// A footnote is in small type, or under a short rule, and starts with a sign that is raised somewhere above.
func (r *Reader) takeNotes(c *column) {
	start := len(c.lines)
	for start > 0 && c.lines[start-1].rows == nil && c.lines[start-1].size < 0.97*c.body.size {
		start--
	}
	rule := c.lineUnderShortRule()
	if rule > 0 {
		start = rule
	}
	if start == len(c.lines) {
		return
	}
	signs := c.raisedSigns(c.lines[start].Top)
	first := slices.IndexFunc(c.lines[start:], func(l *line) bool { return signs[signOf(l)] && c.notes[signOf(l)] == nil })
	// Small type with no sign, under the rule, goes on from the page before.
	isUnderRule := rule > 0 && c.lines[rule].size < 0.97*c.body.size
	goesOn := isUnderRule && r.note != nil && r.note.column.Number >= c.Number-1 && (first > 0 || c.lines[rule].startsLower())
	switch {
	case goesOn:
	case first < 0:
		return
	default:
		start += first
	}
	r.readNotes(c, c.lines[start:], signs)
	c.lines = c.lines[:start]
}

// readNotes lays out each footnote as a document of its own, since one may have paragraphs, lists and code.
func (r *Reader) readNotes(c *column, lines []*line, signs map[string]bool) {
	for len(lines) > 0 {
		part := *c
		length := c.noteLength(lines, signs)
		part.lines = slices.Clone(lines[:length])
		lines = lines[length:]
		if first := part.lines[0]; signs[signOf(first)] && c.notes[signOf(first)] == nil {
			note := &Note{Page: c.Number}
			c.notes[signOf(first)] = note
			r.doc.Notes = append(r.doc.Notes, note)
			r.note = &Reader{ctx: r.ctx, stats: r.stats, isNote: true}
			part.lines[0] = newLine(first.words[1:])
		}
		r.note.readColumn(&part)
		r.note.closeTable()
		r.doc.Notes[len(r.doc.Notes)-1].Blocks = r.note.doc.Blocks
	}
}

// noteLength counts the lines before the next footnote. A line of text may also start with a number.
func (c *column) noteLength(lines []*line, signs map[string]bool) int {
	for i := 1; i < len(lines); i++ {
		l, above := lines[i], lines[i-1]
		sign := signOf(l)
		isNew := signs[sign] && c.notes[sign] == nil && sign != signOf(lines[0])
		if isNew && (l.isRaised(l.words[0]) || above.endsSentence() || c.right-above.Right > l.firstWordWidth()) {
			return i
		}
	}
	return len(lines)
}

// signOf returns the sign with which a line starts, or "".
func signOf(l *line) string {
	if len(l.words) < 2 || !noteSign.MatchString(l.words[0].Text) {
		return ""
	}
	return strings.TrimSuffix(l.words[0].Text, ".")
}

// raisedSigns returns the signs that are raised in the page's text, above a place in the column or in another column.
func (c *column) raisedSigns(above float64) map[string]bool {
	signs := map[string]bool{}
	for _, p := range c.phrases {
		if p.Top >= above && p.Left < c.right && p.Right > c.left {
			continue
		}
		for _, l := range p.textLines() {
			for _, w := range l.words {
				if l.isRaised(w) && noteSign.MatchString(w.Text) {
					signs[w.Text] = true
				}
			}
		}
	}
	return signs
}

// lineUnderShortRule returns the index of the line under the rule that parts footnotes from text, or 0.
func (c *column) lineUnderShortRule() int {
	for _, rule := range slices.Backward(c.Rules) {
		const shortest = 3
		width := rule.Width()
		if width < shortest*c.body.size || width > 0.55*(c.right-c.left) || !near(rule.Left, c.left, 2) || rule.Top < c.Height/3 {
			continue
		}
		under := slices.IndexFunc(c.lines, func(l *line) bool { return l.baseline > rule.Bottom })
		if under <= 0 || slices.ContainsFunc(c.lines[under:], func(l *line) bool { return l.rows != nil || l.size > 1.02*c.body.size }) {
			continue
		}
		isUnderline := rule.Top-c.lines[under-1].baseline < 0.25*c.body.size
		if l := c.lines[under]; !isUnderline && (l.size < 0.97*c.body.size || signOf(l) != "" && l.isRaised(l.words[0])) {
			return under
		}
	}
	return 0
}
