package htmltree

import (
	"regexp"
	"slices"

	"golang.org/x/net/html"
)

var hidingStyle = regexp.MustCompile(`(?i)display:\s*none|visibility:\s*hidden|(^|[;\s])(width|height):\s*[01](px)?\s*(;|$)`)

// IsOutOfSight reports whether an element's own attributes hide it, as those of a tracker's frame do.
func IsOutOfSight(n *html.Node) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		isTiny := (a.Key == "width" || a.Key == "height") && (a.Val == "0" || a.Val == "1")
		return isTiny || a.Key == "hidden" || a.Key == "style" && hidingStyle.MatchString(a.Val)
	})
}
