package weburl

import (
	"strconv"
	"strings"
)

const hexDigits = "0123456789ABCDEFabcdef"

// Respell returns part of a URL with one spelling for each byte. A byte is
// written as it is if keep says so, and otherwise as an upper-case escape.
// keep learns whether the byte was escaped.
func Respell(part string, keep func(c byte, escaped bool) bool) string {
	var out strings.Builder
	out.Grow(len(part))
	for i := 0; i < len(part); i++ {
		c, escaped := part[i], startsWithEscape(part[i:])
		if escaped {
			n, _ := strconv.ParseUint(part[i+1:i+3], 16, 8) // the digits have been checked
			c, i = byte(n), i+2
		}
		if keep(c, escaped) {
			out.WriteByte(c)
		} else {
			out.Write([]byte{'%', hexDigits[c>>4], hexDigits[c&15]})
		}
	}
	return out.String()
}

// IsUnreserved reports whether c means the same in a URL, escaped or not.
func IsUnreserved(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' ||
		c == '-' || c == '.' || c == '_' || c == '~'
}

func startsWithEscape(s string) bool { return len(s) >= 3 && s[0] == '%' && isHex(s[1:3]) }

func isHex(s string) bool { return strings.Trim(s, hexDigits) == "" }

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func escapeLonePercents(s string) string {
	var out strings.Builder
	for i := range len(s) {
		out.WriteByte(s[i])
		if s[i] == '%' && !startsWithEscape(s[i:]) {
			out.WriteString("25")
		}
	}
	return out.String()
}
