package pdfium

import (
	"image"
	"math"

	"github.com/trawlfleet/trawl/internal/page/pdf/layout"
)

const (
	maxPageParts = 500_000    // characters, or objects
	maxPixels    = 40_000_000 // of a page's picture; A2 at 300 dpi has 35 million
)

// A Page is what is printed on a page, with the signs of whether its words are all that it says.
type Page struct {
	layout.Page
	// PictureShare is how much of the page pictures cover, from 0 to 1.
	PictureShare float64
	// Shapes counts the drawings that are neither rules nor fills. Letters that were turned into outlines are such.
	Shapes int
	// IsGarbled is set if the file does not say which characters most of the page's glyphs stand for.
	IsGarbled bool
}

// A pageReader holds the work on one page.
type pageReader struct {
	*File
	Page
	page, textPage handle
	toPage         matrix // from the file's coordinates to those of layout
	styles         map[handle]*style
	pageFonts      map[handle]*font // a font's handle may be given to another once the page is closed
	tags           map[int]*layout.Tag
}

// Page reads a page, counted from 1.
func (f *File) Page(number int) (*Page, error) {
	r := &pageReader{File: f, page: f.loadPage(number), styles: map[handle]*style{}, pageFonts: map[handle]*font{}}
	r.Number = number
	r.textPage = f.call("FPDFText_LoadPage", r.page)
	r.readTags()
	glyphs := r.readGlyphs()
	r.orient(glyphs)
	r.readDrawings()
	r.readWords(glyphs)
	r.readAnnotations()
	f.call("FPDFText_ClosePage", r.textPage)
	f.call("FPDF_ClosePage", r.page)
	return &r.Page, f.Err()
}

// orient turns the page so that most of its text is upright. A page with no text is turned as the file says.
func (r *pageReader) orient(glyphs []glyph) {
	var counts [slanted + 1]int
	for i := range glyphs {
		counts[glyphs[i].style.direction]++
	}
	turns := r.callInt("FPDFPage_GetRotation", r.page) & 3
	for direction := range slanted {
		if counts[direction] > counts[turns] {
			turns = direction
		}
	}
	r.call("FPDF_GetPageBoundingBox", r.page, r.scratch)
	r.toPage = [...]matrix{{1, 0, 0, -1, 0, 0}, {0, 1, 1, 0, 0, 0}, {-1, 0, 0, 1, 0, 0}, {0, -1, -1, 0, 0, 0}}[turns]
	paper := r.toPage.box(r.rectangle())
	r.toPage.e, r.toPage.f = -paper.Left, -paper.Top
	r.Width, r.Height = paper.Width(), paper.Height()
	for _, s := range r.styles {
		s.isTurned = s.direction != turns
	}
}

// rectangle returns the FS_RECTF in the scratch space.
func (f *File) rectangle() layout.Box {
	return layout.Box{Left: f.float(0), Top: f.float(1), Right: f.float(2), Bottom: f.float(3)}
}

// Picture draws a page in grey, at dpi if that is not too large. It returns the resolution that it used.
func (f *File) Picture(number, dpi int) (picture *image.Gray, usedDPI int, err error) {
	const gray, white, withAnnotations, pointsPerInch = 1, 0xFFFFFFFF, 1, 72
	page := f.loadPage(number)
	width := bounded(float64(math.Float32frombits(uint32(f.call("FPDF_GetPageWidthF", page))))) / pointsPerInch
	height := bounded(float64(math.Float32frombits(uint32(f.call("FPDF_GetPageHeightF", page))))) / pointsPerInch
	const longestSide = 30_000 // Tesseract takes no more
	dpi = int(max(1, min(float64(dpi), math.Sqrt(maxPixels/max(width*height, 1)), longestSide/max(width, height, 1))))
	columns, rows := uint64(max(1, width*float64(dpi))), uint64(max(1, height*float64(dpi)))

	bitmap := f.call("FPDFBitmap_CreateEx", columns, rows, gray, 0, 0)
	if bitmap == 0 {
		f.fail(ErrTooLarge)
	}
	f.call("FPDFBitmap_FillRect", bitmap, 0, 0, columns, rows, white)
	f.call("FPDF_RenderPageBitmap", bitmap, page, 0, 0, columns, rows, 0, withAnnotations)
	stride := f.count("FPDFBitmap_GetStride", bitmap)
	pixels := append([]byte(nil), f.view(f.call("FPDFBitmap_GetBuffer", bitmap), stride*rows)...)
	f.call("FPDFBitmap_Destroy", bitmap)
	f.call("FPDF_ClosePage", page)
	return &image.Gray{Pix: pixels, Stride: int(stride), Rect: image.Rect(0, 0, int(columns), int(rows))}, dpi, f.Err()
}

// A matrix maps (x, y) to (ax + cy + e, bx + dy + f).
type matrix struct{ a, b, c, d, e, f float64 }

// matrix returns the FS_MATRIX in the scratch space.
func (f *File) matrix() matrix {
	return matrix{f.float(0), f.float(1), f.float(2), f.float(3), f.float(4), f.float(5)}
}

func (m matrix) point(x, y float64) (newX, newY float64) {
	return m.a*x + m.c*y + m.e, m.b*x + m.d*y + m.f
}

// box maps two corners of b. That is exact for quarter turns.
func (m matrix) box(b layout.Box) layout.Box {
	x0, y0 := m.point(b.Left, b.Top)
	x1, y1 := m.point(b.Right, b.Bottom)
	return layout.Box{Left: min(x0, x1), Top: min(y0, y1), Right: max(x0, x1), Bottom: max(y0, y1)}
}

// then returns the mapping that applies m and then n.
func (m matrix) then(n matrix) matrix {
	e, f := n.point(m.e, m.f)
	return matrix{m.a*n.a + m.b*n.c, m.a*n.b + m.b*n.d, m.c*n.a + m.d*n.c, m.c*n.b + m.d*n.d, bounded(e), bounded(f)}
}
