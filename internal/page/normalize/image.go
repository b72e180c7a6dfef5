package normalize

import (
	"iter"
	"path"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// realSource is the attribute in which [htmltree.ImageSource] looks first.
const realSource = "data-src"

// revealImage notes the real picture of an img whose src is only a stand-in.
func revealImage(img *html.Node) {
	source := lazySource(img)
	if source == "" && isStandIn(htmltree.Attr(img, "src")) {
		source = alternativeSource(img)
	}
	if source != "" {
		setSource(img, source)
	} else if !isAddress(htmltree.Attr(img, realSource)) {
		htmltree.RemoveAttrs(img, realSource)
	}
}

func setSource(img *html.Node, source string) {
	if htmltree.Attr(img, realSource) != source {
		htmltree.SetAttr(img, realSource, source)
	}
	if htmltree.ImageSource(img) == "" && isStandIn(htmltree.Attr(img, "src")) {
		htmltree.RemoveAttrs(img, "width", "height") // they are the stand-in's, and would make the picture a tracker
	}
}

// lazySource returns what a script will put in the place of src, or "".
func lazySource(img *html.Node) string {
	for _, name := range [...]string{realSource, "data-lazy-src", "data-original", "data-lazy", "data-actualsrc", "data-delayed-url"} {
		if ref := htmltree.Attr(img, name); isAddress(ref) && (name != "data-lazy" || isPictureFile(ref)) {
			return ref
		}
	}
	return ""
}

// alternativeSource looks in the sets of sources of an img and of its picture, and then in any attribute that names a picture's file.
func alternativeSource(img *html.Node) string {
	const mostWrappers = 2
	if source := sourceInSets(img); source != "" {
		return source
	}
	for n, i := img.Parent, 0; n != nil && i < mostWrappers; n, i = n.Parent, i+1 {
		if n.DataAtom == atom.Picture {
			if source := sourceInPicture(n); source != "" {
				return source
			}
		}
	}
	for _, a := range img.Attr {
		if strings.HasPrefix(a.Key, "data-") && strings.Contains(a.Val, "/") && isPictureFile(a.Val) && !isStandIn(a.Val) {
			return a.Val
		}
	}
	return ""
}

func sourceInPicture(picture *html.Node) string {
	const mostNodes = 100
	for n := range htmltree.Leading(picture, mostNodes) {
		if n.DataAtom == atom.Source {
			if source := sourceInSets(n); source != "" {
				return source
			}
		}
	}
	return ""
}

func sourceInSets(n *html.Node) string {
	for _, name := range [...]string{"data-srcset", "data-lazy-srcset", "srcset"} {
		if source := bestOf(htmltree.Attr(n, name)); source != "" {
			return source
		}
	}
	return ""
}

// bestOf returns the widest picture in a srcset, or the first if it gives no widths.
func bestOf(srcset string) (best string) {
	widest := -1
	for ref, descriptor := range candidates(srcset) {
		width, _ := strconv.Atoi(strings.TrimSuffix(descriptor, "w")) // a density, or none, is 0
		if width > widest && !isStandIn(ref) {
			best, widest = ref, width
		}
	}
	return best
}

// candidates yields each reference in a srcset, with its descriptor. A reference may have commas in it, but not at its end.
func candidates(srcset string) iter.Seq2[string, string] {
	return func(yield func(ref, descriptor string) bool) {
		for rest := srcset; ; {
			var ref, descriptor string
			ref, rest, _ = htmltree.NextWord(strings.TrimLeft(rest, ", \t\r\n"))
			if ref == "" {
				return
			}
			if !strings.HasSuffix(ref, ",") {
				descriptor, rest, _ = strings.Cut(rest, ",")
			}
			if !yield(strings.TrimRight(ref, ","), strings.TrimSpace(descriptor)) {
				return
			}
		}
	}
}

// isAddress reports whether a reference leads somewhere, and does not hold the picture itself.
func isAddress(ref string) bool {
	ref = strings.TrimSpace(ref)
	scheme, _, _ := strings.Cut(ref, ":")
	isLocal := strings.EqualFold(scheme, "data") || scheme == "blob" || scheme == "about" || scheme == "javascript"
	return ref != "" && ref != "#" && !isLocal
}

// isStandIn reports whether a reference is missing, or is to a file that is named as a placeholder. That only
// sends the search on to the other attributes, and the file stays if they have nothing better.
func isStandIn(ref string) bool {
	return !isAddress(ref) || htmltree.HasWord(fileOf(ref), "placeholder", "blank", "spacer", "transparent", "pixel", "lazy", "lazyload",
		"loading", "loader", "spinner", "lqip")
}

func fileOf(ref string) string {
	ref, _, _ = strings.Cut(ref, "?")
	return ref[strings.LastIndexByte(ref, '/')+1:]
}

func isPictureFile(ref string) bool {
	switch strings.ToLower(path.Ext(fileOf(ref))) {
	case ".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".svg":
		return !strings.ContainsAny(ref, ` "{`)
	}
	return false
}
