package htmltree

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
)

// ImageSource returns the reference to the picture that an img shows once it has loaded, or "" for a spacer or a tracker.
func ImageSource(img *html.Node) string {
	if isHairline(Attr(img, "width")) || isHairline(Attr(img, "height")) {
		return ""
	}
	return cmp.Or(strings.TrimSpace(Attr(img, "data-src")), strings.TrimSpace(Attr(img, "src")))
}

// isHairline reports whether a width or a height is 0 or 1.
func isHairline(length string) bool {
	length = strings.TrimSpace(length)
	digits := length[:len(length)-len(strings.TrimLeft(length, "0123456789"))]
	return digits == "0" || digits == "1"
}
