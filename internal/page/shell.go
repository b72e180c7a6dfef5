package page

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A page with less text than these, in bytes, may be a shell. The weaker the
// other signs, the less text it may have.
const (
	shellText     = 1000
	bareShellText = 200
)

var (
	mountIDs    = []string{"app", "root", "__next", "__nuxt", "___gatsby", "svelte", "q-app"}
	placeholder = regexp.MustCompile(`(?i)\b(loading|please wait|carregando|cargando)\b|(enable|requires?|need)\b.{0,20}\bjavascript`)
)

// IsShell reports whether the page's content has yet to be made by its scripts.
func (p *Page) IsShell() bool {
	var hasScript, strongSign, weakSign bool
	for n := range elements(p.root) {
		switch n.DataAtom {
		case atom.Script:
			kind := strings.ToLower(attr(n, "type"))
			hasScript = hasScript || kind == "" || kind == "module" || strings.Contains(kind, "javascript")
		case atom.Noscript:
			strongSign = strongSign || placeholder.MatchString(textOf(n))
		case atom.Div, atom.Main, atom.Section, atom.Article, atom.Ul, atom.Ol, atom.Table, atom.Tbody, 0:
			if isVacant(n) {
				id := attr(n, "id")
				strongSign = strongSign || slices.Contains(mountIDs, id) || n.Data == "app-root"
				weakSign = weakSign || id != "" || n.DataAtom == atom.Main || strings.Contains(n.Data, "-")
			}
		}
	}
	if !hasScript {
		return false
	}
	text := p.Text()
	return text == "" ||
		len(text) < shellText && strongSign ||
		len(text) < bareShellText && (weakSign || placeholder.MatchString(text))
}

// isVacant reports whether n shows no text of its own, other than a placeholder.
func isVacant(n *html.Node) bool {
	const longestPlaceholder = 60
	for d := range n.Descendants() {
		if d.Type != html.TextNode || isUnreadable(d.Parent) {
			continue
		}
		if text := strings.TrimSpace(d.Data); text != "" && (len(text) > longestPlaceholder || !placeholder.MatchString(text)) {
			return false
		}
	}
	return true
}
