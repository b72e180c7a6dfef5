package htmltree

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Beyond these a document is left to the library, and to the limits on that.
const (
	quickDepth   = 256
	quickNodes   = maxElements / 2
	quickRepairs = 100_000 // end tags out of turn, each of which searches the open elements
	quickMerges  = 100     // of text with the text before it, or of a repeated tag with the first, each of which reads both
)

// A phase is how far a builder has come through the frame of a document.
type phase int

const (
	beforeDoctype phase = iota
	beforeHTML
	beforeHead
	inHead
	afterHead
	inBody
	afterBody
	afterHTML
)

// A builder makes the very tree that [html.Parse] would, several times as fast,
// of a document that needs none of HTML's harder repairs: no formatting tag
// overlaps another element, and nothing has strayed into a table. Each method
// that returns false has met something else, and the library must start over.
type builder struct {
	lexer
	*arena
	doc             *html.Node
	open            []element
	phase           phase
	quirks          bool
	merges, repairs int
}

// An element is an open one, with the kind that is so often asked of it.
type element struct {
	*html.Node
	kind kind
}

func (e element) is(k kind) bool { return e.kind&k != 0 }

// parseQuickly returns nil for a document that is not for a builder.
func parseQuickly(document []byte, a *arena) *html.Node {
	source := unsafe.String(unsafe.SliceData(document), len(document))
	if strings.Contains(source, "\x00") {
		return nil
	}
	if strings.Contains(source, "\r") {
		source = strings.ReplaceAll(strings.ReplaceAll(source, "\r\n", "\n"), "\r", "\n")
	}
	b := builder{lexer: newLexer(source), arena: a, doc: a.node(), quirks: true}
	b.doc.Type, b.open = html.DocumentNode, append(make([]element, 0, 64), element{Node: b.doc})
	for b.rest != "" {
		if b.closesTop() {
			continue
		}
		if !b.take(b.next()) || len(b.open) > quickDepth || len(a.slabs) > quickNodes/slabSize || b.merges > quickMerges {
			return nil
		}
	}
	b.advance(inBody)
	return b.doc
}

// closesTop takes the plain end tag of the innermost element, which nearly half of all tags are, without the lexer.
func (b *builder) closesTop() bool {
	const framing = 3 // the document, html and body
	name, s := b.top().Data, b.rest
	end := len("</") + len(name)
	if b.phase != inBody || len(b.open) <= framing || len(s) <= end || s[end] != '>' || s[:2] != "</" || s[2:end] != name {
		return false
	}
	b.pop()
	b.rest = s[end+1:]
	return true
}

func (b *builder) take(kind html.TokenType) bool {
	switch kind {
	case html.TextToken:
		return b.text(b.token.Data)
	case html.CommentToken:
		b.comment()
		return true
	case html.DoctypeToken:
		return b.doctype()
	case html.StartTagToken, html.SelfClosingTagToken:
		return b.startTag()
	case html.EndTagToken:
		return b.endTag()
	default:
		return false
	}
}

func (b *builder) top() element { return b.open[len(b.open)-1] }

func (b *builder) pop() { b.open = b.open[:len(b.open)-1] }

// add is [html.Node.AppendChild] for a new node, which needs no checks.
func (b *builder) add(parent *html.Node, kind html.NodeType, data string) *html.Node {
	n := b.node()
	n.Type, n.Data, n.Parent = kind, data, parent
	if last := parent.LastChild; last != nil {
		last.NextSibling, n.PrevSibling = n, last
	} else {
		parent.FirstChild = n
	}
	parent.LastChild = n
	return n
}

// push opens the element of the current token, which is of a kind.
func (b *builder) push(k kind) *html.Node {
	n := b.add(b.top().Node, html.ElementNode, b.token.Data)
	n.DataAtom, n.Attr = b.token.DataAtom, b.keep(b.token.Attr)
	b.open = append(b.open, element{n, k})
	return n
}

// imply opens an element whose start tag has been left out.
func (b *builder) imply(name atom.Atom) {
	n := b.add(b.top().Node, html.ElementNode, name.String())
	n.DataAtom = name
	b.open = append(b.open, element{n, kindOf(name)})
}

// advance supplies what a document has left out of its frame, up to a phase.
func (b *builder) advance(to phase) {
	for ; b.phase < to; b.phase++ {
		switch b.phase {
		case beforeHTML:
			b.imply(atom.Html)
		case beforeHead:
			b.imply(atom.Head)
		case inHead:
			b.pop()
		case afterHead:
			b.imply(atom.Body)
		default:
		}
	}
	b.phase = to
}

func (b *builder) doctype() bool {
	if b.phase != beforeDoctype {
		return b.phase <= inBody // a late one is ignored
	}
	d, ok := readDoctype(b.token.Data)
	if !ok {
		return false
	}
	b.add(b.doc, html.DoctypeNode, d.name).Attr = b.keep(d.identifiers)
	b.phase, b.quirks = beforeHTML, d.quirks
	return true
}

