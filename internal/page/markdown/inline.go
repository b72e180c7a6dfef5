package markdown

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

func (r *renderer) inline(n *html.Node) {
	outer := r.style
	switch n.DataAtom {
	case atom.B, atom.Strong:
		if r.heading == 0 {
			r.style.marks |= strongMark
		}
	case atom.I, atom.Em, atom.Var, atom.Dfn:
		r.emphasize(emphasisMark)
	case atom.S, atom.Del, atom.Strike:
		r.emphasize(strikeMark)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		r.style.marks |= codeMark
	case atom.A:
		ref := htmltree.Attr(n, "href")
		isPermalink := r.heading > 0 && strings.HasPrefix(ref, "#")
		if url := r.url(ref); url != "" && !isPermalink {
			r.style.link = &target{url: url}
		}
	case atom.Img:
		r.writeImage(n)
	case atom.Br:
		r.lineBreak()
	}
	if htmltree.IsControl(n) {
		r.control(n)
	} else {
		r.children(n)
		r.writeCaption(n)
	}
	r.style = outer
}

// writeCaption writes the state of a plain element that acts as a control.
func (r *renderer) writeCaption(n *html.Node) {
	if caption := htmltree.Caption(n); caption != "" {
		r.para.text(" "+caption+" ", r.style)
	}
}

// control writes a button, an option or a field apart from the words beside it, and with its state.
func (r *renderer) control(n *html.Node) {
	r.para.separate(spaceGap)
	if htmltree.FollowsOption(n) {
		r.para.text("/ ", r.style)
	}
	wasInButton := r.inButton
	r.inButton = n.DataAtom == atom.Button
	r.children(n)
	r.inButton = wasInButton
	r.para.text(" "+htmltree.Caption(n)+" ", r.style)
}

// writeFrame writes a link in the place of a frame whose content is not in the page.
func (r *renderer) writeFrame(n *html.Node) {
	url := r.url(htmltree.Attr(n, "src"))
	if !strings.HasPrefix(url, "http") || htmltree.IsOutOfSight(n) {
		return
	}
	linked := r.style
	linked.link = &target{url: url}
	r.endBlock()
	r.para.text(cmp.Or(strings.TrimSpace(htmltree.Attr(n, "title")), "Embedded page"), linked)
	r.endBlock()
}

// emphasize adds a mark, unless that would break a piece of code in two.
func (r *renderer) emphasize(m mark) {
	if r.style.marks&codeMark == 0 {
		r.style.marks |= m
	}
}

func (r *renderer) lineBreak() {
	if r.heading > 0 || r.inCell || r.para.gap == lineGap {
		r.endBlock() // two in a row are how many pages end a paragraph
	} else {
		r.para.separate(lineGap)
	}
}

func (r *renderer) url(ref string) string {
	ref = strings.TrimSpace(ref)
	if ref == "" || ref == "#" {
		return ""
	}
	return r.Resolve(ref)
}

func (r *renderer) writeImage(img *html.Node) {
	if url := r.url(htmltree.ImageSource(img)); url != "" {
		r.para.image(htmltree.Attr(img, "alt"), url, r.style)
	}
}
