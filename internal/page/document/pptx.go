package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A pptxSlide reads one slide, or its notes.
type pptxSlide struct {
	reader
	source         *part
	layout, master *element
	title          *html.Node
}

func (r reader) readPPTX(main *part) {
	templates := map[string]*part{"": {}} // layouts and masters, which many slides share
	template := func(name string) *part {
		if templates[name] == nil {
			templates[name] = r.archive.part(name)
		}
		return templates[name]
	}
	for id := range main.root.child("sldIdLst").all("sldId") {
		source := r.archive.part(main.byID[id.attr("r:id")])
		if !r.ok() {
			return
		}
		if source.root.attr("show") != "" && !source.root.is("show") {
			continue
		}
		layout := template(source.byKind["slideLayout"])
		master := template(layout.byKind["slideMaster"])
		slide := pptxSlide{reader: r, source: source, layout: layout.root, master: master.root, title: r.add(nil, atom.Div)}
		notes := pptxSlide{reader: r, source: r.archive.related(source.relationships, "notesSlide"), title: r.add(nil, atom.Div)}
		r.slide(slide.title, slide.content(), notes.content())
	}
}

func (s *pptxSlide) content() *html.Node {
	content := s.add(nil, atom.Div)
	s.shapes(content, s.source.root.child("cSld", "spTree"))
	return content
}

func (s *pptxSlide) shapes(parent *html.Node, group *element) {
	for _, e := range group.nodes() {
		identity := cmp.Or(e.child("nvSpPr"), e.child("nvGrpSpPr"), e.child("nvGraphicFramePr"))
		if identity.child("cNvPr").is("hidden") || !s.ok() {
			continue
		}
		switch e.name {
		case "sp":
			s.shape(parent, e)
		case "grpSp":
			s.shapes(parent, e)
		case "AlternateContent":
			s.shapes(parent, chosen(e))
		case "graphicFrame":
			s.graphic(parent, e.child("graphic", "graphicData"))
		}
	}
}

func placeholderOf(shape *element) *element { return shape.child("nvSpPr", "nvPr", "ph") }

func (s *pptxSlide) shape(parent *html.Node, shape *element) {
	placeholder := placeholderOf(shape)
	listStyles := []*element{shape.child("txBody", "lstStyle")}
	switch placeholder.attr("type") {
	case "sldNum", "dt", "ftr", "hdr", "sldImg":
		return
	case "title", "ctrTitle":
		parent = s.title
	case "", "body", "obj":
		if placeholder != nil {
			listStyles = append(listStyles, s.inheritedListStyle(placeholder), s.master.child("txStyles", "bodyStyle"))
		}
	}
	s.paragraphs(parent, shape.child("txBody"), listStyles)
}

// inheritedListStyle returns the list style that the slide's layout has for a placeholder.
func (s *pptxSlide) inheritedListStyle(placeholder *element) *element {
	for shape := range s.layout.child("cSld", "spTree").all("sp") {
		if other := placeholderOf(shape); other != nil && other.attr("idx") == placeholder.attr("idx") {
			return shape.child("txBody", "lstStyle")
		}
	}
	return nil
}

func (s *pptxSlide) paragraphs(parent *html.Node, body *element, listStyles []*element) {
	f := &flow{parent: parent}
	var count counter
	for e := range body.all("p") {
		paragraph := s.add(nil, atom.P)
		s.inlines(paragraph, e)
		if !s.ok() || !htmltree.HasText(paragraph, nil) {
			continue
		}
		level := min(e.child("pPr").number("lvl", 0), maxLevels-1)
		switch marker := markerOf(e.child("pPr"), listStyles, level); {
		case marker == nil || marker.name == "buNone":
			count.restart(level)
			f.within(level - 1).AppendChild(paragraph)
		case marker.name == "buAutoNum":
			htmltree.MoveChildren(paragraph, s.item(f, level, count.next(level, marker.number("startAt", 1))))
		default:
			count.restart(level)
			htmltree.MoveChildren(paragraph, s.item(f, level, bullet))
		}
	}
}

// markerOf returns the setting that gives a paragraph a bullet, a number or neither. The nearest one counts.
func markerOf(own *element, listStyles []*element, level int) *element {
	settings := slices.Clone(own.nodes())
	for _, style := range listStyles {
		settings = append(settings, style.child("lvl"+strconv.Itoa(level+1)+"pPr").nodes()...)
	}
	for _, setting := range settings {
		switch setting.name {
		case "buNone", "buAutoNum", "buChar", "buBlip":
			return setting
		}
	}
	return nil
}

func (s *pptxSlide) inlines(paragraph *html.Node, parent *element) {
	for _, e := range parent.nodes() {
		switch e.name {
		case "r", "fld":
			settings := e.child("rPr")
			baseline, _ := strconv.Atoi(settings.attr("baseline")) // with none, it is 0
			l := look{
				bold:    settings.is("b"),
				italic:  settings.is("i"),
				struck:  settings.attr("strike") != "" && settings.attr("strike") != "noStrike",
				raised:  baseline > 0,
				lowered: baseline < 0,
			}
			link := s.link(paragraph, s.source.target(settings.child("hlinkClick"), ""))
			s.text(s.styled(link, l), runText(e))
		case "br":
			s.add(paragraph, atom.Br)
		case "m":
			s.text(paragraph, equation(cmp.Or(e.child("oMathPara"), e.child("oMath"))))
		case "AlternateContent":
			s.inlines(paragraph, chosen(e))
		}
	}
}

// runText returns what a run shows. Its font for symbols applies only to private characters.
func runText(run *element) string {
	settings := run.child("rPr")
	text := inFont(settings.child("latin").attr("typeface"), run.child("t").content())
	symbols := settings.child("sym").attr("typeface")
	return strings.Map(func(r rune) rune {
		if r >= symbolArea {
			r, _ = utf8.DecodeRuneInString(inFont(symbols, string(r)))
		}
		return r
	}, text)
}

// graphic reads a table, or the words of a SmartArt diagram.
func (s *pptxSlide) graphic(parent *html.Node, data *element) {
	if table := data.child("tbl"); table != nil {
		s.table(parent, table)
	}
	if diagram := data.child("relIds"); diagram != nil {
		for point := range s.archive.xml(s.source.byID[diagram.attr("r:dm")]).child("ptLst").all("pt") {
			s.paragraphs(parent, point.child("t"), nil)
		}
	}
}

func (s *pptxSlide) table(parent *html.Node, table *element) {
	body := s.add(s.add(parent, atom.Table), atom.Tbody)
	isHeader := true // LibreOffice does not save whether the first row is one
	for row := range table.all("tr") {
		tr := s.add(body, atom.Tr)
		for e := range row.all("tc") {
			if !e.is("hMerge") && !e.is("vMerge") {
				cell := s.cell(tr, isHeader, e.number("rowSpan", 1), e.number("gridSpan", 1))
				s.paragraphs(cell, e.child("txBody"), nil)
				unwrapParagraph(cell)
			}
		}
		isHeader = false
	}
}
