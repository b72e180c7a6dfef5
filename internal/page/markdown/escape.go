package markdown

import (
	"fmt"
	"strings"
)

// A byteSet answers quickly for each byte of a page's text.
type byteSet [256]bool

func setOf(members string) (set byteSet) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

var (
	mayBeMarkup = setOf("\\*`[]~_<&")
	// plainInURL has the bytes that a link's destination takes as they are, wherever they stand.
	plainInURL = setOf("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~:/?#=%+,")
)

// appendEscaped escapes only what could be read as markup, since most Markdown
// is read as it is, by people and by models.
func appendEscaped(out, text []byte) []byte {
	done := 0
	for i, c := range text {
		if !mayBeMarkup[c] {
			continue
		}
		switch c {
		case '_':
			if i > 0 && isAlphanumeric(text[i-1]) && i+1 < len(text) && isAlphanumeric(text[i+1]) {
				continue
			}
		case '<':
			if i+1 < len(text) && text[i+1] == ' ' {
				continue
			}
		case '&':
			if !mayBeEntity(text[i+1:]) {
				continue
			}
		}
		out = append(append(out, text[done:i]...), '\\')
		done = i
	}
	return append(out, text[done:]...)
}

// escapeLineStarts escapes what would open a block, in text whose inline markup
// is finished.
func escapeLineStarts(text string) string {
	if !strings.Contains(text, "\n") && blockSign(text) < 0 {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		if i := blockSign(line); i >= 0 {
			line = line[:i] + `\` + line[i:]
		}
		out.WriteString(line)
	}
	return out.String()
}

// blockSign returns the index of the sign by which line would open a block, or -1.
func blockSign(line string) int {
	i := len(line) - len(strings.TrimLeft(line, "0123456789"))
	if i == len(line) {
		return -1
	}
	sign, next := line[i], byte(' ')
	if i+1 < len(line) {
		next = line[i+1]
	}
	isNumber := i > 0 && (sign == '.' || sign == ')') && next <= ' '
	isSign := i == 0 && (sign == '>' || strings.IndexByte("#+-=:|", sign) >= 0 && !isAlphanumeric(next))
	if isNumber || isSign {
		return i
	}
	return -1
}

// mayBeEntity reports whether text, after an ampersand, is or may grow into a
// character reference.
func mayBeEntity[T string | []byte](text T) bool {
	for i := range len(text) {
		if c := text[i]; !isAlphanumeric(c) && c != '#' {
			return c == ';'
		}
	}
	return true
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// appendDestination ends a link or an image.
func appendDestination(out []byte, url string) []byte {
	out = append(out, "]("...)
	plain := 0
	for plain < len(url) && plainInURL[url[plain]] {
		plain++
	}
	out, url = append(out, url[:plain]...), url[plain:]
	paired := hasPairedParentheses(url)
	for i := range len(url) {
		switch c := url[i]; {
		case c <= ' ' || c == 0x7F || c == '<' || c == '>' || c == '\\' || c == '`' || c == '"' || c == '|':
			out = fmt.Appendf(out, "%%%02X", c)
		case (c == '(' || c == ')') && !paired, c == '&' && mayBeEntity(url[i+1:]):
			out = append(out, '\\', c)
		default:
			out = append(out, c)
		}
	}
	return append(out, ')')
}

// hasPairedParentheses reports whether each is closed before the next opens.
func hasPairedParentheses(url string) bool {
	open := false
	for i := range len(url) {
		if c := url[i]; c == '(' || c == ')' {
			if open == (c == '(') {
				return false
			}
			open = !open
		}
	}
	return !open
}
