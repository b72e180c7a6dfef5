package worker

import (
	"context"
	"time"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxLosses is how many workers may vanish with a task before the task is blamed.
const maxLosses = 5

// Lost is the error of a handler whose browser has died under it. The task runs
// again as if its worker had, and ends with Cause if that keeps happening.
type Lost struct{ Cause error }

func (l *Lost) Error() string { return l.Cause.Error() }

func (l *Lost) Unwrap() error { return l.Cause }

func errTooManyLosses() error {
	return tasks.Errorf(tasks.CodeWorkerLost, "%d workers took this task and none finished it", maxLosses)
}

// putBack returns a task to the dispatcher as it came. A nak would count as a
// loss, and have it run again at once.
func (s *server) putBack(ctx context.Context, w *Work) error {
	return s.Store.Tickets.PutStep(ctx, &w.Ticket, message.Step{Next: w.Need, Tries: w.Tries})
}

// handOver returns a task to the dispatcher after the worker's grace has run out, and ctx with it.
func (s *server) handOver(ctx context.Context, w *Work) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	return s.putBack(ctx, w)
}
