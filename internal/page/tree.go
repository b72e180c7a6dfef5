package page

import "golang.org/x/net/html"

// Root returns the parsed document, which must not be changed. It is nil for a
// page that has no structure, such as JSON or plain text.
func (p *Page) Root() *html.Node { return p.root }

// Resolve makes one of the page's references absolute. It returns "" for one
// that is not safe to pass on, such as a script.
func (p *Page) Resolve(ref string) string {
	if p.refs == nil {
		return ""
	}
	return p.refs.display(ref)
}

// LinkedData returns the objects in the text of a JSON-LD script, mending what
// hand-written templates get wrong. Numbers are [encoding/json.Number].
func LinkedData(script string) []any {
	var data linkedData
	data.read(script)
	return data.items
}
