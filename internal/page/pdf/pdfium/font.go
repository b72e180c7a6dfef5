package pdfium

import (
	"math"
	"regexp"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/page/pdf/layout"
)

// A font's flags are often wrong, so its name says how it looks. The abbreviations are those of TeX's fonts.
var (
	boldName      = regexp.MustCompile(`(?i)bold|black|heavy|demi|-medi($|ital)|^(cm|ec|sf)(ss)?(b|sx|bx)|(?-i:T[BZ]I?$|-Bd)`)
	italicName    = regexp.MustCompile(`(?i)ital|obli|slant|^(cm|ec|sf)(bx)?(ti|sl)|(?-i:[a-z-]It$|TB?I$)`)
	monospaceName = regexp.MustCompile(`(?i)mono($|[^t])|courier|consol|menlo|monaco|typewriter|nimbusmon|^(cm|ec|sf|t1x|tx)(sl|i)?tt`)
	subsetPrefix  = regexp.MustCompile(`^[A-Z]{6}\+`)
)

// A font is a look, with what has been seen of its letters' widths.
type font struct {
	layout.Font
	isType3 bool

	narrowWidth, wideWidth float64 // of its i or l, and of its m, w or a capital, as parts of its size
	hasIdeographs          bool
	scale                  float64 // for a Type 3 font: its true size over its stated one
}

func (r *pageReader) fontOf(object handle) *font {
	const maxFonts = 10_000
	id := r.call("FPDFTextObj_GetFont", object)
	if known := r.pageFonts[id]; known != nil {
		return known
	}
	name := subsetPrefix.ReplaceAllString(r.callASCII("FPDFFont_GetBaseFontName", id), "")
	f := r.fonts[name]
	if f == nil {
		f = &font{isType3: name == ""}
		f.IsBold, f.IsItalic, f.IsMonospace = boldName.MatchString(name), italicName.MatchString(name), monospaceName.MatchString(name)
	}
	if name != "" && len(r.fonts) < maxFonts {
		r.fonts[name] = f
	}
	r.pageFonts[id] = f
	return f
}

// measure notes a glyph's width. A font whose narrow and wide letters are equally wide is monospace, whatever its name.
// The Latin letters of many Chinese and Japanese fonts are so too, and are no code.
func (f *font) measure(char rune, width float64) {
	switch {
	case f.narrowWidth == 0 && (char == 'i' || char == 'l'):
		f.narrowWidth = width
	case f.wideWidth == 0 && strings.ContainsRune("mwo", char):
		f.wideWidth = width
	case !f.hasIdeographs && char > unicode.MaxLatin1 && unicode.Is(unicode.Han, char):
		f.hasIdeographs, f.IsMonospace = true, false
		return
	default:
		return
	}
	if f.narrowWidth > 0 && math.Abs(f.narrowWidth-f.wideWidth) < 0.01 && !f.hasIdeographs {
		f.IsMonospace = true
	}
}

// sizeByHeight returns the size of text whose stated size is far from the height of a glyph.
// The first glyph fixes the ratio, so that all text in the font agrees.
func (f *font) sizeByHeight(stated, height float64) float64 {
	stated = max(stated, 1e-6)
	if f.scale == 0 {
		f.scale = height / stated
	}
	return bounded(stated * f.scale)
}
