package mapper

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/fleet/pipeline"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// fetch gets the page at target, with the cookies of any page that led there, and processes it.
func (t *task) fetch(ctx context.Context, target string, cookies []page.Cookie) worker.Outcome {
	src, err := t.Access.Get(ctx, target, cookies, t.beforeHop)
	if errors.Is(err, errRedirectNotFollowed) {
		t.Tries.Redirects++
		return worker.HandOff(message.NeedFetch, t.lastHop.String(), nil)
	}
	if src != nil {
		t.Result.FinalURL, t.Result.HTTPStatus = src.URL, src.Status
	}
	if outcome := t.ReplaceRefusal(ctx, t.lastHop, src, err); outcome.Kind != worker.Done {
		return outcome
	}
	if signedOut := t.checkSession(src, err); signedOut != nil {
		return worker.OutcomeOf(signedOut)
	}
	switch {
	case src == nil:
		return worker.OutcomeOf(err)
	case t.RefusalNeedsBrowser(src, err):
		return worker.HandOff(message.NeedBrowser, src.URL, nil)
	case err != nil:
		return worker.OutcomeOf(t.explainBadResponse(ctx, src, err))
	case src.Status == http.StatusNotModified:
		return worker.OutcomeOf(t.ReusePrevious(ctx))
	}
	if err := t.CheckStatus(src.Status); err != nil {
		return worker.OutcomeOf(err)
	}
	if t.RedirectNeedsBrowser(src) {
		return worker.HandOff(message.NeedBrowser, t.Target(), nil) // the browser follows the redirect again, and sees the form
	}
	if err := t.CheckRedirect(ctx, src.URL); err != nil {
		return worker.OutcomeOf(err)
	}
	if t.IsAtOtherPage(src.URL) {
		return worker.HandOff(message.NeedReading, src.URL, src)
	}
	return t.Process(ctx, src)
}

// explainBadResponse returns the error of a task whose site answered with something that it cannot use.
func (t *task) explainBadResponse(ctx context.Context, src *page.Source, err error) error {
	switch code := tasks.AsError(err).Code; {
	case code == tasks.CodeHTTPStatus && src.Status >= http.StatusInternalServerError && t.Spec.Kind == tasks.KindAgent:
		return tasks.Errorf(tasks.CodeSiteFailing, "%v; try again later", err)
	case code == tasks.CodeUnsupportedType:
		return cmp.Or(t.tryAsSitemap(ctx, src.URL), err)
	}
	return err
}

// checkSession returns an error if a fetch shows that the job's session has ended.
func (t *task) checkSession(src *page.Source, fetchErr error) error {
	if fetchErr == nil {
		return t.CheckSession(src)
	}
	code := tasks.AsError(fetchErr).Code
	isRefused := code == tasks.CodeOutOfScope || code == tasks.CodeRobots || code == tasks.CodeNotAllowed
	if err := t.CheckSession(nil); err != nil || !isRefused || t.lastHop == nil {
		return err
	}
	return t.CheckRefusedRedirect(t.lastHop)
}

// errRedirectNotFollowed stops a fetch at a redirect that the dispatcher must see first.
// It is a [*tasks.Error], so that it is not taken for a failure of the network.
var errRedirectNotFollowed = tasks.Errorf(tasks.CodeInternal, "the redirect is for the dispatcher to follow")

// beforeHop sees each request of a fetch before it is sent. Its error stops the fetch.
func (t *task) beforeHop(ctx context.Context, hop fetch.Hop) error {
	t.lastHop = hop.URL
	hop.Redirects += t.Refreshes
	// A page that is only passed through does not count towards limit, so what it redirects to must be a link.
	if to := hop.URL.String(); hop.Redirects > 0 && t.Depth > 0 && !t.Includes(t.Target()) && t.Includes(to) {
		t.Found(t.Target(), message.Step{Links: []message.Link{{to, t.Anchor}}})
		return pipeline.ErrNotIncluded
	}
	if !t.mayBeKnown(hop) {
		return t.MakeConditional(ctx, hop)
	}
	if err := t.Access.Check(ctx, hop.URL); err != nil {
		return err
	}
	// The other page keeps a task of its own, which the dispatcher would give to this one.
	if err := t.CheckRedirect(ctx, hop.URL.String()); err != nil {
		return err
	}
	return errRedirectNotFollowed
}

// mayBeKnown reports whether a redirect leads to a page that the crawl may have
// already, which only the dispatcher can tell. A redirect that depends on a
// cookie, that leads back, or that ends a long chain is followed here instead. So is
// one in a job with a session, where each page must be seen not to lead to a sign-in.
func (t *task) mayBeKnown(hop fetch.Hop) bool {
	const maxHandOffs = 3
	return t.MayBeDuplicate() && !t.NeedsSession() && t.Tries.Redirects < maxHandOffs &&
		hop.Redirects == 1 && !hop.Stateful && urlscope.TaskID(t.Spec, hop.URL) != t.ID
}
