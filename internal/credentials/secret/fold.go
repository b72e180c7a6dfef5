package secret

import (
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escape matches a character as a URL, HTML, JSON or JavaScript writes it. The
// first two are often applied twice.
var escape = regexp.MustCompile(`^(?:%(?:25)*([[:xdigit:]]{2})|&(?:amp;)*(#\d{1,7}|#[xX][[:xdigit:]]{1,6}|[A-Za-z][A-Za-z0-9]{1,15});|` +
	`\\+(?:u([[:xdigit:]]{4})|x([[:xdigit:]]{2})|([nrt])))`)

// fold returns text with its escapes undone, so that every encoding of a value
// comes out alike. Loose also drops case and spacing. If places is not nil,
// it gets the span of text that each byte came from.
func fold(text string, loose bool, places *[]Span) string {
	var out strings.Builder
	out.Grow(len(text))
	for i := 0; i < len(text); {
		unit, width := nextUnit(text[i:])
		for _, b := range []byte(unit) {
			if b <= ' ' || b == '+' {
				b = ' '
			} else if loose && b >= 'A' && b <= 'Z' {
				b += 'a' - 'A'
			}
			// A backslash is dropped, since Markdown, shells and JSON each add their own.
			if b != '\\' && (b != ' ' || !loose) {
				out.WriteByte(b)
				if places != nil {
					*places = append(*places, Span{i, i + width})
				}
			}
		}
		i += width
	}
	return out.String()
}

// nextUnit returns the bytes that text starts with, and how much of text stands for them.
func nextUnit(text string) (unit string, width int) {
	const longestEscape = 40
	if c := text[0]; c >= utf8.RuneSelf {
		if r, width := utf8.DecodeRuneInString(text); unicode.Is(unicode.Cf, r) {
			return "", width // it cannot be seen
		} else if unicode.IsSpace(r) {
			return " ", width
		}
	} else if c == '%' || c == '&' || c == '\\' {
		if m := escape.FindStringSubmatch(text[:min(len(text), longestEscape)]); m != nil {
			return unescape(m), len(m[0])
		}
	}
	return text[:1], 1
}

func unescape(m []string) string {
	switch percent, entity, code := m[1], m[2], m[3]+m[4]; {
	case percent != "":
		b, _ := strconv.ParseUint(percent, 16, 8)
		return string([]byte{byte(b)})
	case entity != "":
		return strings.ReplaceAll(html.UnescapeString("&"+entity+";"), "\u00a0", " ")
	case code != "":
		r, _ := strconv.ParseUint(code, 16, 16)
		return string(rune(r))
	}
	return " "
}
