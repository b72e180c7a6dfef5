package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A mark is a way to set text off. In a set of them, the lowest is outermost.
type mark uint8

const (
	strongMark mark = 1 << iota
	emphasisMark
	strikeMark
	linkMark
	codeMark
)

func (m mark) delimiter() string {
	switch m {
	case strongMark:
		return "**"
	case emphasisMark:
		return "*"
	case strikeMark:
		return "~~"
	}
	return ""
}

// A style is what the elements around a piece of text ask for.
type style struct {
	marks mark
	link  *target // nil outside a link
}

// settled returns s with the mark of its link, or without a link that has been written already.
func (s style) settled() style {
	if s.link != nil && !s.link.spent {
		s.marks |= linkMark
	} else {
		s.link = nil
	}
	return s
}

// A target is where one link leads.
type target struct {
	url   string
	spent bool // a link around several blocks is written on the first with text
}

// A gap separates one word from the next. Of several in a row, the widest is written.
type gap int

const (
	noGap gap = iota
	spaceGap
	lineGap
)

// A paragraph gathers inline content. Marks open and close only when a word
// needs it, so they hug their text, neighbours merge, and empty ones vanish.
type paragraph struct {
	out   []byte
	run   []byte // text of one style, which is escaped once it is whole
	style style  // the current run's style
	open  []span
	gap   gap
	links []*target // those that have text here

	lineBreak      string // replaces Markdown's own line break, if set
	escapesDollars bool
}

// A span is a mark that is open.
type span struct {
	mark  mark
	start int // where the delimiter is in out
}

func (p *paragraph) separate(g gap) { p.gap = max(p.gap, g) }

// endsIn reports whether the last thing written is markup that ends so, with no gap after it.
func (p *paragraph) endsIn(markup string) bool {
	return p.gap == noGap && len(p.run) == 0 && bytes.HasSuffix(p.out, []byte(markup))
}

func (p *paragraph) text(text string, s style) {
	for text != "" {
		word, rest, spaced := htmltree.NextWord(text)
		if spaced {
			p.separate(spaceGap)
		}
		text = rest
		if word == "" {
			return
		}
		first, _ := utf8.DecodeRuneInString(word)
		p.begin(s, first)
		p.run = append(p.run, word...)
		p.noteLink()
		if p.style == s.settled() { // the words that follow will need no marks
			word, text = htmltree.MoreWords(text)
			p.run = append(p.run, word...)
		}
	}
}

// noteLink records that the open link, if any, has text in this paragraph.
func (p *paragraph) noteLink() {
	if link := p.style.link; link != nil && (len(p.links) == 0 || p.links[len(p.links)-1] != link) {
		p.links = append(p.links, link)
	}
}

// markup writes Markdown that is finished, and that starts with punctuation.
func (p *paragraph) markup(markup string, s style) {
	s.marks &^= codeMark
	p.begin(s, rune(markup[0]))
	p.flush()
	if markup[0] == '[' {
		p.escapeBang()
	}
	p.out = append(p.out, markup...)
	p.noteLink()
}

// escapeBang keeps the bracket that comes next from opening an image.
func (p *paragraph) escapeBang() {
	if bytes.HasSuffix(p.out, []byte("!")) {
		p.out = append(p.out[:len(p.out)-1], `\!`...)
	}
}

func (p *paragraph) image(alt, url string, s style) {
	s.marks &^= codeMark
	p.begin(s, '!')
	p.flush()
	p.out = append(p.out, "!["...)
	p.out = p.appendText([]byte(strings.Join(strings.Fields(alt), " ")))
	p.out = appendDestination(p.out, url)
}

// finish returns the paragraph, and starts the next.
func (p *paragraph) finish() string {
	p.flush()
	p.closeTo(0, ' ')
	for _, link := range p.links {
		link.spent = true
	}
	text := string(p.out)
	p.out, p.links = p.out[:0], p.links[:0]
	p.style, p.gap = style{}, noGap
	return text
}

// begin writes the gap and the marks that come before a word.
func (p *paragraph) begin(s style, first rune) {
	s = s.settled()
	g := p.gap
	p.gap = noGap
	if len(p.out)+len(p.run) == 0 {
		g = noGap
	}
	if s == p.style && g != lineGap {
		if g == spaceGap {
			p.run = append(p.run, ' ')
		}
		return
	}

	p.flush()
	keep := p.lasting(s, g)
	next := first
	if g != noGap {
		next = ' '
	} else if s.marks&(linkMark|codeMark)&^marksOf(p.open[:keep]) != 0 {
		next = '['
	}
	p.closeTo(keep, next)
	p.writeGap(g)
	p.openMarks(s, first)
}

