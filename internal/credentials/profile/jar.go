package profile

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// This file is the cookie jar of the HTTP tier, after RFC 6265bis. The one in
// net/http cannot be listed or saved, and alters values that browsers send as they are.

// CookieHeader returns the Cookie header for a request to u, from the profile as it is now.
func (h *Handle) CookieHeader(ctx context.Context, u *url.URL) (string, error) {
	content, _, err := h.latest(ctx)
	own := h.withoutCleared(content.Cookies)
	h.mu.Lock()
	all := slices.Concat(own, h.otherSiteCookies)
	h.mu.Unlock()

	now := time.Now()
	due := keep(all, func(c cookie) bool { return goesTo(c, u) && !expired(c, now) })
	h.revealCredentials(state{Cookies: due})
	slices.SortStableFunc(due, func(a, b cookie) int { return cmp.Compare(len(b.Path), len(a.Path)) })
	pairs := make([]string, len(due))
	for i, c := range due {
		pairs[i] = strings.TrimPrefix(c.Name+"="+c.Value, "=")
	}
	return strings.Join(pairs, "; "), err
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
		if c, ok := parseSetCookie(u, line, now); ok {
			set = append(set, c)
		}
	}
	h.revealCredentials(state{Cookies: set})
	put := func(cookies []cookie) []cookie {
		merged, _ := merge(state{Cookies: cookies}, state{}, state{Cookies: set})
		return keep(merged.Cookies, func(c cookie) bool { return !expired(c, now) })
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

func goesTo(c cookie, u *url.URL) bool {
	host, requested := strings.TrimSuffix(u.Hostname(), "."), cmp.Or(u.EscapedPath(), "/")
	below, hasPrefix := strings.CutPrefix(requested, c.Path)
	onSubdomain := strings.HasPrefix(c.Domain, ".") && weburl.Within(host, c.Host()) && weburl.Domain(host) == weburl.Domain(c.Host())
	onPath := hasPrefix && (below == "" || below[0] == '/' || strings.HasSuffix(c.Path, "/"))
	return (host == c.Host() || onSubdomain) && onPath && (!c.Secure || isSecure(u))
}

// isSecure trusts this machine as a browser does.
func isSecure(u *url.URL) bool {
	addr, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || addr.IsLoopback() || weburl.Within(u.Hostname(), "localhost")
}

var sameSiteNames = map[http.SameSite]string{http.SameSiteStrictMode: "Strict", http.SameSiteLaxMode: "Lax", http.SameSiteNoneMode: "None"}

// parseSetCookie reports whether a browser would take the cookie from u.
func parseSetCookie(u *url.URL, line string, now time.Time) (cookie, bool) {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, named := strings.Cut(pair, "=")
	if !named {
		name, value = "", name
	}
	parsed, err := http.ParseSetCookie("name=value;" + attributes) // it would refuse many a real name and value
	if err != nil {
		return cookie{}, false
	}
	host := strings.TrimSuffix(u.Hostname(), ".")
	c := cookie{
		Name: strings.TrimSpace(name), Value: strings.TrimSpace(value), Domain: cookieDomain(host, false), Path: parsed.Path,
		Secure: parsed.Secure, HTTPOnly: parsed.HttpOnly, Expires: expiryOf(parsed, now),
		SameSite: sameSiteNames[parsed.SameSite],
	}
	if !strings.HasPrefix(c.Path, "/") {
		c.Path = path.Dir(cmp.Or(u.EscapedPath(), "/"))
	}
	if parsed.Partitioned {
		c.Partition = u.Scheme + "://" + weburl.Domain(host)
	}
	if domain := strings.ToLower(strings.TrimPrefix(parsed.Domain, ".")); domain != "" {
		if !weburl.Within(host, domain) || !weburl.Within(domain, weburl.Domain(host)) {
			return c, false
		}
		c.Domain = cookieDomain(domain, true)
	}
	lower := strings.ToLower(c.Name)
	switch {
	case c.Secure && !isSecure(u), !c.Secure && (strings.HasPrefix(lower, "__secure-") || strings.HasPrefix(lower, "__host-")):
		return c, false
	case strings.HasPrefix(lower, "__host-") && (parsed.Domain != "" || c.Path != "/"):
		return c, false
	}
	return c, isSendable(c)
}

// cookieDomain writes a canonical host as a browser does in a cookie.
func cookieDomain(host string, withSubdomains bool) string {
	switch addr, err := netip.ParseAddr(host); {
	case addr.Is6():
		return "[" + host + "]"
	case err != nil && withSubdomains && strings.Contains(host, "."):
		return "." + host
	}
	return host
}

func isSendable(c cookie) bool {
	const longest = 4096
	pair := c.Name + c.Value
	return pair != "" && len(pair) <= longest && httpguts.ValidHeaderFieldValue(pair) &&
		!strings.Contains(pair, ";") && !strings.Contains(c.Name, "=")
}

func expiryOf(c *http.Cookie, now time.Time) int64 {
	const past, longest = 1, 400 * 24 * 60 * 60
	expires := c.Expires
	// net/http knows two ways to write the date, and sites use more.
	for _, layout := range []string{"Mon, 02-Jan-06 15:04:05 MST", time.RFC1123Z, time.RFC850, time.ANSIC, "Mon, 2 Jan 2006 15:04:05 MST"} {
		if expires.IsZero() {
			expires, _ = time.Parse(layout, c.RawExpires)
		}
	}
	switch {
	case c.MaxAge < 0:
		return past
	case c.MaxAge > 0:
		return now.Unix() + min(int64(c.MaxAge), longest)
	case expires.IsZero():
		return 0
	}
	return min(max(expires.Unix(), past), now.Unix()+longest)
}
