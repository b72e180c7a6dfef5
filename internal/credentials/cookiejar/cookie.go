// Package cookiejar owns cookies as a browser treats them, after RFC 6265bis: which it takes and
// where it sends them, which of them are credentials, and how a job's tasks share a site's.
// The jar in net/http cannot be listed or saved, and refuses values that browsers send as they are.
package cookiejar

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A Cookie is a cookie as a browser holds it.
type Cookie = browserfleet.Cookie

// Key returns what tells a cookie from others. One with the same key replaces it.
func Key(c Cookie) [4]string { return [4]string{c.Domain, c.Path, c.Name, c.Partition} }

// Same reports whether two cookies are equal. It overlooks a small change of expiry, which some sites make with every answer.
func Same(a, b Cookie) bool {
	const slack = 60
	if a.Expires != 0 && b.Expires != 0 && max(a.Expires-b.Expires, b.Expires-a.Expires) < slack {
		a.Expires = b.Expires
	}
	return a == b
}

// Expired reports whether a cookie's time is up.
func Expired(c Cookie, now time.Time) bool { return c.Expires != 0 && c.Expires <= now.Unix() }

// Due returns those of the cookies that go with a request to u, in the order in which they are sent.
func Due(cookies []Cookie, u *url.URL) []Cookie {
	now := time.Now()
	due := keep(cookies, func(c Cookie) bool { return GoesTo(c, u) && !Expired(c, now) })
	slices.SortStableFunc(due, func(a, b Cookie) int { return cmp.Compare(len(b.Path), len(a.Path)) })
	return due
}

// Header returns the value of the Cookie header that sends some cookies.
func Header(cookies []Cookie) string {
	pairs := make([]string, len(cookies))
	for i, c := range cookies {
		pairs[i] = strings.TrimPrefix(c.Name+"="+c.Value, "=")
	}
	return strings.Join(pairs, "; ")
}

func keep(cookies []Cookie, wanted func(Cookie) bool) []Cookie {
	return slices.DeleteFunc(slices.Clone(cookies), func(c Cookie) bool { return !wanted(c) })
}

// GoesTo reports whether u is within a cookie's domain and path, and secure enough for it.
func GoesTo(c Cookie, u *url.URL) bool {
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

// Parse reads a Set-Cookie header, and reports whether a browser would take the cookie from u.
func Parse(u *url.URL, line string, now time.Time) (Cookie, bool) {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, named := strings.Cut(pair, "=")
	if !named {
		name, value = "", name
	}
	parsed, err := http.ParseSetCookie("name=value;" + attributes) // it would refuse many a real name and value
	if err != nil {
		return Cookie{}, false
	}
	host := strings.TrimSuffix(u.Hostname(), ".")
	c := Cookie{
		Name: strings.TrimSpace(name), Value: strings.TrimSpace(value), Domain: Domain(host, false), Path: parsed.Path,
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
		c.Domain = Domain(domain, true)
	}
	lower := strings.ToLower(c.Name)
	switch {
	case c.Secure && !isSecure(u), !c.Secure && (strings.HasPrefix(lower, "__secure-") || strings.HasPrefix(lower, "__host-")):
		return c, false
	case strings.HasPrefix(lower, "__host-") && (parsed.Domain != "" || c.Path != "/"):
		return c, false
	}
	return c, IsSendable(c)
}

// Domain writes a canonical host as a browser does in a cookie.
func Domain(host string, withSubdomains bool) string {
	switch addr, err := netip.ParseAddr(host); {
	case addr.Is6():
		return "[" + host + "]"
	case err != nil && withSubdomains && strings.Contains(host, "."):
		return "." + host
	}
	return host
}

// IsSendable reports whether a header can carry the cookie.
func IsSendable(c Cookie) bool {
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

// SetCookieHeader returns a Set-Cookie header from which Parse gives c again.
func SetCookieHeader(c Cookie) string {
	parts := []string{Header([]Cookie{c}), "Path=" + c.Path}
	if strings.HasPrefix(c.Domain, ".") {
		parts = append(parts, "Domain="+c.Host())
	}
	if c.Expires != 0 {
		parts = append(parts, "Expires="+time.Unix(c.Expires, 0).UTC().Format(http.TimeFormat))
	}
	if c.SameSite != "" {
		parts = append(parts, "SameSite="+c.SameSite)
	}
	if c.Secure {
		parts = append(parts, "Secure")
	}
	if c.HTTPOnly {
		parts = append(parts, "HttpOnly")
	}
	return strings.Join(parts, "; ")
}
