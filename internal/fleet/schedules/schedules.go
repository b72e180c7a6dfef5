// Package schedules owns the jobs that a fleet runs again and again: keeping one,
// what a person can do to it, and the service that starts its runs.
//
// A run is first written into its schedule, by a conditional write that also moves the
// next tick on, and only then submitted. Its id is made of the name and the tick.
// So two dispatchers cannot both take a tick, and to submit a run again starts nothing.
package schedules

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/internal/job/timetable"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxSchedules bounds a fleet's schedules, which its dispatcher keeps in memory.
	maxSchedules = 10_000
	// admissionTimeout outlasts a change of dispatcher.
	admissionTimeout = 15 * time.Second
)

// NeedsFleet returns the refusal of a schedule by an embedded run.
func NeedsFleet() error {
	return tasks.Invalidf("schedule",
		"needs a fleet that stays up; start one with `trawl serve`, and set NATS_URL to the address that it prints")
}

// A Submission is a job with a schedule, as the dispatcher has read it from the log.
type Submission struct {
	Receipt uint64
	Time    time.Time
	// Data is the job as it was written, and Resolved as it would run.
	Data     []byte
	Resolved *tasks.Job
}

// Keep stores a schedule, or gives the one of its name a new job. It can be repeated.
// A schedule that is paused stays so, or a deployment that submits it again would undo the pause.
func Keep(ctx context.Context, s *store.Store, sub Submission) (kept *tasks.Schedule, refusal, err error) {
	job := sub.Resolved
	table, err := timetable.Parse(job.Schedule)
	if err != nil {
		return nil, nil, err
	}
	if refusal, err := checkRoom(ctx, s, job.Name); refusal != nil || err != nil {
		return nil, refusal, err
	}
	object, err := s.Schedules.PutJob(ctx, sub.Data)
	if err != nil {
		return nil, nil, err
	}
	inputs, err := s.Expiry.SharedObjects(ctx, sub.Receipt, &message.JobRecord{Spec: job})
	if err != nil {
		return nil, nil, err
	}
	stored, err := s.Schedules.Put(ctx, job.Name, func(stored *message.Schedule) error {
		if stored.Receipt >= sub.Receipt {
			return nil
		}
		if stored.When != job.Schedule && !stored.Paused {
			stored.Next = table.Next(sub.Time, sub.Time)
		}
		stored.Receipt, stored.JobObject, stored.Inputs = sub.Receipt, object, inputs
		stored.Updated = sub.Time.UTC()
		describe(&stored.Schedule, job)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return &stored.Schedule, nil, nil
}

func checkRoom(ctx context.Context, s *store.Store, name string) (refusal, err error) {
	if _, err := s.Schedules.Get(ctx, name); !errors.Is(err, store.ErrNoSchedule) {
		return nil, err
	}
	count, err := s.Schedules.Count(ctx)
	if count >= maxSchedules {
		return tasks.Invalidf("schedule", "the fleet has the limit of %d schedules; remove one", maxSchedules), nil
	}
	return nil, err
}

func describe(schedule *tasks.Schedule, job *tasks.Job) {
	schedule.Name, schedule.When, schedule.Kind = job.Name, job.Schedule, job.Kind
	schedule.URL, schedule.Destinations = "", nil
	if urls := job.KnownURLs(); len(urls) > 0 {
		schedule.URL = urls[0]
	}
	for _, to := range job.Deliver {
		schedule.Destinations = append(schedule.Destinations, to.Label())
	}
	if schedule.Runs == nil {
		schedule.Runs = []tasks.ScheduledRun{}
	}
}

// List returns the schedules by name, each with only its latest run.
func List(ctx context.Context, s *store.Store) ([]*tasks.Schedule, error) {
	stored, err := s.Schedules.List(ctx)
	all := make([]*tasks.Schedule, len(stored))
	for i, schedule := range stored {
		if err := refresh(ctx, s, schedule); err != nil {
			return nil, err
		}
		schedule.Runs = schedule.Runs[:min(len(schedule.Runs), 1)]
		all[i] = &schedule.Schedule
	}
	return all, err
}

// An Order is something that a person does to the schedule of a name. It returns the
// schedule as it then is. The error is [store.ErrNoSchedule] if there is none.
type Order func(ctx context.Context, s *store.Store, name string) (*tasks.Schedule, error)

// Show is the Order that changes nothing.
func Show(ctx context.Context, s *store.Store, name string) (*tasks.Schedule, error) {
	schedule, err := s.Schedules.Get(ctx, name)
	if err == nil {
		err = refresh(ctx, s, schedule)
	}
	return public(schedule, err)
}

// Pause is the Order after which no tick starts a run. One that is going goes on.
func Pause(ctx context.Context, s *store.Store, name string) (*tasks.Schedule, error) {
	return public(s.Schedules.Update(ctx, name, func(schedule *message.Schedule) error {
		schedule.Paused, schedule.Next = true, time.Time{}
		return nil
	}))
}

// Resume is the Order that undoes a pause. The ticks that passed meanwhile are not made up for.
func Resume(ctx context.Context, s *store.Store, name string) (*tasks.Schedule, error) {
	return public(s.Schedules.Update(ctx, name, func(schedule *message.Schedule) error {
		if !schedule.Paused {
			return nil
		}
		table, err := timetable.Parse(schedule.When)
		if err != nil {
			return err
		}
		now := time.Now()
		schedule.Paused, schedule.PauseReason, schedule.Next = false, "", table.Next(now, now)
		return nil
	}))
}

// ErrStillRunning means that a schedule cannot start a run, since its last one is going.
var ErrStillRunning = errors.New("the schedule's last run is still going")

// RunNow is the Order for a run besides the ticks, also of a schedule that is paused.
// That run is the first of the schedule's. RunNow waits a while for a dispatcher to take it up, so that its job can be read.
func RunNow(ctx context.Context, s *store.Store, name string) (*tasks.Schedule, error) {
	last, err := s.Schedules.Get(ctx, name)
	if err == nil {
		last, err = noteEnd(ctx, s, last)
	}
	if err != nil {
		return nil, err
	}
	now := time.Now()
	var ours string // a write whose receipt was lost is seen again
	schedule, err := s.Schedules.Update(ctx, last.Name, func(schedule *message.Schedule) error {
		run := schedule.Running()
		if run != nil && run.Job != ours {
			return fmt.Errorf("%w, as the job %s; wait for it, or cancel it", ErrStillRunning, run.Job)
		}
		if run == nil {
			addManualRun(schedule, now)
			ours = schedule.Runs[0].Job
		}
		return nil
	})
	if err == nil {
		schedule, err = submit(ctx, s, schedule)
	}
	if err != nil {
		return nil, err
	}
	soon, cancel := context.WithTimeout(ctx, admissionTimeout)
	defer cancel()
	if schedule.Running() != nil {
		_, _ = s.Jobs.Verdict(soon, schedule.RunReceipt) // the run is stored, whether or not a dispatcher is up
	}
	return public(noteEnd(ctx, s, schedule))
}

// Remove is the Order that forgets a schedule. A run that is going goes on, and the runs' jobs expire as others do.
func Remove(ctx context.Context, s *store.Store, name string) (*tasks.Schedule, error) {
	schedule, err := Show(ctx, s, name)
	if err != nil {
		return nil, err
	}
	return schedule, s.Schedules.Remove(ctx, name)
}

func public(stored *message.Schedule, err error) (*tasks.Schedule, error) {
	if err != nil {
		return nil, err
	}
	return &stored.Schedule, nil
}
