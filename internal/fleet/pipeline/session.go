package pipeline

import (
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
func (v *Visit) NeedsSession() bool {
	if v.Spec.Kind == tasks.KindAgent {
		return false
	}
	for name, value := range v.Spec.Headers {
		name = http.CanonicalHeaderKey(name)
		if name == "Authorization" || name == "Cookie" || len(secretref.Names(value)) > 0 {
			return true
		}
	}
	return v.Spec.Profile != "" || len(v.Spec.Cookies) > 0
}

// MayBeSignedOut reports whether a task that needs a session has been sent to
// another page than its own. Another scheme, www or a final slash make no other page.
func (v *Visit) MayBeSignedOut(at string) bool {
	return v.NeedsSession() && placeOf(at) != placeOf(v.URL)
}

func placeOf(raw string) string {
	u, err := weburl.Parse(raw)
	if err != nil {
		return raw
	}
	place := strings.TrimPrefix(u.Hostname(), "www.") + strings.TrimSuffix(u.Path, "/") + "?" + u.Query().Encode()
	if weburl.IsRoute(u) {
		place += "#" + u.Fragment
	}
	return place
}

// CheckSession returns an error if the site has sent the task to a page that asks for a password.
func (v *Visit) CheckSession(src *page.Source) error {
	if !v.MayBeSignedOut(src.URL) {
		return nil
	}
	p, err := page.Parse(src)
	if err != nil {
		return nil // what is no page has no form, and reading it will say why
	}
	defer p.Release()
	if !p.AsksForPassword() {
		return nil
	}
	return v.signedOut(src.URL, "which asks for a password")
}

// CheckRefusedRedirect is CheckSession for a redirect that the job may not follow,
// as to a single sign-on. It goes by whether the URL holds the way back to the task's page.
func (v *Visit) CheckRefusedRedirect(to *url.URL) error {
	own, err := weburl.Parse(v.URL)
	if err != nil || !v.MayBeSignedOut(to.String()) {
		return nil //nolint:nilerr // a URL that has been fetched always parses
	}
	leadsBack := func(value string) bool {
		back, err := own.Parse(value)
		return err == nil && strings.Contains(value, "/") && placeOf(back.String()) == placeOf(v.URL)
	}
	for _, values := range to.Query() {
		if slices.ContainsFunc(values, leadsBack) {
			return v.signedOut(to.String(), "which is told to send it back afterwards")
		}
	}
	return nil
}

func (v *Visit) signedOut(at, sign string) error {
	at, _, _ = strings.Cut(at, "?")
	remedy := "renew the job's cookies or headers"
	if v.Spec.Profile != "" {
		remedy = "sign in again with `trawl login " + v.Spec.Profile + " URL`"
	}
	return tasks.Errorf(tasks.CodeSignedOut, "the session has ended: the page redirects to %.300s, %s; %s", at, sign, remedy)
}
