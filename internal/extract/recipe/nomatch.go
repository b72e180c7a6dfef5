package recipe

import (
	"net/url"
	"slices"

	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const (
	// minListed is the fewest linked items that make a page a listing.
	minListed = 5
	// While "no match" cannot be trusted, every page teaches for searchLessons, and then searchShare of them.
	searchLessons = 64
	searchShare   = 0.25
)

// maySkip reports whether t's pages lack a match because of what they are. If
// it is because of what they say, as with a prompt that picks one brand, the
// next may hold one, and to skip it would lose a record without a trace.
func (b *Book) maySkip(t *template) bool {
	if t.Imported {
		return true
	}
	mostly := func(h history) bool { return 2*(h&latest(t.Lessons)).count() > min(t.Lessons, 64) }
	wantsList := slices.ContainsFunc(b.slots, func(s rule.Slot) bool {
		return s.Item != nil && (len(s.Item.Fields) > 0 || s.Pointer == "")
	})
	isListing := !wantsList && mostly(t.Listing)
	if isListing && mostly(t.LeadsElsewhere) {
		return true
	}
	known := false
	for _, other := range b.Templates {
		if other.NoMatch || other.Lessons == 0 && !other.Imported {
			continue
		}
		known = true
		sameURL := t.sharesURLWith(other)
		likeness := t.likenessTo(other)
		mayBeSameKind := other.Empty.count() > 1 || sameURL && (b.Prompt != "" || likeness >= minLikenessNoMatch)
		if likeness >= nearlyIdentical || !isListing && mayBeSameKind {
			return false
		}
	}
	return known
}

// reopen starts learning afresh at a template's first match. The pages before it
// may only have lacked a value, and there were no rules to try on them, so they
// count as one: enough to ask for more lessons, and to check pages for the constants.
func (t *template) reopen() {
	t.State, t.Lessons, t.Empty, t.UnreadPages = Learning, 2, 0b10, 0
}

func (t *template) sharesURLWith(other *template) bool {
	return slices.ContainsFunc(t.URLs, func(u string) bool { return slices.Contains(other.URLs, u) })
}

func (t *template) likenessTo(other *template) (most float64) {
	for i := range t.Layouts {
		for j := range other.Layouts {
			most = max(most, t.Layouts[i].likeness(&other.Layouts[j]))
		}
	}
	return most
}

// noteListing records whether a page is mostly a list of links. One that the
// last lesson had too is a menu.
func (t *template) noteListing(v *pageView) {
	links := mainList(v.Doc)
	var sum uint64
	elsewhere := 0
	for _, link := range links {
		sum = hash(sum, link)
		if u, err := url.Parse(link); err == nil && urlShape(u) != v.shape {
			elsewhere++
		}
	}
	isListing := len(links) > 0 && uint32(sum) != t.Links
	t.Listing.push(isListing)
	t.LeadsElsewhere.push(isListing && 2*elsewhere > len(links))
	t.Links = uint32(sum)
}

// mainList returns a link from each item of the list that holds most of a page's own text, if one does.
func mainList(doc *dom.Doc) (links []string) {
	own := make([]int, len(doc.Runs)+1) // the bytes of the page's own text before each run
	framed := frameOf(doc)
	for i, run := range doc.Runs {
		own[i+1] = own[i]
		if !framed[run.Element] {
			own[i+1] += run.End - run.Start
		}
	}
	// Of nested lists the innermost counts, since the outer ones are the page's sections.
	for parent, p := range doc.Elements {
		if 2*(own[p.EndRun]-own[p.FirstRun]) <= own[len(doc.Runs)] {
			continue
		}
		var items []string
		size := 0
		for child := parent + 1; child < p.End; child = doc.Elements[child].End {
			e, anchors := doc.Elements[child], doc.Tagged(atom.A, child)
			if bytes := own[e.EndRun] - own[e.FirstRun]; len(anchors) > 0 && bytes > 0 && 3*bytes < own[len(doc.Runs)] {
				items, size = append(items, doc.Page.Resolve(htmltree.Attr(doc.Elements[anchors[0]].Node, "href"))), size+bytes
			}
		}
		if len(items) >= minListed && 2*size > own[len(doc.Runs)] {
			links = items
		}
	}
	return links
}

// frameOf reports for each element whether it belongs to the frame that a site puts around every page.
func frameOf(doc *dom.Doc) []bool {
	framed, inContent := make([]bool, len(doc.Elements)), make([]bool, len(doc.Elements))
	for i, e := range doc.Elements {
		tag := e.Node.DataAtom
		inContent[i] = inContent[e.Parent] || tag == atom.Main || tag == atom.Article
		framed[i] = framed[e.Parent] || tag == atom.Head || tag == atom.Nav || tag == atom.Aside ||
			!inContent[i] && (tag == atom.Header || tag == atom.Footer)
	}
	return framed
}
