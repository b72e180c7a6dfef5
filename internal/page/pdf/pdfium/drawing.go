package pdfium

import (
	"github.com/trawlfleet/trawl/internal/page/pdf/layout"
)

// Sizes in points.
const (
	thickestRule = 3
	shortestRule = 4
	largestDot   = 8
)

const (
	maxFormDepth    = 16     // objects in objects; PDFium itself stops soon after
	maxRuleSegments = 2000   // a path with more is a picture
	maxMarks        = 20_000 // rules, fills or dots on a page; any more belong to a drawing
)

// readDrawings finds the page's rules, fills and dots, and how much of it is pictures.
func (r *pageReader) readDrawings() {
	left := maxPageParts
	for index := range r.count("FPDFPage_CountObjects", r.page) {
		r.readObject(r.call("FPDFPage_GetObject", r.page, index), r.toPage, 0, &left)
	}
	r.PictureShare = min(r.PictureShare, 1)
}

func (r *pageReader) readObject(object handle, toPage matrix, depth int, left *int) {
	const text, path, picture, form = 1, 2, 3, 5
	*left--
	if *left < 0 {
		r.fail(ErrTooLarge)
	}
	switch r.callInt("FPDFPageObj_GetType", object) {
	case text:
		if s := r.styles[object]; s != nil {
			s.order = maxPageParts - *left
		}
	case path:
		r.readPath(object, toPage)
	case picture:
		box := r.boundsOf(object, toPage)
		r.PictureShare += box.Width() * box.Height() / max(r.Width*r.Height, 1)
	case form:
		if depth == maxFormDepth {
			return
		}
		r.call("FPDFPageObj_GetMatrix", object, r.scratch)
		inner := r.matrix().then(toPage)
		for index := range r.count("FPDFFormObj_CountObjects", object) {
			r.readObject(r.call("FPDFFormObj_GetObject", object, index), inner, depth+1, left)
		}
	}
}

func (r *pageReader) boundsOf(object handle, toPage matrix) layout.Box {
	r.call("FPDFPageObj_GetBounds", object, r.slot(0), r.slot(1), r.slot(2), r.slot(3))
	return toPage.box(r.rectangle())
}

// A figure is a connected part of a path.
type figure struct {
	layout.Box
	edges    []layout.Box // those that are horizontal or vertical
	segments int
}

func (r *pageReader) readPath(path handle, toPage matrix) {
	r.call("FPDFPath_GetDrawMode", path, r.slot(0), r.slot(1))
	isFilled, isStroked := r.integer(0) != 0, r.integer(1) != 0
	isFilled = isFilled && r.leavesInk("FPDFPageObj_GetFillColor", path)
	isStroked = isStroked && r.leavesInk("FPDFPageObj_GetStrokeColor", path)
	if !isFilled && !isStroked {
		return
	}
	for _, f := range r.figuresOf(path, toPage) {
		short, long := min(f.Width(), f.Height()), max(f.Width(), f.Height())
		switch {
		case short <= thickestRule && long >= max(shortestRule, 2*short):
			r.Rules = appendMarks(r.Rules, f.Box)
		case long <= largestDot && short > 1:
			r.Dots = appendMarks(r.Dots, f.Box)
			r.Shapes++
		case isStroked && len(f.edges) > 0:
			r.Rules = appendMarks(r.Rules, f.edges...)
		case len(f.edges) >= 3 && f.segments <= 5:
			r.Fills = appendMarks(r.Fills, f.Box)
		default:
			r.Shapes++
		}
	}
}

func appendMarks(marks []layout.Box, more ...layout.Box) []layout.Box {
	if len(marks) >= maxMarks {
		return marks
	}
	return append(marks, more...)
}

// leavesInk reports whether the colour that a function gives is neither white nor transparent.
func (r *pageReader) leavesInk(function string, path handle) bool {
	const nearlyWhite = 3 * 253
	if !r.callBool(function, path, r.slot(0), r.slot(1), r.slot(2), r.slot(3)) {
		return true // it is a pattern
	}
	return r.integer(0)+r.integer(1)+r.integer(2) < nearlyWhite && r.integer(3) > 0
}

func (r *pageReader) figuresOf(path handle, toPage matrix) []figure {
	const lineTo, moveTo, straight = 0, 2, 0.5
	count := r.count("FPDFPath_CountSegments", path)
	if count > maxRuleSegments {
		r.Shapes += maxRuleSegments
		return nil
	}
	r.call("FPDFPageObj_GetMatrix", path, r.scratch)
	toPage = r.matrix().then(toPage)
	var figures []figure
	var pen layout.Box
	for index := range count {
		segment := r.call("FPDFPath_GetPathSegment", path, index)
		kind := r.callInt("FPDFPathSegment_GetType", segment)
		r.call("FPDFPathSegment_GetPoint", segment, r.slot(0), r.slot(1))
		x, y := toPage.point(r.float(0), r.float(1))
		point := layout.Box{Left: x, Top: y, Right: x, Bottom: y}
		if kind == moveTo || figures == nil {
			figures = append(figures, figure{Box: point})
		}
		f := &figures[len(figures)-1]
		edge := pen.Union(point)
		if kind == lineTo && min(edge.Width(), edge.Height()) < straight && max(edge.Width(), edge.Height()) >= shortestRule {
			f.edges = append(f.edges, edge)
		}
		f.Box = f.Union(point)
		f.segments++
		pen = point
	}
	return figures
}
