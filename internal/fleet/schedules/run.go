package schedules

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// submit sends the run that is going to the dispatcher, unless that is known to have been done.
func submit(ctx context.Context, s *store.Store, schedule *message.Schedule) (*message.Schedule, error) {
	run := schedule.Running()
	if run == nil || schedule.RunReceipt != 0 {
		return schedule, nil
	}
	receipt, err := submitJob(ctx, s, schedule, run.Job)
	refusal, isRefused := errors.AsType[*tasks.Error](err)
	if err != nil && !isRefused {
		return nil, err
	}
	return updateRun(ctx, s, schedule, func(stored *message.Schedule) {
		stored.RunReceipt = receipt
		if isRefused {
			fillIn(stored.Running(), message.Refusal(run.Job, "", refusal))
		}
	})
}

func submitJob(ctx context.Context, s *store.Store, schedule *message.Schedule, id string) (receipt uint64, err error) {
	job, err := s.Schedules.Job(ctx, schedule)
	if err != nil {
		return 0, err
	}
	job.ID, job.Schedule = id, ""
	return s.Jobs.Submit(ctx, &job)
}

// noteEnd records how the run that was going has ended, if it has. A rejected login pauses
// the schedule in the same write, so that no tick can come between the two.
func noteEnd(ctx context.Context, s *store.Store, schedule *message.Schedule) (*message.Schedule, error) {
	if schedule.Running() == nil || schedule.RunReceipt == 0 {
		return schedule, nil
	}
	summary, err := summaryOfRun(ctx, s, schedule)
	if err != nil || summary == nil || summary.Status == tasks.StatusRunning {
		return schedule, err
	}
	rejection, err := loginRejection(ctx, s, summary)
	if err != nil {
		return nil, err
	}
	return updateRun(ctx, s, schedule, func(stored *message.Schedule) {
		if rejection != "" {
			stored.Paused, stored.Next = true, time.Time{}
			stored.PauseReason = fmt.Sprintf("the login of the job %s was rejected: %.500s", summary.Job, rejection)
		}
		fillIn(stored.Running(), summary)
	})
}

// refresh fills in a run that has ended, which the dispatcher may not have recorded yet. It stores nothing.
func refresh(ctx context.Context, s *store.Store, schedule *message.Schedule) error {
	run := schedule.Running()
	if run == nil || schedule.RunReceipt == 0 {
		return nil
	}
	summary, err := s.Jobs.Status(ctx, run.Job)
	if errors.Is(err, store.ErrNoJob) {
		return nil // it has yet to be admitted
	}
	if err == nil && summary.Status != tasks.StatusRunning {
		fillIn(run, summary)
	}
	return err
}

// updateRun applies change to the stored schedule if that has the same run going.
func updateRun(ctx context.Context, s *store.Store, schedule *message.Schedule, change func(*message.Schedule)) (*message.Schedule, error) {
	id := schedule.Running().Job
	return s.Schedules.Update(ctx, schedule.Name, func(stored *message.Schedule) error {
		if run := stored.Running(); run != nil && run.Job == id {
			change(stored)
		}
		return nil
	})
}

// summaryOfRun returns the status of the run that is going, or nil if the dispatcher has yet to take it up.
func summaryOfRun(ctx context.Context, s *store.Store, schedule *message.Schedule) (*tasks.Summary, error) {
	id := schedule.Running().Job
	// Asked first: if the run is admitted and ends between the two questions, the second finds it.
	isWaiting, err := s.Jobs.AwaitsVerdict(ctx, schedule.RunReceipt)
	if err != nil {
		return nil, err
	}
	summary, err := s.Jobs.Status(ctx, id)
	if errors.Is(err, store.ErrNoJob) {
		summary, err = s.Jobs.Status(ctx, tasks.ReceiptID(schedule.RunReceipt)) // where a refusal is kept
	}
	switch {
	case !errors.Is(err, store.ErrNoJob):
		return summary, err
	case isWaiting:
		return nil, nil
	}
	gone := tasks.Errorf(tasks.CodeInternal, "the job was removed before its end was noted")
	return &tasks.Summary{Job: id, Status: tasks.StatusError, Incomplete: &tasks.Incomplete{Code: gone.Code, Message: gone.Message}}, nil
}

func fillIn(run *tasks.ScheduledRun, summary *tasks.Summary) {
	run.Status, run.Complete = summary.Status, summary.Complete
	run.Counts, run.Changes, run.DurationMS = summary.Counts, summary.Changes, summary.DurationMS
	if why := summary.Incomplete; why != nil {
		run.Error = tasks.Errorf(why.Code, "%.300s", why.Message) // a hundred of them must fit into one message
	}
}

// loginRejection returns what the site said if it has turned down the login of an ended job, and otherwise "".
func loginRejection(ctx context.Context, s *store.Store, summary *tasks.Summary) (message string, err error) {
	record, err := s.Jobs.Record(ctx, summary.Job)
	if record == nil || summary.Tasks == summary.Counts[tasks.StatusDone]+summary.Counts[tasks.StatusSkipped] {
		return "", err
	}
	err = s.Jobs.EachFailure(ctx, summary.Job, func(r *tasks.Result) {
		if isLoginRejected(record.Spec, r) {
			message = r.Error.Message
		}
	})
	return message, err
}

// isLoginRejected passes over a page deep in a site that the account may merely not see.
func isLoginRejected(job *tasks.Job, r *tasks.Result) bool {
	if r.Error.Code == tasks.CodeLoginRejected {
		return true
	}
	isTurnedAway := r.Error.Code == tasks.CodeSignedOut || r.HTTPStatus == http.StatusUnauthorized
	return isTurnedAway && job.CarriesLogin() && r.Depth == 0
}
