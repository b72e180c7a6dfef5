// Package mapper owns the first stage of a task: one fetch over HTTP. It gives
// the result if that or a recipe is enough, and otherwise hands the page to an
// agent worker. It has no browser and no model key.
package mapper

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/trawlfleet/trawl/internal/fetch"
	"github.com/trawlfleet/trawl/internal/library"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/polite"
	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/internal/recipe"
	"github.com/trawlfleet/trawl/internal/visit"
	"github.com/trawlfleet/trawl/internal/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Config describes a mapper.
type Config struct {
	Queue   *queue.Queue
	Gate    *polite.Gate
	Recipes *library.Library

	// Slots is the number of tasks run at once.
	Slots int

	// Grace is how long running tasks may go on once Run's context has ended.
	Grace time.Duration
}

// A Mapper is the service.
type Mapper struct{ cfg Config }

// New returns a Mapper.
func New(cfg Config) *Mapper { return &Mapper{cfg} }

// Run works until ctx ends.
func (m *Mapper) Run(ctx context.Context) error {
	return m.cfg.Queue.Serve(ctx, queue.ServeConfig{Role: queue.Mapper, Slots: m.cfg.Slots, Grace: m.cfg.Grace, Handler: m.handle})
}

// A task is one piece of work.
type task struct {
	*visit.Visit
	recipes    *library.Library
	handedBack bool
}

func (m *Mapper) handle(ctx context.Context, w *queue.Work) error {
	v, err := visit.Begin(ctx, m.cfg.Gate, w)
	if err != nil {
		return err
	}
	t := &task{Visit: v, recipes: m.cfg.Recipes}
	defer func() { w.Result.Denied = v.Pass.Denied() }()
	switch w.Need {
	case queue.NeedSitemap:
		return t.readSitemap(ctx)
	case queue.NeedListing:
		return t.list(ctx)
	default:
		return t.fetch(ctx)
	}
}

// list gives a result for a page without fetching it.
func (t *task) list(ctx context.Context) error {
	u, err := weburl.Parse(t.URL)
	if err != nil {
		return err
	}
	if _, err := t.Pass.Permit(ctx, u); err != nil {
		return err
	}
	return t.Select(t.URL, "")
}

func (t *task) fetch(ctx context.Context) error {
	t.Begin(tasks.TierHTTP)
	src, err := t.Pass.Get(ctx, t.Target(), t.prepare)
	if t.handedBack {
		return nil
	}
	if src != nil {
		t.Result.FinalURL, t.Result.HTTPStatus = src.URL, src.Status
	}
	switch {
	case src != nil && t.browserMayPass(src, err):
		t.HandOff(queue.NeedBrowser, src.URL, nil)
		return nil
	case err != nil && t.Spec.Kind == tasks.KindAgent && tasks.AsError(err).Code == tasks.CodeHTTPStatus && src != nil && src.Status >= http.StatusInternalServerError:
		return tasks.Errorf(tasks.CodeSiteFailing, "%v; try again later", err) // an agent's errand is somebody's to follow up
	case err != nil:
		return err
	case src.Status == http.StatusNotModified:
		return t.Repeat(ctx)
	}
	if err := t.CheckStatus(src.Status); err != nil {
		return err
	}
	return t.read(ctx, src)
}

// browserMayPass reports whether a page that HTTP was refused is worth opening
// in a browser: one that was asked for, or an agent's, who may have to sign in.
func (t *task) browserMayPass(src *page.Source, err error) bool {
	if err != nil {
		return tasks.AsError(err).Code == tasks.CodeChallenge && t.Spec.Render == tasks.RenderAlways
	}
	isRefused := src.Status == http.StatusUnauthorized || src.Status == http.StatusForbidden
	return isRefused && (t.Spec.NeedsBrowser() || t.Spec.Kind == tasks.KindAgent && t.Spec.Render != tasks.RenderNever)
}

func (t *task) read(ctx context.Context, src *page.Source) error {
	p, err := page.Parse(src)
	if err != nil {
		return err
	}
	if next := p.Refresh(); next != "" && !t.Spec.Kind.FollowsLinks() && len(src.Cookies) == 0 && next != src.URL {
		return t.refresh(ctx, next)
	}
	t.Follow(p)
	if t.Depth == 0 && t.Spec.Kind.FollowsLinks() && !p.IsHTML() {
		t.readAsSitemap(src)
	}
	if t.needsBrowser(p) {
		t.HandOff(queue.NeedBrowser, src.URL, src)
		return nil
	}

	if err := t.Select(p.URL, p.Title); err != nil {
		return err
	}
	if !t.Spec.NeedsModel() {
		return t.Deliver(p)
	}
	need, err := t.extract(ctx, p)
	switch {
	case err != nil:
		return err
	case need != "":
		t.HandOff(need, src.URL, src)
		return nil
	}
	return t.Deliver(p)
}

// extract gives the result its data if that takes no model, and otherwise
// returns what the task needs.
func (t *task) extract(ctx context.Context, p *page.Page) (queue.Need, error) {
	if recalled, err := t.Recall(ctx, p); recalled || err != nil {
		return "", err
	}
	d, err := t.Plan(ctx, t.recipes, p, false)
	switch {
	case err != nil:
		return "", err
	case d.Render == recipe.RenderHelps && t.MayRender():
		return queue.NeedBrowser, nil
	case d.Action == recipe.Skip || d.Action == recipe.Apply && len(d.Remaining) == 0:
		return "", t.Apply(d)
	}
	return queue.NeedModel, nil
}

func (t *task) needsBrowser(p *page.Page) bool {
	if t.Spec.Render == tasks.RenderNever || !p.IsHTML() {
		return false
	}
	u, err := weburl.Parse(p.URL)
	// An agent first reads even a shell, whose title may be all that is asked.
	return t.Spec.NeedsBrowser() || err == nil && weburl.IsRoute(u) || t.Spec.Kind != tasks.KindAgent && p.IsShell()
}

// refresh follows a meta refresh as it would a redirect. To a crawl it is a link.
func (t *task) refresh(ctx context.Context, next string) error {
	u, err := weburl.Parse(next)
	if err != nil {
		return err
	}
	if t.Tries.Redirects++; t.Tries.Redirects > fetch.MaxRedirects {
		return fetch.ErrRedirects
	}
	t.HandOff(queue.NeedFetch, next, nil)
	return t.Pass.Check(ctx, u)
}

var errHandedBack = errors.New("the redirect is for the dispatcher to follow")

func (t *task) prepare(ctx context.Context, hop fetch.Hop) error {
	if !t.mayBeKnown(hop) {
		t.Condition(hop)
		return nil
	}
	if err := t.Pass.Check(ctx, hop.URL); err != nil {
		return err
	}
	t.Tries.Redirects++
	t.HandOff(queue.NeedFetch, hop.URL.String(), nil)
	t.handedBack = true
	return errHandedBack
}

// mayBeKnown reports whether a redirect leads to a page that the crawl may have
// already, which only the dispatcher can tell. A redirect that depends on a
// cookie, that leads back, or that ends a long chain is followed here instead.
func (t *task) mayBeKnown(hop fetch.Hop) bool {
	const maxHandBacks = 3
	return t.Spec.Kind.FollowsLinks() && t.Depth > 0 && t.Tries.Redirects < maxHandBacks &&
		hop.Redirects == 1 && !hop.Stateful && t.Spec.TaskID(hop.URL) != t.ID
}
