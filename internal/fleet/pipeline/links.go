package pipeline

import (
	"bytes"
	"io"
	"net/url"
	"slices"

	"github.com/trawlfleet/trawl/internal/crawl/sitemap"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// reportLinks reports the links on p, if the job follows any.
func (t *Task) reportLinks(p *page.Page) {
	if !t.Spec.FollowsLinks() {
		return
	}
	var found message.Step
	if t.Spec.Sitemap != tasks.SitemapOnly && (!t.Access.ObeysRobots() || !p.NoFollow()) {
		anchors := p.Anchors()
		found.Links = slices.Grow(found.Links, len(anchors))
		for _, anchor := range anchors {
			found.Links = append(found.Links, message.Link{anchor.URL, anchor.Text})
		}
	}
	t.Found(p.URL, found)
}

// ErrNotIncluded ends the task of a page outside include.
var ErrNotIncluded = tasks.Errorf(tasks.CodeNotIncluded, "it is outside include")

// Includes reports whether the job's include admits a URL.
func (t *Task) Includes(raw string) bool {
	include, _ := urlscope.Globs(t.Spec)
	u, err := url.Parse(raw)
	return include.Empty() || err == nil && include.Match(u)
}

// MayBeDuplicate reports whether a redirect could lead the task to a page that
// another task has. One that reads a page again has that page already.
func (t *Task) MayBeDuplicate() bool {
	return t.Spec.FollowsLinks() && t.Depth > 0 && !t.IsReread()
}

// IsAtOtherPage reports whether the task has ended up at another page, which the
// crawl may have already. Only the dispatcher can tell.
func (t *Task) IsAtOtherPage(at string) bool {
	u, err := url.Parse(at)
	target, targetErr := url.Parse(t.Target())
	return t.MayBeDuplicate() && err == nil && targetErr == nil && urlscope.TaskID(t.Spec, u) != urlscope.TaskID(t.Spec, target)
}

// reportSitemapLinks lets a crawl start from a sitemap or a feed.
func (t *Task) reportSitemapLinks(src *page.Source, p *page.Page) {
	if p.IsHTML() || !t.MayStartFromSitemap() {
		return
	}
	if found, _ := ReadSitemap(src.URL, bytes.NewReader(src.Body)); found.Listed {
		t.Found(src.URL, found)
	}
}

// MayStartFromSitemap reports whether the task is the start of a crawl that reads sitemaps.
func (t *Task) MayStartFromSitemap() bool {
	return t.Depth == 0 && t.Spec.FollowsLinks() && t.Spec.Sitemap != tasks.SitemapSkip
}

// ReadSitemap returns the entries of the sitemap or feed at a URL. With an error, it returns those that it could read.
func ReadSitemap(at string, body io.Reader) (found message.Step, err error) {
	base, err := weburl.NewBase(at)
	if err != nil {
		return found, err
	}
	for entry, err := range sitemap.Read(body, base) {
		switch {
		case err != nil:
			return found, err
		case entry.Sitemap:
			found.Sitemaps = append(found.Sitemaps, entry.URL)
		default:
			found.Links = append(found.Links, message.Link{entry.URL, entry.Title})
		}
		found.Listed = true
	}
	found.Listed = true
	return found, nil
}
