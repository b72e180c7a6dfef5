package rule

import (
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/dom"
)

const (
	maxNames   = 3 // of one element
	maxAnchors = 2 // named ancestors to start a selector from
)

// namedSteps returns the selectors that an element's own names give.
func namedSteps(doc *dom.Doc, element int) (steps []string) {
	n := doc.Elements[element].Node
	for _, name := range dom.Names(n) {
		steps = append(steps, name.Step(n))
	}
	if slices.Contains([]string{"h1", "title", "main", "article", "time", "address", "del", "s"}, n.Data) {
		steps = append(steps, n.Data)
	}
	return steps[:min(len(steps), maxNames)]
}

// bestStep returns the first of namedSteps, or else the element's tag.
func bestStep(doc *dom.Doc, element int) string {
	return append(namedSteps(doc, element), dom.Tag(doc.Elements[element].Node))[0]
}

// selectors returns CSS that matches an element within scope, though perhaps
// others too: by its names, by those of its ancestors, and by its position.
// With many, the last step is left open to match the element's siblings.
func selectors(doc *dom.Doc, scope, element int, many bool) []string {
	if element == scope {
		return []string{""}
	}
	n := doc.Elements[element].Node
	found, own := namedSteps(doc, element), bestStep(doc, element)
	found = append(found, stateSelectors(doc, element, many)...)
	if scope != dom.Root {
		found = append(found, dom.Tag(n))
	}
	loose, exact := own, dom.Position(n)
	if many {
		exact = dom.Tag(n)
	}
	anchors := 0
	for e := doc.Elements[element].Parent; anchors < maxAnchors; e = doc.Elements[e].Parent {
		parent := doc.Elements[e].Node
		if e == scope || parent.Data == "body" {
			if e != scope {
				exact = "body > " + exact
			}
			found = append(found, exact)
			break
		}
		if steps := namedSteps(doc, e); len(steps) > 0 {
			found = append(found, steps[0]+" "+own, steps[0]+" > "+exact)
			if many || strings.Contains(exact, ":nth-") {
				found = append(found, steps[0]+" > "+loose)
			}
			anchors++
		}
		loose, exact = dom.Tag(parent)+" > "+loose, dom.Position(parent)+" > "+exact
	}
	slices.Sort(found)
	return slices.Compact(found)
}
