package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A span is the evidence for a value, as offsets in a page's text.
type span struct {
	start, end int
	value      *value
}

// A renderer writes a page as extraction has seen it.
type renderer struct {
	doc    *dom.Doc
	out    strings.Builder
	spans  []span           // by their starts; those that have been written are dropped
	unseen map[int][]*value // by element, the values that are in its attributes or its JSON
	run    int              // the next to write
}

// render returns p as plain HTML, with the evidence for some values marked.
func render(p *page.Page, values []*value) string {
	r := &renderer{doc: dom.New(p), unseen: map[int][]*value{}}
	elements := map[string]int{} // by the selector that evidence has for each
	for i := dom.Root + 1; i < len(r.doc.Elements) && len(values) > 0; i++ {
		elements[r.doc.Selector(i)] = i
	}
	for _, v := range values {
		r.place(v, elements)
	}
	slices.SortStableFunc(r.spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	r.element(dom.Root)
	return r.out.String()
}

// place finds a value's evidence in the element that it names. If that fails, as when a result was
// kept from an earlier job and the markup has moved, it takes the first place that has the same text.
func (r *renderer) place(v *value, elements map[string]int) {
	quote := strings.Join(strings.Fields(strings.TrimSuffix(v.Text, "…")), " ")
	element, isThere := elements[v.Selector]
	if isThere && (r.placeInText(v, quote, element) || r.placeInMarkup(v, quote, element)) {
		return
	}
	r.placeInText(v, quote, dom.Root)
}

func (r *renderer) placeInText(v *value, quote string, element int) bool {
	e := r.doc.Elements[element]
	if e.FirstRun == e.EndRun || quote == "" {
		return false
	}
	start, end := r.doc.Runs[e.FirstRun].Start, r.doc.Runs[e.EndRun-1].End
	at := indexOfWords(strings.ReplaceAll(r.doc.Text[start:end], "\n", " "), quote)
	if at < 0 {
		return false
	}
	r.spans = append(r.spans, span{start + at, start + at + len(quote), v})
	v.IsMarked = true
	return true
}

// indexOfWords is [strings.Index], but prefers a match that is not inside a longer word or number.
func indexOfWords(text, quote string) int {
	isWordAt := func(i int) bool {
		return i >= 0 && i < len(text) && ('0' <= text[i] && text[i] <= '9' || 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z')
	}
	first := strings.Index(text, quote)
	for at := first; at >= 0; {
		if !isWordAt(at-1) && !isWordAt(at+len(quote)) {
			return at
		}
		next := strings.Index(text[at+1:], quote)
		if next < 0 {
			break
		}
		at += 1 + next
	}
	return first
}

// placeInMarkup places evidence that a visitor does not see.
func (r *renderer) placeInMarkup(v *value, quote string, element int) bool {
	n := r.doc.Elements[element].Node
	holdsQuote := func(a html.Attribute) bool {
		return strings.Contains(strings.Join(strings.Fields(a.Val), " "), quote) || r.doc.Page.Resolve(a.Val) == quote
	}
	// JSON has escapes, and an address may be one of several in an attribute, so an element without text is taken at its word.
	hasText := r.doc.Elements[element].FirstRun < r.doc.Elements[element].EndRun
	if hasText && !slices.ContainsFunc(n.Attr, holdsQuote) {
		return false
	}
	r.unseen[element] = append(r.unseen[element], v)
	v.IsMarked = true
	return true
}

// element writes an element with all that it holds.
func (r *renderer) element(index int) {
	e := r.doc.Elements[index]
	for _, v := range r.unseen[index] {
		fmt.Fprintf(&r.out, ` <span class="unseen">[in the markup of %s: %s%s</mark>]</span> `,
			html.EscapeString(e.Node.Data), openMark([]*value{v}), html.EscapeString(v.Text))
	}
	if alt := htmltree.Attr(e.Node, "alt"); e.Node.DataAtom == atom.Img && alt != "" {
		r.out.WriteString(` <span class="unseen">[` + html.EscapeString(alt) + `]</span> `)
	}
	tag := tagFor(e.Node)
	r.out.WriteString("<" + tag + attributesFor(e) + ">")
	if tag == "br" || tag == "hr" {
		return
	}
	for child := index + 1; child < e.End; child = r.doc.Elements[child].End {
		r.runsUpTo(r.doc.Elements[child].FirstRun)
		r.element(child)
	}
	r.runsUpTo(e.EndRun)
	r.out.WriteString("</" + tag + ">")
}

// runsUpTo writes the text before the run end, with the white space that follows each run.
func (r *renderer) runsUpTo(end int) {
	for ; r.run < end; r.run++ {
		run, next := r.doc.Runs[r.run], len(r.doc.Text)
		if r.run+1 < len(r.doc.Runs) {
			next = r.doc.Runs[r.run+1].Start
		}
		for at := run.Start; at < run.End; {
			at = r.piece(at, run.End)
		}
		r.out.WriteString(html.EscapeString(r.doc.Text[run.End:next]))
	}
}

// piece writes the text from at to where a mark begins or ends, or else to end. It returns how far that is.
func (r *renderer) piece(at, end int) int {
	for len(r.spans) > 0 && r.spans[0].end <= at {
		r.spans = r.spans[1:]
	}
	var beginning []*value
	isMarked := false
	for _, s := range r.spans {
		if s.start > at {
			end = min(end, s.start)
			break
		}
		if s.end > at {
			isMarked, end = true, min(end, s.end)
		}
		if s.start == at {
			beginning = append(beginning, s.value)
		}
	}
	text := html.EscapeString(r.doc.Text[at:end])
	if isMarked {
		text = openMark(beginning) + text + "</mark>"
	}
	r.out.WriteString(text)
	return end
}

// openMark returns the start tag of a mark, at which the evidence for some values begins.
func openMark(values []*value) string {
	if len(values) == 0 {
		return "<mark>"
	}
	var numbers, pointers []string
	var others strings.Builder
	for i, v := range values {
		numbers, pointers = append(numbers, strconv.Itoa(v.Number)), append(pointers, v.Pointer)
		// A link from elsewhere names the value by its pointer, as in #/price.
		fmt.Fprintf(&others, `<span id="%s"></span>`, html.EscapeString(cmp.Or(v.Pointer, "/")))
		if i > 0 {
			fmt.Fprintf(&others, `<span id="%s"></span>`, html.EscapeString(v.Anchor()))
		}
	}
	return fmt.Sprintf(`<mark id="%s" data-number="%s" title="%s">%s`,
		html.EscapeString(values[0].Anchor()), strings.Join(numbers, ","), html.EscapeString(strings.Join(pointers, " ")), others.String())
}

// tagFor returns the tag that n is written with. It is n's own only if that can do nothing but lay text out.
func tagFor(n *html.Node) string {
	if n.Type == html.DocumentNode {
		if n.FirstChild == nil {
			return "pre" // the page is plain text, JSON or XML
		}
		return "div"
	}
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.P, atom.Blockquote, atom.Pre, atom.Br, atom.Hr,
		atom.Ul, atom.Ol, atom.Li, atom.Dl, atom.Dt, atom.Dd,
		atom.Table, atom.Caption, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Th, atom.Td,
		atom.B, atom.Strong, atom.I, atom.Em, atom.Code, atom.Small, atom.Sub, atom.Sup:
		if n.Namespace == "" {
			return n.DataAtom.String()
		}
	}
	if htmltree.IsBlock(n) || n.DataAtom == atom.Title {
		return "div"
	}
	return "span"
}

func attributesFor(e dom.Element) string {
	var attributes string
	switch {
	case e.Struck:
		attributes = ` class="struck"`
	case e.Node.DataAtom == atom.A:
		attributes = ` class="link"`
	case e.Node.DataAtom == atom.Title:
		attributes = ` class="about"`
	}
	for _, name := range []string{"colspan", "rowspan"} {
		if count, err := strconv.Atoi(htmltree.Attr(e.Node, name)); err == nil {
			attributes += fmt.Sprintf(` %s="%d"`, name, count)
		}
	}
	return attributes
}
