package pdfium

import (
	"cmp"
	"math"
	"unicode"
	"unicode/utf16"

	"github.com/trawlfleet/trawl/internal/page/pdf/layout"
)

// slanted is the direction of text that is not at a quarter turn.
const slanted = 4

// texCharacters has what TeX's bitmap fonts, which name no characters, keep in the places of control characters.
var texCharacters = map[rune]rune{
	0x10: '“', 0x11: '”', 0x15: '–', 0x16: '—', 0x1B: 'ﬀ', 0x1C: 'ﬁ', 0x1D: 'ﬂ', 0x1E: 'ﬃ', 0x1F: 'ﬄ', 0x88: '•',
}

// A glyph is one character on a page, in the file's coordinates until readWords maps them.
type glyph struct {
	layout.Box
	char            rune
	style           *style
	afterSpace      bool
	afterDrawnSpace bool // the space is in the file, and not one that PDFium has put into a gap
}

// A style is what the characters of one text object share.
type style struct {
	font        *font
	size        float64
	x, y        float64 // a point on the baseline
	direction   int     // quarter turns counterclockwise, or slanted
	tag         *layout.Tag
	order       int  // among all the page's objects
	isTurned    bool // against most of the page
	isInvisible bool
	isUnmapped  bool // PDFium had to guess its first character
}

// readGlyphs returns the page's characters, without the spaces.
func (r *pageReader) readGlyphs() []glyph {
	count := r.count("FPDFText_CountChars", r.textPage)
	if count > maxPageParts {
		r.fail(ErrTooLarge)
		return nil
	}
	glyphs := make([]glyph, 0, count)
	var afterSpace, afterDrawnSpace bool
	for index := uint64(0); index < count && r.err == nil; index++ {
		char := r.charAt(index)
		if unicode.IsSpace(char) {
			afterSpace = true
			afterDrawnSpace = afterDrawnSpace || char != '\r' && char != '\n' && !r.callBool("FPDFText_IsGenerated", r.textPage, index)
			continue
		}
		if last := len(glyphs) - 1; last >= 0 && utf16.IsSurrogate(char) && utf16.IsSurrogate(glyphs[last].char) {
			glyphs[last].char = utf16.DecodeRune(glyphs[last].char, char)
			continue
		}
		object := r.call("FPDFText_GetTextObject", r.textPage, index)
		if object == 0 || !r.callBool("FPDFText_GetLooseCharBox", r.textPage, index, r.scratch) {
			continue
		}
		g := glyph{Box: r.rectangle(), char: char, afterSpace: afterSpace, afterDrawnSpace: afterDrawnSpace, style: r.styles[object]}
		if g.style == nil {
			g.style = r.readStyle(object, index, g.Box)
			r.styles[object] = g.style
		}
		glyphs = append(glyphs, g)
		afterSpace, afterDrawnSpace = false, false
	}
	return glyphs
}

// charAt returns a character. PDFium has marks of its own for a hyphen at the end of a line.
func (r *pageReader) charAt(index uint64) rune {
	char := rune(r.callInt("FPDFText_GetUnicode", r.textPage, index))
	switch {
	case char == '\u00AD', char == '\uFFFE', char == 2 && r.callBool("FPDFText_IsHyphen", r.textPage, index):
		return '-'
	case unicode.IsControl(char) && r.callBool("FPDFText_HasUnicodeMapError", r.textPage, index):
		return cmp.Or(texCharacters[char], unicode.ReplacementChar) // it is a glyph's number, and no line break or tab
	default:
		return char
	}
}

func (r *pageReader) readStyle(object handle, index uint64, first layout.Box) *style {
	const invisible = 3
	s := &style{font: r.fontOf(object), tag: r.tagOf(object)}
	s.isInvisible = r.callInt("FPDFTextObj_GetTextRenderMode", object) == invisible
	s.isUnmapped = r.callBool("FPDFText_HasUnicodeMapError", r.textPage, index)
	r.call("FPDFText_GetCharOrigin", r.textPage, index, r.slot(0), r.slot(2))
	s.x, s.y = r.double(0), r.double(2)

	size := bounded(math.Float64frombits(r.callRaw("FPDFText_GetFontSize", r.textPage, index)))
	r.call("FPDFText_GetMatrix", r.textPage, index, r.scratch)
	m := r.matrix()
	s.direction = directionOf(m.a*size, m.b*size)
	s.size = math.Abs(size*(m.a*m.d-m.b*m.c)) / max(math.Hypot(m.a, m.b), 1e-9)

	// A Type 3 font has a scale of its own, so only its glyphs tell its size.
	height := math.Abs(first.Height())
	if s.direction%2 == 1 {
		height = math.Abs(first.Width())
	}
	if height > 4*s.size || s.font.isType3 && height > 0 && height < s.size/20 {
		s.size = s.font.sizeByHeight(s.size, height)
	}
	s.size = max(s.size, 0.1)
	return s
}

func directionOf(x, y float64) int {
	const tolerance = 0.08 // of a quarter turn, which is 7 degrees
	turns := math.Atan2(y, x) / (math.Pi / 2)
	if math.Abs(turns-math.Round(turns)) > tolerance {
		return slanted
	}
	return int(math.Round(turns)) & 3
}
