package layout

import (
	"slices"
	"strings"
	"unicode"
)

// A sheet is a page that is being laid out.
type sheet struct {
	*Page
	phrases []*line // runs of words with no wide gap, and whole tables
	turned  []*Word
	margins *margins
	// isMirrored is set for a page that is read from right to left. Its boxes are mirrored, so that all else can go from left to right.
	isMirrored bool

	body  bodyType
	notes map[string]*Note // by their signs
}

func newSheet(page *Page) *sheet {
	s := &sheet{Page: page, notes: map[string]*Note{}}
	for i := range page.Words {
		page.Words[i].Text = strings.Map(printable, page.Words[i].Text)
	}
	page.Words = slices.DeleteFunc(page.Words, func(w Word) bool { return w.Text == "" })
	s.mirrorIfRightToLeft()
	words := make([]*Word, len(page.Words))
	for i := range page.Words {
		page.Words[i].order = i
		words[i] = &page.Words[i]
	}
	words = s.takeTaggedTables(words, true)
	words = s.takeRuledTables(words)
	words = s.takeTaggedTables(words, false)
	words = slices.DeleteFunc(words, func(w *Word) bool {
		if w.IsTurned {
			s.turned = append(s.turned, w)
		}
		return w.IsTurned
	})
	s.phrases = append(s.phrases, phrasesOf(words)...)
	s.margins = s.findMargins()
	return s
}

// printable drops control characters, and marks of direction, which mean nothing once the text is in order.
func printable(r rune) rune {
	if r >= ' ' && r < 0x7F {
		return r
	}
	if unicode.In(r, unicode.Cc, unicode.Bidi_Control) || r == '\uFEFF' || r == '\u200B' {
		return -1
	}
	return r
}

func (s *sheet) mirrorIfRightToLeft() {
	var balance int
	for i := range s.Words {
		balance += directionBalance(s.Words[i].Text)
	}
	s.isMirrored = balance > 0
	if !s.isMirrored {
		return
	}
	// A word is joined to the one on its left, and must now be joined to the one on its right.
	for i := range s.Words {
		w := &s.Words[i]
		w.Box = w.mirrored(s.Width)
		w.IsJoined = i+1 < len(s.Words) && s.Words[i+1].IsJoined
	}
	for start := 0; start < len(s.Words); {
		end := start + 1
		for end < len(s.Words) && s.Words[end].Left <= s.Words[end-1].Left && isLevel(s.Words[end].Box, s.Words[end-1].Box) {
			end++
		}
		slices.Reverse(s.Words[start:end])
		start = end
	}
	for _, boxes := range [][]Box{s.Rules, s.Fills, s.Dots} {
		for i := range boxes {
			boxes[i] = boxes[i].mirrored(s.Width)
		}
	}
}
