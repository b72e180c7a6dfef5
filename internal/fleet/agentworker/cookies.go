package agentworker

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// fetchedState returns the page that the mapper got, so that the site need not
// serve it twice, and the job's own cookies.
func (t *task) fetchedState() (fetched *browserfleet.FetchedPage, cookies []browserfleet.InitialCookie) {
	cookies = t.jobCookies()
	if t.Page == nil {
		return nil, cookies
	}
	src := t.Page.UTF8() // both tiers must read the same text
	if !src.Altered {
		fetched = &browserfleet.FetchedPage{URL: src.URL, Header: src.Header, Body: src.Body}
	}
	return fetched, cookies
}

// applyCookies gives a browser session the job's profile, or else the cookies that sites have set. finish keeps what it has changed.
func (t *task) applyCookies(ctx context.Context, session *browserfleet.Session) (finish func(), err error) {
	if t.Profile != nil {
		return t.Profile.Apply(ctx, session, t.Target())
	}
	return t.Cookies.Apply(ctx, session)
}

// jobCookies returns the job's cookies as the start URL's site would have set them.
func (t *task) jobCookies() (cookies []browserfleet.InitialCookie) {
	site := url.URL{Scheme: "http", Host: t.Site, Path: "/"}
	if strings.HasPrefix(t.Root, "https:") {
		site.Scheme = "https"
	}
	domain := strings.TrimPrefix(site.Hostname(), "www.")
	if _, err := netip.ParseAddr(domain); err == nil || !strings.Contains(domain, ".") {
		domain = ""
	}
	// A secret that is bound to www is not for its siblings.
	shared := t.Access.Cookies(&url.URL{Scheme: site.Scheme, Host: cmp.Or(domain, site.Host)})
	for name, value := range t.Access.Cookies(&site) {
		cookie := &http.Cookie{Name: name, Value: value, Path: "/", Secure: site.Scheme == "https"}
		if _, isShared := shared[name]; isShared && !strings.HasPrefix(name, "__Host-") { // a browser refuses those with a domain
			cookie.Domain = domain
		}
		cookies = append(cookies, browserfleet.InitialCookie{URL: site.String(), Cookie: cookie})
	}
	return cookies
}
