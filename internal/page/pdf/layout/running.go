package layout

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	marginShare    = 0.2 // of the page's height, at the top and at the bottom
	maxMarginLines = 5   // in each
	maxRunning     = 20  // texts that are kept of the running headers and footers
	maxFrontMatter = 60  // by how much a printed page number may differ from the page's place in the file
)

// numberPattern also matches the Roman numbers of front matter.
var numberPattern = regexp.MustCompile(`\d{1,9}|\b[ivxl]{1,7}\b`)

// margins are the lines at the top and the bottom of a page, from its edge inwards. They outlive the page's words.
type margins struct {
	page   int
	edges  [2][]*marginLine
	turned []string
}

// A marginLine is a line that may be a running header or footer.
type marginLine struct {
	text           string
	pattern        string // the text without its numbers
	numbers        []int
	outerNumbers   []int // those with which it starts or ends
	baseline, size float64
	first, last    int // the orders of its first and last words, by which its phrases are found again
	Box
	isApart    bool // a gap parts it from the next line inwards
	isParted   bool // it has a wide gap in it
	isArtifact bool
	isRunning  bool
}

func (s *sheet) findMargins() *margins {
	m := &margins{page: s.Number}
	for _, w := range s.turned[:min(len(s.turned), maxRunning)] {
		m.turned = append(m.turned, w.Text)
	}
	lines := linesOf(s.phrases)
	for side := range m.edges {
		for i, l := range lines[:min(len(lines), maxMarginLines)] {
			if l.Bottom > marginShare*s.Height && l.Top < (1-marginShare)*s.Height || (l.Top < s.Height/2) != (side == 0) {
				break
			}
			edge := newMarginLine(l)
			// A browser prints the date and the address at the very edge of the paper.
			const rim = 0.04
			edge.isArtifact = edge.isArtifact || edge.isParted && l.size <= 9 && (l.Bottom < rim*s.Height || l.Top > (1-rim)*s.Height)
			edge.isApart = i+1 == len(lines) || isApart(l, lines[i+1])
			m.edges[side] = append(m.edges[side], edge)
		}
		slices.Reverse(lines)
	}
	return m
}

// isApart reports whether there is a gap between two lines, which are not rows of one table.
func isApart(outer, inner *line) bool {
	gap := -outer.overlapY(inner.Box) / min(outer.size, inner.size)
	const tableColumns, widestRowGap, gapInText = 2, 2, 0.7
	if len(phrasesOf(outer.words)) >= tableColumns && len(phrasesOf(inner.words)) >= tableColumns && inner.rows == nil {
		return gap > widestRowGap
	}
	return gap > gapInText
}

func newMarginLine(l *line) *marginLine {
	m := &marginLine{text: l.String(), baseline: l.baseline, size: l.size, first: l.first, last: l.last, Box: l.Box}
	m.isArtifact = l.tag().IsArtifact && l.rows == nil
	m.isParted = hasWideGap(l)
	m.pattern = numberPattern.ReplaceAllString(m.text, "")
	for _, at := range numberPattern.FindAllStringIndex(m.text, -1) {
		number := parseNumber(m.text[at[0]:at[1]])
		m.numbers = append(m.numbers, number)
		if (at[0] == 0 || at[1] == len(m.text)) && l.rows == nil {
			m.outerNumbers = append(m.outerNumbers, number)
		}
	}
	return m
}

func parseNumber(text string) int {
	if number, err := strconv.Atoi(text); err == nil {
		return number
	}
	var sum, highest int
	for _, digit := range slices.Backward([]byte(text)) {
		value := [...]int{1, 5, 10, 50}[strings.IndexByte("ivxl", digit)]
		if value < highest {
			value = -value
		}
		sum += value
		highest = max(highest, value)
	}
	return sum
}

// isBareNumber reports whether the line is a number or two with no words, such as "- 3 -" or "3 / 12".
func (m *marginLine) isBareNumber() bool {
	return len(m.numbers) > 0 && len(m.numbers) <= 2 && strings.Trim(m.pattern, " -–—/|[]()") == ""
}

// repeats reports whether a line, which is a number of pages later than o, is the same but for its page number.
func (m *marginLine) repeats(o *marginLine, page, later int) bool {
	if m.pattern != o.pattern || len(m.numbers) != len(o.numbers) {
		return false
	}
	for i, number := range m.numbers {
		if number != o.numbers[i] && (number != o.numbers[i]+later || !m.mayBePageNumber(number, page)) {
			return false
		}
	}
	return true
}

// countsPages reports whether both lines start or end with their page's number, whatever else they say.
func (m *marginLine) countsPages(o *marginLine, page, later int) bool {
	return slices.ContainsFunc(m.outerNumbers, func(number int) bool {
		return m.mayBePageNumber(number, page) && slices.Contains(o.outerNumbers, number-later)
	})
}

// mayBePageNumber tells a page's number from that of an invoice, which may also go up by one on each page.
func (m *marginLine) mayBePageNumber(number, page int) bool {
	return number <= page+maxFrontMatter || m.isBareNumber()
}

