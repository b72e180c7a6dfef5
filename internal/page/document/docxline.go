package document

import (
	"cmp"
	"regexp"
	"strconv"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	maxFieldDepth       = 50
	maxInstructionBytes = 16 << 10
)

var errFieldTooLarge = overLimit("its fields are nested deeper than %d, or one is longer than %d KiB",
	maxFieldDepth, maxInstructionBytes>>10)

// A docxLine reads the text of one paragraph.
type docxLine struct {
	*docx
	style styleChain
	node  *html.Node
	boxes []*element // text boxes, whose blocks follow the paragraph
}

// A field is a computed text. Its instruction comes first, and then the result that Word shows.
type field struct {
	instruction string
	isShown     bool
	target      string
}

var hyperlinkField = regexp.MustCompile(`^\s*HYPERLINK\s+(?:"([^"]*)"|([^\s"\\]+))(?:.*\\l\s+"([^"]*)")?`)

// targetOfField returns the URL of a field that is a link, or "".
func targetOfField(instruction string) string {
	match := hyperlinkField.FindStringSubmatch(instruction)
	switch {
	case match == nil:
		return ""
	case match[3] != "":
		return match[1] + match[2] + "#" + match[3]
	}
	return match[1] + match[2]
}

// inlines reads what a paragraph holds. target is the URL of the link around it, or "".
func (l *docxLine) inlines(parent *element, target string) {
	for _, e := range parent.nodes() {
		if !l.ok() {
			return
		}
		switch e.name {
		case "r":
			l.run(e, target)
		case "hyperlink":
			l.inlines(e, l.links.target(e, e.attr("anchor")))
		case "fldSimple":
			l.inlines(e, cmp.Or(targetOfField(e.attr("instr")), target))
		case "oMath":
			l.text(l.node, equation(e))
		case "AlternateContent":
			l.inlines(chosen(e), target)
		case "del", "moveFrom", "pPr", "sdtPr":
		default:
			l.inlines(e, target)
		}
	}
}

func (l *docxLine) run(run *element, target string) {
	own := run.child("rPr")
	style := l.styles.chain(own.child("rStyle").attr("val"))
	isHidden := isOn(cmp.Or(style.setting(own, "rPr", "vanish"), l.style.setting(nil, "rPr", "vanish")))
	font := style.setting(own, "rPr", "rFonts").attr("ascii")
	for _, e := range run.children {
		switch {
		case !l.ok():
		case e.name == "fldChar" || e.name == "instrText":
			if form := e.child("ffData"); form != nil && !isHidden {
				l.runPart(form, style.look(own), font, target)
			}
			l.fieldPart(e)
		case !isHidden:
			l.runPart(e, style.look(own), font, target)
		}
	}
}

func (l *docxLine) runPart(e *element, look look, font, target string) {
	for _, f := range l.fields {
		if !f.isShown {
			return
		}
		target = cmp.Or(f.target, target)
	}
	write := func(text string) { l.text(l.styled(l.link(l.node, target), look), text) }
	switch e.name {
	case "t":
		write(inFont(font, e.content()))
	case "sym":
		if code, err := strconv.ParseUint(e.attr("char"), 16, 16); err == nil {
			write(inFont(e.attr("font"), string(rune(code))))
		}
	case "ffData":
		write(docxFormValue(e))
	case "tab", "ptab":
		write("\t")
	case "noBreakHyphen":
		write("-")
	case "br", "cr":
		l.add(l.node, atom.Br)
	case "footnoteReference", "endnoteReference":
		l.note(l.node, e)
	case "ruby":
		l.inlines(e.child("rubyBase"), target)
	case "AlternateContent":
		l.boxes = append(l.boxes, chosen(e).find("txbxContent")...)
	case "drawing", "pict":
		l.boxes = append(l.boxes, e.find("txbxContent")...)
	}
}

func (d *docx) fieldPart(e *element) {
	kind := e.attr("fldCharType")
	if kind == "begin" {
		d.fields = append(d.fields, &field{})
	}
	if len(d.fields) == 0 {
		return
	}
	f := d.fields[len(d.fields)-1]
	switch kind {
	case "":
		f.instruction += e.content()
	case "separate":
		f.isShown, f.target = true, targetOfField(f.instruction)
	case "end":
		d.fields = d.fields[:len(d.fields)-1]
	}
	if len(d.fields) > maxFieldDepth || len(f.instruction) > maxInstructionBytes {
		d.fail(errFieldTooLarge)
	}
}
