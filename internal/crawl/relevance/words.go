package relevance

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// words splits text at punctuation, and where an unspaced script meets another.
// The words have no case and no accents.
func words(text string) []string {
	var out strings.Builder
	wasUnspaced := false
	for _, r := range norm.NFKD.String(cases.Fold().String(norm.NFKC.String(text))) {
		switch {
		case '\u0300' <= r && r <= '\u036F':
			// An accent. The marks of other scripts are vowels, or change the letter.
		case unicode.IsMark(r):
			out.WriteRune(r)
		case unicode.IsLetter(r), unicode.IsDigit(r):
			if isUnspaced(r) != wasUnspaced {
				wasUnspaced = !wasUnspaced
				out.WriteByte(' ')
			}
			out.WriteString(plainLetter(r))
		default:
			out.WriteByte(' ')
		}
	}
	return strings.Fields(norm.NFC.String(out.String()))
}

// plainLetter covers the letters that Unicode does not take apart.
func plainLetter(r rune) string {
	switch r {
	case 'ø':
		return "o"
	case 'ł':
		return "l"
	case 'đ':
		return "d"
	case 'ı':
		return "i"
	case 'æ':
		return "ae"
	case 'œ':
		return "oe"
	}
	return string(r)
}

// isUnspaced includes Korean, which has spaces but joins particles to its words.
func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 &&
		(r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

var pageExtension = regexp.MustCompile(`(?i)\.(html?|php|aspx?|jsp)$`)

// pathText returns the parts of a URL that tell its page from the site's others.
func pathText(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return ""
	}
	parts := []string{pageExtension.ReplaceAllString(u.Path, ""), u.Fragment}
	for _, values := range u.Query() {
		parts = append(parts, values...) // their order cannot change a score
	}
	return strings.Join(parts, " ")
}
