package document

import (
	"cmp"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	odfManifest = "META-INF/manifest.xml"
	odfContent  = "content.xml"
)

// An odf reads an OpenDocument file. Its three kinds share their markup for text and for tables.
type odf struct {
	reader
	styles         odfStyles
	fonts          map[string]*element // by the names that styles use
	formulas       map[string]bool     // the folders of formula objects
	isPresentation bool

	outline      counter             // numbers the headings
	listsByID    map[string]*counter // for a list that continues another
	listsByStyle map[string]*counter
}

// readOpenDocument reads an ODT, ODS or ODP file, and returns its media type.
func (r reader) readOpenDocument() string {
	manifest := r.archive.optionalXML(odfManifest)
	if len(manifest.find("encryption-data")) > 0 {
		r.fail(ErrProtected)
	}
	meta := r.archive.optionalXML("meta.xml").child("meta")
	r.describe(properties{
		title:       meta.child("title").content(),
		author:      cmp.Or(meta.child("initial-creator").content(), meta.child("creator").content()),
		description: cmp.Or(meta.child("description").content(), meta.child("subject").content()),
		keywords:    joined(meta, "keyword"),
		language:    meta.child("language").content(),
		created:     meta.child("creation-date").content(),
		modified:    meta.child("date").content(),
	})
	content := r.archive.xml(odfContent)
	o := odf{
		reader:       r,
		styles:       newODFStyles(r.archive.optionalXML("styles.xml").child("styles"), content.child("automatic-styles")),
		fonts:        content.child("font-face-decls").index("font-face", "name"),
		formulas:     formulaObjects(manifest),
		listsByID:    map[string]*counter{},
		listsByStyle: map[string]*counter{},
	}
	for _, e := range content.child("body").nodes() {
		switch e.name {
		case "text":
			o.blocks(r.body, e)
			return odtType
		case "spreadsheet":
			o.sheets(e)
			return odsType
		case "presentation":
			o.isPresentation = true
			o.slides(e)
			return odpType
		}
	}
	r.fail(errOtherArchive)
	return ""
}

func (o *odf) blocks(parent *html.Node, source *element) {
	f := &flow{parent: parent}
	for _, e := range source.nodes() {
		switch e.name {
		case "":
		case "list": // one list is often saved as several, which each start at the outermost level
			o.list(f, e, odfList{})
		default:
			o.block(f.endLists(), e)
		}
	}
}

func (o *odf) block(parent *html.Node, e *element) {
	if display := e.attr("display"); !o.ok() || display == "none" || display == "printer" || e.is("is-hidden") {
		return
	}
	switch e.name {
	case "p", "h":
		o.paragraph(parent, e)
	case "table":
		o.table(parent, e)
	case "frame":
		if formula := o.formulaIn(e); formula != nil {
			o.copyMathML(o.add(parent, atom.P), formula)
		} else {
			o.blocks(parent, e)
		}
	case "tracked-changes", "annotation", "forms", "notes", "image":
	default:
		o.blocks(parent, e) // a section, an index or a shape
	}
}

func (o *odf) slides(presentation *element) {
	for page := range presentation.all("page") {
		style := o.styles.chain("drawing-page", page.attr("style-name"))
		if style.property("drawing-page-properties", "visibility") == "hidden" {
			continue
		}
		title, content, notes := o.add(nil, atom.Div), o.add(nil, atom.Div), o.add(nil, atom.Div)
		o.shapes(title, content, page)
		o.shapes(notes, notes, page.child("notes"))
		o.slide(title, content, notes)
	}
}

func (o *odf) shapes(title, content *html.Node, page *element) {
	for _, shape := range page.nodes() {
		switch shape.attr("class") {
		case "page-number", "date-time", "footer", "header":
		case "title":
			o.block(title, shape)
		default:
			o.block(content, shape)
		}
	}
}
