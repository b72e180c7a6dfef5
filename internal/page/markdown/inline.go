package markdown

import (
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
	case atom.Sup:
		if isExponent(n) && r.para.isMidWord() {
			r.para.text("^", r.style)
		}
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
	r.children(n)
	r.para.text(" "+htmltree.Caption(n)+" ", r.style)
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

// isExponent reports whether sup would change a number by running into it.
func isExponent(sup *html.Node) bool {
	text := sup.FirstChild
	return text != nil && text.Type == html.TextNode && strings.IndexAny(text.Data, "0123456789-−") == 0
}

func (r *renderer) url(ref string) string {
	ref = strings.TrimSpace(ref)
	if ref == "" || ref == "#" {
		return ""
	}
	return r.Resolve(ref)
}

func (r *renderer) writeImage(img *html.Node) {
	if number(img, "width", 2, 2) < 2 || number(img, "height", 2, 2) < 2 {
		return // a spacer or a tracker
	}
	// A lazy image's src is a stand-in, so it comes after the others.
	for _, name := range []string{"data-src", "data-lazy-src", "data-original", "src", "data-srcset", "srcset"} {
		ref := htmltree.Attr(img, name)
		if strings.HasSuffix(name, "srcset") {
			ref, _, _ = htmltree.NextWord(ref)
			ref = strings.TrimSuffix(ref, ",")
		}
		if url := r.url(ref); url != "" {
			r.para.image(htmltree.Attr(img, "alt"), url, r.style)
			return
		}
	}
}