// dropRunning removes a page's running headers, footers, number and watermark.
func (r *Reader) dropRunning(s *sheet) {
	for side, edge := range s.margins.edges {
		running := 0
		for i, m := range edge {
			if !r.isRunning(s, side, m) {
				break
			}
			if m.isApart || m.isArtifact {
				running = i + 1
			}
		}
		for _, m := range edge[:running] {
			m.isRunning = true
			r.dropMarginLine(s, m)
		}
	}
	s.turned = slices.DeleteFunc(s.turned, func(w *Word) bool {
		repeats := count(r.margins, func(m *margins) bool { return slices.Contains(m.turned, w.Text) })
		if repeats > 1 && repeats*2 > len(r.margins) {
			r.keepRunning(w.Text)
			return true
		}
		return false
	})
}

func (r *Reader) dropMarginLine(s *sheet, m *marginLine) {
	var dropped []*line
	s.phrases = slices.DeleteFunc(s.phrases, func(l *line) bool {
		isPart := l.first >= m.first && l.last <= m.last && isLevel(l.Box, m.Box)
		if isPart {
			dropped = append(dropped, l)
		}
		return isPart
	})
	for _, l := range dropped {
		if !newMarginLine(l).isBareNumber() {
			r.keepRunning(s.plainText(l))
		}
	}
}

// keepRunning notes a running text, unless one that differs only in its numbers is there. A footer may be all that names a bank account.
func (r *Reader) keepRunning(text string) {
	if len(r.doc.Running) == maxRunning {
		return
	}
	pattern := numberPattern.ReplaceAllString(text, "")
	if !slices.ContainsFunc(r.doc.Running, func(kept string) bool { return numberPattern.ReplaceAllString(kept, "") == pattern }) {
		r.doc.Running = append(r.doc.Running, text)
	}
}

func (r *Reader) isRunning(s *sheet, side int, m *marginLine) bool {
	if m.isArtifact || m.isBareNumber() && m.numbers[0] == s.Number {
		return true
	}
	if s.namesOwnPage(side, m) {
		return true
	}
	seen := r.sightingsOf(s, side, m)
	enough := min(2, max(1, len(r.margins)-2))
	if m != s.margins.edges[side][0] {
		enough = max(enough, len(r.margins)/3)
	}
	const manyPages = 4
	switch {
	case m.size > 1.25*s.body.size: // it may be the title of several slides
		return seen.repeated >= 2 && seen.repeated >= len(r.margins)-2
	case seen.repeated+seen.numbered >= max(enough, seen.inText):
		return true
	case seen.inPlace >= max(manyPages, seen.inText) && m.size <= 1.05*s.body.size:
		return true // a header that names the section may stand only once, but it stands where the others do
	default:
		return m.isBareNumber() && r.isCounted(s.Number, m.numbers[0])
	}
}

// sightings count what other pages have in the place of a line.
type sightings struct {
	repeated int // the same text
	numbered int // other text, with the page's number
	inPlace  int // another running line
	inText   int // a part of the page's content
}

func (r *Reader) sightingsOf(s *sheet, side int, m *marginLine) sightings {
	tolerance := 2.0 // in points
	if s.IsScanned {
		tolerance = 12
	}
	var seen sightings
	for _, other := range r.margins {
		later := s.Number - other.page
		for _, o := range other.edges[side] {
			isAlike := near(m.baseline, o.baseline, tolerance) && near(m.size, o.size, tolerance/2)
			switch {
			case later == 0:
			case isAlike && m.repeats(o, s.Number, later):
				seen.repeated++
			case isAlike && m.countsPages(o, s.Number, later):
				seen.numbered++
			case isAlike && o.isRunning:
				seen.inPlace++
			case m.overlapY(o.Box) > 0 && (!o.isApart || later > 0) && !o.isRunning:
				seen.inText++
			}
		}
	}
	return seen
}

// namesOwnPage reports whether the outermost line is in small type and has the page's place in the file: in a
// corner, or among a few words at the very foot. A short file has too few pages for it to be seen to repeat.
func (s *sheet) namesOwnPage(side int, m *marginLine) bool {
	if m != s.margins.edges[side][0] || m.size > 1.05*s.body.size {
		return false
	}
	const fewWords, foot = 4, 0.9
	isAtFoot := m.Top > foot*s.Height && len(strings.Fields(m.text)) <= fewWords && len(m.numbers) > 0 && m.numbers[0] == s.Number
	return isAtFoot || s.Number > 1 && m.isParted && slices.Contains(m.outerNumbers, s.Number)
}

// isCounted reports whether other pages have numbers that make this the number of a page, wherever they print them.
func (r *Reader) isCounted(page, number int) bool {
	agreeing := count(r.margins, func(other *margins) bool {
		return other.page != page && slices.ContainsFunc(slices.Concat(other.edges[:]...), func(o *marginLine) bool {
			return o.isApart && slices.Contains(o.outerNumbers, number+other.page-page)
		})
	})
	return agreeing >= 2
}
