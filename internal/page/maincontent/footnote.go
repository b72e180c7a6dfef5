package maincontent

import (
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// markFootnotes labels the notes that the text refers to, whatever they are named and wherever they stand.
func (o *outline) markFootnotes() {
	referred := map[string]bool{}
	for _, b := range o.boxes {
		if isReference(b) {
			addTargets(referred, b)
		}
		if len(referred) > 0 && isTarget(b, referred) && mayBeFootnote(b.block) {
			o.markFootnote(b.block)
		} else if b.is(footnote) && strings.HasPrefix(htmltree.Attr(b.node, "role"), "doc-") {
			o.markFootnote(b)
		}
	}
}

// isReference reports whether b is a link in a sentence that is no more than a mark, such as "[12]" or "*".
func isReference(b *box) bool {
	const longestMark = 5
	return b.tag == atom.A && b.text > 0 && b.text <= longestMark && b.block.line.prose >= sentence/4
}

// addTargets notes the ids that a reference may lead to. One that a script works has the id in a data attribute.
func addTargets(ids map[string]bool, reference *box) {
	id, isLocal := strings.CutPrefix(htmltree.Attr(reference.node, "href"), "#")
	if !isLocal {
		return
	}
	if id != "" {
		ids[id] = true
		return
	}
	for _, b := range []*box{reference, reference.parent} {
		for _, a := range b.node.Attr {
			if strings.HasPrefix(a.Key, "data-") && a.Val != "" {
				ids[a.Val] = true
			}
		}
	}
}

func isTarget(b *box, ids map[string]bool) bool {
	return ids[htmltree.Attr(b.node, "id")] || b.tag == atom.A && ids[htmltree.Attr(b.node, "name")]
}

// mayBeFootnote tells a note from a section or a dialog, which a short link may lead to as well.
func mayBeFootnote(b *box) bool {
	const longest = 5000 // characters
	return b.text > 0 && b.text < longest && !b.has(headline) && !b.is(replies|frame)
}

func (o *outline) markFootnote(b *box) {
	if b.is(cited) {
		return
	}
	for _, inner := range o.subtree(b) {
		inner.labels = inner.labels&^(clutter|credit) | footnote | cited
	}
	for outer := b.parent; outer != nil && outer.inner&cited == 0; outer = outer.parent {
		outer.inner |= footnote | cited
	}
}
