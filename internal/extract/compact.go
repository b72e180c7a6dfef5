package extract

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const (
	// spareTargetBytes is spent on links and images when the question does not
	// seem to be about any. On most pages they outweigh the text.
	spareTargetBytes = 2 << 10
	// maxStateBytes is the most JSON, other than JSON-LD, that is sent beside a
	// page's own text. More than this is an application's state, which repeats it.
	maxStateBytes = 8 << 10
	// thinTextBytes is so little text that the page's JSON must be its content.
	thinTextBytes = 1 << 10
)

var (
	// asksForTargets only saves a call. Where it misses, the model asks for the targets: see [reader.wantsTargets].
	asksForTargets = regexp.MustCompile(`(?i)ur[li]|link|href|src|im[ag]|photo|foto|pic|logo|thumb|cover|avatar|` +
		`site|homepage|download|pdf|file|mail|enlace|lien`)
	tellingMeta = regexp.MustCompile(`(?i)^(description|author|date|og:(title|description|image|type|price.*)|` +
		`(product|article|book|dc|music|video)[:.].*|citation_.*)$`)
	tellingData = regexp.MustCompile(`^data-.*(price|sku|rating|score|stock|currency|brand|date|gtin|isbn)`)
	ratingClass = regexp.MustCompile(`(?i)(stars?|rating)[-_ ]*(\d|one|two|three|four|five)`)
)

// compact writes all of a page's text in a Markdown that is meant for a model:
// nothing is escaped or padded, and what only the markup says is said in words.
// lacksTargets is set if the address of a link or an image has been left out.
func compact(doc *dom.Doc, allTargets bool) (text string, lacksTargets bool) {
	if doc.Page.Root() == nil {
		return doc.Page.Text(false), false
	}
	w := writer{doc: doc, allTargets: allTargets, spare: spareTargetBytes, tallCells: map[int]tallCell{}}
	if u, err := url.Parse(doc.Page.URL); err == nil {
		w.origin = u.Scheme + "://" + u.Host
	}
	w.inMasthead = len(doc.Tagged(atom.H1, dom.Root))+len(doc.Tagged(atom.H2, dom.Root)) > 0
	w.element(dom.Root)
	for _, e := range doc.Embedded() {
		text := (*shape.Shape)(nil).Encode(e.Value)
		w.gap = "\n"
		switch {
		case e.Linked:
			w.write("JSON-LD: " + string(text))
		case len(text) <= maxStateBytes || len(doc.Text) < thinTextBytes:
			w.write("JSON: " + string(text))
		}
	}
	return w.out.String(), w.lacksTargets
}

type writer struct {
	doc          *dom.Doc
	origin       string
	allTargets   bool
	spare        int // bytes left for targets, unless allTargets
	lacksTargets bool

	out        strings.Builder
	gap        string // white space to write before the next text
	opening    string // marks to write after gap, which are dropped if no text comes
	oneLine    bool   // the writer is within a row, a heading or a link
	inMenu     bool
	tallCells  map[int]tallCell // by column
	inMasthead bool             // the page's main heading is yet to come
}

func (w *writer) write(text string) {
	if w.out.Len() > 0 {
		w.out.WriteString(w.gap)
	}
	w.out.WriteString(w.opening)
	w.out.WriteString(text)
	w.gap, w.opening = "", ""
}

func (w *writer) space() { w.gap = cmp.Or(w.gap, " ") }

func (w *writer) endLine() {
	if w.oneLine {
		w.space()
	} else {
		w.gap = "\n"
	}
}

// wrap puts marks around an element's content, if it has any.
func (w *writer) wrap(opening string, content func(), closing string) {
	outer, length := w.opening, w.out.Len()
	w.opening += opening
	content()
	if w.out.Len() == length {
		w.opening = outer
	} else {
		w.out.WriteString(closing)
	}
}

func (w *writer) flat(element int) func() {
	return func() {
		outer := w.oneLine
		w.oneLine = true
		w.children(element)
		w.oneLine = outer
	}
}

func (w *writer) children(element int) {
	e := w.doc.Elements[element]
	run := e.FirstRun
	for child := element + 1; child < e.End; child = w.doc.Elements[child].End {
		w.runs(run, w.doc.Elements[child].FirstRun)
		w.element(child)
		run = w.doc.Elements[child].EndRun
	}
	w.runs(run, e.EndRun)
}

func (w *writer) runs(first, end int) {
	for i := first; i < end; i++ {
		text := w.doc.RunText(i)
		if start := w.doc.Runs[i].Start; i > 0 && start > w.doc.Runs[i-1].End {
			if between := w.doc.Text[start-1]; between == '.' || between == ',' {
				text = string(between) + text
			} else {
				w.space()
			}
		}
		w.write(text)
	}
}

func (w *writer) element(element int) {
	e := w.doc.Elements[element]
	n := e.Node
	if n.DataAtom == atom.Title {
		return // it heads every part
	}
	if n.DataAtom == atom.Br || htmltree.IsBlock(n) {
		w.endLine()
		defer w.endLine()
	}
	if n.DataAtom == atom.H1 || n.DataAtom == atom.H2 || n.DataAtom == atom.Main || n.DataAtom == atom.Article {
		w.inMasthead = false
	}
	if !w.inMenu && (n.DataAtom == atom.Nav || n.DataAtom == atom.Footer) {
		w.inMenu = true
		defer func() { w.inMenu = false }()
	}
	if htmltree.FollowsOption(n) {
		w.space()
		w.write("/")
		w.space()
	}
	if e.Struck && !w.doc.Elements[e.Parent].Struck {
		w.wrap("~~", func() { w.content(element) }, "~~")
	} else {
		w.content(element)
	}
	if note := w.note(element); note != "" {
		w.space()
		w.write("{" + note + "}")
		w.space()
	}
}

