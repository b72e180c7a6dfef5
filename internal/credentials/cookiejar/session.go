package cookiejar

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Shared is a cookie that a job's tasks share.
type Shared struct {
	Cookie
	// IsSecret is set if its value is to be masked.
	IsSecret bool `json:"secret,omitempty"`
}

// A Session is one task's cookies: those that its job had of the site when the stage
// began, with what the site has changed since.
type Session struct {
	Jar
	before []Cookie
	cfg    SessionConfig
}

// SessionConfig describes a Session. The zero value is for a task that shares nothing.
type SessionConfig struct {
	Shared []Shared
	// Conceal hears of each value that is to be masked, perhaps more than once. Default: none is.
	Conceal func(value string)
	// Address has the URLs that led to the task. A value that is in them is an id, and no secret.
	Address string
	// HasLogin is set if the job signs in, so that any cookie may stand for a person.
	HasLogin bool
}

// NewSession returns a Session.
func NewSession(cfg SessionConfig) *Session {
	s := &Session{cfg: cfg}
	for _, c := range cfg.Shared {
		s.cookies = append(s.cookies, c.Cookie)
		if c.IsSecret {
			cfg.Conceal(PlainValue(c.Cookie))
		}
	}
	s.before = s.All()
	return s
}

// Adopt takes a Set-Cookie header that an earlier stage of the task got from a URL. The page's
// scripts expect that value, though another page may have replaced it since. It counts as no change.
func (s *Session) Adopt(ctx context.Context, from, line string) {
	if u, err := url.Parse(from); err == nil {
		s.Jar.SetCookies(ctx, u, []string{line})
		s.before = s.All()
	}
}

// SetCookies keeps the Set-Cookie headers of an answer from u.
func (s *Session) SetCookies(_ context.Context, u *url.URL, lines []string) {
	for _, line := range lines {
		if c, ok := Parse(u, line, time.Now()); ok {
			s.take(c)
		}
	}
}

// take keeps a cookie that the site has set, and has it masked if need be.
func (s *Session) take(c Cookie) {
	s.put(c)
	if s.cfg.Conceal != nil && s.isSecret(c) {
		s.cfg.Conceal(PlainValue(c))
	}
}

// isSecret reports whether a cookie's value is to be masked. What a site gives to
// any stranger is often an id that its pages show too, so that takes two signs.
func (s *Session) isSecret(c Cookie) bool {
	const long = 16
	value := PlainValue(c)
	if strings.Contains(s.cfg.Address, value) || !IsCredential(c.Name, value, c.HTTPOnly) {
		return false
	}
	if HasCredentialName(c.Name) {
		return s.cfg.HasLogin || c.HTTPOnly || len(value) >= long
	}
	return s.cfg.HasLogin || c.HTTPOnly && len(value) >= long && LooksRandom(value)
}

// Changes returns the cookies that the site has set or removed. A removed one has expired.
func (s *Session) Changes() (changed []Shared) {
	for _, c := range changes(s.before, s.All()) {
		changed = append(changed, Shared{c, s.isSecret(c)})
	}
	return changed
}

// Cleared returns the name of the session's cookie if the site has taken it away and set no other, or else "".
func (s *Session) Cleared() string {
	now := s.All()
	if !slices.ContainsFunc(s.before, func(c Cookie) bool { return !Holds(now, c) }) {
		return ""
	}
	for _, c := range ClearedSessions(s.before, now) {
		isLikely := HasCredentialName(c.Name) || IsCredential(c.Name, c.Value, c.HTTPOnly) && (c.HTTPOnly || LooksRandom(c.Value))
		if isLikely {
			return c.Name
		}
	}
	return ""
}

// Apply puts the cookies into a browser that has opened no page yet, and takes in the changes that
// sites make there before each reading of a page. It leaves out the cookies of frames and trackers.
// finish takes in the last changes.
func (s *Session) Apply(ctx context.Context, browser *browserfleet.Session) (finish func(), err error) {
	browser.AfterRead(nil)
	if err := browser.Restore(ctx, browserfleet.State{Cookies: s.All()}); err != nil || s.cfg.Conceal == nil {
		return func() {}, err
	}
	// What the browser has refused or rounded is no change of the site's.
	known, err := browser.Cookies(ctx)
	if err != nil {
		return nil, err
	}
	takeChanges := func(ctx context.Context) {
		now, err := browser.Cookies(ctx)
		if err != nil {
			return // the browser is gone, and the task will say why
		}
		origins := browser.Origins()
		for _, c := range changes(known, now) {
			if isOfAny(c, origins) {
				s.take(c)
			}
		}
		known = now
	}
	browser.AfterRead(takeChanges)
	return func() { takeChanges(ctx) }, nil
}

// isOfAny reports whether a cookie belongs to the domain of one of some origins.
func isOfAny(c Cookie, origins []string) bool {
	return slices.ContainsFunc(origins, func(origin string) bool {
		u, err := url.Parse(origin)
		return err == nil && weburl.Domain(u.Hostname()) == weburl.Domain(c.Host())
	})
}

// IsSharedIn reports whether a job's tasks share the cookies that sites set. A
// profile keeps its own, and each of an agent's tasks is a visitor of its own. An archive sets none.
func IsSharedIn(job *tasks.Job) bool {
	return job.KeepsCookies() && job.Profile == "" && job.Kind != tasks.KindAgent && !job.ReadsArchive()
}
