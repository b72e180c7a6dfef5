package approval

import (
	"net/http"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A startPage follows a start URL that redirects to a login, until the login leads back to it.
// What the page then sends by itself is what any visit sends with a saved login.
//
// No other page that an action opens is trusted so. A link may lead to one that pays or
// unsubscribes as it loads, and that request looks like the first of a heartbeat.
type startPage struct {
	awaited string // the start URL, until it has been shown or the agent has gone elsewhere

	reachedBy *actionState // the login that has led back, or nil
	reachedAt string       // the URL at which its redirects have ended
}

// noteAction takes in the URL of a page on which an action begins.
func (s *startPage) noteAction(page string) {
	if withoutArguments(page) == withoutArguments(s.awaited) {
		s.awaited = ""
	}
}

func withoutArguments(address string) string {
	address, _, _ = strings.Cut(address, "#")
	address, _, _ = strings.Cut(address, "?")
	return address
}

// noteLoad takes in a request that loads a tab's page.
func (s *startPage) noteLoad(r *browserfleet.Request, action *actionState) {
	address := r.URL.String()
	isLogin := action.purpose == forLogin || action.purpose == forLoginIfSentToOne
	switch {
	case !action.acted:
	case s.reachedBy == action && r.Redirected:
		s.reachedAt = address
	case !isLogin || s.reachedBy != nil:
		*s = startPage{}
	case action.formSent && r.Method == http.MethodGet && address == s.awaited:
		*s = startPage{reachedBy: action, reachedAt: address}
	}
}

// hasSent reports whether a request comes from the start page, before any action on it.
// The referrer tells that from one that the login's page sends as it goes.
func (s *startPage) hasSent(r *browserfleet.Request, action *actionState) bool {
	return s.reachedBy == action && r.Header.Get("Referer") == s.reachedAt
}
