package htmltree

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A lexer splits a document into tokens whose strings are parts of it. Where
// the document is cut short or obscure, it gives an [html.ErrorToken].
type lexer struct {
	rest  string
	token html.Token // its attributes last until the next
	// fromAmpersand is the length of the document from the next known ampersand on. Most text and values
	// end before that, and need not each be searched for one.
	fromAmpersand int
}

func newLexer(document string) lexer { return lexer{rest: document, fromAmpersand: len(document)} }

// hasAmpersand reports whether there is one in the first bytes of s, which is the end of the document.
// Each call must ask about a later part than the last.
func (l *lexer) hasAmpersand(s string, bytes int) bool {
	if len(s) <= l.fromAmpersand {
		l.fromAmpersand = 0
		if i := strings.IndexByte(s, '&'); i >= 0 {
			l.fromAmpersand = len(s) - i
		}
	}
	return len(s)-bytes < l.fromAmpersand
}

func (l *lexer) next() html.TokenType {
	l.token.Type = l.read()
	return l.token.Type
}

func (l *lexer) read() html.TokenType {
	s := l.rest
	switch end := textEnd(s); {
	case end > 0:
		l.token.Data, l.rest = s[:end], s[end:]
		if l.hasAmpersand(s, end) {
			l.token.Data = html.UnescapeString(l.token.Data)
		}
		return html.TextToken
	case isLetter(s[1]):
		return l.tag(s[1:])
	case s[1] == '/':
		if len(s) == 2 || !isLetter(s[2]) || l.tag(s[2:]) == html.ErrorToken {
			return html.ErrorToken
		}
		return html.EndTagToken
	case strings.HasPrefix(s, "<!--"):
		text, rest, closed := strings.Cut(s[4:], "-->")
		if !closed || strings.HasPrefix(strings.TrimPrefix(s[4:], "-"), ">") || strings.Contains(text, "--!") {
			return html.ErrorToken
		}
		l.token.Data, l.rest = html.UnescapeString(text), rest
		return html.CommentToken
	}
	text, rest, closed := strings.Cut(s[1:], ">")
	l.token.Data, l.rest = html.UnescapeString(text), rest
	switch {
	case closed && s[1] == '?':
		return html.CommentToken
	case closed && hasPrefixFold(text, "!doctype"):
		l.token.Data = s[:len(s)-len(rest)]
		return html.DoctypeToken
	}
	return html.ErrorToken
}

// textEnd returns where the first tag or comment in s starts, or else the length of s.
func textEnd(s string) int {
	for i := 0; ; i++ {
		if s[i] != '<' {
			next := strings.IndexByte(s[i:], '<')
			i += next
			if next < 0 {
				return len(s)
			}
		}
		if i+1 == len(s) {
			return len(s)
		}
		if opensMarkup(s[i+1]) {
			return i
		}
	}
}

// tag reads a tag from its name on.
func (l *lexer) tag(s string) html.TokenType {
	t := &l.token
	t.Data, s = cutName(s, '/')
	t.DataAtom, t.Attr = atomOf(t.Data), t.Attr[:0]
	for range slabSize {
		s = s[skipSpace(s, 0):]
		switch {
		case s == "" || s[0] == '=':
			return html.ErrorToken
		case s[0] == '>':
			l.rest = s[1:]
			return html.StartTagToken
		case strings.HasPrefix(s, "/>"):
			l.rest = s[2:]
			return html.SelfClosingTagToken
		}
		var key, value string
		key, s = cutName(s, '=')
		if key == "" {
			return html.ErrorToken
		}
		before := s
		value, s = cutValue(s)
		if l.hasAmpersand(before, len(before)-len(s)) {
			value = unescapeValue(value)
		}
		if !slices.ContainsFunc(t.Attr, func(a html.Attribute) bool { return a.Key == key }) {
			t.Attr = append(t.Attr, html.Attribute{Key: key, Val: value})
		}
	}
	return html.ErrorToken
}

// atomOf is [atom.Lookup], with no hashing for the most common tags.
func atomOf(name string) atom.Atom {
	switch name {
	case "a":
		return atom.A
	case "p":
		return atom.P
	case "li":
		return atom.Li
	case "td":
		return atom.Td
	case "div":
		return atom.Div
	case "span":
		return atom.Span
	case "code":
		return atom.Code
	}
	return atom.Lookup([]byte(name))
}

// cutName returns the name that s starts with, in lower case. One more byte than usual ends it.
func cutName(s string, end byte) (name, rest string) {
	i, hasUpper := 0, false
	for ; i < len(s); i++ {
		if c := s[i]; c < 'a' {
			if endsName(c) || c == end {
				break
			}
			hasUpper = hasUpper || 'A' <= c && c <= 'Z'
		}
	}
	if !hasUpper {
		return s[:i], s[i:]
	}
	lower := []byte(s[:i])
	for i, c := range lower {
		if isLetter(c) {
			lower[i] |= 0x20
		}
	}
	return string(lower), s[i:]
}

// cutValue reads what follows an attribute's name, as it is written.
func cutValue(s string) (value, rest string) {
	s = s[skipSpace(s, 0):]
	if s == "" || s[0] != '=' {
		return "", s
	}
	s = s[skipSpace(s, 1):]
	if s != "" && (s[0] == '"' || s[0] == '\'') {
		end := 1 + strings.IndexByte(s[1:], s[0])
		if end == 0 {
			return "", ""
		}
		return s[1:end], s[end+1:]
	}
	end := max(strings.IndexAny(s, " \t\n\f>"), 0)
	if end == 0 && !strings.HasPrefix(s, ">") {
		return "", ""
	}
	return s[:end], s[end:]
}

// unescapeValue is stricter than for text, so that a URL's &copy=1 or &region=2 is left alone.
func unescapeValue(value string) string {
	before, after, found := strings.Cut(value, "&")
	if !found {
		return value
	}
	out := append(make([]byte, 0, len(value)), before...)
	for piece := range strings.SplitSeq(after, "&") {
		rest := strings.TrimLeftFunc(piece, func(r rune) bool { return r < 0x80 && isLetter(byte(r)) || '0' <= r && r <= '9' })
		if strings.HasPrefix(piece, "#") {
			out = append(out, html.UnescapeString("&"+piece)...)
			continue
		}
		ref := "&" + piece[:len(piece)-len(strings.TrimPrefix(rest, ";"))]
		// If only the start of a name is known, its end is still there afterwards.
		if text := html.UnescapeString(ref); !strings.HasPrefix(rest, "=") && (len(text) == 1 || text[len(text)-1] != ref[len(ref)-1]) {
			ref = text
		}
		out = append(append(out, ref...), strings.TrimPrefix(rest, ";")...)
	}
	return string(out)
}

// rawText reads up to and past the end tag of an element that holds no markup.
func (l *lexer) rawText(name string) (text string, ok bool) {
	for i := 0; ; i += len("</") {
		next := strings.Index(l.rest[i:], "</")
		i += next
		if next < 0 {
			return "", false
		}
		if tag := l.rest[i+len("</"):]; len(tag) > len(name) && endsName(tag[len(name)]) && hasPrefixFold(tag, name) {
			text = l.rest[:i]
			return text, l.tag(tag) != html.ErrorToken
		}
	}
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
