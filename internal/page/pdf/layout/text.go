package layout

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A Text is spans of different styles. A "\n" in it is a line break that is meant as one.
type Text []Span

// A Span is text in one style.
type Span struct {
	Style
	Bytes []byte
}

// A Style is how a span is set, and what it leads to.
type Style struct {
	Link                     string
	Note                     *Note // set if the span is a footnote's sign
	Page                     int
	IsBold, IsItalic, IsCode bool
	IsRaised, IsLowered      bool
}

// String returns the text without its styles.
func (t *Text) String() string {
	var text strings.Builder
	for _, span := range *t {
		text.Write(span.Bytes)
	}
	return text.String()
}

func (t *Text) add(text string, style Style) {
	if last := len(*t) - 1; last >= 0 && (*t)[last].Style == style {
		(*t)[last].Bytes = append((*t)[last].Bytes, text...)
		return
	}
	*t = append(*t, Span{style, []byte(text)})
}

// addGap adds white space before text of a style. It has that style only if the text before it has too.
func (t *Text) addGap(gap string, next Style) {
	if len(*t) == 0 {
		return
	}
	last := (*t)[len(*t)-1].Style
	if last != next {
		next = Style{Page: last.Page}
	}
	t.add(gap, next)
}

// A joint is how a line goes on from the one before it.
type joint int

const (
	lineBreak     joint = iota
	raggedWrap          // the line before was full
	justifiedWrap       // it also reached the margin exactly, as lines do where words are hyphenated
)

// addLine adds a line to a text.
func (s *sheet) addLine(t *Text, l *line, j joint) {
	var spans Text
	if s.isMirrored || slices.ContainsFunc(l.words, func(w *Word) bool { return strings.ContainsFunc(w.Text, IsRightToLeft) }) {
		spans = s.inReadingOrder(l)
	} else {
		spans = s.spansOf(l)
	}
	t.join(spans[0], j)
	for _, span := range spans {
		t.add(plainLetters(string(span.Bytes)), span.Style)
	}
}

func (s *sheet) plainText(l *line) string {
	var text Text
	s.addLine(&text, l, lineBreak)
	return text.String()
}

func (s *sheet) spansOf(l *line) Text {
	var spans Text
	for i, w := range l.words {
		style := s.styleOf(l, w)
		if l.hasSpaceBefore(i) {
			spans.addGap(" ", style)
		}
		spans.add(w.Text, style)
	}
	return spans
}

func (s *sheet) styleOf(l *line, w *Word) Style {
	style := Style{
		Link:      w.Link,
		Page:      s.Number,
		IsBold:    w.Font.IsBold && !s.body.isBold,
		IsItalic:  w.Font.IsItalic,
		IsCode:    w.Font.IsMonospace && !s.body.isMonospace,
		IsRaised:  l.isRaised(w),
		IsLowered: l.isLowered(w),
	}
	if style.IsRaised {
		style.Note = s.notes[w.Text]
	}
	return style
}

// join adds what stands between the text so far and the first span of its next line.
func (t *Text) join(next Span, j joint) {
	if len(*t) == 0 {
		return
	}
	last := &(*t)[len(*t)-1]
	tail := string(last.Bytes[max(0, len(last.Bytes)-8):])
	end, start := lastRune(tail), firstRune(string(next.Bytes[:min(len(next.Bytes), 4)]))
	beforeEnd := lastRune(strings.TrimSuffix(tail, string(end)))
	isHyphen := end == '-' || end == '‐'
	switch {
	case j == lineBreak:
		t.addGap("\n", next.Style)
	case isHyphen && unicode.IsLetter(beforeEnd) && unicode.IsLetter(start):
		mark := byte(likelyKeptHyphen)
		if j == justifiedWrap && unicode.IsLower(start) == unicode.IsLower(beforeEnd) && !last.IsCode {
			mark = likelyAddedHyphen
		}
		last.Bytes = append(last.Bytes[:len(last.Bytes)-len(string(end))], mark)
	case (isHyphen || end == '/' || end == '—' || end == '–') && beforeEnd != ' ':
	case isIdeograph(end) && isIdeograph(start):
	case last.Link != "" && last.Link == next.Link && isInAddress(last, next):
	default:
		t.addGap(" ", next.Style)
	}
}

// isInAddress reports whether two spans of one link are parts of its own URL.
func isInAddress(last *Span, next Span) bool {
	return strings.Contains(last.Link, string(last.Bytes)+string(next.Bytes))
}

// plainLetters replaces the forms that only fonts need: ligatures, joined Arabic letters, and radicals that stand for ideographs.
func plainLetters(text string) string {
	if !strings.ContainsFunc(text, isFontForm) {
		return text
	}
	var plain strings.Builder
	for _, r := range text {
		if isFontForm(r) {
			plain.WriteString(norm.NFKC.String(string(r)))
		} else {
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

func isFontForm(r rune) bool {
	return r >= 0x2E80 && r <= 0x2FDF || r >= 0xFB00 && r <= 0xFDFF || r >= 0xFE70 && r <= 0xFEFC
}
