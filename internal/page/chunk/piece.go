package chunk

import (
	"cmp"
	"hash/crc32"
	"strings"
	"unicode"
)

// A rank says how good a place is for a cut. The lowest is the best.
type rank uint8

const (
	atHeading rank = iota // always cut
	atBlock
	atNestedBlock
	atLine
	atSentence
	atWord
	atLetters
	atRune
	afterHeading // a heading stays with its text if it can
)

// A piece is a block, or a part of one that is too large. It fits in a chunk, and is never cut.
type piece struct {
	span
	rank    rank   // of a cut before it
	weight  uint32 // decides between cuts of one rank; it is a hash of how the piece starts
	total   int    // the tokens of all pieces up to and with this one
	section *section
	frame   *frame
}

// readPieces fills s.pieces, and reports whether they are within the limit.
func (s *splitter) readPieces() bool {
	current := &section{}
	followsHeading := false
	for b := range blocksOf(s.text) {
		p := piece{span: b.span, rank: atBlock}
		switch {
		case followsHeading && (b.level == 0 || b.level > current.level):
			p.rank = afterHeading
		case b.level > 0:
			p.rank = atHeading
		case b.isNested:
			p.rank = atNestedBlock
		}
		followsHeading = b.level > 0
		if followsHeading {
			current = current.enter(b, s.text)
		}
		p.section = current
		p.frame = s.frameOf(b)
		if !s.add(p, atLine) {
			return false
		}
	}
	return true
}

// frameOf returns a block's frame, unless that would leave too little room in a chunk for what it surrounds.
func (s *splitter) frameOf(b block) *frame {
	const minRoom = 16 // tokens
	if b.frame == nil || b.frame.body.start >= b.frame.body.end {
		return nil
	}
	f := *b.frame
	f.body = s.trim(f.body)
	if f.body.start == f.body.end {
		return nil
	}
	// The first and the last part also have any blank lines that lie between the frame and its body.
	tokens, _ := s.measure(s.text[b.start:f.body.start] + cmp.Or(s.text[f.body.end:b.end], f.close))
	if tokens > s.maxTokens-max(minRoom, s.maxTokens/4) {
		return nil
	}
	return &f
}

// add appends p, or if that is too large its parts, which it cuts at the rank next and then at finer ones.
// It reports whether the pieces are within the limit.
func (s *splitter) add(p piece, next rank) bool {
	p.span = s.trim(p.span)
	if p.start == p.end {
		return true
	}
	tokens, fits := s.measure(s.between(p, p))
	if fits || next > atRune {
		s.push(p, tokens)
		return len(s.pieces) <= maxPieces
	}
	inner := p.span
	if p.frame != nil { // no cut parts a frame from its body
		inner = span{max(p.start, p.frame.body.start), min(p.end, p.frame.body.end)}
	}
	part := p
	for offset := range cutsIn(s.text[inner.start:inner.end], next) {
		part.end = inner.start + offset
		isIndent := part.start < inner.start && strings.TrimSpace(s.text[inner.start:part.end]) == ""
		if isIndent {
			continue
		}
		before := len(s.pieces)
		if !s.add(part, next+1) {
			return false
		}
		part.start = part.end
		if len(s.pieces) > before { // or the part was blank, and the next one is the first
			part.rank = next
		}
	}
	part.end = p.end
	return s.add(part, next+1)
}

func (s *splitter) push(p piece, tokens int) {
	const weighedBytes = 24 // few, so that most edits of a paragraph leave its weight alone
	p.weight = crc32.ChecksumIEEE([]byte(s.text[p.start:min(p.end, p.start+weighedBytes)]))
	p.total = tokens
	if p.frame != nil {
		p.total = s.count(s.text[p.start:p.end]) // a chunk has the frame once, and not for each piece
	}
	if len(s.pieces) > 0 {
		p.total += s.pieces[len(s.pieces)-1].total
	}
	s.pieces = append(s.pieces, p)
}

// measure returns the tokens of a text that fits in a chunk. It spares itself the count of one that is far too long.
func (s *splitter) measure(text string) (tokens int, fits bool) {
	const maxBytesPerToken = 32
	if len(text) > s.maxTokens*maxBytesPerToken {
		return len(text), false
	}
	tokens = s.count(text)
	return tokens, tokens <= s.maxTokens
}

// trim drops the white space around a span, but for an indent of ordinary length.
func (s *splitter) trim(sp span) span {
	const maxIndent = 64
	text := strings.TrimRightFunc(s.text[sp.start:sp.end], unicode.IsSpace)
	end := sp.start + len(text)
	start := end - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	lineStart := sp.start + strings.LastIndexByte(s.text[sp.start:start], '\n') + 1
	startsLine := lineStart == 0 || s.text[lineStart-1] == '\n'
	if startsLine && start-lineStart <= min(maxIndent, s.maxTokens/8) {
		start = lineStart
	}
	return span{start, end}
}

// between returns the text of a chunk that starts with one piece and ends with another.
func (s *splitter) between(first, last piece) string {
	return first.opening() + s.text[first.start:last.end] + last.closing()
}

// opening returns what a chunk that starts with p repeats before it.
func (p piece) opening() string {
	if p.frame == nil || p.start < p.frame.body.start {
		return ""
	}
	return p.frame.open
}

// closing returns what a chunk that ends with p adds after it.
func (p piece) closing() string {
	if p.frame == nil || p.end > p.frame.body.end {
		return ""
	}
	return p.frame.close
}
