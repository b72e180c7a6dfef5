package profile

import (
	"regexp"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A link that signs out may be worded in any language, but its reply usually clears
// the session's cookie. A job that only reads pages leaves that cookie in the profile,
// and stops, since the pages after it would be read as a stranger.

// incidentalName matches cookies that come and go beside a session's own. It is programmers' vocabulary.
var incidentalName = regexp.MustCompile(`(?i)csrf|xsrf|nonce|state|flash|message|^_*cf_|^_(ga|hj)`)

// sessionRank is the higher, the more signs a cookie has of holding a session. It is 0 for none.
func sessionRank(c cookie) (rank int) {
	if c.Value == "" || incidentalName.MatchString(c.Name) {
		return 0
	}
	if credentialName.MatchString(c.Name) {
		rank += 4
	}
	if c.HTTPOnly {
		rank += 2
	}
	if isCredential(c.Name, c.Value, c.HTTPOnly) {
		rank++
	}
	return rank
}

// clearedSessions returns the cookies that have been removed or emptied, and
// that leave their host with none as likely to hold a session.
func clearedSessions(before, after []cookie) []cookie {
	now := time.Now()
	return keep(before, func(old cookie) bool {
		if expired(old, now) || holds(after, old) {
			return false
		}
		rank := sessionRank(old)
		return rank > 0 && !slices.ContainsFunc(after, func(other cookie) bool {
			sharesHost := weburl.Within(old.Host(), other.Host()) || weburl.Within(other.Host(), old.Host())
			return sharesHost && sessionRank(other) >= rank
		})
	})
}

// holds reports whether one of the cookies is c, with any value but the empty one.
func holds(cookies []cookie, c cookie) bool {
	return slices.ContainsFunc(cookies, func(other cookie) bool { return cookieKey(other) == cookieKey(c) && other.Value != "" })
}

// keepSession returns the cookies to save of those that the task has now. They include any
// session's that the site has cleared, unless the task may sign out.
func (h *Handle) keepSession(before, after []cookie) []cookie {
	if h.maySignOut {
		return after
	}
	cleared := clearedSessions(before, after)
	h.mu.Lock()
	h.cleared = cleared
	h.mu.Unlock()
	others := keep(after, func(c cookie) bool { return !holds(cleared, c) })
	return slices.Concat(others, cleared)
}

// withoutCleared returns the profile's cookies as the site has left them for this task.
func (h *Handle) withoutCleared(cookies []cookie) []cookie {
	h.mu.Lock()
	defer h.mu.Unlock()
	return keep(cookies, func(c cookie) bool { return !holds(h.cleared, c) })
}

// CheckSession returns an error if the site has cleared the session's cookie during
// the task, and has set no other. at is the task's URL. A nil Handle has no session to lose.
func (h *Handle) CheckSession(at string) error {
	if h == nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.cleared) == 0 {
		return nil
	}
	err := tasks.Errorf(tasks.CodeSignedOut, "the session has ended: %.300s cleared the cookie %.80s; "+
		"sign in again with `trawl login %s URL`, and if that page signs out, run the job again with it in --exclude",
		at, h.cleared[0].Name, h.job.Profile)
	err.StopsJob = true
	return err
}
