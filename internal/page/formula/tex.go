package formula

import (
	"regexp"
	"strings"

	"github.com/trawlfleet/trawl/internal/page/mathml"
)

var (
	command = regexp.MustCompile(`\\[a-zA-Z]+`)
	// structure matches the commands that build a formula. Package mathml knows those that stand for a sign.
	structure = regexp.MustCompile(`^\\([dtc]?frac|binom|sqrt|begin|left|right|text(bf|it|rm)?|math[a-z]{2,4}|boldsymbol|operatorname|` +
		`(over|under)(line|set|brace)|hat|bar|vec|dot|tilde|dots|displaystyle|q?quad|le|ge|ne|to|iff|implies|ce)$`)
	script = regexp.MustCompile(`[\^_]\{|[\w)}]\^[\w\\-]|(^|[^\w])[a-zA-Z]_\w($|[^\w])`)
	// twoWords matches what a sentence has and a formula without commands has not.
	twoWords = regexp.MustCompile(`\pL{2}[,.;:]? +\pL{2}|\d[,.;:]? +\pL{2}|\p{Han}|\p{Hiragana}|\p{Katakana}|\p{Hangul}|\p{Thai}`)

	// outward matches the commands by which a formula would become a link, load a file or style the page, with their address.
	outward = regexp.MustCompile(`\\(href|url|includegraphics|html[A-Z][a-z]+|style|class|cssId|require)\b\s*(\[[^\]]*\])?(\{[^{}]*\})?`)
	// markup matches the pairs of signs that would open a tag, a link or a footnote if the formula were read as plain Markdown.
	markup = regexp.MustCompile(`<[^ ]|\][(\[:]|\[\^|!\[`)
)

// hasCommand reports whether text has a command of TeX's maths, which a path or a pattern is unlikely to have.
func hasCommand(text string) bool {
	const mostTried = 50
	for _, name := range command.FindAllString(text, mostTried) {
		if mathml.IsCommand(name) || structure.MatchString(name) {
			return true
		}
	}
	return false
}

// hasSigns reports whether text is TeX by its looks.
func hasSigns(text string) bool {
	return hasCommand(text) || strings.ContainsAny(text, "^_") && script.MatchString(text)
}

func readsAsProse(text string) bool { return !hasSigns(text) && twoWords.MatchString(text) }

// clean returns TeX that means the same on one line, and that can stand between dollar signs in Markdown.
// It changes little but spaces, which mean nothing in a formula.
func clean(tex string) string {
	tex = withSafeSigns(withoutStyle(strings.TrimSpace(tex)))
	tex = outward.ReplaceAllString(tex, "{}")
	tex = strings.Join(strings.Fields(tex), " ")
	if backslashes := len(tex) - len(strings.TrimRight(tex, `\`)); backslashes%2 == 1 {
		tex = strings.TrimSpace(tex[:len(tex)-1]) // it would escape the closing dollar sign
	}
	// A sign can end one pair and begin the next, so it takes two rounds to part them all.
	for range 2 {
		tex = markup.ReplaceAllStringFunc(tex, func(pair string) string { return pair[:1] + " " + pair[1:] })
	}
	if strings.HasSuffix(tex, "<") {
		tex += " {}"
	}
	return tex
}

// withSafeSigns drops comments, which would swallow the rest of the one line, and replaces backticks and bare dollar signs.
func withSafeSigns(tex string) string {
	var out strings.Builder
	// Within \text, a pair of dollar signs holds more maths.
	dollars := [2]string{`\(`, `\)`}
	if (strings.Count(tex, "$")-strings.Count(tex, `\$`))%2 == 1 {
		dollars = [2]string{`\$`, `\$`}
	}
	lastLine := strings.LastIndexByte(tex, '\n') // in which a percent sign is more likely meant as one
	for i := 0; i < len(tex); i++ {
		switch c := tex[i]; {
		case c == '\\' && i+1 < len(tex) && strings.IndexByte(`\$%`, tex[i+1]) >= 0:
			out.WriteString(tex[i : i+2])
			i++
		case c == '%' && i < lastLine:
			i += strings.IndexByte(tex[i:], '\n') - 1
		case c == '%':
			out.WriteString(`\%`)
		case c == '$':
			out.WriteString(dollars[0])
			dollars[0], dollars[1] = dollars[1], dollars[0]
		case c == '`':
			out.WriteString("‘")
		case c < ' ':
			out.WriteByte(' ')
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// withoutStyle takes off the group that MediaWiki puts around every formula.
func withoutStyle(tex string) string {
	for _, opening := range []string{`{\displaystyle `, `{\textstyle `} {
		if strings.HasPrefix(tex, opening) && mathml.IsGroup(tex) {
			return tex[len(opening) : len(tex)-1]
		}
	}
	return tex
}
