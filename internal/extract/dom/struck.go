package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/job/literal"
)

const lineThrough = "line-through"

// struckNames holds the selectors that a page's own style sheets cross out, each
// as its steps, outermost first.
type struckNames [][]string

// maxStruckNames bounds the work for each element.
const maxStruckNames = 32

// read understands selectors made of classes and ids alone. Any other might
// apply only at times, and is passed over.
func (s *struckNames) read(css string) {
	for len(*s) < maxStruckNames {
		before, after, found := strings.Cut(css, lineThrough)
		if !found {
			return
		}
		css = after
		before = before[:max(strings.LastIndexByte(before, '{'), 0)]
		for selector := range strings.SplitSeq(before[strings.LastIndexAny(before, "{}/")+1:], ",") {
			steps := strings.Fields(strings.ReplaceAll(selector, ">", " "))
			if len(steps) > 0 && strings.ContainsAny(steps[len(steps)-1], ".#") && !strings.ContainsAny(selector, ":[+~") {
				*s = append(*s, steps)
			}
		}
	}
}

func (s struckNames) has(n *html.Node) bool {
	if n.DataAtom == atom.Del || n.DataAtom == atom.S || n.DataAtom == atom.Strike {
		return true
	}
	for _, a := range n.Attr {
		if a.Key == "style" && strings.Contains(a.Val, lineThrough) || a.Key == "class" && namesStruck(a.Val) {
			return true
		}
	}
	for _, steps := range s {
		if matchesSteps(n, steps) {
			return true
		}
	}
	return false
}

func matchesSteps(n *html.Node, steps []string) bool {
	last := len(steps) - 1
	if !matchesStep(n, steps[last]) {
		return false
	}
	for n = n.Parent; n != nil && last > 0; n = n.Parent {
		if matchesStep(n, steps[last-1]) {
			last--
		}
	}
	return last == 0
}

// matchesStep matches a step such as span.price.old.
func matchesStep(n *html.Node, step string) bool {
	for step != "" {
		end := strings.IndexAny(step[1:], ".#") + 1
		if end == 0 {
			end = len(step)
		}
		name := step[:end]
		if name[0] == '.' && !hasName(n, "class", name[1:]) || name[0] == '#' && !hasName(n, "id", name[1:]) ||
			name[0] != '.' && name[0] != '#' && name != n.Data {
			return false
		}
		step = step[end:]
	}
	return true
}

// namesStruck recognises what sites call a crossed-out price, since the style
// sheet that would say so is seldom in the page.
func namesStruck(classes string) bool {
	if !strings.Contains(classes, "rice") && !strings.Contains(classes, "trike") && !strings.Contains(classes, "through") {
		return false
	}
	for class := range strings.FieldsSeq(strings.ToLower(classes)) {
		switch literal.Fold(class) {
		case "strike", "strikethrough", "linethrough", "textdecorationlinethrough", "old", "was",
			"oldprice", "priceold", "wasprice", "pricewas", "strikeprice", "pricestrike":
			return true
		}
	}
	return false
}
