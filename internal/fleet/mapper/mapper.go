// Package mapper owns the first stage of a task: one fetch over HTTP. It gives
// the result if that or a recipe is enough, and otherwise hands the page to an
// agent worker. It has no browser and no model key.
package mapper

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/crawl/polite"
	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/fleet/pipeline"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Config describes a mapper.
type Config struct {
	Store    *store.Store
	Policy   *polite.Policy
	Recipes  *recipestore.Library
	Profiles *profile.Store

	// Slots is the number of tasks run at once.
	Slots int

	// Grace is how long running tasks may go on once Run's context has ended.
	Grace time.Duration
	// Observer hears of each task. Default: none.
	Observer worker.Observer
	Logger   *slog.Logger
}

// A Mapper is the service.
type Mapper struct{ cfg Config }

// New returns a Mapper.
func New(cfg Config) *Mapper { return &Mapper{cfg} }

// Run works until ctx ends.
func (m *Mapper) Run(ctx context.Context) error {
	return worker.Run(ctx, worker.Config{
		Store: m.cfg.Store, Role: message.Mapper, Handler: m.handle,
		Slots: m.cfg.Slots, Grace: m.cfg.Grace, Observer: m.cfg.Observer, Logger: m.cfg.Logger,
	})
}

// A task is one piece of work.
type task struct {
	*pipeline.Visit
	recipes    *recipestore.Library
	handedBack bool
	refreshes  int
	lastHop    *url.URL // of the page's redirects
}

