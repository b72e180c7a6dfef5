package profile

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// LeaseTerm is how long a profile stays with a job whose workers have all died.
	LeaseTerm    = 15 * time.Second
	leaseRenewal = 3 * time.Second
	leasePoll    = 250 * time.Millisecond
)

// commandPrefix starts the name under which a command takes a lease, which no job's id can be.
const commandPrefix = "command "

// A lease says which job has a profile. Each process that has run a task of that
// job renews it until the job ends, so it holds between tasks too.
type lease struct {
	Job string `json:"job"`
	// Holders has the time at which each process's term runs out. A waiting command
	// is too short-lived to tell a dead holder by watching, so clocks must roughly agree.
	Holders map[string]time.Time `json:"holders"`
}

// A claim names a profile, and the job that wants it.
type claim struct{ profile, job string }

// A holding is this process's part in a lease.
type holding struct {
	ctx context.Context // ends when the holding does
	end context.CancelCauseFunc
}

// A BusyError means that another job has the profile.
type BusyError struct{ Profile, Job string }

func (e *BusyError) Error() string {
	return fmt.Sprintf("the profile %s is in use by %s", e.Profile, e.Job)
}

func newHolderID() string { return rand.Text()[:12] }

// readLease takes an unreadable lease for a free one.
func readLease(data []byte) (l lease) {
	_ = json.Unmarshal(data, &l)
	return l
}

func (l *lease) dropDead(now time.Time) {
	maps.DeleteFunc(l.Holders, func(_ string, until time.Time) bool { return now.After(until) })
}

// Holder returns the job that has a profile, or "".
func (s *Store) Holder(ctx context.Context, name string) (string, error) {
	data, err := s.cfg.Leases.Get(ctx, name)
	l := readLease(data)
	l.dropDead(time.Now())
	if len(l.Holders) == 0 {
		return "", err
	}
	return l.Job, err
}

// joinLease adds this process to the lease for one more term. Its error may be a [*BusyError].
func (s *Store) joinLease(ctx context.Context, c claim) error {
	return s.cfg.Leases.Update(ctx, c.profile, func(data []byte) ([]byte, error) {
		l, now := readLease(data), time.Now()
		l.dropDead(now)
		if len(l.Holders) == 0 {
			l = lease{c.job, map[string]time.Time{}}
		}
		if l.Job != c.job {
			return nil, &BusyError{c.profile, l.Job}
		}
		l.Holders[s.id] = now.Add(LeaseTerm).UTC()
		return json.Marshal(l)
	})
}

// leaveLease takes this process off the lease. If that fails, its term runs out.
func (s *Store) leaveLease(c claim) {
	ctx, cancel := context.WithTimeout(context.Background(), leaseRenewal)
	defer cancel()
	_ = s.cfg.Leases.Update(ctx, c.profile, func(data []byte) ([]byte, error) {
		l := readLease(data)
		if l.Job != c.job {
			return data, nil
		}
		delete(l.Holders, s.id)
		l.dropDead(time.Now())
		if len(l.Holders) == 0 {
			return nil, nil
		}
		return json.Marshal(l)
	})
}

// acquire returns this process's holding for a claim. Its error may be a [*BusyError].
func (s *Store) acquire(ctx context.Context, c claim) (*holding, error) {
	s.mu.Lock()
	h := s.held[c]
	s.mu.Unlock()
	if h != nil {
		return h, nil
	}
	err := s.joinLease(ctx, c)

	s.mu.Lock()
	defer s.mu.Unlock()
	if busy, ok := errors.AsType[*BusyError](err); ok {
		if logged, _ := s.waiting.Get(c); logged != busy.Job {
			s.waiting.Add(c, busy.Job)
			level := slog.LevelInfo
			if strings.HasPrefix(c.job, commandPrefix) {
				level = slog.LevelWarn // a person is waiting
			}
			s.cfg.Logger.Log(ctx, level, "waiting for a profile", "profile", c.profile, "job", c.job, "used_by", busy.Job)
		}
	}
	if err != nil {
		return nil, err
	}
	h = s.held[c]
	if h == nil {
		h = &holding{}
		h.ctx, h.end = context.WithCancelCause(s.life)
		s.held[c] = h
		s.renewers.Go(func() { s.renew(c, h) })
	}
	return h, nil
}

// renew keeps a holding until its job ends, it is ended, or another job turns out to have the profile.
func (s *Store) renew(c claim, h *holding) {
	for renewed := time.Now(); stopwatch.Sleep(h.ctx, leasePoll) == nil; {
		if s.cfg.Ended != nil && s.cfg.Ended(h.ctx, c.job) {
			break
		}
		if time.Since(renewed) < leaseRenewal {
			continue
		}
		switch err := s.joinLease(h.ctx, c); {
		case err == nil:
			renewed = time.Now()
		case errors.As(err, new(*BusyError)):
			h.end(tasks.Errorf(tasks.CodeProfileLost, "this worker was out of touch for over %s, and now %v", LeaseTerm, err))
		}
	}
	h.end(nil)
	s.mu.Lock()
	delete(s.held, c)
	s.mu.Unlock()
	s.leaveLease(c)
}

// hold waits until no job has a profile, and keeps jobs from it until release is called.
func (s *Store) hold(ctx context.Context, name string) (release func(), err error) {
	c := claim{name, commandPrefix + newHolderID()}
	for {
		h, err := s.acquire(ctx, c)
		if err == nil {
			return func() {
				h.end(nil)
				s.leaveLease(c)
			}, nil
		}
		if !errors.As(err, new(*BusyError)) {
			return nil, err
		}
		if err := stopwatch.Sleep(ctx, leasePoll); err != nil {
			return nil, err
		}
	}
}
