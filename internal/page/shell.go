package page

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/missing"
)

// A page with less text than these, in bytes, may be a shell. The weaker the
// other signs, the less text it may have.
const (
	shellText     = 1000
	bareShellText = 200
)

var (
	busyName = regexp.MustCompile(`(?i)\b(loading|loader|spinner|skeleton)\b`)
	// placeholder knows a few languages, and only spares a wait. See [Page.MayBeShell] for the others.
	placeholder = regexp.MustCompile(`(?i)\b(loading|please wait|carregando|cargando)\b|(enable|requires?|need)\b.{0,20}\bjavascript`)
)

// IsShell reports whether the page's content has yet to be made by its scripts.
func (p *Page) IsShell() bool { return p.isShell(shellSigns{}) }

// MayBeShell is [Page.IsShell] for a page whose scripts have yet to run. A few bare words where a script would
// put content may say "loading" in any language, and only rendering the page can tell.
func (p *Page) MayBeShell() bool { return p.isShell(shellSigns{anyWords: true}) }

func (p *Page) isShell(signs shellSigns) bool {
	if !p.HasScripts() {
		return false
	}
	text := htmltree.Excerpt(p.root, shellText)
	if len(text) >= shellText {
		return false
	}
	signs.hasQuery = strings.Contains(p.URL, "?")
	signs.look(p.root)
	return text == "" || signs.strong || len(text) < bareShellText && (signs.weak || placeholder.MatchString(text))
}

// EndsInEllipsis reports whether a text is cut short or trails off, as "Ladataan…" does.
func EndsInEllipsis(text string) bool {
	return strings.HasSuffix(text, "…") || strings.HasSuffix(text, "...")
}

// isMarkedBusy reports whether an element's markup says that it stands for content to come.
func isMarkedBusy(n *html.Node) bool {
	return htmltree.Attr(n, "aria-busy") == "true" || busyName.MatchString(htmltree.Attr(n, "class")+" "+htmltree.Attr(n, "id"))
}

// holdsFewWords reports whether an element has one short text, and no heading, link or control.
func holdsFewWords(n *html.Node) bool {
	const longest, mostNodes = 120, 30 // bytes, of which Japanese takes three for a character
	texts, nodes := 0, 0
	for inner := range n.Descendants() {
		nodes++
		isContent := htmltree.HeadingLevel(inner) > 0 || inner.DataAtom == atom.A || htmltree.IsControl(inner)
		if isContent || nodes > mostNodes {
			return false
		}
		if inner.Type != html.TextNode || htmltree.IsUnreadable(inner.Parent) {
			continue
		}
		text := strings.TrimSpace(inner.Data)
		if len(text) > longest {
			return false
		}
		if text != "" {
			texts++
		}
	}
	return texts == 1
}

func isProgram(n *html.Node) bool {
	kind := strings.ToLower(htmltree.Attr(n, "type"))
	return n.DataAtom == atom.Script && (kind == "" || kind == "module" || strings.Contains(kind, "javascript"))
}

// shellSigns are the places that a page keeps for content to come.
type shellSigns struct {
	strong, weak bool
	// anyWords is set if a few words count as a placeholder, whatever they say.
	anyWords bool
	// hasQuery is set if the page's address has one, which a form on it may have sent.
	hasQuery bool
}

// look notes the signs at n, and reports whether n is vacant: it shows no text
// other than a placeholder.
func (s *shellSigns) look(n *html.Node) (vacant bool) {
	const longestPlaceholder = 60
	switch {
	case n.Type == html.TextNode:
		text := strings.TrimSpace(n.Data)
		isShort := len(text) <= longestPlaceholder
		if s.anyWords && isShort && EndsInEllipsis(text) {
			s.weak = true
			return true
		}
		return text == "" || isShort && placeholder.MatchString(text)
	case n.DataAtom == atom.Noscript:
		text := noscriptText(n)
		namesJavaScript := strings.Contains(strings.ToLower(text), "javascript") // which has that name in every language
		awaitsInput := !s.hasQuery && standsBesideForm(n)
		s.strong = s.strong || placeholder.MatchString(text) || s.anyWords && namesJavaScript && !awaitsInput
		return true
	case n.DataAtom != atom.Head && htmltree.IsUnreadable(n):
		return true
	}
	vacant = true
	for child := range n.ChildNodes() {
		vacant = s.look(child) && vacant
	}
	if s.anyWords && isMarkedBusy(n) && (vacant || holdsFewWords(n)) {
		s.weak, vacant = true, true
	}
	switch n.DataAtom {
	case atom.Div, atom.Main, atom.Section, atom.Article, atom.Ul, atom.Ol, atom.Table, atom.Tbody, 0:
		if vacant || s.anyWords && holdsFewWords(n) {
			id := htmltree.Attr(n, "id")
			s.strong = s.strong || missing.IsMountPoint(n)
			s.weak = s.weak || id != "" || n.DataAtom == atom.Main || strings.Contains(n.Data, "-")
		}
	}
	return vacant
}

// standsBesideForm reports whether a noscript is about a form in one part of the page, such as
// a search. Its scripts have nothing to show until that is filled in.
func standsBesideForm(n *html.Node) bool {
	for sibling := range n.Parent.ChildNodes() {
		if sibling.DataAtom == atom.Form {
			return n.Parent.DataAtom != atom.Body
		}
	}
	return false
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
func (p *Page) HasScripts() bool { return p.IsHTML() && slices.ContainsFunc(p.metas, isProgram) }
