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

// A Loan is a profile in the hands of one task. It is safe for concurrent use.
type Loan struct {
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
	// strays are the cookies that other sites have set on the way. They last for this task.
	strays []cookie
	// cleared are the session's cookies that the site has taken from this task. The profile keeps them.
	cleared []cookie
	// told are the values that reveal has heard of.
	told map[string]bool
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
			refusal := tasks.Errorf(tasks.CodeProfileDomain, "the profile %s is for %.300s, and not for %s; use another profile, or make this one again with --domain %s",
				p.Name, strings.Join(p.Domains, ", "), host, weburl.Domain(host))
			refusal.Field = "profile"
			return nil, refusal
		}
	}
	return p, nil
}

// Acquire lends a job's profile to one of its tasks. start is the task's URL if
// that is a start URL, and otherwise "". reveal hears of each value that the task
// meets and that could be a credential, so that it can be masked. The error is
// as from Check, or a [*BusyError].
func (s *Store) Acquire(ctx context.Context, job *tasks.Job, start string, reveal func(value string)) (*Loan, error) {
	l := &Loan{store: s, job: job, reveal: reveal, told: map[string]bool{}}
	var starts []string
	if start != "" {
		starts = append(starts, start)
	}
	if job.Kind == tasks.KindAgent {
		l.domain = weburl.Domain(hostOf(start))
		l.maySignOut = true
	} else if u, err := weburl.Parse(start); err == nil {
		l.maySignOut = weburl.LogsOut(u, "")
	}
	// A job that is refused takes no lease, unless one that has it may yet make the profile.
	if _, err := s.admit(ctx, job, starts...); err != nil {
		if holder, _ := s.Holder(ctx, job.Profile); holder == "" || holder == job.ID {
			return nil, err
		}
	}
	h, err := s.acquire(ctx, claim{job.Profile, job.ID})
	if err != nil {
		return nil, err
	}
	p, err := s.admit(ctx, job, starts...)
	if err != nil {
		return nil, err
	}
	l.lease = h.ctx
	if p != nil && !p.Expired(time.Now()) {
		l.created = p.Created
	}
	return l, nil
}

// Bind returns a context that ends if another job comes to have the profile. Its cause is then a [*tasks.Error].
func (l *Loan) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(l.lease, func() {
		if err := l.lost(); err != nil {
			cancel(err)
		}
	})
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

func (l *Loan) lost() error {
	if cause := context.Cause(l.lease); errors.As(cause, new(*tasks.Error)) {
		return cause
	}
	return nil
}

// isCurrent reports whether p is the profile that the task has been using, and in force. It needs the lock held.
func (l *Loan) isCurrent(p *opened) bool {
	if p == nil || p.Expired(time.Now()) {
		return false
	}
	if l.created.IsZero() && p.MadeBy == l.job.ID { // by another task of the job
		l.created = p.Created
	}
	return p.Created.Equal(l.created)
}

// latest returns what the profile holds now, which is nothing once it has expired or been removed.
func (l *Loan) latest(ctx context.Context) (content state, domains []string, err error) {
	p, err := l.store.load(ctx, l.job.Profile)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isCurrent(p) {
		content, domains = p.state, p.Domains
	}
	return content, append(slices.Clip(domains), l.domain), err
}

// save makes in the profile the changes from before to after. A failure is only
// logged, since the task's work at the site is done.
func (l *Loan) save(ctx context.Context, before, after state) (saved bool) {
	if _, changed := merge(before, before, after); !changed {
		return true
	}
	err := l.lost()
	if err == nil {
		err = l.store.cfg.Profiles.Update(ctx, l.job.Profile, func(data []byte) ([]byte, error) { return l.apply(ctx, data, before, after) })
	}
	if err != nil {
		l.warn(ctx, err)
		return false
	}
	_, _, _ = l.latest(ctx) // to know a profile that this has made
	return true
}

func (l *Loan) warn(ctx context.Context, err error) {
	if ctx.Err() == nil {
		l.store.cfg.Logger.WarnContext(ctx, "a change to a profile was not saved", "profile", l.job.Profile, "job", l.job.ID, "error", err)
	}
}

func (l *Loan) apply(ctx context.Context, data []byte, before, after state) ([]byte, error) {
	p, err := l.store.open(l.job.Profile, data)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now().UTC()
	info, stored := Info{Name: l.job.Profile, Created: now, MadeBy: l.job.ID}, state{}
	switch {
	case l.isCurrent(p):
		info, stored = p.Info, p.state
	case !l.created.IsZero() || l.domain == "" || p != nil && !p.Expired(now):
		return data, nil // what has been removed or replaced stays so
	case p != nil:
		info.Domains = p.Domains
		info.expireAfter(time.Duration(p.Lifetime), now)
	}
	if info.MadeBy == l.job.ID && l.domain != "" {
		info.Domains = sortedSet(append(slices.Clip(info.Domains), l.domain))
	}
	merged, changed := merge(stored, before, within(after, info.Domains, now))
	if !changed {
		return data, nil
	}
	return l.store.encode(ctx, &info, merged)
}
