package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	sessionCookie = "trawl_session"
	sessionLife   = 12 * time.Hour

	// policy lets the dashboard load nothing from elsewhere, and make no markup from a string.
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; frame-src 'self'; " +
		"frame-ancestors 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)

// IsLoopback reports whether a host, with or without a port, is this machine by any name's reckoning.
func IsLoopback(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	addr, err := netip.ParseAddr(name)
	return name == "localhost" || err == nil && addr.IsLoopback()
}

// guard keeps a page of another origin from the API, whether it asks across
// origins or has pointed its own name at this address.
func (s *server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		switch {
		case s.cfg.Token == "" && !IsLoopback(r.Host):
			s.fail(w, r, &failure{http.StatusForbidden, "forbidden", "without TRAWL_API_TOKEN, this answers only to localhost and loopback addresses"})
		case strings.HasPrefix(r.URL.Path, "/v1/") && isCrossOrigin(r):
			s.fail(w, r, &failure{http.StatusForbidden, "forbidden", "a page of another origin may not use this API"})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isCrossOrigin(r *http.Request) bool {
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	if site == "same-origin" { // which holds behind a proxy that rewrites Host
		return false
	}
	u, err := url.Parse(origin)
	return site != "" && site != "none" || origin != "" && (err != nil || u.Host != r.Host)
}

func (s *server) isAuthorized(r *http.Request) bool {
	if s.cfg.Token == "" {
		return true
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return s.isToken(token)
	}
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		until, _, _ := strings.Cut(cookie.Value, ".")
		if expiry, err := strconv.ParseInt(until, 10, 64); err == nil && time.Now().Unix() < expiry && hmac.Equal([]byte(cookie.Value), []byte(s.pass(expiry))) {
			return true
		}
	}
	return false
}

// isToken compares digests, which tell nothing of the token's length.
func (s *server) isToken(given string) bool {
	a, b := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(s.cfg.Token))
	return hmac.Equal(a[:], b[:])
}

// pass is what a browser holds in the token's place, since it sends a cookie to every port of a host.
func (s *server) pass(expiry int64) string {
	until := strconv.FormatInt(expiry, 10)
	mac := hmac.New(sha256.New, []byte(s.cfg.Token))
	mac.Write([]byte(sessionCookie + until))
	return until + "." + hex.EncodeToString(mac.Sum(nil))
}

type signIn struct {
	Token string `json:"token"`
}

type receipt struct {
	OK bool `json:"ok"`
}

func (s *server) signIn(c *call) (any, error) {
	var given signIn
	if err := c.decode(&given); err != nil {
		return nil, err
	}
	if !s.isToken(given.Token) {
		return nil, &failure{http.StatusUnauthorized, "unauthorized", "that is not this fleet's TRAWL_API_TOKEN"}
	}
	// Without a Path it is for this route's directory, wherever a proxy has put that.
	http.SetCookie(c.w, &http.Cookie{
		Name: sessionCookie, Value: s.pass(time.Now().Add(sessionLife).Unix()), MaxAge: int(sessionLife.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: strings.HasPrefix(c.Header.Get("Origin"), "https:"),
	})
	return receipt{true}, nil
}
