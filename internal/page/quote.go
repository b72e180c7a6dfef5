package page

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	// marker matches the start of anything that a model might take for one.
	marker  = regexp.MustCompile(`(?i)[<＜‹〈⟨]([\s\\]*[/／]?\s*page(\s*[>＞›〉⟩/]|\s|$))`)
	urlLine = regexp.MustCompile(`(?m)^URL:`)
	// quotation matches a quoted text that is long enough to say something. One that has been cut short runs to the end.
	quotation = regexp.MustCompile(`"(?:[^"\\]|\\.?)*(?:"|$)`)
)

// neutralize takes out what nobody can see, which a model may yet read, and whatever could pose as a marker.
func neutralize(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\r' || r == '\u2028' || r == '\u2029' || r == '\u0085':
			return '\n'
		case r == '\u200c' || r == '\u200d': // scripts and emoji are spelled with these
		case unicode.Is(unicode.Cf, r) || unicode.IsControl(r) && !unicode.IsSpace(r):
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	return marker.ReplaceAllString(joinerInASCII.ReplaceAllString(text, "$1"), "&lt;$1")
}

var joinerInASCII = regexp.MustCompile(`([[:ascii:]])[\x{200c}\x{200d}]+`)

// Quote puts text from a page between <page> markers for a model. The text can
// neither close them, nor pose as the line that names the current page.
func Quote(text string) string {
	return "<page>\n" + urlLine.ReplaceAllString(neutralize(text), " URL:") + "\n</page>"
}

// QuoteWithin is Quote for a line of ours that has a page's words in double quotes.
func QuoteWithin(line string) string {
	const longestWord = 24
	return quotation.ReplaceAllStringFunc(neutralize(line), func(quoted string) string {
		if len(quoted) <= longestWord && !strings.Contains(quoted, " ") {
			return quoted
		}
		return "<page>" + quoted + "</page>"
	})
}
