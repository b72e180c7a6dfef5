package pdfium

import (
	"math"
	"slices"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// combiningAccents maps each accent that has a width of its own to the mark that goes on a letter.
var combiningAccents = map[rune]rune{
	'`': '\u0300', '´': '\u0301', 'ˆ': '\u0302', '˜': '\u0303', '¯': '\u0304', '˘': '\u0306', '˙': '\u0307',
	'¨': '\u0308', '˚': '\u030A', '˝': '\u030B', 'ˇ': '\u030C', '¸': '\u0327', '˛': '\u0328',
}

// composeAccents joins each accent that is printed over a letter to that letter. TeX prints "ü" as two glyphs.
func composeAccents(glyphs []glyph) []glyph {
	const composed = -1
	for i := range glyphs {
		accent := &glyphs[i]
		if accent.char < '`' || accent.char > '˝' || accent.char >= 'a' && accent.char <= 'z' {
			continue
		}
		mark, ok := combiningAccents[accent.char]
		// PDFium may put the accent of a capital, which is raised, at the end of its line.
		const lineLength = 150
		for at := max(0, i-lineLength); ok && at < min(len(glyphs), i+lineLength); at++ {
			if glyphs[at].takeAccent(accent, mark) {
				accent.char = composed
				break
			}
		}
		if accent.char == composed && i+1 < len(glyphs) {
			glyphs[i+1].afterSpace = glyphs[i+1].afterSpace || accent.afterSpace
		}
	}
	return slices.DeleteFunc(glyphs, func(g glyph) bool { return g.char == composed })
}

// takeAccent puts a mark on a letter, if the accent stands over it and Unicode has such a letter.
func (g *glyph) takeAccent(accent *glyph, mark rune) bool {
	middle := (accent.Left + accent.Right) / 2
	if middle < g.Left || middle > g.Right || math.Abs(g.style.y-accent.style.y) > g.style.size/2 || !unicode.IsLetter(g.char) {
		return false
	}
	base := g.char
	if base == 'ı' {
		base = 'i'
	}
	letter := []rune(norm.NFC.String(string([]rune{base, mark})))
	if len(letter) == 1 {
		g.char = letter[0]
	}
	return len(letter) == 1
}
