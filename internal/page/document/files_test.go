package document

import (
	"fmt"
	"html"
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
			<style styleId="Code"><name val="Source Code"/></style>
			<style styleId="Otsikko2"><name val="heading 2"/></style><style styleId="Own"><basedOn val="Otsikko2"/></style></styles>`,
		"word/numbering.xml", `<numbering><abstractNum abstractNumId="0"><lvl ilvl="0"><numFmt val="decimal"/><lvlText val="%1."/></lvl></abstractNum>
			<abstractNum abstractNumId="9"><lvl ilvl="0"><numFmt val="bullet"/><lvlText val=" "/></lvl></abstractNum>
			<num numId="9"><abstractNumId val="9"/></num><num numId="1"><abstractNumId val="0"/></num>
			<num numId="2"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="7"/></lvlOverride></num></numbering>`,
		"word/endnotes.xml", `<endnotes><endnote id="1"><p><r><t>Note</t><endnoteReference id="1"/></r></p></endnote></endnotes>`)
}

func xlsxFile(rows string) []byte { return workbook("0", `<sheetData>`+rows+`</sheetData>`) }

// workbook has one sheet. Its style 1 is a date, and its style 2 has the number format.
func workbook(format, sheet string) []byte {
	const ns = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" ` +
		`xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"`
	return testkit.OfficeFile("xl/workbook.xml", `<workbook`+ns+`><sheets><sheet name="S" sheetId="1" r:id="s"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", rels("s", "worksheet", "worksheets/sheet1.xml"),
		"xl/styles.xml", `<styleSheet`+ns+`><numFmts><numFmt numFmtId="164" formatCode="`+html.EscapeString(format)+`"/></numFmts>
			<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
		"xl/sharedStrings.xml", `<sst`+ns+`><si><t>`+strings.Repeat("long ", 6000)+`</t></si></sst>`,
		"xl/worksheets/sheet1.xml", `<worksheet`+ns+`>`+sheet+`</worksheet>`)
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
	return testkit.Zip(odfManifest, `<m><file-entry full-path="Object 1/" media-type="`+openDocumentPrefix+`formula"/></m>`,
		"Object 1/content.xml", `<math><semantics><msup><mi>x</mi><mn>2</mn></msup><annotation>x sup 2</annotation></semantics></math>`,
		"content.xml", `<document-content><font-face-decls><font-face name="Symbol1" font-family="Symbol"/></font-face-decls><automatic-styles>
		<style family="text" name="greek"><text-properties font-name="Symbol1"/></style>
		<list-style name="blank"><list-level-style-bullet level="1" bullet-char=" "/></list-style>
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
