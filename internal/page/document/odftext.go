package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// An odfLine reads the text of one paragraph.
type odfLine struct {
	*odf
	node   *html.Node
	frames []*element // what floats beside the paragraph, and is read after it
}

// An odfSpan is what the elements around a text say of it.
type odfSpan struct {
	look     look
	font     string
	target   string
	isHidden bool
}

// xmlSpace is white space in the XML. What the author has typed is in elements of its own.
var xmlSpace = regexp.MustCompile(`[ \t\r\n]{2,}|[\t\r\n]`)

func (o *odf) paragraph(parent *html.Node, e *element) {
	if slices.ContainsFunc(e.find("hidden-paragraph"), func(field *element) bool { return field.is("is-hidden") }) {
		return
	}
	style := o.styles.chain("paragraph", e.attr("style-name"))
	line := odfLine{odf: o, node: o.add(nil, atom.P)}
	line.inlines(e, odfSpan{isHidden: style.isHidden()})
	if e.name == "h" && htmltree.HasText(line.node, nil) {
		level := min(max(e.number("outline-level", 1), 1), maxLevels)
		o.heading(parent, line.node, level, o.headingLabel(e, level-1))
	} else {
		o.place(parent, line.node, style.role())
	}
	for _, frame := range line.frames {
		o.block(parent, frame)
	}
}

// headingLabel counts a heading, and returns its number as the outline shows it, or "".
func (o *odf) headingLabel(heading *element, level int) string {
	format := levelOf(o.styles.outline, level)
	if heading.is("is-list-header") || format.attr("num-format") == "" {
		return ""
	}
	o.outline.next(level, format.number("start-value", 1))
	var numbers []string
	for shown := max(level+1-format.number("display-levels", 1), 0); shown <= level; shown++ {
		outer := levelOf(o.styles.outline, shown)
		if first := outer.attr("num-format"); first != "" {
			numbers = append(numbers, numeral(o.outline.current(shown, outer.number("start-value", 1)), first))
		}
	}
	return format.attr("num-prefix") + strings.Join(numbers, ".") + format.attr("num-suffix")
}

func (l *odfLine) inlines(parent *element, span odfSpan) {
	for _, e := range parent.nodes() {
		inner := span
		switch {
		case !l.ok():
			return
		case e.name == "span":
			style := l.styles.chain("text", e.attr("style-name"))
			inner.look = style.look(span.look)
			inner.font = cmp.Or(l.fontOf(style), span.font)
			inner.isHidden = span.isHidden || style.isHidden()
			l.inlines(e, inner)
		case e.name == "a":
			// A relative link starts inside the archive, so its first step only leaves that.
			inner.target = strings.TrimPrefix(e.attr("href"), "../")
			l.inlines(e, inner)
		case !span.isHidden:
			l.inline(e, span)
		}
	}
}

func (o *odf) fontOf(style odfStyle) string {
	return o.fonts[style.property("text-properties", "font-name")].attr("font-family")
}

func (l *odfLine) inline(e *element, span odfSpan) {
	write := func(text string) { l.text(l.styled(l.link(l.node, span.target), span.look), text) }
	switch e.name {
	case "":
		write(inFont(span.font, xmlSpace.ReplaceAllString(e.text, " ")))
	case "s":
		const mostSpaces = 1000
		write(strings.Repeat(" ", min(e.number("c", 1), mostSpaces)))
	case "tab":
		write("\t")
	case "line-break":
		l.add(l.node, atom.Br)
	case "note":
		l.blocks(l.note(l.node), e.child("note-body"))
	case "fieldmark":
		write(odfFormValue(e))
	case "frame", "custom-shape", "g", "rect", "ellipse":
		if formula := l.formulaIn(e); formula != nil {
			l.copyMathML(l.node, formula)
		} else {
			l.frames = append(l.frames, e)
		}
	case "annotation", "ruby-text", "number", "script":
	default: // a field, which holds the text that it shows
		if !e.is("is-hidden") && e.attr("display") != "none" {
			l.inlines(e, span)
		}
	}
}

// An odfList is what a list hands down to those in it.
type odfList struct {
	style string
	level int
	count *counter
}

func (o *odf) list(f *flow, e *element, list odfList) {
	list.style = cmp.Or(e.attr("style-name"), list.style)
	if list.count == nil {
		list.count = o.counterOf(e, list.style)
	}
	inner := odfList{style: list.style, level: min(list.level+1, maxLevels-1), count: list.count}
	for _, item := range e.nodes() {
		isMarked := item.name != "list-item" || hasBlankBullet(o.formatOf(list, item))
		for _, child := range item.nodes() {
			if child.name == "list" {
				o.list(f, child, inner)
				continue
			}
			content := o.add(nil, atom.Div)
			o.block(content, child)
			switch {
			case content.FirstChild == nil:
			case child.name == "h":
				htmltree.MoveChildren(content, f.endLists())
			case isMarked:
				continueWith(f.within(list.level), content)
			default:
				isMarked = true
				o.listItem(f, list, item, content)
			}
		}
	}
}

// continueWith moves the blocks of content to the end of parent. Each line of a listing is a block, so those are joined.
func continueWith(parent, content *html.Node) {
	last, first := parent.LastChild, content.FirstChild
	if last != nil && last.DataAtom == atom.Pre && first.DataAtom == atom.Pre {
		content.RemoveChild(first)
		htmltree.MoveChildren(first, last)
	}
	htmltree.MoveChildren(content, parent)
}

// formatOf returns what a list's style says of an item's bullet or number.
func (o *odf) formatOf(list odfList, item *element) *element {
	style := o.styles.lists[cmp.Or(item.attr("style-override"), list.style)]
	return cmp.Or(levelOf(style, list.level), levelOf(style, 0)) // pandoc gives each nested list a style of one level
}

// hasBlankBullet reports whether a level's items only continue the item before them.
func hasBlankBullet(format *element) bool { return format.attr("bullet-char") == " " }

func (o *odf) listItem(f *flow, list odfList, item *element, content *html.Node) {
	format := o.formatOf(list, item)
	number := bullet
	if format.attr("num-format") != "" {
		if item.attr("start-value") != "" {
			list.count.restart(list.level)
		}
		number = list.count.next(list.level, item.number("start-value", format.number("start-value", 1)))
	} else {
		list.count.restart(list.level)
	}
	unwrapParagraph(content)
	htmltree.MoveChildren(content, o.item(f, list.level, number))
}

// counterOf returns the counter of the list that e continues, or a new one.
func (o *odf) counterOf(e *element, style string) *counter {
	count := o.listsByID[e.attr("continue-list")]
	if e.is("continue-numbering") {
		count = cmp.Or(count, o.listsByStyle[style])
	}
	if count == nil {
		count = &counter{}
	}
	o.listsByStyle[style] = count
	if id := e.attr("id"); id != "" {
		o.listsByID[id] = count
	}
	return count
}
