package mathml

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// scripted gives base a subscript and a superscript, either of which may be empty.
func scripted(base, below, above string) string {
	if below == "" && above == "" {
		return base
	}
	if !isAtom(base) {
		base = "{" + base + "}"
	}
	if below != "" {
		base += "_{" + below + "}"
	}
	primes := strings.ReplaceAll(above, `\prime`, "'")
	switch {
	case above == "":
		return base
	case strings.Trim(primes, "'") == "":
		return base + primes
	}
	return base + "^{" + above + "}"
}

// isAtom reports whether a script after tex would belong to all of it, or to its closing bracket.
func isAtom(tex string) bool {
	switch {
	case tex == "":
		return false
	case utf8.RuneCountInString(tex) == 1 || strings.Trim(tex, "0123456789.") == "":
		return true
	case strings.HasSuffix(tex, ")") || strings.HasSuffix(tex, "]"):
		return true
	case tex[0] != '\\':
		return false
	}
	arguments := strings.TrimLeftFunc(tex[1:], isASCIILetter)
	return len(arguments) <= 1 || IsGroup(arguments)
}

// IsGroup reports whether tex is one pair of braces, with whatever is in them.
func IsGroup(tex string) bool {
	depth := 0
	for i := 0; i < len(tex); i++ {
		switch tex[i] {
		case '\\':
			i++
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return i == len(tex)-1
		}
	}
	return false
}

// stack converts a base with what is under it and over it. Any of the three may be nil.
func (c converter) stack(base, under, over *html.Node) string {
	tex := c.optional(base)
	if accent := accentOf(under, underAccents); accent != "" {
		tex, under = accent+"{"+tex+"}", nil
	}
	if accent := accentOf(over, overAccents); accent != "" {
		if wide := wideAccents[accent]; wide != "" && !isAtom(tex) {
			accent = wide
		}
		tex, over = accent+"{"+tex+"}", nil
	}
	below, above := c.optional(under), c.optional(over)
	if takesLimits[tex] || strings.HasPrefix(tex, `\underbrace{`) || strings.HasPrefix(tex, `\overbrace{`) {
		return scripted(tex, below, above)
	}
	if below != "" {
		tex = `\underset{` + below + `}{` + tex + `}`
	}
	if above != "" {
		tex = `\overset{` + above + `}{` + tex + `}`
	}
	return tex
}

func accentOf(n *html.Node, accents map[rune]string) string {
	text := operatorOf(n)
	r, size := utf8.DecodeRuneInString(text)
	if size != len(text) {
		return ""
	}
	return accents[r]
}

// multiscripts converts a base, the pairs of scripts after it, and those before it, which follow an mprescripts.
func (c converter) multiscripts(parts []*html.Node) string {
	if len(parts) == 0 {
		return ""
	}
	after, before := parts[1:], []*html.Node(nil)
	if i := slices.IndexFunc(after, func(n *html.Node) bool { return is(n, "mprescripts") }); i >= 0 {
		after, before = after[:i], after[i+1:]
	}
	var s sequence
	for pair := range slices.Chunk(before, 2) {
		s.add(scripted("", c.part(pair, 0), c.part(pair, 1)))
	}
	base := c.part(parts, 0)
	for pair := range slices.Chunk(after, 2) {
		s.add(scripted(base, c.part(pair, 0), c.part(pair, 1)))
		base = ""
	}
	s.add(base)
	return s.String()
}