func (w *writer) content(element int) {
	switch n := w.doc.Elements[element].Node; {
	case htmltree.HeadingLevel(n) > 0 && !w.oneLine:
		w.wrap("######"[:htmltree.HeadingLevel(n)]+" ", w.flat(element), "")
	case n.DataAtom == atom.Tr && w.isDataRow(element):
		w.row(element)
	case n.DataAtom == atom.Li && !w.oneLine && !w.inMenu:
		w.wrap("- ", func() { w.children(element) }, "")
	case n.DataAtom == atom.Dd && !w.oneLine:
		if w.doc.Elements[element-1].Node.DataAtom == atom.Dt {
			w.gap = " "
		}
		w.wrap("= ", func() { w.children(element) }, "")
	case n.DataAtom == atom.A:
		if target := w.target(htmltree.Attr(n, "href")); target != "" {
			w.link(element, target)
		} else {
			w.children(element)
		}
	case n.DataAtom == atom.Select:
		w.space()
		w.wrap("(options: ", w.flat(element), ")")
		w.space()
	case n.DataAtom == atom.Img:
		w.image(n)
	case n.DataAtom == atom.Meta || n.DataAtom == atom.Link:
		w.meta(n)
	default:
		w.children(element)
	}
}

func (w *writer) link(element int, target string) {
	length := w.out.Len()
	w.wrap("[", w.flat(element), "]("+target+")")
	switch {
	case w.out.Len() > length:
	case !w.allTargets:
		w.lacksTargets = true
	default:
		n := w.doc.Elements[element].Node
		w.write("[" + tidy(cmp.Or(htmltree.Attr(n, "aria-label"), htmltree.Attr(n, "title"))) + "](" + target + ")")
	}
}

func (w *writer) image(n *html.Node) {
	alt := tidy(htmltree.Attr(n, "alt"))
	if htmltree.Attr(n, "width") == "1" || htmltree.Attr(n, "height") == "1" {
		return
	}
	if alt == "" && !w.allTargets {
		w.lacksTargets = true
		return
	}
	if target := w.target(htmltree.ImageSource(n)); target != "" {
		w.write("![" + alt + "](" + target + ")")
	} else if alt != "" {
		w.write("![" + alt + "]")
	}
}

// target returns a reference as it is worth sending, or "".
func (w *writer) target(ref string) string {
	if ref == "" || ref[0] == '#' {
		return ""
	}
	link := w.doc.Page.Resolve(ref)
	if path, ok := strings.CutPrefix(link, w.origin+"/"); ok {
		link = "/" + path
	}
	if w.allTargets {
		return link
	}
	if w.inMenu || w.inMasthead || len(link) > w.spare {
		w.lacksTargets = true
		return ""
	}
	w.spare -= len(link)
	return link
}

func (w *writer) meta(n *html.Node) {
	property := htmltree.Attr(n, "itemprop")
	name := cmp.Or(property, htmltree.Attr(n, "property"), htmltree.Attr(n, "name"))
	value := tidy(cmp.Or(htmltree.Attr(n, "content"), htmltree.Attr(n, "href")))
	if value != "" && (property != "" || tellingMeta.MatchString(name)) {
		w.endLine()
		w.write("{" + name + ": " + value + "}")
		w.endLine()
	}
}

// note returns what an element's attributes say that its text does not.
func (w *writer) note(element int) string {
	e := w.doc.Elements[element]
	if e.Node.DataAtom == atom.Meta || e.Node.DataAtom == atom.Img {
		return ""
	}
	text := w.doc.TextOf(e.FirstRun, e.EndRun)
	var notes []string
	for _, a := range e.Node.Attr {
		if tells(e.Node, a, text == "") && !strings.Contains(text, a.Val) {
			notes = append(notes, fmt.Sprintf("%s: %s", strings.TrimPrefix(a.Key, "data-"), tidy(a.Val)))
		}
	}
	if state := htmltree.State(e.Node); state != "" && e.Node.DataAtom != atom.Optgroup && htmltree.Attr(e.Node, "type") != "hidden" {
		notes = append(notes, state)
	}
	return strings.Join(notes, ", ")
}

func tells(n *html.Node, a html.Attribute, silent bool) bool {
	switch a.Key {
	case "content", "datetime":
		return true
	case "min", "max":
		return n.DataAtom == atom.Input
	case "title":
		// A link's title often holds the whole of a name that its text cuts short.
		if n.DataAtom == atom.A {
			return page.EndsInEllipsis(strings.TrimSpace(htmltree.RawText(n)))
		}
		return silent || n.DataAtom == atom.Abbr
	case "aria-label":
		return silent && (htmltree.IsButton(n) || n.DataAtom != atom.A && !htmltree.IsControl(n))
	case "class":
		return silent && ratingClass.MatchString(a.Val)
	case "value":
		kind := htmltree.Attr(n, "type")
		return n.DataAtom != atom.Option && kind != "hidden" && kind != "password" && kind != "radio" && kind != "checkbox"
	}
	return len(a.Val) <= 64 && strings.HasPrefix(a.Key, "data-") && tellingData.MatchString(a.Key)
}

func tidy(text string) string { return strings.Join(strings.Fields(text), " ") }
