package stopwatch_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

var errOverworked = errors.New("too much work")

func TestEndlessWorkIsStopped(t *testing.T) {
	t.Parallel()
	stopwatch.LimitWork(t.Context(), time.Millisecond, errOverworked, func(ctx context.Context) {
		for ctx.Err() == nil {
			continue
		}
		if cause := context.Cause(ctx); !errors.Is(cause, errOverworked) {
			t.Errorf("got %v, want %v", cause, errOverworked)
		}
	})
}

func TestTimeWithoutAProcessorIsNoWork(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the work of other goroutines counts here")
	}
	t.Parallel()
	const limit = 100 * time.Millisecond
	stopwatch.LimitWork(t.Context(), limit, errOverworked, func(idle context.Context) {
		othersAreDone := make(chan struct{})
		go stopwatch.LimitWork(t.Context(), 3*limit, errOverworked, func(busy context.Context) {
			defer close(othersAreDone)
			for busy.Err() == nil {
				continue
			}
		})
		<-othersAreDone
		if idle.Err() != nil {
			t.Errorf("waiting for other work ended in %v", context.Cause(idle))
		}
	})
}

func TestExtendSetsTheClockBack(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := stopwatch.WithTimeout(t.Context(), time.Minute, errOverworked)
		defer cancel()
		began := time.Now()
		time.Sleep(40 * time.Second)
		stopwatch.Extend(ctx, stopwatch.Running(ctx))
		<-ctx.Done()
		if got, want := time.Since(began), 100*time.Second; got != want {
			t.Errorf("it ended after %v, want %v", got, want)
		}
	})
}
