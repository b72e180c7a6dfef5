package markdown

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// Fence returns code as a block that nothing in it can close.
func Fence(code, language string) string {
	fence := strings.Repeat("`", max(longestBackticks(code)+1, 3))
	return fence + language + "\n" + code + "\n" + fence
}

func appendCodeSpan(out, code []byte) []byte {
	fence, pad := strings.Repeat("`", longestBackticks(code)+1), ""
	if code[0] == '`' || code[len(code)-1] == '`' {
		pad = " "
	}
	out = append(append(out, fence...), pad...)
	out = append(out, code...)
	return append(append(out, pad...), fence...)
}

func longestBackticks[T string | []byte](code T) (longest int) {
	run := 0
	for i := range len(code) {
		run++
		if code[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// languageOf looks where highlighters name the language: on the code inside a
// pre, on the pre, and on its nearest wrappers.
func languageOf(pre *html.Node) string {
	const wrappers = 6 // a table with a gutter needs this many
	for child := range pre.ChildNodes() {
		if child.DataAtom == atom.Code {
			if language := namedLanguage(child); language != "" {
				return cleanLanguage(language)
			}
		}
	}
	for n, i := pre, 0; n != nil && n.DataAtom != atom.Body && i <= wrappers; n, i = n.Parent, i+1 {
		if language := namedLanguage(n); language != "" {
			return cleanLanguage(language)
		}
	}
	return ""
}

func namedLanguage(n *html.Node) string {
	const longestClass = 500 // many blocks can share one wrapper
	isCode := n.DataAtom == atom.Pre || n.DataAtom == atom.Code
	prefixes := []string{"language-", "highlight-source-", "highlight-"}
	if isCode {
		// On a wrapper, these more often name a human language.
		prefixes = append(prefixes, "lang-", "lang:", "brush:")
		for _, name := range []string{"data-language", "data-lang"} {
			if language := htmltree.Attr(n, name); language != "" {
				return language
			}
		}
	}
	classes := htmltree.Attr(n, "class")
	previous := ""
	for class := range strings.FieldsSeq(classes[:min(len(classes), longestClass)]) {
		if isCode && (previous == "brush:" || previous == "sourceCode") {
			return class
		}
		for _, prefix := range prefixes {
			if language, ok := strings.CutPrefix(class, prefix); ok && language != "" {
				return language
			}
		}
		previous = class
	}
	return ""
}

func cleanLanguage(language string) string {
	const longest = 30
	language = strings.ToLower(strings.TrimSuffix(language, ";"))
	switch language {
	case "default", "none", "plain", "plaintext", "wrap", "wrapper", "container":
		return ""
	}
	if len(language) > longest || strings.Trim(language, "abcdefghijklmnopqrstuvwxyz0123456789+#-_.") != "" {
		return ""
	}
	return language
}
