package httpapi

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/job/weburl"
)

const (
	sessionCookie = "trawl_session"
	sessionLife   = 12 * time.Hour

	// policy lets the dashboard load nothing from elsewhere, and make no markup from a string.
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; frame-src 'self'; " +
		"frame-ancestors 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)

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
		case len(s.cfg.Tokens) == 0 && !weburl.IsLoopback(r.Host):
			s.fail(w, r, forbidden("without TRAWL_API_TOKEN, this answers only to localhost and loopback addresses"))
		case (strings.HasPrefix(r.URL.Path, "/v1/") || r.URL.Path == mcpPath) && isCrossOrigin(r):
			s.fail(w, r, forbidden("a page of another origin may not use this API"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isCrossOrigin(r *http.Request) bool {
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	if site == "same-origin" { // this header is right even behind a proxy that rewrites Host
		return false
	}
	u, err := url.Parse(origin)
	return site != "" && site != "none" || origin != "" && (err != nil || u.Host != r.Host)
}

// authorize holds a call to its token's rights, and notes the token's name in it.
func (s *server) authorize(c *call, needed ...apitoken.Right) error {
	if len(s.cfg.Tokens) == 0 {
		return nil
	}
	token := s.tokenOf(c.Request)
	if token == nil {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		return unauthorized("send TRAWL_API_TOKEN, or one of TRAWL_API_TOKENS, in the header Authorization: Bearer TOKEN")
	}
	c.tokenName = token.Name
	for _, right := range needed {
		if !slices.Contains(token.Rights, right) {
			return forbidden(fmt.Sprintf("the token %s may not %s; the operator gives it that right in TRAWL_API_TOKENS",
				token.Name, right))
		}
	}
	return nil
}

// tokenOf returns the token that a request has, or has a pass for, or else nil.
func (s *server) tokenOf(r *http.Request) *apitoken.Token {
	if scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return apitoken.Find(s.cfg.Tokens, given)
	}
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		until, _, _ := strings.Cut(cookie.Value, ".")
		expiry, err := strconv.ParseInt(until, 10, 64)
		if err != nil || time.Now().Unix() >= expiry {
			continue
		}
		for _, token := range s.cfg.Tokens {
			if hmac.Equal([]byte(cookie.Value), []byte(passOf(&token, expiry))) {
				return &token
			}
		}
	}
	return nil
}

// passOf returns what a browser holds in the token's place, since it sends a cookie to every port of a host.
func passOf(t *apitoken.Token, expiry int64) string {
	until := strconv.FormatInt(expiry, 10)
	mac := hmac.New(sha256.New, []byte(t.Value))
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
	if len(s.cfg.Tokens) == 0 && strings.TrimSpace(given.Token) == "" {
		return receipt{true}, nil // no cookie is needed
	}
	token := apitoken.Find(s.cfg.Tokens, given.Token)
	if token == nil {
		return nil, unauthorized("that is not this fleet's TRAWL_API_TOKEN, nor one of its TRAWL_API_TOKENS")
	}
	// Without a Path it is for this route's directory, wherever a proxy has put that.
	http.SetCookie(c.w, &http.Cookie{
		Name: sessionCookie, Value: passOf(token, time.Now().Add(sessionLife).Unix()), MaxAge: int(sessionLife.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: strings.HasPrefix(c.Header.Get("Origin"), "https:"),
	})
	return receipt{true}, nil
}

func signOut(c *call) (any, error) {
	http.SetCookie(c.w, &http.Cookie{Name: sessionCookie, MaxAge: -1, HttpOnly: true, SameSite: http.SameSiteStrictMode})
	return receipt{true}, nil
}

// A session says who a caller is. Its Name is empty where the API has no tokens.
type session struct {
	Name string `json:"name,omitempty"`
}

func getSession(c *call) (any, error) { return session{c.tokenName}, nil }