func (b *builder) comment() {
	switch b.phase {
	case afterBody:
		b.add(b.open[1].Node, html.CommentNode, b.token.Data)
	case afterHTML:
		b.add(b.doc, html.CommentNode, b.token.Data)
	default:
		b.add(b.top().Node, html.CommentNode, b.token.Data)
	}
}

func (b *builder) text(text string) bool {
	top := b.top()
	if b.phase != inBody || top.is(tableFrame) {
		words := text[skipSpace(text, 0):]
		switch {
		case words == "" && b.phase < inHead:
			return true
		case words == "":
		case top.is(tableFrame):
			return false
		case b.phase < inHead:
			text = words
			b.advance(inBody)
		case b.phase < inBody:
			b.addText(text[:len(text)-len(words)])
			text = words
			fallthrough
		default:
			b.advance(inBody)
		}
	}
	b.addText(text)
	return true
}

func (b *builder) addText(text string) {
	top := b.top()
	if top.FirstChild == nil && (top.DataAtom == atom.Pre || top.DataAtom == atom.Textarea) {
		text = strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
	}
	switch last := top.LastChild; {
	case text == "":
	case last != nil && last.Type == html.TextNode:
		last.Data += text
		b.merges++
	default:
		b.add(top.Node, html.TextNode, text)
	}
}

func (b *builder) startTag() bool {
	name := b.token.DataAtom
	if top := b.top(); name == atom.Span && b.phase == inBody && top.Namespace == "" && !top.is(tableFrame) {
		b.push(0) // the most common element has no rules
		return true
	}
	kind := kindOf(name)
	switch {
	case b.top().Namespace != "":
		return b.startInSVG()
	case name == atom.Html:
		return b.startFrame(beforeHTML)
	case name == atom.Head:
		return b.startFrame(beforeHead)
	case name == atom.Body:
		return b.startFrame(afterHead)
	case name == atom.Template && b.phase == inBody:
	case kind&obscure != 0, kind&ofHead != 0 && b.phase == afterHead && name != atom.Noscript:
		return false
	case kind&ofHead != 0 && b.phase <= inHead:
		b.advance(inHead)
	default:
		b.advance(inBody)
	}
	if kind&tablePart != 0 {
		return b.startTablePart()
	}
	if b.top().is(tableFrame) && (name != atom.Script || b.top().DataAtom == atom.Colgroup) || !b.makeRoom(name, kind) {
		return false
	}
	switch {
	case name == atom.Svg:
		return b.startInSVG()
	case kind&rawText != 0:
		return b.fillWithText(b.push(kind))
	case kind&void != 0:
		b.push(kind)
		b.pop()
	case kind&formatting != 0:
		if attrs := b.push(kind).Attr; len(attrs) > 1 {
			slices.SortFunc(attrs, func(x, y html.Attribute) int { return cmp.Compare(x.Key, y.Key) }) // as the library does
		}
	default:
		b.push(kind)
	}
	return true
}

// startFrame opens html, head or body, each of which belongs in one phase.
func (b *builder) startFrame(at phase) bool {
	if b.phase > at {
		return b.repeatFrame()
	}
	b.advance(at)
	b.push(kindOf(b.token.DataAtom))
	b.phase++
	return true
}

// repeatFrame takes a start tag of html, head or body that comes again, as in a page that has another pasted into it.
// It only adds the attributes that html or body lacks.
func (b *builder) repeatFrame() bool {
	b.merges++
	if b.phase != inBody || b.top().is(tableFrame) || b.find(atom.Template, 0) > 0 {
		return false
	}
	if b.token.DataAtom == atom.Head {
		return true
	}
	n := b.open[b.find(b.token.DataAtom, 0)].Node
	for _, a := range b.token.Attr {
		if !HasAttr(n, a.Key) {
			n.Attr = append(n.Attr, a)
		}
	}
	return len(n.Attr) <= slabSize
}

func (b *builder) fillWithText(n *html.Node) bool {
	text, closed := b.rawText(n.Data)
	if n.DataAtom == atom.Title || n.DataAtom == atom.Textarea {
		text = html.UnescapeString(text)
	}
	b.addText(text)
	b.pop()
	// A script that writes a script within a comment does not end at the first end tag.
	_, commented, _ := strings.Cut(text, "<!--")
	return closed && (n.DataAtom != atom.Script || !strings.Contains(strings.ToLower(commented), "<script"))
}

// makeRoom closes the elements that a start tag ends.
func (b *builder) makeRoom(name atom.Atom, kind kind) bool {
	switch name {
	case atom.A, atom.Button, atom.Select, atom.Form: // none of which nests
		if b.find(name, 0) > 0 {
			return false
		}
	case atom.Input, atom.Hr:
		if b.find(atom.Select, 0) > 0 {
			return false
		}
	case atom.Option, atom.Optgroup:
		if b.top().DataAtom == atom.Option {
			b.pop()
		}
		return b.top().DataAtom == atom.Select || b.top().DataAtom == atom.Optgroup && name == atom.Option || b.find(atom.Select, 0) == 0
	case atom.Li:
		if !b.closeFrom(b.find(atom.Li, holdsItems)) {
			return false
		}
	case atom.Dd, atom.Dt:
		if !b.closeFrom(max(b.find(atom.Dd, holdsItems), b.find(atom.Dt, holdsItems))) {
			return false
		}
	case atom.Table:
		if b.quirks {
			return true
		}
	}
	return kind&block == 0 || b.closeFrom(b.find(atom.P, scope|buttonScope)) && (kind&heading == 0 || !b.top().is(heading))
}

