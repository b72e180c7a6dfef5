package document

import (
	"fmt"
	"strings"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// rels makes a part's relationships of an id, a kind and a target in turn.
func rels(fields ...string) string {
	var out strings.Builder
	for i := 0; i < len(fields); i += 3 {
		mode := "Internal"
		if fields[i+1] == "hyperlink" {
			mode = "External"
		}
		fmt.Fprintf(&out, `<Relationship Id=%q Type="x/%s" Target=%q TargetMode=%q/>`, fields[i], fields[i+1], fields[i+2], mode)
	}
	return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` + out.String() + "</Relationships>"
}

func docxFile(body string) []byte {
	return testkit.DOCX(body,
		"word/_rels/document.xml.rels", rels("s", "styles", "styles.xml", "n", "numbering", "/word/numbering.xml", "e", "endnotes", "endnotes.xml",
			"script", "hyperlink", "javascript:go()", "disk", "hyperlink", "file:///c:/a.doc"),
		"word/styles.xml", `<styles><style styleId="Loop"><basedOn val="Loop"/></style><style styleId="Off"><rPr><vanish/></rPr></style>
			<style styleId="Otsikko2"><name val="heading 2"/></style><style styleId="Own"><basedOn val="Otsikko2"/></style></styles>`,
		"word/numbering.xml", `<numbering><abstractNum abstractNumId="0"><lvl ilvl="0"><numFmt val="decimal"/><lvlText val="%1."/></lvl></abstractNum>
			<num numId="1"><abstractNumId val="0"/></num>
			<num numId="2"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="7"/></lvlOverride></num></numbering>`,
		"word/endnotes.xml", `<endnotes><endnote id="1"><p><r><t>Note</t><endnoteReference id="1"/></r></p></endnote></endnotes>`)
}

func xlsxFile(sheet string) []byte {
	const ns = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" ` +
		`xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"`
	return testkit.OfficeFile("xl/workbook.xml", `<workbook`+ns+`><sheets><sheet name="S" sheetId="1" r:id="s"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", rels("s", "worksheet", "worksheets/sheet1.xml"),
		"xl/styles.xml", `<styleSheet`+ns+`><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
		"xl/sharedStrings.xml", `<sst`+ns+`><si><t>`+strings.Repeat("long ", 6000)+`</t></si></sst>`,
		"xl/worksheets/sheet1.xml", `<worksheet`+ns+`><sheetData>`+sheet+`</sheetData></worksheet>`)
}

// pptxFile has a hidden slide before the one with the shapes.
func pptxFile(shapes string) []byte {
	return testkit.OfficeFile("ppt/presentation.xml",
		`<presentation xmlns:r="x/relationships"><sldIdLst><sldId id="1" r:id="b"/><sldId id="2" r:id="a"/></sldIdLst></presentation>`,
		"ppt/_rels/presentation.xml.rels", rels("a", "slide", "a.xml", "b", "slide", "b.xml"),
		"ppt/a.xml", `<sld><cSld><spTree>`+shapes+`</spTree></cSld></sld>`,
		"ppt/b.xml", `<sld show="0"><cSld><spTree><sp><txBody><p><r><t>hidden</t></r></p></txBody></sp></spTree></cSld></sld>`)
}

func odfFile(body string) []byte {
	return testkit.Zip("content.xml", `<document-content><automatic-styles>
		<style family="drawing-page" name="off"><drawing-page-properties visibility="hidden"/></style>
		<list-style name="N"><list-level-style-number level="1" num-format="1"/></list-style>
		</automatic-styles><body>`+body+`</body></document-content>`)
}

func epubFile(body string, more ...string) []byte {
	return testkit.Zip(append([]string{
		epubContainer, `<container><rootfiles><rootfile full-path="b/book.opf"/></rootfiles></container>`,
		"b/book.opf", `<package><manifest><item id="n" href="the%20notes.xhtml"/><item id="a" href="a.xhtml"/></manifest>
			<spine><itemref idref="a"/><itemref idref="n"/></spine></package>`,
		"b/a.xhtml", `<html><head><title/></head><body>` + body + `</body></html>`,
		"b/the notes.xhtml", `<aside id="n" epub:type="footnote" hidden="">Note</aside>`,
	}, more...)...)
}
