package pipeline

import (
	"context"
	"net/url"

	"github.com/trawlfleet/trawl/internal/crawl/access"
	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// withCookies calls run with the cookies that the job has of the task's site, and then passes on what the site has changed.
func (t *Task) withCookies(ctx context.Context, run func(context.Context) worker.Outcome) worker.Outcome {
	t.sharesCookies = cookiejar.IsSharedIn(t.Spec) && !t.maySignOut()
	if err := t.openCookies(ctx); err != nil {
		return worker.OutcomeOf(err)
	}
	if !t.sharesCookies {
		return run(ctx)
	}
	outcome := t.visitForCookies(ctx)
	if outcome.Kind != worker.Postponed {
		outcome = run(ctx)
	}
	changed := t.Cookies.Changes()
	t.ShareCookies(changed)
	t.Traits.SetsCookies = t.Traits.SetsCookies || len(t.Session.Cookies) == 0 && len(changed) > 0
	return outcome
}

// maySignOut reports whether the task's link looks like one that ends a session. Such a page
// is read without the job's cookies, which costs nothing if the guess is wrong.
func (t *Task) maySignOut() bool {
	if len(t.Session.Cookies) == 0 {
		return false
	}
	u, err := url.Parse(t.Target())
	return err == nil && weburl.LogsOut(u, t.Anchor)
}

func (t *Task) openCookies(ctx context.Context) error {
	var cfg cookiejar.SessionConfig
	if t.sharesCookies {
		shared, err := t.SharedCookies(ctx)
		if err != nil {
			return err
		}
		cfg = cookiejar.SessionConfig{Shared: shared, Conceal: t.Conceal, Address: t.addresses(), HasLogin: t.NeedsSession()}
	}
	t.Cookies = cookiejar.NewSession(cfg)
	if t.Page != nil {
		for _, set := range t.Page.Cookies {
			t.Cookies.Adopt(ctx, set.URL, set.SetCookie)
		}
	}
	t.Access.UseJar(t.Cookies)
	return nil
}

// addresses returns the URLs that have led to the task, as one text.
func (t *Task) addresses() string { return t.Root + " " + t.URL + " " + t.At }

// visitForCookies fetches the site's first page again, if the job has lost the session which that began.
func (t *Task) visitForCookies(ctx context.Context) worker.Outcome {
	if t.Session.Visit == "" {
		return worker.Outcome{Kind: worker.Done}
	}
	t.Access.UseArchives(access.Archives{}) // which has the page as its own task read it
	defer t.useArchives()
	_, err := t.Access.Get(ctx, t.Session.Visit, nil, func(context.Context, fetch.Hop) error { return nil })
	return worker.OutcomeOf(err)
}

// checkCookies returns an error if the site has cleared the cookie of the job's session. Pages that
// were on their way may have been read as a stranger's, so the job must not pass as complete.
func (t *Task) checkCookies() error {
	if !t.sharesCookies || t.Session.Unguarded || len(t.Session.Cookies) == 0 {
		return nil
	}
	name := t.Cookies.Cleared()
	if name == "" {
		return nil
	}
	t.EndSession()
	return tasks.Errorf(tasks.CodeSignedOut, "the site's session has ended: %.300s cleared the cookie %.80s; "+
		"if that page signs out, run the job again with it in --exclude, and if the site needs no session, with --session page",
		t.URL, name)
}
