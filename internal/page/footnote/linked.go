package footnote

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A link joins marks to the place that they lead to.
type link struct {
	sign   string
	marks  []*html.Node
	target *html.Node // nil until it is met
}

// noteLink takes note of a link that says no more than a mark does. One that is neither raised nor named as
// a footnote's refers to something else, such as a figure or an equation.
func (f *finder) noteLink(a *html.Node) {
	mark := a
	if sup := raisedAround(a); sup != nil {
		mark = sup
	}
	id := f.idOf(a)
	isRaised := mark != a || isSup(a.Parent) || htmltree.Find(a, nearStart, isSup) != nil
	if id == "" || !isRaised && !isNamedAsMark(a, id) {
		return
	}
	l := f.byID[id]
	if l == nil {
		l = &link{sign: signOf(a)}
		f.byID[id] = l
	}
	l.marks = append(l.marks, mark)
}

// raisedAround returns the sup that has nothing in it but a link and its brackets, or nil.
func raisedAround(a *html.Node) *html.Node {
	const mostWrappers = 2
	for n, i := a.Parent, 0; n != nil && i < mostWrappers; n, i = n.Parent, i+1 {
		if n.DataAtom == atom.Sup && signOf(n) != "" {
			return n
		}
	}
	return nil
}

func isNamedAsMark(a *html.Node, id string) bool {
	names := id + " " + htmltree.Attr(a, "class") + " " + htmltree.Attr(a, "role") + " " + htmltree.Attr(a, "rel") + " " +
		htmltree.Attr(a.Parent, "class")
	return htmltree.HasWord(names, "footnote", "footnotes", "fn", "fna", "fnref", "ftn", "ftnt", "edn", "endnote", "noteref", "note")
}

// idOf returns the id in this page that a link leads to, or "". A link that leads nowhere may have the id in an attribute for its script.
func (f *finder) idOf(a *html.Node) string {
	href := htmltree.Attr(a, "href")
	page, id, _ := strings.Cut(href, "#")
	if page != "" && f.resolve(href) != f.resolve("#"+id) {
		return ""
	}
	for _, n := range [...]*html.Node{a, a.Parent} {
		for _, name := range [...]string{"aria-describedby", "data-definition", "data-footnote-id"} {
			if id == "" {
				id = htmltree.Attr(n, name)
			}
		}
	}
	return id
}

// noteTarget takes note of an element that an earlier mark leads to.
func (f *finder) noteTarget(n *html.Node) {
	if len(f.byID) == 0 {
		return
	}
	ids := [...]string{htmltree.Attr(n, "id"), "", ""}
	if n.DataAtom == atom.A {
		// A note from a word processor may have lost its name, and still have its link back: _ftnref1 for _ftn1.
		_, back, _ := strings.Cut(htmltree.Attr(n, "href"), "#")
		ids[1] = htmltree.Attr(n, "name")
		if strings.HasPrefix(back, "_ftnref") || strings.HasPrefix(back, "_ednref") {
			ids[2] = strings.Replace(back, "ref", "", 1)
		}
	}
	for _, id := range ids {
		if l := f.byID[id]; l != nil && l.target == nil {
			l.target = n
			f.links = append(f.links, l)
		}
	}
}

func (f *finder) addLinked() {
	starts := make([]*html.Node, len(f.links))
	for i, l := range f.links {
		starts[i] = startOf(l.target)
	}
	for i, nodes := range extents(starts) {
		f.add(f.links[i].sign, nodes, f.links[i].marks)
	}
}

// startOf returns the target of a link if that is a block, and otherwise the outermost part of its line that begins
// with it. It returns nil for a target in the middle of a line.
func startOf(target *html.Node) *html.Node {
	n := target
	for !htmltree.IsBlock(n) && !htmltree.IsBlock(n.Parent) && htmltree.Previous(n) == nil && n.Parent.Parent != nil {
		n = n.Parent
	}
	before := htmltree.Previous(n)
	if htmltree.IsBlock(n) || before == nil || before.DataAtom == atom.Br || htmltree.IsBlock(before) {
		return n
	}
	return nil
}

func isSup(n *html.Node) bool { return n.DataAtom == atom.Sup }
