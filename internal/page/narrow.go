package page

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/maincontent"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Narrow returns a page that holds only the elements that match a CSS selector
// of include, without those that match one of exclude. An empty include names
// the whole page. Otherwise, all that it names is the main content.
//
// The new page has p's title, metadata and base URL, and the links that are left.
// It shares no nodes with p, which is unchanged. With no selectors, or if p has no
// tree, Narrow returns p itself. The error is a [*tasks.Error].
func (p *Page) Narrow(include, exclude []string) (*Page, error) {
	if p.root == nil || len(include)+len(exclude) == 0 {
		return p, nil
	}
	f, err := newFilter(include, exclude, p.links)
	if err != nil {
		return nil, err
	}
	narrowed := *p
	narrowed.tree, narrowed.main, narrowed.csv = nil, nil, nil
	narrowed.root = f.copyDocument(p.root)
	if len(include) > 0 {
		if !f.matched {
			return nil, errNoMatch(include, exclude)
		}
		narrowed.main = &maincontent.Content{Root: narrowed.root, Omit: map[*html.Node]bool{}}
		appendStyles(narrowed.root, p.root)
	}
	narrowed.links = f.copiedLinks
	narrowed.metas = copyTrees(p.metas)
	narrowed.content, err = p.narrowSource(f)
	if err != nil {
		return nil, tasks.AsError(fmt.Errorf("narrowing the page's HTML: %w", err))
	}
	return &narrowed, nil
}

// narrowSource returns the HTML that f chooses. It parses the source again, since reading a page changes its tree.
func (p *Page) narrowSource(f *filter) ([]byte, error) {
	document := p.content
	if p.media == xhtmlType {
		document = selfClosed.ReplaceAll(document, []byte("<$1$2></$1>"))
	}
	tree, err := htmltree.Parse(document)
	if err != nil {
		return nil, err
	}
	defer tree.Release()
	var source bytes.Buffer
	err = html.Render(&source, f.copyDocument(tree.Root))
	return source.Bytes(), err
}

// appendStyles gives a narrowed tree the style sheets of its original, which say what price is crossed out.
func appendStyles(narrowed, original *html.Node) {
	for n := range htmltree.Elements(original) {
		if n.DataAtom == atom.Style {
			narrowed.AppendChild(copyTree(n))
		}
	}
}

func errNoMatch(include, exclude []string) error {
	selectors := strings.Join(include, ", ")
	if len(exclude) > 0 {
		return tasks.Errorf(tasks.CodeNoMatch, "no element outside exclude_tags matches include_tags %q; check both", selectors)
	}
	return tasks.Errorf(tasks.CodeNoMatch, "no element matches include_tags %q; check it against the page", selectors)
}

// A filter copies the parts of a tree that its selectors choose. It matches them
// against the original, where each element still has its siblings.
type filter struct {
	include, exclude cascadia.SelectorGroup
	isLink           map[*html.Node]bool

	matched     bool // an included element has been copied
	copiedLinks []*html.Node
}

func newFilter(include, exclude []string, links []*html.Node) (*filter, error) {
	included, err := parseSelectors("include_tags", include)
	if err != nil {
		return nil, err
	}
	excluded, err := parseSelectors("exclude_tags", exclude)
	if err != nil {
		return nil, err
	}
	f := &filter{include: included, exclude: excluded, isLink: make(map[*html.Node]bool, len(links))}
	for _, n := range links {
		f.isLink[n] = true
	}
	return f, nil
}

func parseSelectors(field string, selectors []string) (cascadia.SelectorGroup, error) {
	var all cascadia.SelectorGroup
	for _, selector := range selectors {
		group, err := cascadia.ParseGroup(selector)
		if err != nil {
			return nil, tasks.Errorf(tasks.CodeInvalidJob, "%s: %q is not a CSS selector: %v", field, selector, err)
		}
		all = append(all, group...)
	}
	return all, nil
}

func (f *filter) excludes(n *html.Node) bool { return n.Type == html.ElementNode && f.exclude.Match(n) }

func (f *filter) includes(n *html.Node) bool { return n.Type == html.ElementNode && f.include.Match(n) }

func (f *filter) copyDocument(root *html.Node) *html.Node {
	if len(f.include) == 0 {
		return f.copyWhole(root)
	}
	return cmp.Or(f.copyIncluded(root), copyNode(root))
}

// copyWhole copies n and all below it that is not excluded.
func (f *filter) copyWhole(n *html.Node) *html.Node {
	copied := copyNode(n)
	if f.isLink[n] {
		f.copiedLinks = append(f.copiedLinks, copied)
	}
	for child := range n.ChildNodes() {
		if !f.excludes(child) {
			copied.AppendChild(f.copyWhole(child))
		}
	}
	return copied
}

// copyIncluded copies the included elements at n, and returns nil if there are none. Their
// ancestors come along without their own text, so that a row stays in a table and an item in a list.
func (f *filter) copyIncluded(n *html.Node) *html.Node {
	switch {
	case f.excludes(n):
		return nil
	case f.includes(n):
		f.matched = true
		return f.copyWhole(n)
	case n.Type == html.DoctypeNode, n.Namespace == "" && (n.DataAtom == atom.Title || n.DataAtom == atom.Base):
		return copyTree(n)
	case n.DataAtom == atom.Template:
		return nil
	}
	linksBefore := len(f.copiedLinks)
	var copied *html.Node
	for child := range n.ChildNodes() {
		part := f.copyIncluded(child)
		if part == nil {
			continue
		}
		if copied == nil {
			copied = copyNode(n)
		} else {
			copied.AppendChild(&html.Node{Type: html.TextNode, Data: "\n"}) // or the words of two matches would run together
		}
		copied.AppendChild(part)
	}
	if copied != nil && f.isLink[n] {
		f.copiedLinks = slices.Insert(f.copiedLinks, linksBefore, copied)
	}
	return copied
}

// copyNode copies n without its children.
func copyNode(n *html.Node) *html.Node {
	return &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: slices.Clone(n.Attr)}
}

func copyTree(n *html.Node) *html.Node {
	copied := copyNode(n)
	for child := range n.ChildNodes() {
		copied.AppendChild(copyTree(child))
	}
	return copied
}

func copyTrees(nodes []*html.Node) []*html.Node {
	copies := make([]*html.Node, len(nodes))
	for i, n := range nodes {
		copies[i] = copyTree(n)
	}
	return copies
}
