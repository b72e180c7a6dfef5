package normalize

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// labelByRadio deals with the whole set of tabs that a radio button belongs to. Such tabs work without scripts:
// each label checks its button, and a style sheet shows the panel at the same place.
func (t *tabs) labelByRadio(radio *html.Node) {
	set := radio.Parent
	if !htmltree.IsNamed(set, "tab", "tabs", "tabbed", "tabset") || !t.isNew(set) || htmltree.Enclosing(set, atom.Form) != nil {
		return
	}
	parts := htmltree.Children(set)
	labels := labelsIn(parts)
	panels := panelsOf(labels)
	if len(labels) == 0 || len(panels) != len(labels) {
		return
	}
	t.label(labels, panels)
	for _, n := range parts {
		if n.DataAtom == atom.Input {
			htmltree.Remove(n)
		}
	}
}

// labelsIn returns the labels among the parts of a set, or else those in the first part that has any.
func labelsIn(parts []*html.Node) []*html.Node {
	isOther := func(n *html.Node) bool { return n.DataAtom != atom.Label }
	if labels := slices.DeleteFunc(slices.Clone(parts), isOther); len(labels) > 0 {
		return labels
	}
	for _, part := range parts {
		if labels := slices.DeleteFunc(htmltree.Children(part), isOther); len(labels) > 0 {
			return labels
		}
	}
	return nil
}

// panelsOf returns the blocks that stand after each label, or after the last one, or in the next element after that.
func panelsOf(labels []*html.Node) (panels []*html.Node) {
	if len(labels) == 0 {
		return nil
	}
	for n := labels[0]; n != nil; n = htmltree.NextElement(n) {
		if htmltree.IsBlock(n) {
			panels = append(panels, n)
		}
	}
	holder := htmltree.NextElement(labels[0].Parent)
	switch {
	case len(panels) == len(labels):
		return panels
	case len(panels) == 1:
		holder = panels[0]
	case len(panels) > 1 || holder == nil:
		return nil
	}
	return slices.DeleteFunc(htmltree.Children(holder), func(n *html.Node) bool { return !htmltree.IsBlock(n) })
}
