package mapper

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/crawl/sitemap"
	"github.com/trawlfleet/trawl/internal/fleet/pipeline"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// guesses are the paths that are tried without the site having named them, each
// with the one to try if it is not there.
var guesses = map[string]string{usualPath: "/sitemap_index.xml", "/sitemap_index.xml": "/sitemap.xml.gz", "/sitemap.xml.gz": ""}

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

	triesBefore := t.Tries
	var found message.Step
	var problem error // a fault of the file itself, and not of the request
	src, err := t.Access.Stream(ctx, t.URL, func(at string, body io.Reader) (err error) {
		found, err = pipeline.ReadSitemap(at, body)
		if errors.Is(err, sitemap.ErrNotSitemap) || errors.Is(err, sitemap.ErrTooLarge) || errors.Is(err, sitemap.ErrTruncated) {
			problem, err = err, nil
		}
		return err
	})
	t.Found(t.URL, found)
	if err == nil {
		err = errors.Join(page.CheckStatus(src.Status), problem)
	}
	if err != nil && tasks.AsError(err).Code == tasks.CodeOutsideArchive {
		src, err = &page.Source{Status: http.StatusNotFound}, nil // the archive's own job had no use for it
	}
	if _, isGuess := guesses[u.Path]; isGuess && !found.Listed {
		return t.guessAgain(ctx, u, src, triesBefore, err)
	}
	return err
}

// guessAgain decides what follows a guess that gave no sitemap. That is nothing
// to report, nor worth more than two tries, unless the whole host is down.
func (t *task) guessAgain(ctx context.Context, u *url.URL, src *page.Source, before message.Tries, err error) error {
	if outcome := worker.OutcomeOf(err); outcome.Kind == worker.Failed && outcome.IsOutage() {
		return err
	}
	if errors.As(err, new(*message.RetryAfter)) {
		earlier, now := before.Failures+before.Refusals, t.Tries.Failures+t.Tries.Refusals
		if earlier == 0 || now <= earlier {
			return err
		}
		if err := t.Access.CheckHost(ctx, u); err != nil || src == nil {
			return err
		}
		return page.CheckStatus(src.Status)
	}
	if next := guesses[u.Path]; next != "" && src != nil && src.Status == http.StatusNotFound {
		if rules, err := t.Access.Robots(ctx, u); err == nil && len(rules.Sitemaps()) == 0 {
			t.Found(t.URL, message.Step{Sitemaps: []string{u.ResolveReference(&url.URL{Path: next}).String()}})
		}
	}
	return nil
}

func (t *task) findSitemaps(ctx context.Context, robotsURL *url.URL) error {
	base, err := weburl.NewBase(t.URL)
	if err != nil {
		return err
	}
	var refs []string
	switch rules, err := t.Access.RobotsForSitemaps(ctx, robotsURL); {
	case err == nil:
		refs = rules.Sitemaps()
	case !t.Access.ObeysRobots():
	case errors.As(err, new(*message.RetryAfter)) || tasks.AsError(err).Outage || t.Spec.ReadsArchive():
		return err
	default:
		return nil // the start URL's result has said why
	}
	var found message.Step
	for _, ref := range append(slices.Clip(refs), usualPath) {
		if u, err := base.Resolve(ref); err == nil {
			found.Sitemaps = append(found.Sitemaps, u.String())
		}
	}
	t.Found(t.URL, found)
	return nil
}

// tryAsSitemap lets a crawl start from a gzipped sitemap, which cannot be fetched as a page.
func (t *task) tryAsSitemap(ctx context.Context, at string) error {
	if !t.MayStartFromSitemap() || !strings.HasSuffix(at, ".gz") {
		return nil
	}
	var found message.Step
	_, err := t.Access.Stream(ctx, at, func(at string, body io.Reader) (err error) {
		found, err = pipeline.ReadSitemap(at, body)
		if errors.Is(err, sitemap.ErrNotSitemap) {
			return nil
		}
		return err
	})
	t.Found(at, found)
	if err == nil && found.Listed {
		return tasks.Errorf(tasks.CodeUnsupportedType, "it is a sitemap, which was read for its URLs")
	}
	return err
}
