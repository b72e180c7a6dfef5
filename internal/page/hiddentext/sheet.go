package hiddentext

import (
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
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
	selector, declarations string
	order                  int
	compiled               cascadia.Sel // once it is needed; nil if it is of a kind that never applies here
	tried                  bool
}

// read takes in a style sheet. A rule under a condition, such as a screen's
// width, counts only if it hides nothing: some visitor sees what it would hide.
func (s *sheet) read(css string) {
	if s.rules == nil {
		s.rules, s.hiding = map[string][]*rule{}, map[string]bool{}
	}
	css = withoutComments(css)
	var conditional []bool // for each open block
	for start := 0; ; {
		i := strings.IndexAny(css[start:], "{}")
		if i < 0 {
			return
		}
		head, brace := css[start:start+i], css[start+i]
		head, start = strings.TrimSpace(head[strings.LastIndexByte(head, ';')+1:]), start+i+1
		end := strings.IndexAny(css[start:], "{}")
		switch {
		case brace == '}':
			conditional = conditional[:max(len(conditional)-1, 0)]
		case end < 0:
			return
		case strings.HasPrefix(head, "@") || css[start+end] == '{':
			always := strings.HasPrefix(head, "@layer") || head == "@media screen" || head == "@media all"
			conditional = append(conditional, !always || len(conditional) > 0 && conditional[len(conditional)-1])
		default:
			s.add(head, css[start:start+end], len(conditional) > 0 && conditional[len(conditional)-1])
			start += end + 1
		}
	}
}

func withoutComments(css string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(css, "/*")
		if !found && out.Len() == 0 {
			return css
		}
		out.WriteString(before + " ")
		if !found {
			return out.String()
		}
		_, css, _ = strings.Cut(rest, "*/")
	}
}

func (s *sheet) add(selectors, declarations string, isConditional bool) {
	hides := mayHide(declarations)
	if hides && isConditional {
		return
	}
	for selector := range strings.SplitSeq(selectors, ",") {
		selector = strings.TrimSpace(selector)
		key := keyOf(selector)
		if len(s.rules[key]) < maxRulesPerKey {
			s.count++
			s.rules[key] = append(s.rules[key], &rule{selector: selector, declarations: declarations, order: s.count})
			if hides {
				s.hiding[key] = true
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
	inline, computed := htmltree.Attr(n, "style"), htmltree.Attr(n, Attribute)
	if !always && computed == "" && !mayHide(inline) && !s.mayHide(n) {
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
	result.apply(computed, false)
	return result
}

func (r *rule) matches(n *html.Node) bool {
	// These can take time in the square of a page's size.
	if !r.tried && !strings.Contains(r.selector, "~") && !strings.Contains(r.selector, ":has") && !strings.Contains(r.selector, ":nth") && strings.Count(r.selector, " ") < 4 {
		r.compiled, _ = cascadia.Parse(r.selector) // a pseudo-element, for one, holds no text of the page
	}
	r.tried = true
	return r.compiled != nil && r.compiled.Match(n)
}
