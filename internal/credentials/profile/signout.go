package profile

import (
	"slices"

	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A link that signs out may be worded in any language, but its reply usually clears
// the session's cookie. A job that only reads pages leaves that cookie in the profile,
// and stops, since the pages after it would be read as a stranger.

// keepSession returns the cookies to save of those that the task has now. They include any
// session's that the site has cleared, unless the task may sign out.
func (h *Handle) keepSession(before, after []cookie) []cookie {
	if h.maySignOut {
		return after
	}
	cleared := cookiejar.ClearedSessions(before, after)
	h.mu.Lock()
	h.cleared = cleared
	h.mu.Unlock()
	others := keep(after, func(c cookie) bool { return !cookiejar.Holds(cleared, c) })
	return slices.Concat(others, cleared)
}

// withoutCleared returns the profile's cookies as the site has left them for this task.
func (h *Handle) withoutCleared(cookies []cookie) []cookie {
	h.mu.Lock()
	defer h.mu.Unlock()
	return keep(cookies, func(c cookie) bool { return !cookiejar.Holds(h.cleared, c) })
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