// lasting returns how many of the open spans go on into text of style s.
func (p *paragraph) lasting(s style, g gap) int {
	for i, open := range p.open {
		if s.marks&open.mark == 0 || open.mark == codeMark || open.mark == linkMark && s.link != p.style.link ||
			g == lineGap && open.mark != linkMark {
			return i
		}
	}
	return len(p.open)
}

func marksOf(spans []span) (marks mark) {
	for _, s := range spans {
		marks |= s.mark
	}
	return marks
}

func (p *paragraph) writeGap(g gap) {
	switch {
	case g == spaceGap:
		p.out = append(p.out, ' ')
	case g == lineGap && p.lineBreak != "":
		p.out = append(p.out, p.lineBreak...)
	case g == lineGap:
		p.out = append(p.out, "  \n"...)
	}
}

func (p *paragraph) openMarks(s style, first rune) {
	wanted := s.marks &^ marksOf(p.open)
	last, _ := utf8.DecodeLastRune(p.out)
	// Markdown cannot start emphasis between a letter and punctuation, nor tell
	// where one run of asterisks ends and the next begins.
	isPunctuated := !isWordRune(first) || wanted&(linkMark|codeMark) != 0 || wanted&strikeMark != 0 && wanted != strikeMark
	if last == '*' || last == '~' || isWordRune(last) && isPunctuated {
		wanted &= linkMark | codeMark
	}
	for m := strongMark; m <= codeMark; m <<= 1 {
		if wanted&m == 0 {
			continue
		}
		if m == linkMark {
			p.escapeBang()
			p.out = append(p.out, '[')
		}
		p.open = append(p.open, span{m, len(p.out)})
		p.out = append(p.out, m.delimiter()...)
	}
	p.style = style{marksOf(p.open), s.link}
}

// closeTo closes all but the outermost spans. next is what will follow them.
func (p *paragraph) closeTo(keep int, next rune) {
	for i := len(p.open) - 1; i >= keep; i-- {
		s := p.open[i]
		last, _ := utf8.DecodeLastRune(p.out)
		delimiter := s.mark.delimiter()
		switch {
		case s.mark == linkMark:
			p.out = appendDestination(p.out, p.style.link.url)
		case !isWordRune(last) && isWordRune(next) && marksOf(p.open[keep:i])&linkMark == 0:
			// Nor can it end emphasis there, so the text goes without.
			p.out = slices.Delete(p.out, s.start, s.start+len(delimiter))
		default:
			p.out = append(p.out, delimiter...)
		}
	}
	p.open = p.open[:keep]
}

// flush moves the run to out.
func (p *paragraph) flush() {
	if len(p.run) == 0 {
		return
	}
	// Code must not touch other code, whose backticks would join its own, nor
	// make its link look like the definition of one.
	isCode := p.style.marks&codeMark != 0 && (p.style.link == nil || !bytes.Contains(p.run, []byte("]:")))
	if isCode {
		if bytes.HasSuffix(p.out, []byte("`")) {
			p.out = append(p.out, ' ')
		}
		p.out = appendCodeSpan(p.out, p.run)
	} else {
		p.partFromMarkup()
		p.out = p.appendText(p.run)
	}
	p.run = p.run[:0]
}

// partFromMarkup keeps the run from changing the markup before it. A bracket or a colon would make
// a footnote's mark a link or a definition, and a digit would make a formula's last sign that of a price.
func (p *paragraph) partFromMarkup() {
	if len(p.out) < 2 || p.out[len(p.out)-2] == '\\' {
		return
	}
	switch last, next := p.out[len(p.out)-1], p.run[0]; {
	case last == ']' && (next == '(' || next == ':'):
		p.out = append(p.out, '\\')
	case last == '$' && p.escapesDollars && '0' <= next && next <= '9':
		p.out = append(p.out, ' ')
	}
}

// appendText returns out with text after it, escaped.
func (p *paragraph) appendText(text []byte) []byte {
	if !p.escapesDollars || bytes.IndexByte(text, '$') < 0 {
		return appendEscaped(p.out, text)
	}
	return append(p.out, bytes.ReplaceAll(appendEscaped(nil, text), []byte("$"), []byte(`\$`))...)
}

// isWordRune reports whether Markdown takes r for neither space nor punctuation.
func isWordRune(r rune) bool {
	if ' ' <= r && r <= '~' {
		return isAlphanumeric(byte(r))
	}
	return !unicode.IsSpace(r) && !unicode.IsPunct(r) && !unicode.IsSymbol(r)
}
