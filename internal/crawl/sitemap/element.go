package sitemap

import (
	"fmt"
	"strings"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// An element collects one <url>, <sitemap>, <item> or <entry>. Only a direct
// child with the element's own prefix can give its URL, which rules out
// <image:loc> without trusting a namespace to be declared.
type element struct {
	name  string
	child string  // the direct child that is open
	text  *string // where text goes, if it is wanted

	link, title string
	guid, own   string // some sites put the URL in a guid, or in the element's own text
}

func newElement(name string) *element {
	e := &element{name: name}
	e.text = &e.own
	return e
}

func (e *element) open(name string, tag *html.Tokenizer) {
	prefix, local := splitName(name)
	if e.child != "" {
		if _, parent := splitName(e.child); parent == "news" && local == "title" {
			e.text = &e.title
		}
		return
	}
	e.child, e.text = name, nil
	switch ours, _ := splitName(e.name); {
	case prefix != ours:
	case local == "title":
		e.text = &e.title
	case local == "guid":
		e.text = &e.guid
	case (local == "loc" || local == "link" && e.isInFeed()) && strings.TrimSpace(e.link) == "":
		e.text, e.link = &e.link, pageHref(tag)
	}
}

func (e *element) isInFeed() bool {
	return strings.HasSuffix(e.name, "item") || strings.HasSuffix(e.name, "entry")
}

// pageHref returns the target of an Atom link, if that is the entry's page.
func pageHref(tag *html.Tokenizer) (href string) {
	for more := true; more; {
		var key, value []byte
		key, value, more = tag.TagAttr()
		switch {
		case string(key) == "href":
			href = string(value)
		case string(key) == "rel" && string(value) != "alternate":
			return ""
		}
	}
	return href
}

func (e *element) close(name string) {
	switch _, local := splitName(name); {
	case name == e.child:
		e.child, e.text = "", nil
	case local == "title":
		e.text = nil
	}
}

// write keeps more than a URL can hold, so that one that is cut is refused.
func (e *element) write(text []byte) {
	if room := 2*weburl.MaxLength - len(*e.text); room > 0 {
		*e.text += string(text[:min(len(text), room)])
	}
}

func (e *element) entry(base weburl.Base) (Entry, bool) {
	link := strings.TrimSpace(e.link)
	if link == "" {
		// These are often not URLs at all, so they must be absolute.
		link, base = strings.TrimSpace(e.guid+e.own), weburl.Base{}
	}
	u, err := base.Resolve(textfile.Guess(link))
	if err != nil {
		return Entry{}, false
	}
	// Feeds often escape a title twice, or put entities inside CDATA.
	title := strings.Join(strings.Fields(string(unescape([]byte(textfile.Guess(e.title))))), " ")
	return Entry{URL: u.String(), Title: fmt.Sprintf("%.500s", title), Sitemap: strings.HasSuffix(e.name, "sitemap")}, true
}
