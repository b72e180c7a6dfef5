package stopwatch_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

func TestPausesDoNotCount(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		errTask, errPage := errors.New("task"), errors.New("page")
		began := time.Now()
		task, cancelTask := stopwatch.WithTimeout(t.Context(), 10*time.Second, errTask)
		defer cancelTask()
		time.Sleep(time.Second)
		page, cancelPage := stopwatch.WithTimeout(task, 2*time.Second, errPage)
		defer cancelPage()

		// Two pauses that overlap, for a minute in all.
		resumeFirst := stopwatch.Pause(task)
		time.Sleep(20 * time.Second)
		resumeSecond := stopwatch.Pause(page)
		resumeFirst()
		time.Sleep(40 * time.Second)
		resumeSecond()

		for _, c := range []struct {
			ctx   context.Context
			cause error
			after time.Duration
		}{{page, errPage, 63 * time.Second}, {task, errTask, 70 * time.Second}} {
			<-c.ctx.Done()
			if got := context.Cause(c.ctx); !errors.Is(got, c.cause) || time.Since(began) != c.after {
				t.Errorf("ended with %v after %s, want %v after %s", got, time.Since(began), c.cause, c.after)
			}
		}
	})
}
