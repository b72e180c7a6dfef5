package normalize

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// replaceTick writes the state of a task as [x] or [ ]. n is a checkbox, or an item that has the state itself.
func replaceTick(n *html.Node) {
	if n.DataAtom == atom.Li {
		addTick(n)
		return
	}
	item := itemOpenedBy(n)
	if n.DataAtom != atom.Input || item == nil {
		return
	}
	// A box that a form would send, such as a shop's filter, is a field and no task.
	isInert := htmltree.HasAttr(n, "disabled") && !htmltree.HasAttr(n, "name") && !htmltree.HasAttr(n, "value")
	if isInTaskList(item) || isInert && htmltree.Enclosing(n, atom.Form) == nil {
		htmltree.Remove(n)
		prependTick(item, htmltree.HasAttr(n, "checked"))
	}
}

func addTick(item *html.Node) {
	const nearStart = 6 // nodes
	hasBox := htmltree.Find(item, nearStart, func(n *html.Node) bool { return n.DataAtom == atom.Input }) != nil
	if !hasBox && isInTaskList(item) {
		prependTick(item, htmltree.Attr(item, "data-checked") == "true" || htmltree.HasClass(item, "checked"))
	}
}

func isInTaskList(item *html.Node) bool {
	names := htmltree.Attr(item, "class") + " " + htmltree.Attr(item.Parent, "class") + " " + htmltree.Attr(item.Parent, "data-type")
	return htmltree.HasWord(names, "task", "tasklist", "todo", "checklist")
}

// itemOpenedBy returns the list item in which n comes first, or nil.
func itemOpenedBy(n *html.Node) *html.Node {
	const mostWrappers = 3
	for range mostWrappers + 1 {
		if htmltree.Previous(n) != nil || n.Parent == nil {
			return nil
		}
		n = n.Parent
		if n.DataAtom == atom.Li {
			return n
		}
	}
	return nil
}

// prependTick puts the tick in the item's first line of text, which may lie within a paragraph.
func prependTick(item *html.Node, isDone bool) {
	const nearStart = 20 // nodes
	if htmltree.Find(item, nearStart, func(n *html.Node) bool { return htmltree.HasAttr(n, htmltree.TickMark) }) != nil {
		return
	}
	sign := "[ ]"
	if isDone {
		sign = "[x]"
	}
	tick := htmltree.NewElement(atom.Span, htmltree.NewText(sign+" "))
	htmltree.SetAttr(tick, htmltree.TickMark, sign)
	line := item
	if text := htmltree.FirstText(item, nearStart); text != nil {
		for line = text.Parent; !htmltree.IsBlock(line); {
			line = line.Parent
		}
	}
	if line.DataAtom != atom.P && line.DataAtom != atom.Div {
		line = item
	}
	htmltree.Prepend(line, tick)
}
