package hiddentext

import (
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/stylesheet"
)

// maxRulesPerKey bounds the work for each element.
const maxRulesPerKey = 64

// A sheet holds a page's own style rules, by the class, id or tag that each needs of an element.
type sheet struct {
	rules  map[string][]*rule
	hiding map[string]bool // keys with a rule that may hide
	count  int
}

type rule struct {
	selector     string
	declarations []stylesheet.Declaration
	order        int
	compiled     cascadia.Sel // nil until needed, and for a selector that is never matched
	tried        bool         // compiling has been tried
}

// read adds the rules of a style sheet. A rule under a condition, such as a screen's
// width, counts only if it hides nothing: some visitor sees what it would hide.
func (s *sheet) read(css string) {
	if s.rules == nil {
		s.rules, s.hiding = map[string][]*rule{}, map[string]bool{}
	}
	for r := range stylesheet.Rules(css, isRelevant) {
		hides := slices.ContainsFunc(r.Declarations, mayHide)
		if hides && r.Conditional {
			continue
		}
		for selector := range strings.SplitSeq(r.Selectors, ",") {
			key := keyOf(selector)
			if len(s.rules[key]) < maxRulesPerKey {
				s.count++
				s.rules[key] = append(s.rules[key], &rule{selector: selector, declarations: r.Declarations, order: s.count})
				if hides {
					s.hiding[key] = true
				}
			}
		}
	}
}

// keyOf returns the last class or id of a selector's subject, with its sign, or else its tag, or else "".
func keyOf(selector string) string {
	subject := selector[strings.LastIndexAny(selector, " >+~")+1:]
	if i := strings.IndexAny(subject, ":["); i >= 0 {
		subject = subject[:i]
	}
	return strings.TrimPrefix(subject[max(strings.LastIndexAny(subject, ".#"), 0):], "*")
}

func keysOf(n *html.Node) []string {
	keys := []string{"", n.Data, "#" + htmltree.Attr(n, "id")}
	for class := range strings.FieldsSeq(htmltree.Attr(n, "class")) {
		keys = append(keys, "."+class)
	}
	return keys
}

// mayHide reports whether a rule that hides has one of n's keys. It is asked of
// every element, and allocates nothing.
func (s *sheet) mayHide(n *html.Node) bool {
	if len(s.hiding) == 0 {
		return false
	}
	for class := range strings.FieldsSeq(htmltree.Attr(n, "class")) {
		if s.hiding["."+class] {
			return true
		}
	}
	return s.hiding[""] || s.hiding[n.Data] || s.hiding["#"+htmltree.Attr(n, "id")]
}

// styleOf returns an element's style. Unless always is set, that is nil if nothing in it could hide.
func (s *sheet) styleOf(n *html.Node, always bool) style {
	inline, computed := stylesheet.Inline(htmltree.Attr(n, "style"), isRelevant), htmltree.Attr(n, Attribute)
	if !always && computed == "" && !slices.ContainsFunc(inline, mayHide) && !s.mayHide(n) {
		return nil
	}
	var matching []*rule
	for _, key := range keysOf(n) {
		for _, r := range s.rules[key] {
			if r.matches(n) {
				matching = append(matching, r)
			}
		}
	}
	slices.SortFunc(matching, func(a, b *rule) int {
		x, y := a.compiled.Specificity(), b.compiled.Specificity()
		return slices.Compare(append(x[:], a.order), append(y[:], b.order))
	})
	result := style{}
	for _, important := range []bool{false, true} {
		for _, r := range matching {
			result.apply(r.declarations, important)
		}
		result.apply(inline, important)
	}
	result.apply(stylesheet.Inline(computed, isRelevant), false)
	return result
}

// isSlow reports whether matching a selector can take time in the square of a page's size.
func isSlow(selector string) bool {
	return strings.Contains(selector, "~") || strings.Contains(selector, ":has") || strings.Contains(selector, ":nth") ||
		strings.Count(selector, " ") >= 4
}

func (r *rule) matches(n *html.Node) bool {
	if !r.tried && !isSlow(r.selector) {
		r.compiled, _ = cascadia.Parse(r.selector) // it refuses a pseudo-element, which holds no text of the page
	}
	r.tried = true
	return r.compiled != nil && r.compiled.Match(n)
}
