package document

import (
	"slices"
	"strconv"
	"strings"
)

type odfStyles struct {
	byName  map[[2]string]*element // by family and name
	lists   map[string]*element
	outline *element
}

// An odfStyle is a style, followed by those that it inherits from.
type odfStyle []*element

func newODFStyles(named, automatic *element) odfStyles {
	s := odfStyles{byName: map[[2]string]*element{}, lists: map[string]*element{}, outline: named.child("outline-style")}
	for _, e := range slices.Concat(named.nodes(), automatic.nodes()) {
		switch e.name {
		case "style":
			s.byName[[2]string{e.attr("family"), e.attr("name")}] = e
		case "list-style":
			s.lists[e.attr("name")] = e
		}
	}
	return s
}

func (s odfStyles) chain(family, name string) (chain odfStyle) {
	for name != "" && len(chain) < maxStyleDepth {
		style := s.byName[[2]string{family, name}]
		if style == nil { // a built-in style need not be defined, and still counts by its name
			style = &element{attributes: []attribute{{"name", name}}}
		}
		chain = append(chain, style)
		name = style.attr("parent-style-name")
	}
	return chain
}

func (s odfStyle) property(group, name string) string {
	for _, style := range s {
		if value := style.child(group).attr(name); value != "" {
			return value
		}
	}
	return ""
}

func (s odfStyle) isHidden() bool { return s.property("text-properties", "display") == "none" }

// role looks at the style and its parent, since any direct formatting makes a style of its own.
func (s odfStyle) role() role {
	for _, style := range s[:min(len(s), 2)] {
		if style.attr("name") == "Subtitle" {
			break
		}
		if r := roleOf(style.attr("name")); r != prose {
			return r
		}
	}
	return prose
}

// look returns that of text with this style, within text that has the outer look.
func (s odfStyle) look(outer look) look {
	l := outer
	if weight := s.property("text-properties", "font-weight"); weight != "" {
		const semibold = 600
		number, _ := strconv.Atoi(weight) // a word gives 0
		l.bold = weight == "bold" || number >= semibold
	}
	if slant := s.property("text-properties", "font-style"); slant != "" {
		l.italic = slant != "normal"
	}
	if line := s.property("text-properties", "text-line-through-style"); line != "" {
		l.struck = line != "none"
	}
	if shift, _, _ := strings.Cut(s.property("text-properties", "text-position"), " "); shift != "" {
		percent, _ := strconv.ParseFloat(strings.TrimSuffix(shift, "%"), 64) // a word gives 0
		l.raised = shift == "super" || percent > 0
		l.lowered = shift == "sub" || percent < 0
	}
	l.code = l.code || slices.ContainsFunc(s, func(style *element) bool { return isCodeStyle(style.attr("name")) })
	return l
}

// levelOf returns what a list style or the outline style says of a level. The first level is 0.
func levelOf(style *element, level int) *element {
	for _, e := range style.nodes() {
		if e.number("level", 0) == level+1 {
			return e
		}
	}
	return nil
}
