package footnote

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// extents returns the nodes of the note that begins at each of starts. There are none for a start that is nil.
func extents(starts []*html.Node) [][]*html.Node {
	sharers := map[*html.Node]int{}
	for _, n := range starts {
		if n != nil {
			sharers[n.Parent]++
		}
	}
	firsts, isFirst := make([]*html.Node, len(starts)), map[*html.Node]bool{}
	for i, n := range starts {
		if n != nil {
			firsts[i] = widened(n, sharers[n.Parent] > 1)
			isFirst[firsts[i]] = true
		}
	}
	all := make([][]*html.Node, len(starts))
	for i, n := range firsts {
		switch {
		case n == nil || n.DataAtom == atom.Td || n.DataAtom == atom.Th || n.DataAtom == atom.Tr || n.DataAtom == atom.Body:
		case htmltree.IsBlock(n):
			all[i] = blocksFrom(n, isFirst)
		default:
			all[i] = lineFrom(n, isFirst)
		}
	}
	return all
}

// widened returns the block or the item that a note's start opens, unless other notes start in that too.
func widened(start *html.Node, isShared bool) *html.Node {
	n := start
	if isShared || htmltree.Previous(n) != nil {
		return n
	}
	if !htmltree.IsBlock(n) {
		n = n.Parent
	}
	if n.Parent != nil && n.Parent.DataAtom == atom.Li && htmltree.Previous(n) == nil {
		return n.Parent
	}
	return n
}

// blocksFrom returns a term with its definition, or a paragraph with those that stand between it and the next note.
func blocksFrom(first *html.Node, isFirst map[*html.Node]bool) []*html.Node {
	const mostBlocks = 10
	nodes := []*html.Node{first}
	next := htmltree.Next(first)
	if first.DataAtom == atom.Dt && next != nil && next.DataAtom == atom.Dd {
		return append(nodes, next)
	}
	for ; first.DataAtom == atom.P && next != nil && len(nodes) <= mostBlocks && !isHeading(next); next = htmltree.Next(next) {
		if isFirst[next] {
			return nodes
		}
		nodes = append(nodes, next)
	}
	return nodes[:1]
}

// lineFrom returns the nodes from first up to the next note or block.
func lineFrom(first *html.Node, isFirst map[*html.Node]bool) []*html.Node {
	nodes := []*html.Node{first}
	for n := first.NextSibling; n != nil && !isFirst[n] && !htmltree.IsBlock(n) && len(nodes) <= maxNoteNodes; n = n.NextSibling {
		nodes = append(nodes, n)
	}
	return nodes
}
