package formula

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A match is a formula in a text, from its opening delimiter to the end of its closing one. The zero value is none.
type match struct {
	source
	start, end int
}

var environment = regexp.MustCompile(`^\\begin\{((equation|align|alignat|gather|multline|eqnarray|flalign)\*?|` +
	`aligned|cases|[pbv]?matrix)\}`)

// A scanner finds formulas between delimiters.
type scanner struct {
	// isTypeset reports whether a script will typeset the text. If none will, only what looks like TeX is taken for it.
	isTypeset func() bool
	// budget is how many more bytes may be searched for closing delimiters. Those that never close would each cost a search.
	budget int
}

// next returns the first formula in text at or after an offset.
func (s *scanner) next(text string, from int) match {
	for i := from; s.budget > 0; {
		next := strings.IndexAny(text[i:], `$\`)
		if next < 0 {
			break
		}
		i += next
		opening, closing := delimitersAt(text, i)
		if opening == "" {
			i = min(i+lengthOfNonDelimiter(text[i]), len(text))
			continue
		}
		found := enclosed(text, i, opening, closing)
		if found.end == 0 {
			s.budget -= min(len(text)-i, maxTeXBytes)
		} else {
			s.budget -= found.end - i
			if s.isFormula(text, found, opening) {
				return found
			}
		}
		i += len(opening)
	}
	return match{}
}

// undelimited takes off the delimiters around text, if it is one formula that has them.
func undelimited(text string) source {
	text = strings.TrimSpace(text)
	if text == "" {
		return source{}
	}
	if opening, closing := delimitersAt(text, 0); opening != "" {
		if found := enclosed(text, 0, opening, closing); found.end == len(text) {
			return found.source
		}
	}
	return source{tex: text}
}

// lengthOfNonDelimiter passes over the sign that a backslash escapes.
func lengthOfNonDelimiter(sign byte) int {
	if sign == '\\' {
		return 2
	}
	return 1
}

// delimitersAt returns the delimiter that opens at an offset, and the one that would close it. Both are empty if none opens.
func delimitersAt(text string, i int) (opening, closing string) {
	switch rest := text[i:]; {
	case strings.HasPrefix(rest, `\(`):
		return `\(`, `\)`
	case strings.HasPrefix(rest, `\[`):
		return `\[`, `\]`
	case strings.HasPrefix(rest, "$$"):
		return "$$", "$$"
	case strings.HasPrefix(rest, `\begin{`):
		if name := environment.FindStringSubmatch(rest); name != nil {
			return name[0], `\end{` + name[1] + `}`
		}
	case rest[0] == '$' && (i == 0 || !isAlphanumeric(text[i-1])): // not as in US$5
		return "$", "$"
	}
	return "", ""
}

// enclosed returns what lies between the delimiter at start and its closing one.
func enclosed(text string, start int, opening, closing string) match {
	inner := start + len(opening)
	limit := min(len(text), inner+maxTeXBytes)
	for i := inner; i < limit; i += lengthOfNonDelimiter(text[i]) {
		if !strings.HasPrefix(text[i:], closing) {
			continue
		}
		found := match{source{text[inner:i], opening != "$" && opening != `\(`}, start, i + len(closing)}
		if strings.HasPrefix(opening, `\begin`) {
			found.tex = text[start:found.end]
		}
		return found
	}
	return match{}
}

func (s *scanner) isFormula(text string, found match, opening string) bool {
	switch {
	case strings.TrimSpace(found.tex) == "":
		return false
	case opening == "$" && !hugs(found.tex, text[found.end:]):
		return false
	case hasSigns(found.tex):
		return true
	case opening[0] == '$' && (readsAsProse(found.tex) || isPriceRange(found.tex)):
		return false
	}
	return s.isTypeset()
}

// hugs reports whether two single dollar signs are set as delimiters. In "$5 or $6" and "$5-$6", the second begins a price.
func hugs(tex, after string) bool {
	if after != "" && isAlphanumeric(after[0]) && (after[0] <= '9' || !hasSigns(tex)) {
		return false
	}
	first, _ := utf8.DecodeRuneInString(tex)
	last, _ := utf8.DecodeLastRuneInString(tex)
	if unicode.IsSpace(first) && unicode.IsSpace(last) {
		return hasCommand(tex) && !twoWords.MatchString(command.ReplaceAllString(tex, `\`))
	}
	return !unicode.IsSpace(first) && !unicode.IsSpace(last)
}

// isPriceRange knows what stands between the signs that rate a restaurant, as in "$$ - $$$" and "$$ to $$$".
func isPriceRange(tex string) bool {
	word := strings.TrimSpace(tex)
	isWord := len(word) > 1 && len(word) == len(tex)-2 && strings.TrimFunc(word, unicode.IsLetter) == ""
	return isWord || !strings.ContainsFunc(tex, isOperand)
}

func isOperand(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isAlphanumeric(c byte) bool { return c < utf8.RuneSelf && isOperand(rune(c)) }