func (m *Mapper) handle(ctx context.Context, w *worker.Work) (err error) {
	if w.Spec.Kind == tasks.KindAgent && w.Spec.Profile != "" {
		w.HandOff(message.NeedBrowser, w.Target(), nil) // its login may be in storage, which HTTP lacks
		return nil
	}
	v, err := pipeline.Begin(ctx, m.cfg.Policy, w)
	if err != nil {
		return err
	}
	ctx, giveBack, err := v.AcquireProfile(ctx, m.cfg.Profiles)
	if err != nil {
		return err
	}
	defer giveBack(&err)
	t := &task{Visit: v, recipes: m.cfg.Recipes}
	defer func() { w.Result.Denied = v.Pass.Denied() }()
	switch w.Need {
	case message.NeedSitemap:
		return t.readSitemap(ctx)
	case message.NeedListing:
		return t.list(ctx)
	case message.NeedReading:
		return t.Settle(ctx, t.readHanded(ctx))
	default:
		t.EnterTier(tasks.TierHTTP)
		return t.Settle(ctx, t.fetch(ctx, t.Target(), nil))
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

// fetch gets the page at target, with the cookies of any page that led there.
func (t *task) fetch(ctx context.Context, target string, cookies []page.Cookie) error {
	src, err := t.Pass.Get(ctx, target, cookies, t.prepare)
	if t.handedBack {
		return nil
	}
	if src != nil {
		t.Result.FinalURL, t.Result.HTTPStatus = src.URL, src.Status
	}
	if signedOut := t.checkSession(src, err); signedOut != nil {
		return signedOut
	}
	switch {
	case src != nil && t.browserMayPass(src, err):
		t.HandOff(message.NeedBrowser, src.URL, nil)
		return nil
	case src != nil && err != nil && t.Spec.Kind == tasks.KindAgent && keepsFailing(src, err):
		return tasks.Errorf(tasks.CodeSiteFailing, "%v; try again later", err)
	case src != nil && err != nil && tasks.AsError(err).Code == tasks.CodeUnsupportedType:
		return cmp.Or(t.tryAsSitemap(ctx, src.URL), err)
	case err != nil:
		return err
	case src.Status == http.StatusNotModified:
		return t.Repeat(ctx)
	}
	if err := t.CheckStatus(src.Status); err != nil {
		return err
	}
	if t.mayHideSignIn(src) {
		t.HandOff(message.NeedBrowser, t.Target(), nil) // which follows the redirect again, and sees the form
		return nil
	}
	if err := t.CheckRedirect(ctx, src.URL); err != nil {
		return err
	}
	if t.Strayed(src.URL) {
		t.HandOff(message.NeedReading, src.URL, src)
		return nil
	}
	return t.read(ctx, src)
}

// checkSession returns an error if the outcome of a fetch shows that the job's session has ended.
func (t *task) checkSession(src *page.Source, err error) error {
	if cleared := t.Profile.CheckSession(t.URL); cleared != nil {
		return cleared
	}
	if err == nil {
		return t.CheckSession(src)
	}
	code := tasks.AsError(err).Code
	isRefused := code == tasks.CodeOutOfScope || code == tasks.CodeRobots || code == tasks.CodeNotAllowed
	if !isRefused || t.lastHop == nil {
		return nil
	}
	return t.CheckRefusedRedirect(t.lastHop)
}

// mayHideSignIn reports whether a task that needs a session has been redirected to
// a shell, whose scripts may make a form to sign in with.
func (t *task) mayHideSignIn(src *page.Source) bool {
	if t.Spec.Render == tasks.RenderNever || !t.MayBeSignedOut(src.URL) {
		return false
	}
	p, err := page.Parse(src)
	if err != nil {
		return false
	}
	defer p.Release()
	return p.MayBeShell()
}

func (t *task) readHanded(ctx context.Context) error {
	if t.Page == nil {
		return errors.New("the page that was fetched is missing from the log")
	}
	t.Result.HTTPStatus = t.Page.Status
	return t.read(ctx, t.Page)
}

// keepsFailing reports whether a site has answered every try with an error of its own.
func keepsFailing(src *page.Source, err error) bool {
	return src.Status >= http.StatusInternalServerError && tasks.AsError(err).Code == tasks.CodeHTTPStatus
}

// browserMayPass reports whether a page that HTTP was refused is worth opening
// in a browser: one that was asked for, or an agent's, who may have to sign in or fetch a person.
func (t *task) browserMayPass(src *page.Source, err error) bool {
	isAgent := t.Spec.Kind == tasks.KindAgent && t.Spec.Render != tasks.RenderNever
	if err != nil {
		return tasks.AsError(err).Code == tasks.CodeChallenge && (t.Spec.Render == tasks.RenderAlways || isAgent)
	}
	isRefused := src.Status == http.StatusUnauthorized || src.Status == http.StatusForbidden
	return isRefused && (t.Spec.NeedsBrowser() || isAgent)
}

func (t *task) read(ctx context.Context, src *page.Source) error {
	p, err := page.Parse(src)
	if err != nil {
		return err
	}
	defer p.Release()
	if next := p.Refresh(); t.followsRefresh(p, next) {
		t.refreshes++
		if t.refreshes > fetch.MaxRedirects {
			return fetch.ErrRedirects
		}
		return t.fetch(ctx, next, src.Cookies)
	}
	t.Follow(p)
	if t.Depth == 0 && t.Spec.Kind.FollowsLinks() && !p.IsHTML() {
		t.readAsSitemap(src)
	}
	needsBrowser, err := t.needsBrowser(ctx, p)
	if err != nil {
		return err
	}
	if needsBrowser {
		t.HandOff(message.NeedBrowser, src.URL, src)
		return nil
	}

	if err := t.Select(p.URL, p.Title); err != nil {
		return err
	}
	if !t.Spec.NeedsModel() {
		return t.Deliver(p)
	}
	t.Page = src // which may be kept, if a recipe reads it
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
func (t *task) extract(ctx context.Context, p *page.Page) (message.Need, error) {
	if recalled, err := t.Recall(ctx, p); recalled || err != nil {
		return "", err
	}
	d, err := t.Plan(ctx, t.recipes, p, false)
	switch {
	case err != nil:
		return "", err
	case d.Render == recipe.RenderHelps && t.MayRender():
		return message.NeedBrowser, nil
	case t.Audits != "":
	case d.Action == recipe.Skip || d.Action == recipe.Apply && len(d.Remaining) == 0:
		return "", t.Apply(d)
	}
	return message.NeedModel, nil
}

func (t *task) needsBrowser(ctx context.Context, p *page.Page) (bool, error) {
	if t.Spec.Render == tasks.RenderNever || !p.IsHTML() || t.Result.Tier == tasks.TierBrowser {
		return false, nil
	}
	u, err := weburl.Parse(p.URL)
	if err != nil {
		return false, err
	}
	// An agent first reads even a shell, whose title may be all that is asked.
	if t.Spec.NeedsBrowser() || weburl.IsRoute(u) || t.Spec.Kind != tasks.KindAgent && p.MayBeShell() {
		return true, nil
	}
	if t.Profile == nil {
		return false, nil
	}
	return t.Profile.MayNeedStorage(ctx, u)
}

// followsRefresh reports whether a meta refresh is taken for a redirect. To a
// crawl it is a link, unless that would leave the crawl nowhere to start.
func (t *task) followsRefresh(p *page.Page, next string) bool {
	to, err := weburl.Parse(next)
	from, fromErr := weburl.Parse(p.URL)
	if err != nil || fromErr != nil {
		return false
	}
	return !t.Spec.Kind.FollowsLinks() || t.Depth == 0 && !urlscope.Scope(t.Spec, from)(to)
}

var errHandedBack = errors.New("the redirect is for the dispatcher to follow")

func (t *task) prepare(ctx context.Context, hop fetch.Hop) error {
	t.lastHop = hop.URL
	// A page that is only passed through does not count towards limit, so what it redirects to must be a link.
	if to := hop.URL.String(); hop.Redirects > 0 && t.Depth > 0 && !t.Includes(t.Target()) && t.Includes(to) {
		t.Found(t.Target(), message.Step{Links: []message.Link{{to, t.Anchor}}})
		return pipeline.ErrNotIncluded
	}
	if !t.mayBeKnown(hop) {
		t.Condition(hop)
		return nil
	}
	if err := t.Pass.Check(ctx, hop.URL); err != nil {
		return err
	}
	// The other page keeps a task of its own, which the dispatcher would give to this one.
	if err := t.CheckRedirect(ctx, hop.URL.String()); err != nil {
		return err
	}
	t.Tries.Redirects++
	t.HandOff(message.NeedFetch, hop.URL.String(), nil)
	t.handedBack = true
	return errHandedBack
}

// mayBeKnown reports whether a redirect leads to a page that the crawl may have
// already, which only the dispatcher can tell. A redirect that depends on a
// cookie, that leads back, or that ends a long chain is followed here instead. So is
// one in a job with a session, where each page must be seen not to lead to a sign-in.
func (t *task) mayBeKnown(hop fetch.Hop) bool {
	const maxHandBacks = 3
	return t.MayBeDuplicate() && !t.NeedsSession() && t.Tries.Redirects < maxHandBacks &&
		hop.Redirects == 1 && !hop.Stateful && urlscope.TaskID(t.Spec, hop.URL) != t.ID
}
