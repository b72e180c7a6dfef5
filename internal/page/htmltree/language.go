package htmltree

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// languages are the names that stand for a programming language even without a prefix such as "language-".
var languages = func() map[string]bool {
	names := map[string]bool{}
	for name := range strings.FieldsSeq(`bash c c# c++ clojure cmake console cpp cs csharp css dart diff dockerfile elixir elm erlang
		fish fortran fsharp go golang graphql groovy haskell hcl html http ini java javascript js json jsx julia kotlin latex lean
		lisp lua makefile markdown matlab md nginx nix objectivec ocaml perl php powershell protobuf py python r rb ruby rust scala
		scheme scss sh shell solidity sql svelte swift toml ts tsx typescript vue xml yaml yml zig zsh`) {
		names[name] = true
	}
	return names
}()

// IsLanguage reports whether name, in either case, is that of a common programming language.
func IsLanguage(name string) bool { return languages[strings.ToLower(name)] }

// Language returns the language of the code in a pre, in lower case, or "". It looks where highlighters name
// it: on the code inside the pre, on the pre, and on its nearest wrappers.
func Language(pre *html.Node) string {
	const (
		nearStart = 12 // nodes, which leave room for a wrapper or a button
		wrappers  = 6  // a table with a gutter needs this many
	)
	if code := Find(pre, nearStart, func(n *html.Node) bool { return n.DataAtom == atom.Code }); code != nil {
		if language := namedLanguage(code); language != "" {
			return cleanLanguage(language)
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
	isCode := n.DataAtom == atom.Pre || n.DataAtom == atom.Code
	for _, a := range n.Attr {
		switch a.Key {
		case LanguageMark, "data-code-language", "data-tagsearch-lang", "data-enlighter-language":
			return a.Val
		case "data-language", "data-lang", "language":
			// On a wrapper, these more often name a human language.
			if a.Val != "" && (isCode || isUnambiguous(a.Val)) {
				return a.Val
			}
		case "lang":
			if isCode && isUnambiguous(a.Val) {
				return a.Val
			}
		}
	}
	return classLanguage(n, isCode)
}

// isUnambiguous reports whether name stands for a programming language, and for no human one.
func isUnambiguous(name string) bool { return name != "cs" && IsLanguage(name) }

func classLanguage(n *html.Node, isCode bool) (bare string) {
	prefixes := [...]string{"language-", "highlight-source-", "highlight-text-", "highlight-", "mw-highlight-lang-"}
	codePrefixes := [...]string{"lang-", "lang:", "brush:", "src-"}
	previous := ""
	for class := range Classes(n) {
		if isCode && (previous == "brush:" || previous == "sourceCode") {
			return class
		}
		if language := afterPrefix(class, prefixes[:]); language != "" {
			return language
		}
		if language := afterPrefix(class, codePrefixes[:]); language != "" && isCode {
			return language
		}
		if bare == "" && languages[class] && (isCode || IsNamed(n, "highlight", "syntaxhighlighter", "code")) {
			bare = class
		}
		previous = class
	}
	return bare
}

func afterPrefix(class string, prefixes []string) string {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(class, prefix); ok {
			return rest
		}
	}
	return ""
}

func cleanLanguage(language string) string {
	const longest = 30
	language = strings.ToLower(strings.TrimSuffix(language, ";"))
	switch language {
	case "default", "none", "plain", "plaintext", "wrap", "wrapper", "container", "undefined", "generic", "fallback":
		return ""
	}
	if len(language) > longest || strings.Trim(language, "abcdefghijklmnopqrstuvwxyz0123456789+#-_.") != "" {
		return ""
	}
	return language
}
