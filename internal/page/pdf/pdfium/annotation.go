package pdfium

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/trawlfleet/trawl/internal/page/pdf/layout"
)

const maxAnnotations = 10_000 // on a page

// A link is an area that leads to a URL.
type link struct {
	layout.Box
	url string
}

// eachAnnotation calls visit with the box of each annotation of a subtype that is shown.
func (r *pageReader) eachAnnotation(subtype int, visit func(annotation handle, box layout.Box)) {
	const hidden, noView = 1 << 1, 1 << 5
	count := r.count("FPDFPage_GetAnnotCount", r.page)
	if count > maxAnnotations {
		r.fail(ErrTooLarge)
		return
	}
	for index := range count {
		annotation := r.call("FPDFPage_GetAnnot", r.page, index)
		if r.callInt("FPDFAnnot_GetSubtype", annotation) == subtype && r.callInt("FPDFAnnot_GetFlags", annotation)&(hidden|noView) == 0 {
			r.call("FPDFAnnot_GetRect", annotation, r.scratch)
			visit(annotation, r.toPage.box(r.rectangle()))
		}
		r.call("FPDFPage_CloseAnnot", annotation)
	}
}

func (r *pageReader) readLinks() []link {
	const linkSubtype = 2
	var links []link
	r.eachAnnotation(linkSubtype, func(annotation handle, box layout.Box) {
		action := r.call("FPDFLink_GetAction", r.call("FPDFAnnot_GetLink", annotation))
		if url := r.callASCII("FPDFAction_GetURIPath", r.document, action); url != "" {
			links = append(links, link{box, url})
		}
	})
	return links
}

func linkAt(links []link, glyph layout.Box) string {
	for i := range links {
		if links[i].HoldsCenterOf(glyph) {
			return links[i].url
		}
	}
	return ""
}

// readAnnotations adds what has been filled into the page's form, or typed over it, to its words.
func (r *pageReader) readAnnotations() {
	const freeTextSubtype, widgetSubtype = 3, 20
	r.eachAnnotation(freeTextSubtype, func(annotation handle, box layout.Box) {
		r.addTyped(r.callText("FPDFAnnot_GetStringValue", annotation, r.name("Contents")), box)
	})
	if r.form != 0 {
		r.eachAnnotation(widgetSubtype, func(annotation handle, box layout.Box) {
			r.addTyped(r.valueOf(annotation), box)
		})
	}
}

func (r *pageReader) valueOf(field handle) string {
	const checkBox, radioButton, comboBox, listBox, textField = 2, 3, 4, 5, 6
	const password = 1 << 13
	switch kind := r.callInt("FPDFAnnot_GetFormFieldType", r.form, field); kind {
	case checkBox, radioButton:
		// A box that has no picture for its states has only its value.
		state := r.callText("FPDFAnnot_GetStringValue", field, r.name("AS"))
		if state == "" && kind == checkBox {
			state = r.callText("FPDFAnnot_GetStringValue", field, r.name("V"))
		}
		if state != "" && state != "Off" {
			return "☑"
		}
		return "☐"
	case comboBox, listBox:
		if chosen := r.chosenOptions(field); len(chosen) > 0 {
			return strings.Join(chosen, ", ")
		}
	case textField:
		if r.callInt("FPDFAnnot_GetFormFieldFlags", r.form, field)&password != 0 {
			return ""
		}
	default:
		return ""
	}
	return r.callText("FPDFAnnot_GetFormFieldValue", r.form, field)
}

// chosenOptions returns the labels of a list's selected options. Its value may be a code that is never shown.
func (r *pageReader) chosenOptions(field handle) []string {
	var labels []string
	for index := range r.count("FPDFAnnot_GetOptionCount", r.form, field) {
		if r.callBool("FPDFAnnot_IsOptionSelected", r.form, field, index) {
			labels = append(labels, r.callText("FPDFAnnot_GetOptionLabel", r.form, field, index))
		}
	}
	return labels
}

// addTyped adds text as one word in a box. It takes the line and the place in the order of the label beside it, if it has one.
func (r *pageReader) addTyped(text string, box layout.Box) {
	const usualSize = 10
	text = strings.Join(strings.Fields(text), " ")
	if text == "" {
		return
	}
	baseline, size, place := box.Top+min(box.Height()*0.7, usualSize+2), float64(usualSize), len(r.Words)
	for i, w := range r.Words {
		if w.IsTurned || w.Baseline < box.Top || w.Baseline > box.Bottom+1 {
			continue
		}
		switch {
		case w.Left < box.Left:
			baseline, size, place = w.Baseline, w.Size, i+1
		case place == len(r.Words):
			baseline, size, place = w.Baseline, w.Size, i
		}
	}
	word := layout.Word{Text: layout.FromLeft(text), Font: &layout.Font{}}
	word.Place(box.Left, min(box.Right, box.Left+size/2*float64(utf8.RuneCountInString(text))), baseline, size)
	r.Words = slices.Insert(r.Words, place, word)
}
