package mapper

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/url"
	"slices"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/internal/sitemap"
	"github.com/trawlfleet/trawl/internal/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// usualPath is tried on every site, so that there is nothing to report if it fails.
const usualPath = "/sitemap.xml"

// readSitemap reports what a sitemap lists. robots.txt is the index of the first ones.
func (t *task) readSitemap(ctx context.Context) error {
	u, err := weburl.Parse(t.URL)
	if err != nil {
		return err
	}
	if u.Path == "/robots.txt" {
		return t.findSitemaps(ctx, u)
	}

	var found queue.Step
	var problem error // with the file, and not with getting it
	src, err := t.Pass.Stream(ctx, t.URL, func(at string, body io.Reader) (err error) {
		found, err = readEntries(at, body)
		if errors.Is(err, sitemap.ErrNotSitemap) || errors.Is(err, sitemap.ErrTooLarge) || errors.Is(err, sitemap.ErrTruncated) {
			problem, err = err, nil
		}
		return err
	})
	t.Found(t.URL, found)
	if err == nil {
		err = errors.Join(page.CheckStatus(src.Status), problem)
	}
	if u.Path == usualPath && !found.Listed && !errors.As(err, new(*queue.Later)) {
		return nil
	}
	return err
}

func (t *task) findSitemaps(ctx context.Context, robotsURL *url.URL) error {
	base, err := weburl.NewBase(t.URL)
	if err != nil {
		return err
	}
	var refs []string
	switch rules, err := t.Pass.Robots(ctx, robotsURL); {
	case err == nil:
		refs = rules.Sitemaps()
	case !t.Pass.ObeysRobots():
	case errors.As(err, new(*queue.Later)):
		return err
	default:
		return nil // the start URL's result has said why
	}
	var found queue.Step
	for _, ref := range append(slices.Clip(refs), usualPath) {
		if u, err := base.Resolve(ref); err == nil {
			found.Sitemaps = append(found.Sitemaps, u.String())
		}
	}
	t.Found(t.URL, found)
	return nil
}

// readAsSitemap lets a crawl start from a sitemap or a feed.
func (t *task) readAsSitemap(src *page.Source) {
	if found, _ := readEntries(src.URL, bytes.NewReader(src.Body)); found.Listed && t.Spec.Sitemap != tasks.SitemapSkip {
		t.Found(src.URL, found)
	}
}

// readEntries returns what could be read, even beside an error.
func readEntries(at string, body io.Reader) (found queue.Step, err error) {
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
			found.Links = append(found.Links, queue.Link{entry.URL, entry.Title})
		}
		found.Listed = true
	}
	found.Listed = true
	return found, nil
}
