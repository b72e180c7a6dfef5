package pipeline

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxOfferedLinks is how many links the model chooses from with each page.
const maxOfferedLinks = 150

// siteLinks returns the unread links that the model is offered with p: those that it has
// picked before, and then the best of those on p and on the earlier pages.
func (t *Task) siteLinks(p *page.Page) []message.SiteLink {
	isKnown := map[string]bool{t.pageID(t.URL): true, t.pageID(p.URL): true}
	for _, id := range t.site.Visited {
		isKnown[id] = true
	}
	unknown := func(links []message.SiteLink) (kept []message.SiteLink) {
		for _, link := range links {
			if id := t.pageID(link.URL); !isKnown[id] {
				isKnown[id] = true
				kept = append(kept, link)
			}
		}
		return kept
	}
	picked := unknown(t.site.Next)
	earlier := unknown(t.site.Others)
	fresh := unknown(t.followableLinks(p))
	rankLinks(fresh)

	others := slices.Concat(fresh, earlier)
	slices.SortStableFunc(others, func(a, b message.SiteLink) int { return cmp.Compare(a.Rank, b.Rank) })
	all := slices.Concat(picked, others)
	return all[:min(len(all), maxOfferedLinks)]
}

// rankLinks ranks a page's links by structure alone, which holds in any language. A site's menus are at the top and at
// the bottom of a page, and lead to short paths. The products and articles between them lead to long ones.
func rankLinks(links []message.SiteLink) {
	for i := range links {
		fromEdge := 1 + min(i, len(links)-1-i)
		const slashesOfScheme = 2
		segments := strings.Count(strings.TrimSuffix(links[i].URL, "/"), "/") - slashesOfScheme
		links[i].Rank = fromEdge * max(segments, 1)
	}
}

// followableLinks returns the links on p that the job may follow, in the page's order.
func (t *Task) followableLinks(p *page.Page) (links []message.SiteLink) {
	job := t.Spec
	if t.Access.ObeysRobots() && p.NoFollow() || job.Depth != nil && t.Depth >= *job.Depth {
		return nil
	}
	inScope := urlscope.StartScope(job, t.Root, cmp.Or(t.Tries.Site.Home, p.URL))
	_, exclude := urlscope.Globs(job)
	fence := guard.Lists{Allow: job.Allow, Block: job.Block}
	for _, anchor := range p.Anchors() {
		u, err := url.Parse(anchor.URL)
		if err != nil || !inScope(u) || !fence.Admits(u.Hostname()) || exclude.Match(u) || weburl.IsAsset(u) {
			continue
		}
		if job.CarriesLogin() && weburl.LogsOut(u, anchor.Text) {
			continue
		}
		if job.Render == tasks.RenderNever {
			u.Fragment, u.RawFragment = "", "" // a route is only there in a browser
		}
		links = append(links, message.SiteLink{URL: u.String(), Text: anchor.Text, Depth: t.Depth + 1})
	}
	return links
}
