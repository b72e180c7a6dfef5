package chunk

import (
	"iter"
	"regexp"
	"strings"
)

// A span is a range of bytes in the Markdown.
type span struct{ start, end int }

// A block is a heading, a paragraph, the text of a list item, a table or fenced code.
type block struct {
	span
	isNested bool   // it is inside a list or a quote
	level    int    // 0 unless it is a heading
	frame    *frame // nil unless it is a table or code
}

// A frame is what each part of a table or of code needs around it to stand alone.
type frame struct {
	body        span   // the rows or the lines of code
	open, close string // the header or the opening fence; the closing fence
}

var (
	// containers matches the indents, quotes and list markers that start a line.
	containers   = regexp.MustCompile(`^(?:[ \t>]|[-+*] |\d{1,9}[.)] )*`)
	atxHeading   = regexp.MustCompile(`^(#{1,6})[ \t]`)
	underline    = regexp.MustCompile(`^(?:=+|--+)\s*$`)
	openingFence = regexp.MustCompile("^(?:(`{3,})[^`]*|(~{3,}).*)$")
	delimiterRow = regexp.MustCompile(`^\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)*\|?$`)
)

// A line is one line of Markdown, without its ending.
type line struct {
	span
	prefix  string // its containers
	content string // the rest, without space at its end
}

func lineAt(text string, start int) line {
	whole, _, _ := strings.Cut(text[min(start, len(text)):], "\n")
	prefix := containers.FindString(whole)
	return line{span{start, start + len(whole)}, prefix, strings.TrimSpace(whole[len(prefix):])}
}

func (l line) next(text string) line { return lineAt(text, l.end+1) }
func (l line) startsItem() bool      { return strings.Trim(l.prefix, " \t>") != "" }
func (l line) isBlank() bool         { return l.content == "" && !l.startsItem() }

func (l line) headingLevel() int {
	if match := atxHeading.FindStringSubmatch(l.content); match != nil && l.prefix == "" {
		return len(match[1])
	}
	return 0
}

// fence returns the backticks or tildes with which the line opens a code block, or "".
func (l line) fence() string {
	if match := openingFence.FindStringSubmatch(l.content); match != nil {
		return match[1] + match[2]
	}
	return ""
}

func (l line) closes(opening line, fence string) bool {
	const maxExtraIndent = 3
	isAligned := len(l.prefix) <= len(opening.prefix)+maxExtraIndent && !l.startsItem() &&
		strings.Count(l.prefix, ">") == strings.Count(opening.prefix, ">")
	return isAligned && strings.HasPrefix(l.content, fence) && strings.Trim(l.content, fence[:1]) == ""
}

func (l line) isDelimiterRow() bool {
	return strings.Contains(l.content, "|") && delimiterRow.MatchString(l.content)
}

// blocksOf yields the blocks of text. Together they hold all of it but white space.
func blocksOf(text string) iter.Seq[block] {
	return func(yield func(block) bool) {
		for start := 0; start < len(text); {
			first := lineAt(text, start)
			b := readBlock(text, first)
			b.isNested = first.prefix != ""
			if strings.TrimSpace(text[b.start:b.end]) != "" && !yield(b) {
				return
			}
			start = b.end + 1
		}
	}
}

func readBlock(text string, first line) block {
	if first.isBlank() || first.headingLevel() > 0 {
		return block{span: first.span, level: first.headingLevel()}
	}
	if fence := first.fence(); fence != "" {
		return readCode(text, first, fence)
	}
	second := first.next(text)
	switch {
	case second.isDelimiterRow():
		end := endOfText(text, second)
		header := text[first.start:second.end] + "\n"
		return block{span: span{first.start, end}, frame: &frame{body: span{second.end + 1, end}, open: header}}
	case first.prefix == "" && second.prefix == "" && underline.MatchString(second.content):
		level := 1
		if second.content[0] == '-' {
			level = 2
		}
		return block{span: span{first.start, second.end}, level: level}
	}
	return block{span: span{first.start, endOfText(text, first)}}
}

// endOfText returns the end of the paragraph or the table that has the line last.
func endOfText(text string, last line) int {
	l := last.next(text)
	for !l.isBlank() && !l.startsItem() && l.headingLevel() == 0 && l.fence() == "" {
		last, l = l, l.next(text)
	}
	return last.end
}

func readCode(text string, opening line, fence string) block {
	f := &frame{body: span{opening.end + 1, len(text)}, open: text[opening.start:opening.end] + "\n", close: "\n" + fence}
	for l := opening.next(text); l.start < len(text); l = l.next(text) {
		if l.closes(opening, fence) {
			f.body.end = l.start - 1
			f.close = "\n" + text[l.start:l.end]
			return block{span: span{opening.start, l.end}, frame: f}
		}
	}
	return block{span: span{opening.start, len(text)}, frame: f}
}
