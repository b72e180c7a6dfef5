package document

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A docx reads one story of a Word document: its body, or a note.
type docx struct {
	reader
	styles    docxStyles
	numbering *docxNumbering
	links     relationships
	notes     map[string]docxNotes // by the name of their marks; nil inside a note
	fields    []*field             // those that are open, outermost first
}

// docxNotes are the footnotes or the endnotes.
type docxNotes struct {
	byID  map[string]*element
	links relationships
}

var errEmbeddedFile = fmt.Errorf("%w: some of its text is in an embedded file; open it in Word and save it again", ErrUnsupported)

func (r reader) readDOCX(main *part) {
	styles := newDOCXStyles(r.archive.related(main.relationships, "styles").root)
	d := docx{
		reader:    r,
		styles:    styles,
		numbering: newDOCXNumbering(r.archive.related(main.relationships, "numbering").root, styles),
		links:     main.relationships,
		notes:     map[string]docxNotes{},
	}
	for _, kind := range []string{"footnote", "endnote"} {
		if name := main.byKind[kind+"s"]; name != "" {
			notes := r.archive.part(name)
			d.notes[kind+"Reference"] = docxNotes{byID: notes.root.index(kind, "id"), links: notes.relationships}
		}
	}
	d.blocks(&flow{parent: r.body}, main.root.child("body"))
	if slices.ContainsFunc(d.fields, func(f *field) bool { return !f.isShown }) {
		r.fail(damaged("a field does not end, and hides the text after it"))
	}
}

func (d *docx) blocks(f *flow, parent *element) {
	for _, e := range joinParagraphs(parent.nodes()) {
		if !d.ok() {
			return
		}
		switch e.name {
		case "p":
			d.paragraph(f, e)
		case "tbl":
			d.table(f.endLists(), e)
		case "sdt", "sdtContent", "customXml", "ins", "moveTo":
			d.blocks(f, e)
		case "AlternateContent":
			d.blocks(f, chosen(e))
		case "altChunk":
			d.fail(errEmbeddedFile)
		}
	}
}

// joinParagraphs accepts the tracked deletions of paragraph marks. The text before such a mark starts the next paragraph.
func joinParagraphs(blocks []*element) []*element {
	joined := make([]*element, 0, len(blocks))
	var open *element // the last of joined, if its mark is deleted
	for _, e := range blocks {
		switch {
		case e.name == "tbl" || e.name == "sdt":
			open = nil
			joined = append(joined, e)
		case e.name != "p" || open == nil && e.child("pPr", "rPr", "del") == nil:
			joined = append(joined, e)
		default:
			if open == nil {
				open = &element{name: "p", children: []*element{nil}}
				joined = append(joined, open)
			}
			open.children[0] = cmp.Or(e.child("pPr"), &element{name: "pPr"}) // the mark that stays has the settings
			open.children = append(open.children, e.children...)
			if e.child("pPr", "rPr", "del") == nil {
				open = nil
			}
		}
	}
	return joined
}

func (d *docx) paragraph(f *flow, e *element) {
	own := e.child("pPr")
	style := d.styles.ofParagraph(own)
	line := docxLine{docx: d, style: style, node: d.add(nil, atom.P)}
	line.inlines(e, "")

	role := style.role()
	level, isHeading := style.headingLevel(own)
	switch {
	case role == listing:
		d.placeText(f, line.node, style, own)
	case !htmltree.HasText(line.node, nil):
	case isHeading:
		item, _ := d.numbering.next(style, own)
		d.heading(f.endLists(), line.node, level, item.label)
	default:
		d.placeText(f, line.node, style, own)
	}
	for _, box := range line.boxes {
		d.blocks(&flow{parent: f.within(maxLevels)}, box)
	}
}

func (d *docx) placeText(f *flow, paragraph *html.Node, style styleChain, own *element) {
	item, isListed := d.numbering.next(style, own)
	switch {
	case !isListed:
		d.place(f.endLists(), paragraph, style.role())
	case item.label == "":
		d.place(f.within(item.level), paragraph, style.role())
	case style.role() == listing:
		d.place(d.item(f, item.level, item.number), paragraph, listing)
	default:
		htmltree.MoveChildren(paragraph, d.item(f, item.level, item.number))
	}
}

func (d *docx) note(parent *html.Node, mark *element) {
	notes, hasPart := d.notes[mark.name]
	if !hasPart && d.notes != nil {
		d.fail(damaged("its footnotes or endnotes are missing"))
	}
	source := notes.byID[mark.attr("id")]
	if source == nil {
		return
	}
	inner := docx{reader: d.reader, styles: d.styles, numbering: d.numbering, links: notes.links}
	inner.blocks(&flow{parent: d.builder.note(parent)}, source)
}

// A mergedCell is a cell that the rows below may continue.
type mergedCell struct {
	node *html.Node
	rows int
}

func (d *docx) table(parent *html.Node, e *element) {
	body := d.add(d.add(parent, atom.Table), atom.Tbody)
	isHeader := hasHeaderRow(e.child("tblPr", "tblLook"))
	var above map[int]*mergedCell
	for _, row := range e.find("tr") {
		settings := row.child("trPr")
		if settings.child("del") != nil || isOn(settings.child("hidden")) || !d.ok() {
			continue
		}
		above = d.row(d.add(body, atom.Tr), row, isHeader || isOn(settings.child("tblHeader")), above)
		isHeader = false
	}
}

// row takes the cells of the row above by their columns, and returns its own.
func (d *docx) row(tr *html.Node, row *element, isHeader bool, above map[int]*mergedCell) map[int]*mergedCell {
	cells := map[int]*mergedCell{}
	column := row.child("trPr", "gridBefore").number("val", 0)
	if column > 0 {
		d.cell(tr, isHeader, 1, column)
	}
	for _, e := range row.find("tc") {
		width := max(e.child("tcPr", "gridSpan").number("val", 1), 1)
		merge := e.child("tcPr", "vMerge")
		cell := above[column]
		if cell != nil && merge != nil && merge.attr("val") != "restart" {
			cell.rows++
			d.shapeCell(cell.node, false, cell.rows, 1)
		} else {
			cell = &mergedCell{node: d.cell(tr, isHeader, 1, width), rows: 1}
			d.blocks(&flow{parent: cell.node}, e)
			unwrapParagraph(cell.node)
		}
		cells[column] = cell
		column += width
	}
	return cells
}

// hasHeaderRow reports whether a table's look sets its first row apart.
func hasHeaderRow(tableLook *element) bool {
	if tableLook.attr("firstRow") != "" {
		return tableLook.is("firstRow")
	}
	const firstRowFlag = 0x20 // Word 2007 writes only the flags
	var flags int
	_, _ = fmt.Sscanf(tableLook.attr("val"), "%x", &flags) // with none, no flag is set
	return flags&firstRowFlag != 0
}
