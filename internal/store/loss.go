package store

import (
	"context"
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxLosses is how many workers may vanish with a task before the task is blamed.
	maxLosses = 5
	// suspectLosses is how many it takes for the task to be kept apart from its like.
	suspectLosses = 3
)

// Suspect reports whether the task may be what kills its workers. A worker's
// other tasks die with it as often, so the dispatcher releases suspects one at a
// time, and only the culprit goes on losing.
func (t Tries) Suspect() bool { return t.Lost >= suspectLosses }

// Lost is the error of a handler whose browser has died under it. The task runs
// again as if its worker had, and ends with Cause if that keeps happening.
type Lost struct{ Cause error }

func (l *Lost) Error() string { return l.Cause.Error() }
func (l *Lost) Unwrap() error { return l.Cause }

func blame() error {
	return tasks.Errorf(tasks.CodeWorkerLost, "%d workers took this task and none finished it", maxLosses)
}

// putBack returns a task to the dispatcher as it came. A nak would count as a
// loss, and have it run again at once.
func (s *server) putBack(ctx context.Context, w *Work) error {
	_, err := s.q.write(ctx, w.stepSubject(), Step{Next: w.Need, Tries: w.Tries})
	return err
}

// handOver is putBack for a worker whose grace has run out.
func (s *server) handOver(ctx context.Context, w *Work) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	return s.putBack(ctx, w)
}
