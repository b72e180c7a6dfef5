package mathml

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/unicode/norm"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

func (c converter) identifier(name string) string {
	switch {
	case functions[name]:
		return `\` + name
	case c.variant == "normal" && strings.ContainsFunc(name, isASCIILetter):
		return `\mathrm{` + symbols(name) + `}`
	}
	return c.styled(symbols(name))
}

// styled sets tex in the font that it inherits.
func (c converter) styled(tex string) string {
	font := fonts[c.variant]
	if font == "" || tex == "" {
		return tex
	}
	if font == `\mathbf` && strings.HasPrefix(tex, `\`) {
		font = `\boldsymbol` // \mathbf leaves Greek letters as they are
	}
	return font + "{" + tex + "}"
}

func operator(text string) string {
	switch name := strings.ReplaceAll(text, " ", ""); {
	case functions[name]:
		return `\` + name
	case len(name) > 1 && strings.TrimFunc(name, isASCIILetter) == "":
		return `\operatorname{` + symbols(text) + `}`
	}
	return symbols(text)
}

// textEscapes closes \text around the signs that have no escape within it in every typesetter.
var textEscapes = strings.NewReplacer(`\`, `}\backslash\text{`, "^", `}\hat{}\text{`, "~", `}\sim\text{`,
	"{", `\{`, "}", `\}`, "$", `\$`, "%", `\%`, "&", `\&`, "#", `\#`, "_", `\_`)

// text converts words. As in a browser, only a space that does not break counts at their ends.
func (c converter) text(raw string) string {
	raw = strings.Trim(raw, " \t\r\n")
	words := strings.Join(strings.Fields(raw), " ")
	switch {
	case raw == "" || strings.TrimFunc(raw, isInvisible) == "":
		return ""
	case words == "" && strings.Contains(raw, "\u00a0"):
		return "~"
	case words == "":
		return `\,`
	}
	if strings.TrimLeftFunc(raw, unicode.IsSpace) != raw {
		words = " " + words
	}
	if strings.TrimRightFunc(raw, unicode.IsSpace) != raw {
		words += " "
	}
	return strings.ReplaceAll(`\text{`+textEscapes.Replace(words)+`}`, `\text{}`, "")
}

// space gives the nearest of TeX's spaces. One that is negative only tightens the print, and is left out.
func space(n *html.Node) string {
	if htmltree.Attr(n, "linebreak") == "newline" {
		return `\\ `
	}
	width := htmltree.Attr(n, "width")
	ems, _ := strconv.ParseFloat(strings.TrimSuffix(width, "em"), 64) // any other unit counts as none
	switch {
	case ems >= 2:
		return `\qquad`
	case ems >= 1:
		return `\quad`
	case ems >= 0.25 || width == "thickmathspace":
		return `\;`
	case ems > 0 || width == "thinmathspace" || width == "mediummathspace":
		return `\,`
	}
	return ""
}

// symbols converts text sign by sign.
func symbols(text string) string {
	var s sequence
	for _, r := range text {
		s.add(Symbol(r))
	}
	return s.String()
}

// Symbol returns the TeX for one character of a formula, which is empty if the character is invisible.
func Symbol(r rune) string {
	if command, ok := commands[r]; ok {
		return command
	}
	if isInvisible(r) {
		return ""
	}
	if unicode.IsSpace(r) {
		return `\,`
	}
	font, isStyled := fontOf(r)
	if !isStyled {
		return string(r)
	}
	plain, _ := utf8.DecodeRuneInString(norm.NFKC.String(string(r)))
	if plain == r { // a gap in Unicode's alphabets
		return string(r)
	}
	return converter{variant: font}.styled(Symbol(plain))
}

// isInvisible knows such characters as those that stand for a product or for the call of a function.
func isInvisible(r rune) bool { return unicode.In(r, unicode.Cf, unicode.Variation_Selector) }

// fontOf returns the mathvariant of a letter that Unicode has a styled copy of, such as 𝐱 or ℝ.
func fontOf(r rune) (variant string, isStyled bool) {
	const firstLatin, firstGreek, firstDigit, lastDigit = 0x1D400, 0x1D6A8, 0x1D7CE, 0x1D7FF
	const latinLetters, greekLetters, digits = 52, 58, 10
	switch {
	case strings.ContainsRune("ℂℍℕℙℚℝℤ", r):
		return "double-struck", true
	case strings.ContainsRune("ℬℰℱℋℐℒℳℛℯℊℴ", r):
		return "script", true
	case strings.ContainsRune("ℭℌℨ", r):
		return "fraktur", true
	case r == 'ℎ':
		return "italic", true
	case r < firstLatin || r > lastDigit:
		return "", false
	case r >= firstDigit:
		return [...]string{"bold", "double-struck", "sans-serif", "bold", "monospace"}[(r-firstDigit)/digits], true
	case r >= firstGreek:
		return [...]string{"bold", "italic", "bold-italic", "bold", "bold-italic", "bold"}[(r-firstGreek)/greekLetters], true
	}
	return [...]string{
		"bold", "italic", "bold-italic", "script", "script", "fraktur", "double-struck", "fraktur",
		"sans-serif", "sans-serif", "sans-serif", "sans-serif", "monospace", "italic",
	}[(r-firstLatin)/latinLetters], true
}
