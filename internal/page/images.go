package page

import (
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const (
	maxImages   = 5000
	maxAltRunes = 1000
)

// An Image is a picture that a page shows.
type Image struct{ URL, Alt string }

// Images returns the first 5,000 pictures of the whole page: absolute, http or https, each once, and in document order.
// A lazy image is the real one. Spacers, trackers and pictures of formulas are left out.
func (p *Page) Images() []Image {
	images := []Image{}
	places := map[string]int{}
	for n := range htmltree.Elements(p.root) {
		if n.DataAtom != atom.Img {
			continue
		}
		source := htmltree.ImageSource(n)
		if source == "" || source[0] == '#' {
			continue
		}
		url, alt := p.refs.resolve(source), clip(htmltree.Attr(n, "alt"), maxAltRunes)
		i, seen := places[url]
		switch {
		case url == "":
		case !seen && len(images) == maxImages:
			return images
		case !seen:
			places[url] = len(images)
			images = append(images, Image{url, alt})
		case images[i].Alt == "":
			images[i].Alt = alt
		}
	}
	return images
}
