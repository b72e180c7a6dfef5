package schedules

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/trawlfleet/trawl/internal/job/timetable"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// clockInterval is how often the clock is read. A timer for the next tick would miss that the clock has been set.
	clockInterval = 200 * time.Millisecond
	// checkInterval is how often a run is asked whether it has ended, and a schedule is tried again after an error.
	checkInterval = time.Second
)

// Config describes a Scheduler.
type Config struct {
	Store *store.Store
	// Now reads the clock. Default: [time.Now].
	Now    func() time.Time
	Logger *slog.Logger
}

// A Scheduler starts the runs of a fleet's schedules. Several may work on one fleet, though one is enough.
type Scheduler struct {
	cfg   Config
	stats atomic.Pointer[Stats]
}

// Stats counts a fleet's schedules.
type Stats struct {
	Active, Paused int
	// Rejected counts those of Paused that have paused themselves, and Failing those whose last finished run is not complete.
	Rejected, Failing int
}

// New returns a Scheduler.
func New(cfg Config) *Scheduler {
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	return &Scheduler{cfg: cfg}
}

// Stats returns nil unless the Scheduler is running.
func (s *Scheduler) Stats() *Stats { return s.stats.Load() }

// A watched is a schedule as the Scheduler last saw it.
type watched struct {
	*message.Schedule
	table     *timetable.Timetable
	checked   time.Time // by the monotonic clock
	lastError string
}

// Run works until ctx ends or the store fails.
func (s *Scheduler) Run(ctx context.Context) error {
	defer s.stats.Store(nil)
	changes := make(chan map[string]*message.Schedule)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.cfg.Store.Schedules.Watch(ctx, changes) })
	group.Go(func() error {
		all := map[string]*watched{}
		clock := time.NewTicker(clockInterval)
		defer clock.Stop()
		for {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case changed := <-changes:
				s.learn(ctx, all, changed)
			case <-clock.C:
				s.pass(ctx, all)
			}
		}
	})
	return group.Wait()
}

func (s *Scheduler) learn(ctx context.Context, all map[string]*watched, changed map[string]*message.Schedule) {
	for key, schedule := range changed {
		delete(all, key)
		if schedule == nil {
			continue
		}
		table, err := timetable.Parse(schedule.When)
		if err != nil {
			s.cfg.Logger.ErrorContext(ctx, "a schedule cannot be read", "schedule", schedule.Name, "error", err)
			continue
		}
		all[key] = &watched{Schedule: schedule, table: table}
	}
}

// pass attends to the schedules that need it. One that fails holds up no other.
func (s *Scheduler) pass(ctx context.Context, all map[string]*watched) {
	var stats Stats
	for _, w := range all {
		stats.add(&w.Schedule.Schedule)
		if !w.needsAttention(s.cfg.Now()) {
			continue
		}
		w.checked = time.Now()
		err := s.attend(ctx, w)
		if err == nil || errors.Is(err, store.ErrNoSchedule) {
			w.lastError = ""
		} else if ctx.Err() == nil && err.Error() != w.lastError {
			w.lastError = err.Error()
			s.cfg.Logger.WarnContext(ctx, "a schedule is held up", "schedule", w.Name, "error", err)
		}
	}
	s.stats.Store(&stats)
}

func (w *watched) needsAttention(now time.Time) bool {
	isRested := time.Since(w.checked) >= checkInterval
	if w.isDue(now) && w.lastError == "" {
		return true
	}
	return isRested && (w.isDue(now) || w.Running() != nil)
}

func (w *watched) isDue(now time.Time) bool {
	return !w.Paused && (!now.Before(w.Next) || wasSetBack(w.Schedule, w.table, now))
}

// attend brings one schedule up to date. Each step can be repeated, by this process or another.
func (s *Scheduler) attend(ctx context.Context, w *watched) error {
	before, err := s.cfg.Store.Schedules.Get(ctx, w.Name)
	if err != nil {
		return err
	}
	schedule, err := noteEnd(ctx, s.cfg.Store, before)
	if err != nil {
		return err
	}
	schedule, err = s.cfg.Store.Schedules.Update(ctx, schedule.Name, func(stored *message.Schedule) error {
		if stored.When == w.When { // or else the watch is about to bring the new timetable
			tick(stored, w.table, s.cfg.Now())
		}
		return nil
	})
	if err != nil {
		return err
	}
	schedule, err = submit(ctx, s.cfg.Store, schedule)
	if err != nil {
		return err
	}
	s.logChanges(ctx, before, schedule)
	if schedule.When == w.When {
		w.Schedule = schedule
	}
	return nil
}

func (s *Scheduler) logChanges(ctx context.Context, before, after *message.Schedule) {
	log := s.cfg.Logger.With("schedule", after.Name)
	if after.PauseReason != before.PauseReason && after.PauseReason != "" {
		log.WarnContext(ctx, "schedule paused", "cause", after.PauseReason)
	}
	run := after.Running()
	if run != nil && after.Skipped > before.Skipped {
		log.InfoContext(ctx, "tick skipped, since a run is going", "job", run.Job)
	}
	if run != nil && after.RunReceipt != before.RunReceipt {
		log.InfoContext(ctx, "run started", "job", run.Job, "trigger", run.Trigger)
	}
}

func (st *Stats) add(schedule *tasks.Schedule) {
	if schedule.Paused {
		st.Paused++
	} else {
		st.Active++
	}
	if schedule.PauseReason != "" {
		st.Rejected++
	}
	finished := schedule.Runs
	if schedule.Running() != nil {
		finished = finished[1:]
	}
	if len(finished) > 0 && !finished[0].Complete {
		st.Failing++
	}
}
