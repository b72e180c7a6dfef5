package fetch

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// A browser leaves a lone percent sign in a URL as it is. net/url cannot hold one, so Trawl writes it as %25.

// escapeLocation rewrites a Location header that net/http would refuse, as a browser reads it.
func escapeLocation(header http.Header, from *url.URL) {
	location := header.Get("Location")
	if _, err := url.Parse(location); err == nil {
		return
	}
	base, _ := weburl.NewBase(from.String()) // it has just been fetched
	if to, err := base.Resolve(location); err == nil {
		header.Set("Location", to.String())
	}
}

// escapedPercent matches %25 with what follows it, as far as that could make an escape of it.
var escapedPercent = regexp.MustCompile(`%25(?:[[:xdigit:]]{2})?`)

// withLonePercents returns u as a browser would have sent it, or nil unless an
// escaped percent sign in it could have stood alone.
func withLonePercents(u *url.URL) *url.URL {
	target := u.RequestURI()
	lone := escapedPercent.ReplaceAllStringFunc(target, func(match string) string {
		if match == "%25" {
			return "%"
		}
		return match
	})
	if lone == target || strings.HasPrefix(lone, "//") {
		return nil
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Opaque: lone}
}

// tryLonePercents asks again for a page that was not found, for a server that
// matches URLs as browsers write them. If that is no better, the first answer stands.
func (t *trip) tryLonePercents(req *http.Request, notFound *answer) (*answer, error) {
	lone := withLonePercents(t.hop.URL)
	if lone == nil {
		return notFound, nil
	}
	again, err := t.send(req, lone)
	if err == nil && again.StatusCode >= http.StatusBadRequest {
		again.discard(nil)
		return notFound, nil
	}
	notFound.discard(nil)
	return again, err
}
