package pdfium

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/page/pdf/layout"
)

// Gaps between glyphs, as parts of the font's size.
const (
	narrowestSpace = 0.12 // a smaller gap is none, whatever PDFium says
	widestKerning  = 0.3  // a larger gap is a space, whatever PDFium says
)

// readWords joins the glyphs that can be seen into words.
func (r *pageReader) readWords(glyphs []glyph) {
	glyphs = composeAccents(r.visible(glyphs))
	var unmapped, lowerCase int
	for i := range glyphs {
		g := &glyphs[i]
		if g.style.isUnmapped || !unicode.IsGraphic(g.char) {
			unmapped++
		}
		if g.char >= 'a' && g.char <= 'z' {
			lowerCase++
		}
		if !g.style.isTurned {
			g.style.font.measure(g.char, g.Width()/g.style.size)
		}
	}
	// PDFium takes a glyph's number for its character. That is right for a font that is laid out as ASCII, and gives mostly small letters.
	r.IsGarbled = unmapped > len(glyphs)/2 && lowerCase < len(glyphs)/2

	links := r.readLinks()
	for len(glyphs) > 0 {
		line := glyphs[:lineLength(glyphs)]
		glyphs = glyphs[len(line):]
		if line[0].style.isTurned {
			r.addTurned(line)
			continue
		}
		if slices.ContainsFunc(line, func(g glyph) bool { return layout.IsRightToLeft(g.char) }) {
			sortFromLeft(line)
		}
		closeSpacedCapitals(line)
		r.addLine(line, links)
	}
}

// visible maps glyphs to the page, and drops those that are off it or not drawn.
// Invisible text over a picture stays: it is the text layer of a scan.
func (r *pageReader) visible(glyphs []glyph) []glyph {
	for _, s := range r.styles {
		s.x, s.y = r.toPage.point(s.x, s.y)
	}
	for i := range glyphs {
		glyphs[i].Box = r.toPage.box(glyphs[i].Box)
	}
	const scanShare = 0.2
	paper := layout.Box{Right: r.Width, Bottom: r.Height}
	return slices.DeleteFunc(glyphs, func(g glyph) bool {
		start := layout.Box{Left: g.style.x, Top: g.style.y, Right: g.style.x, Bottom: g.style.y}
		isOnPaper := paper.HoldsCenterOf(g.Box) || paper.HoldsCenterOf(start) // a long line may run off the edge
		return !isOnPaper || g.style.isInvisible && r.PictureShare < scanShare
	})
}

// lineLength counts the glyphs that are on the line of the first.
func lineLength(glyphs []glyph) int {
	first := glyphs[0].style
	for i := 1; i < len(glyphs); i++ {
		g, previous := &glyphs[i], &glyphs[i-1]
		isApart := math.Abs(g.style.y-first.y) > 0.7*max(first.size, g.style.size)
		if first.isTurned {
			isApart = max(g.Left-previous.Right, previous.Left-g.Right, g.Top-previous.Bottom, previous.Top-g.Bottom) > first.size
		}
		if isApart || g.style.isTurned != first.isTurned {
			return i
		}
	}
	return len(glyphs)
}

// sortFromLeft undoes PDFium's own ordering of a line with right-to-left text, which goes wrong where a
// line is drawn in pieces. Spaces are then known by their gaps alone.
func sortFromLeft(line []glyph) {
	const space = 0.15
	slices.SortStableFunc(line, func(a, b glyph) int { return cmp.Compare(a.Left+a.Right, b.Left+b.Right) })
	right := line[0].Right
	for i := range line {
		line[i].afterSpace = line[i].Left-right > space*line[i].style.size
		line[i].afterDrawnSpace = line[i].afterSpace
		right = max(right, line[i].Right)
	}
}

// closeSpacedCapitals makes one word of capitals that are spread out evenly, as in a title, by widening each to the next.
func closeSpacedCapitals(line []glyph) {
	const fewest, widest, unevenness = 4, 0.7, 0.08
	gapBefore := func(i int) float64 { return (line[i].Left - line[i-1].Right) / line[i].style.size }
	for start := 0; start < len(line); {
		end := start + 1
		for end < len(line) && unicode.IsUpper(line[end-1].char) && unicode.IsUpper(line[end].char) && !line[end].afterDrawnSpace &&
			line[end].style.order <= line[end-1].style.order+1 &&
			gapBefore(end) > narrowestSpace && gapBefore(end) < widest && math.Abs(gapBefore(end)-gapBefore(start+1)) < unevenness {
			end++
		}
		for i := start + 1; i < end && end-start >= fewest; i++ {
			line[i-1].Right, line[i].afterSpace = line[i].Left, false
		}
		start = end
	}
}

func (r *pageReader) addLine(line []glyph, links []link) {
	var text []rune
	var word layout.Word
	var last *style
	finish := func() {
		if len(text) > 0 {
			word.Text = string(text)
			r.Words = append(r.Words, word)
		}
		text = text[:0]
	}
	for i := range line {
		g := &line[i]
		gap := (g.Left - word.Right) / g.style.size
		isApart := i == 0 || g.Right < word.Left || gap > widestKerning || g.afterSpace && gap > narrowestSpace
		isApart = isApart || g.afterSpace && (g.style.font.IsItalic || last.font.IsItalic) // their boxes lean into the space
		target := linkAt(links, g.Box)
		if isApart || target != word.Link || !g.style.looksLike(last) {
			finish()
			word = layout.Word{Font: &g.style.font.Font, Tag: g.style.tag, Link: target, IsJoined: !isApart}
			// PDFium leaves out an object that is only a space, so that shows as a step in the order.
			word.IsDetached = isApart && i > 0 && g.style.order == last.order+1 && !g.afterDrawnSpace
			word.Place(g.Left, g.Right, g.style.y, g.style.size)
		}
		text = append(text, g.char)
		word.Right = max(word.Right, g.Right)
		last = g.style
	}
	finish()
}

func (s *style) looksLike(o *style) bool {
	return s == o || s.font == o.font && s.tag == o.tag && math.Abs(s.size-o.size) < 0.1 && math.Abs(s.y-o.y) < 0.15*s.size
}

func (r *pageReader) addTurned(line []glyph) {
	first := line[0].style
	word := layout.Word{Box: line[0].Box, Baseline: first.y, Size: first.size, Font: &first.font.Font, Tag: first.tag, IsTurned: true}
	var text strings.Builder
	for i, g := range line {
		if g.afterSpace && i > 0 {
			text.WriteByte(' ')
		}
		text.WriteRune(g.char)
		word.Box = word.Union(g.Box)
	}
	word.Text = text.String()
	r.Words = append(r.Words, word)
}
