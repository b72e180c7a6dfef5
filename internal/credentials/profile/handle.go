package profile

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Handle is one task's use of a leased profile. It is safe for concurrent use.
type Handle struct {
	store  *Store
	job    *tasks.Job
	lease  context.Context
	reveal func(value string)
	// domain is that of the task's start URL, if it is an agent's, who may make the profile for it.
	domain string
	// maySignOut is set for an agent, and for a start URL that asks to sign out.
	maySignOut bool

	mu sync.Mutex
	// created is that of the profile that the task has used, and zero while there is none.
	created time.Time
	// otherSiteCookies are the cookies that other sites have set on the way. They last for this task.
	otherSiteCookies []cookie
	// cleared are the session's cookies that the site has taken from this task. The profile keeps them.
	cleared []cookie
	// revealed are the values that reveal has heard of.
	revealed map[string]bool
}

// Check reports whether a resolved job can use its profile, from some start URLs.
// Its error is a [*tasks.Error], unless the store has failed.
func (s *Store) Check(ctx context.Context, job *tasks.Job, starts ...string) error {
	_, err := s.admit(ctx, job, starts...)
	return err
}

// admit returns the job's profile, or nil if it is for the job to make.
func (s *Store) admit(ctx context.Context, job *tasks.Job, starts ...string) (*opened, error) {
	p, err := s.load(ctx, job.Profile)
	switch signsIn := job.Kind == tasks.KindAgent; {
	case err != nil || p == nil && signsIn:
		return nil, err
	case p == nil:
		return nil, errMissing(job.Profile)
	case p.Expired(time.Now()):
		if _, err := s.eraseIfExpired(ctx, job.Profile); err != nil {
			return nil, err
		}
		if !signsIn {
			return nil, errExpired(&p.Info)
		}
	}
	for _, start := range starts {
		if host := hostOf(start); !covers(p.Domains, host) && (p.MadeBy != job.ID || len(p.Domains) >= maxDomains) {
			refusal := tasks.Errorf(tasks.CodeProfileDomain, "the profile %s is for %.300s, and not for %s; "+
				"use another profile, or make this one again with --domain %s",
				p.Name, strings.Join(p.Domains, ", "), host, weburl.Domain(host))
			refusal.Field = "profile"
			return nil, refusal
		}
	}
	return p, nil
}

// Acquire leases a job's profile for one of its tasks. start is the task's URL if
// that is a start URL, and otherwise "". reveal hears of each value that the task
// meets and that could be a credential, so that it can be masked. The error is
// as from Check, or a [*BusyError].
func (s *Store) Acquire(ctx context.Context, job *tasks.Job, start string, reveal func(value string)) (*Handle, error) {
	h := &Handle{store: s, job: job, reveal: reveal, revealed: map[string]bool{}}
	var starts []string
	if start != "" {
		starts = append(starts, start)
	}
	if job.Kind == tasks.KindAgent {
		h.domain = weburl.Domain(hostOf(start))
		h.maySignOut = true
	} else if u, err := weburl.Parse(start); err == nil {
		h.maySignOut = weburl.LogsOut(u, "")
	}
	// A job that is refused takes no lease, unless one that has it may yet make the profile.
	if _, err := s.admit(ctx, job, starts...); err != nil {
		if holder, _ := s.Holder(ctx, job.Profile); holder == "" || holder == job.ID {
			return nil, err
		}
	}
	held, err := s.acquire(ctx, claim{job.Profile, job.ID})
	if err != nil {
		return nil, err
	}
	p, err := s.admit(ctx, job, starts...)
	if err != nil {
		return nil, err
	}
	h.lease = held.ctx
	if p != nil && !p.Expired(time.Now()) {
		h.created = p.Created
	}
	return h, nil
}

// Bind returns a context that ends if another job comes to have the profile. Its cause is then a [*tasks.Error].
func (h *Handle) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(h.lease, func() {
		if err := h.lost(); err != nil {
			cancel(err)
		}
	})
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

func (h *Handle) lost() error {
	if cause := context.Cause(h.lease); errors.As(cause, new(*tasks.Error)) {
		return cause
	}
	return nil
}

// isCurrent reports whether p is the profile that the task has been using, and in force. It needs the lock held.
func (h *Handle) isCurrent(p *opened) bool {
	if p == nil || p.Expired(time.Now()) {
		return false
	}
	if h.created.IsZero() && p.MadeBy == h.job.ID { // another task of the job has made it
		h.created = p.Created
	}
	return p.Created.Equal(h.created)
}

// latest returns what the profile holds now, which is nothing once it has expired or been removed.
func (h *Handle) latest(ctx context.Context) (content state, domains []string, err error) {
	p, err := h.store.load(ctx, h.job.Profile)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.isCurrent(p) {
		content, domains = p.state, p.Domains
	}
	return content, append(slices.Clip(domains), h.domain), err
}

// save makes in the profile the changes from before to after. A failure is only
// logged, since the task's work at the site is done.
func (h *Handle) save(ctx context.Context, before, after state) (saved bool) {
	if _, changed := merge(before, before, after); !changed {
		return true
	}
	err := h.lost()
	if err == nil {
		err = h.store.cfg.Profiles.Update(ctx, h.job.Profile, func(data []byte) ([]byte, error) {
			return h.apply(ctx, data, before, after)
		})
	}
	if err != nil {
		h.warn(ctx, err)
		return false
	}
	_, _, _ = h.latest(ctx) // this notes a profile that the update has made
	return true
}

func (h *Handle) warn(ctx context.Context, err error) {
	if ctx.Err() == nil {
		h.store.cfg.Logger.WarnContext(ctx, "a change to a profile was not saved", "profile", h.job.Profile, "job", h.job.ID, "error", err)
	}
}

func (h *Handle) apply(ctx context.Context, data []byte, before, after state) ([]byte, error) {
	p, err := h.store.open(h.job.Profile, data)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now().UTC()
	info, stored := Info{Name: h.job.Profile, Created: now, MadeBy: h.job.ID}, state{}
	switch {
	case h.isCurrent(p):
		info, stored = p.Info, p.state
	case !h.created.IsZero() || h.domain == "" || p != nil && !p.Expired(now):
		return data, nil // what has been removed or replaced stays so
	case p != nil:
		info.Domains = p.Domains
		info.expireAfter(time.Duration(p.Lifetime), now)
	}
	if info.MadeBy == h.job.ID && h.domain != "" {
		info.Domains = sortedSet(append(slices.Clip(info.Domains), h.domain))
	}
	merged, changed := merge(stored, before, within(after, info.Domains, now))
	if !changed {
		return data, nil
	}
	return h.store.encode(ctx, &info, merged)
}
