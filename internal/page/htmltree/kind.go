package htmltree

import "golang.org/x/net/html/atom"

// A kind is a set of the ways in which parsing treats an element.
type kind uint16

const (
	special     kind = 1 << iota // the end tag of an inline element does not reach past it
	block                        // its start ends a paragraph
	heading                      // h1 to h6
	formatting                   // a browser opens it again in the next block
	void                         // it has no content and no end tag
	rawText                      // it holds no markup
	ofHead                       // it may be in the head
	tablePart                    // it belongs in a table
	tableFrame                   // it holds only such parts
	holdsItems                   // the start of a list's item ends none outside it
	scope                        // no end tag reaches past it
	listScope                    // that of an item does not
	buttonScope                  // that of a paragraph does not
	tableScope                   // that of a table's part does not
	obscure                      // it has rules of its own, which a builder does not know

	container = special | holdsItems
)

func kindOf(name atom.Atom) kind {
	switch name {
	case atom.Address, atom.Div, atom.P:
		return block | special
	case atom.Article, atom.Aside, atom.Blockquote, atom.Center, atom.Dd, atom.Details, atom.Dir, atom.Dl, atom.Dt, atom.Fieldset,
		atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.Header, atom.Hgroup, atom.Li, atom.Main, atom.Menu, atom.Nav,
		atom.Pre, atom.Section, atom.Summary:
		return block | container
	case atom.Dialog, atom.Search:
		return block
	case atom.Ol, atom.Ul:
		return block | container | listScope
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return block | container | heading
	case atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		return formatting
	case atom.Hr:
		return void | block
	case atom.Area, atom.Br, atom.Embed, atom.Img, atom.Input, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return void
	case atom.Base, atom.Link, atom.Meta:
		return void | ofHead
	case atom.Noscript, atom.Script, atom.Style, atom.Title:
		return rawText | ofHead
	case atom.Iframe, atom.Textarea:
		return rawText
	case atom.Table:
		return block | container | scope | tableScope | tableFrame
	case atom.Colgroup, atom.Tbody, atom.Tfoot, atom.Thead, atom.Tr:
		return container | tablePart | tableFrame
	case atom.Caption, atom.Td, atom.Th:
		return container | tablePart | scope
	case atom.Col:
		return tablePart
	case atom.Body:
		return container
	case atom.Button:
		return container | buttonScope
	case atom.Select:
		return container | scope
	case atom.Applet, atom.Basefont, atom.Bgsound, atom.Frame, atom.Frameset, atom.Image, atom.Keygen, atom.Listing, atom.Marquee,
		atom.Math, atom.Nobr, atom.Noembed, atom.Noframes, atom.Object, atom.Plaintext, atom.Rb, atom.Rp, atom.Rt, atom.Rtc, atom.Xmp:
		return obscure
	case atom.Template:
		return obscure | container | scope | tableScope // a builder knows one in the body that holds whole elements
	}
	return 0
}
