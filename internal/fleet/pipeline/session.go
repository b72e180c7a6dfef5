package pipeline

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// NeedsSession reports whether the job reads pages as someone who is signed in.
// An agent does not count, since it can sign in again.
func (t *Task) NeedsSession() bool {
	if t.Spec.Kind == tasks.KindAgent || t.Spec.ReadsArchive() {
		return false
	}
	for name, value := range t.Spec.Headers {
		name = http.CanonicalHeaderKey(name)
		if name == "Authorization" || name == "Cookie" || len(secretref.Names(value)) > 0 {
			return true
		}
	}
	return t.Spec.Profile != "" || len(t.Spec.Cookies) > 0
}

// mayBeSignedOut reports whether a task that needs a session has been sent to
// another page than its own. Another scheme, www or a final slash make no other page.
func (t *Task) mayBeSignedOut(at string) bool {
	return t.NeedsSession() && pageKey(at) != pageKey(t.URL)
}

func pageKey(raw string) string {
	u, err := weburl.Parse(raw)
	if err != nil {
		return raw
	}
	key := strings.TrimPrefix(u.Hostname(), "www.") + strings.TrimSuffix(u.Path, "/") + "?" + u.Query().Encode()
	if weburl.IsRoute(u) {
		key += "#" + u.Fragment
	}
	return key
}

// CheckSession returns an error if the site has cleared the session's cookie, or has
// sent the task to a page that asks for a password. src is nil if the request failed.
func (t *Task) CheckSession(src *page.Source) error {
	if err := cmp.Or(t.Profile.CheckSession(t.URL), t.checkCookies()); err != nil {
		return err
	}
	if src != nil && t.mayBeSignedOut(src.URL) && parsesAs(src, (*page.Page).AsksForPassword) {
		return t.signedOut(src.URL, "which asks for a password")
	}
	return nil
}

// parsesAs reports whether src is HTML that passes a test.
func parsesAs(src *page.Source, test func(*page.Page) bool) bool {
	if !src.IsHTML() {
		return false
	}
	p, err := page.Parse(src)
	if err != nil {
		return false // reading it will report the error
	}
	defer p.Release()
	return test(p)
}

// CheckRefusedRedirect returns an error if a redirect that the job may not follow leads
// to a single sign-on. It goes by whether the URL holds the way back to the task's page.
func (t *Task) CheckRefusedRedirect(to *url.URL) error {
	own, err := weburl.Parse(t.URL)
	if err != nil || !t.mayBeSignedOut(to.String()) {
		return nil //nolint:nilerr // a URL that has been fetched always parses
	}
	leadsBack := func(value string) bool {
		back, err := own.Parse(value)
		return err == nil && strings.Contains(value, "/") && pageKey(back.String()) == pageKey(t.URL)
	}
	for _, values := range to.Query() {
		if slices.ContainsFunc(values, leadsBack) {
			return t.signedOut(to.String(), "which is told to send it back afterwards")
		}
	}
	return nil
}

func (t *Task) signedOut(at, evidence string) error {
	at, _, _ = strings.Cut(at, "?")
	remedy := "renew the job's cookies or headers"
	if t.Spec.Profile != "" {
		remedy = "sign in again with `trawl login " + t.Spec.Profile + " URL`"
	}
	return tasks.Errorf(tasks.CodeSignedOut, "the session has ended: the page redirects to %.300s, %s; %s", at, evidence, remedy)
}
