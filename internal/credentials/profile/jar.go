package profile

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
)

// CookieHeader returns the Cookie header for a request to u, from the profile as it is now.
func (h *Handle) CookieHeader(ctx context.Context, u *url.URL) (string, error) {
	content, _, err := h.latest(ctx)
	own := h.withoutCleared(content.Cookies)
	h.mu.Lock()
	all := slices.Concat(own, h.otherSiteCookies)
	h.mu.Unlock()

	due := cookiejar.Due(all, u)
	h.revealCredentials(state{Cookies: due})
	return cookiejar.Header(due), err
}

// SetCookies keeps the Set-Cookie headers of an answer from u.
func (h *Handle) SetCookies(ctx context.Context, u *url.URL, lines []string) {
	content, domains, err := h.latest(ctx)
	if err != nil {
		h.warn(ctx, err)
		return
	}
	now := time.Now()
	var set []cookie
	for _, line := range lines {
		if c, ok := cookiejar.Parse(u, line, now); ok {
			set = append(set, c)
		}
	}
	h.revealCredentials(state{Cookies: set})
	put := func(cookies []cookie) []cookie {
		merged, _ := merge(state{Cookies: cookies}, state{}, state{Cookies: set})
		return keep(merged.Cookies, func(c cookie) bool { return !cookiejar.Expired(c, now) })
	}
	if covers(domains, u.Hostname()) {
		after := h.keepSession(content.Cookies, put(h.withoutCleared(content.Cookies)))
		h.save(ctx, state{Cookies: content.Cookies}, state{Cookies: after})
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.otherSiteCookies = put(h.otherSiteCookies)
}
