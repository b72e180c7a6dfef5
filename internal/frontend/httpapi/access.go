package httpapi

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/frontend/apicall"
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
		if err := s.checkSource(r); err != nil {
			s.fail(w, r, forbidden(err))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *server) checkSource(r *http.Request) error {
	needsToken := len(s.cfg.Tokens) > 0
	if err := apicall.CheckHost(r); err != nil && !needsToken {
		return err
	}
	if strings.HasPrefix(r.URL.Path, "/v1/") || r.URL.Path == mcpPath {
		return apicall.CheckOrigin(r, needsToken)
	}
	return nil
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
	if err := apicall.CheckRights(token, needed); err != nil {
		return forbidden(err)
	}
	return nil
}

// tokenOf returns the token that a request has, or has a pass for, or else nil.
func (s *server) tokenOf(r *http.Request) *apitoken.Token {
	if given, isGiven := apicall.Bearer(r); isGiven {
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