// find returns the place of the innermost open element of a name, or 0 if there
// is none, or if an element of a kind in bounds comes first.
func (b *builder) find(name atom.Atom, bounds kind) int {
	for i := len(b.open) - 1; i > 0; i-- {
		if n := b.open[i]; n.DataAtom == name {
			return i
		} else if n.is(bounds) {
			break
		}
	}
	return 0
}

// findUnknown is find for a name that HTML does not define. No such element reaches past a special one.
func (b *builder) findUnknown(name string) int {
	for i := len(b.open) - 1; i > 0 && !b.open[i].is(special); i-- {
		if b.open[i].Data == name {
			return i
		}
	}
	return 0
}

// closeFrom closes the element at a place that find has given, and those within
// it. A formatting element or a form among those would live on in some way.
func (b *builder) closeFrom(place int) bool {
	if place == 0 {
		return true
	}
	within := b.open[place+1:]
	b.open = b.open[:place]
	return !slices.ContainsFunc(within, func(n element) bool { return n.is(formatting) || n.DataAtom == atom.Form })
}

func (b *builder) endTag() bool {
	name, top := b.token.DataAtom, b.top()
	switch {
	case name == atom.Head && b.phase == inHead:
		b.advance(afterHead)
		return true
	case b.phase < inBody || top.DataAtom == atom.Template && name != atom.Template:
		return false
	case name == atom.Head:
		return b.phase == inBody && top.Namespace == "" && !top.is(tableFrame) // it is ignored
	case name == atom.Body || name == atom.Html:
		b.phase = afterBody
		if name == atom.Html {
			b.phase = afterHTML
		}
		return b.find(atom.Body, scope) > 0 && top.Namespace == ""
	}
	b.phase = inBody
	if top.Data == b.token.Data || top.Namespace != "" && strings.EqualFold(top.Data, b.token.Data) {
		b.pop()
		return true
	}
	b.repairs++
	return top.Namespace == "" && b.repairs <= quickRepairs && b.endEarly(name, kindOf(name))
}

// endEarly takes an end tag that is not that of the innermost element.
func (b *builder) endEarly(name atom.Atom, kind kind) bool {
	switch {
	case name == atom.Table || kind&tablePart != 0:
		place := b.find(name, tableScope)
		return place > 0 && b.closeCell(place)
	case name == atom.Br || name == atom.Form || kind&(obscure|heading) != 0 || b.top().is(tableFrame):
		return false
	case name == 0:
		return b.closeFrom(b.findUnknown(b.token.Data))
	case kind&formatting != 0:
		return b.find(name, 0) == 0
	case name == atom.P:
		if b.find(atom.P, scope|buttonScope) == 0 {
			b.imply(atom.P)
		}
		return b.closeFrom(b.find(atom.P, scope|buttonScope))
	case name == atom.Li:
		return b.closeFrom(b.find(name, scope|listScope))
	case kind&block != 0 || name == atom.Button || name == atom.Select:
		return b.closeFrom(b.find(name, scope))
	}
	return b.closeFrom(b.find(name, special))
}

// closeCell is closeFrom for a part of a table, with which any formatting ends too.
func (b *builder) closeCell(place int) bool {
	within := b.open[place:]
	b.open = b.open[:place]
	return !slices.ContainsFunc(within, func(n element) bool { return n.DataAtom == atom.Form })
}

// startTablePart opens a part of a table within its proper parent.
func (b *builder) startTablePart() bool {
	name, table := b.token.DataAtom, b.find(atom.Table, tableScope)
	var parents []atom.Atom
	switch name {
	case atom.Col:
		parents = []atom.Atom{atom.Colgroup}
	case atom.Tr:
		parents = []atom.Atom{atom.Tbody}
	case atom.Td, atom.Th:
		parents = []atom.Atom{atom.Tbody, atom.Tr}
	}
	if table == 0 || b.find(atom.Caption, tableScope) > 0 {
		return false
	}
	place := table + 1
	for ; len(parents) > 0 && place < len(b.open); place, parents = place+1, parents[1:] {
		if has := b.open[place].DataAtom; has != parents[0] && (parents[0] != atom.Tbody || has != atom.Thead && has != atom.Tfoot) {
			break
		}
	}
	closed := b.closeCell(place)
	for _, parent := range parents {
		b.imply(parent)
	}
	b.push(kindOf(b.token.DataAtom))
	if name == atom.Col {
		b.pop()
	}
	return closed
}
