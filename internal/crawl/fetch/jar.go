package fetch

import (
	"context"
	"net/http"
	"net/url"
	"strings"
)

// A Jar keeps cookies from one fetch to the next.
type Jar interface {
	// CookieHeader returns the cookies for a request, or "".
	CookieHeader(ctx context.Context, u *url.URL) (string, error)
	// SetCookies takes the Set-Cookie headers of an answer.
	SetCookies(ctx context.Context, u *url.URL, lines []string)
}

// sendJar puts the jar's cookies into the hop, in the place of any of the same
// name. It comes after the wait for a turn, during which another task may renew one.
func (t *trip) sendJar(ctx context.Context) error {
	cookies, err := t.req.Jar.CookieHeader(ctx, t.hop.URL)
	if cookies == "" || err != nil {
		return err
	}
	for pair := range strings.SplitSeq(t.hop.Header.Get("Cookie"), "; ") {
		if name, _, _ := strings.Cut(pair, "="); pair != "" && !strings.Contains("; "+cookies, "; "+name+"=") {
			cookies += "; " + pair
		}
	}
	t.hop.Header.Set("Cookie", cookies)
	return nil
}

// fillJar gives the jar an answer's cookies.
func (t *trip) fillJar(ctx context.Context, resp *http.Response) {
	if lines := resp.Header.Values("Set-Cookie"); len(lines) > 0 {
		t.req.Jar.SetCookies(ctx, t.hop.URL, lines)
	}
}
