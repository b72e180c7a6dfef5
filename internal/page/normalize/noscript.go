package normalize

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// revealNoscript shows the picture that a page keeps for visitors without scripts. If a stand-in
// is beside the noscript, that becomes the picture.
func revealNoscript(noscript *html.Node) {
	img := imageIn(noscript)
	if img == nil {
		return
	}
	source := htmltree.ImageSource(img)
	standIn := standInFor(img, noscript)
	switch {
	case standIn == nil:
		if isContent(img, noscript) {
			noscript.Parent.InsertBefore(img, noscript)
		}
	case lazySource(standIn) == "" && htmltree.Attr(standIn, "src") != source:
		setSource(standIn, source)
		if htmltree.Attr(standIn, "alt") == "" {
			htmltree.SetAttr(standIn, "alt", htmltree.Attr(img, "alt"))
		}
	}
}

// imageIn returns the one img in a noscript, which the parser leaves as markup. It returns nil if there is
// none, if it is a tracker, or if it comes with words, as in a notice that the page needs scripts.
func imageIn(noscript *html.Node) *html.Node {
	const longest = 16 << 10
	markup := htmltree.RawText(noscript)
	if len(markup) > longest || !strings.Contains(markup, "<img") || noscript.Parent.DataAtom == atom.Head {
		return nil
	}
	var img *html.Node
	for tag := range htmltree.Scan([]byte(markup + "<br>")) {
		if len(bytes.TrimSpace(tag.Before)) > 0 || tag.Name == atom.Img && img != nil {
			return nil
		}
		if tag.Name == atom.Img {
			img = htmltree.NewElement(atom.Img)
			img.Attr = attributesOf(tag.Raw)
		}
	}
	if img == nil {
		return nil
	}
	revealImage(img)
	if !isAddress(htmltree.ImageSource(img)) || htmltree.HasWord(htmltree.Attr(img, "style"), "none", "hidden") {
		return nil
	}
	return img
}

func attributesOf(tag []byte) []html.Attribute {
	tokenizer := html.NewTokenizer(bytes.NewReader(tag))
	tokenizer.Next()
	return tokenizer.Token().Attr
}

// standInFor returns the img that a script would fill with the picture in a noscript, or nil.
func standInFor(img, noscript *html.Node) *html.Node {
	const mostNodes = 30
	isStandInFor := func(n *html.Node) bool { return n.DataAtom == atom.Img && showsTheSame(n, img) }
	for _, n := range [...]*html.Node{htmltree.Previous(noscript), htmltree.Next(noscript)} {
		if n == nil {
			continue
		}
		if isStandInFor(n) {
			return n
		}
		if inner := htmltree.Find(n, mostNodes, isStandInFor); inner != nil && htmltree.FirstText(n, mostNodes) == nil {
			return inner
		}
	}
	return nil
}

// showsTheSame reports whether one img is the lazy form of another.
func showsTheSame(lazy, img *html.Node) bool {
	alt, otherAlt := htmltree.Attr(lazy, "alt"), htmltree.Attr(img, "alt")
	src := htmltree.Attr(lazy, "src")
	switch {
	case fileOf(htmltree.ImageSource(lazy)) == fileOf(htmltree.ImageSource(img)):
		return true
	case alt != "" && otherAlt != "":
		return alt == otherAlt
	}
	return isStandIn(src) || lazySource(lazy) != "" || htmltree.Enclosing(lazy, atom.Figure) != nil
}

// isContent tells a picture from an image that counts a visit, which is in no figure, and is a GIF or has no file's name.
func isContent(img, noscript *html.Node) bool {
	source := htmltree.ImageSource(img)
	if isPictureFile(source) && !strings.HasSuffix(fileOf(source), ".gif") {
		return !isStandIn(source)
	}
	return htmltree.Enclosing(noscript, atom.Figure) != nil || htmltree.Enclosing(noscript, atom.Picture) != nil
}
