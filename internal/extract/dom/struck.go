package dom

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/andybalholm/cascadia"

	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/page/stylesheet"
)

const lineThrough = "line-through"

// struckSelectors holds the selectors that a page's own style sheets cross out, each
// as its steps, outermost first.
type struckSelectors [][]cascadia.Sel

// maxStruckSelectors bounds the work for each element.
const maxStruckSelectors = 32

// read takes the selectors that are made of tags, classes and ids alone. Any other might apply only at times.
func (s *struckSelectors) read(css string) {
	if !strings.Contains(css, lineThrough) {
		return
	}
	isDecoration := func(property string) bool { return strings.Contains(property, "text-decoration") }
	strikes := func(d stylesheet.Declaration) bool { return strings.Contains(d.Value, lineThrough) }
	for rule := range stylesheet.Rules(css, isDecoration) {
		if len(*s) >= maxStruckSelectors || !slices.ContainsFunc(rule.Declarations, strikes) {
			continue
		}
		for selector := range strings.SplitSeq(rule.Selectors, ",") {
			if steps := plainSteps(selector); steps != nil {
				*s = append(*s, steps)
			}
		}
	}
}

// plainSteps compiles each step of a selector that ends in a class or an id. For any other it returns nil.
func plainSteps(selector string) (steps []cascadia.Sel) {
	parts := strings.Fields(strings.ReplaceAll(selector, ">", " "))
	if len(parts) == 0 || !strings.ContainsAny(parts[len(parts)-1], ".#") || strings.ContainsAny(selector, ":[+~") {
		return nil
	}
	for _, part := range parts {
		step, err := cascadia.Parse(part)
		if err != nil {
			return nil
		}
		steps = append(steps, step)
	}
	return steps
}

func (s struckSelectors) has(n *html.Node) bool {
	if n.DataAtom == atom.Del || n.DataAtom == atom.S || n.DataAtom == atom.Strike {
		return true
	}
	for _, a := range n.Attr {
		if a.Key == "style" && strings.Contains(a.Val, lineThrough) || a.Key == "class" && namesStruck(a.Val) {
			return true
		}
	}
	return slices.ContainsFunc(s, func(steps []cascadia.Sel) bool { return matchesSteps(n, steps) })
}

// matchesSteps climbs from n once, where a whole compiled selector would backtrack.
func matchesSteps(n *html.Node, steps []cascadia.Sel) bool {
	last := len(steps) - 1
	if !steps[last].Match(n) {
		return false
	}
	for n = n.Parent; n != nil && last > 0; n = n.Parent {
		if steps[last-1].Match(n) {
			last--
		}
	}
	return last == 0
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
