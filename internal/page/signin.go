package page

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// AsksForPassword reports whether the page has a form to sign in with: one with
// a single password field. A form with several, or with one for a new password,
// sets a password.
func (p *Page) AsksForPassword() bool {
	if !p.IsHTML() {
		return false
	}
	fieldsByForm := map[*html.Node][]*html.Node{}
	for n := range htmltree.Elements(p.root) {
		if n.DataAtom == atom.Input && strings.EqualFold(htmltree.Attr(n, "type"), "password") {
			form := htmltree.Enclosing(n, atom.Form)
			fieldsByForm[form] = append(fieldsByForm[form], n)
		}
	}
	for _, fields := range fieldsByForm {
		if len(fields) == 1 && !htmltree.HasToken(fields[0], "autocomplete", "new-password") {
			return true
		}
	}
	return false
}
