package page

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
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
	if !p.HasScripts() {
		return false
	}
	text := htmltree.Excerpt(p.root, shellText)
	if len(text) >= shellText {
		return false
	}
	var signs shellSigns
	signs.look(p.root)
	return text == "" || signs.strong || len(text) < bareShellText && (signs.weak || placeholder.MatchString(text))
}

func isProgram(n *html.Node) bool {
	kind := strings.ToLower(htmltree.Attr(n, "type"))
	return n.DataAtom == atom.Script && (kind == "" || kind == "module" || strings.Contains(kind, "javascript"))
}

// shellSigns are the places that a page keeps for content to come.
type shellSigns struct{ strong, weak bool }

// look notes the signs at n, and reports whether n is vacant: it shows no text
// other than a placeholder.
func (s *shellSigns) look(n *html.Node) (vacant bool) {
	const longestPlaceholder = 60
	switch {
	case n.Type == html.TextNode:
		text := strings.TrimSpace(n.Data)
		return text == "" || len(text) <= longestPlaceholder && placeholder.MatchString(text)
	case n.DataAtom == atom.Noscript:
		s.strong = s.strong || placeholder.MatchString(noscriptText(n))
		return true
	case n.DataAtom != atom.Head && htmltree.IsUnreadable(n):
		return true
	}
	vacant = true
	for child := range n.ChildNodes() {
		vacant = s.look(child) && vacant
	}
	switch n.DataAtom {
	case atom.Div, atom.Main, atom.Section, atom.Article, atom.Ul, atom.Ol, atom.Table, atom.Tbody, 0:
		if vacant {
			id := htmltree.Attr(n, "id")
			s.strong = s.strong || slices.Contains(mountIDs, id) || n.Data == "app-root"
			s.weak = s.weak || id != "" || n.DataAtom == atom.Main || strings.Contains(n.Data, "-")
		}
	}
	return vacant
}

// noscriptText returns the first words in a noscript, which the parser leaves as
// markup. The loading attribute of an image in it is no placeholder.
func noscriptText(n *html.Node) string {
	const enough = 16 << 10
	markup := htmltree.RawText(n)
	var text strings.Builder
	for tag := range htmltree.Scan([]byte(markup[:min(len(markup), enough)] + "<br>")) {
		text.Write(tag.Before)
		text.WriteByte(' ')
	}
	return clip(text.String(), shellText)
}

// HasScripts reports whether a browser would run any script on the page.
func (p *Page) HasScripts() bool { return slices.ContainsFunc(p.metas, isProgram) }
