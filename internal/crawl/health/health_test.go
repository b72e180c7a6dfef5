package health

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const sitePatience = 15 * time.Minute

func down() Failure {
	return Failure{Cause: tasks.Errorf(tasks.CodeNetwork, "down"), Tried: time.Now(), Timeout: sitePatience}
}

// outlasted fails h each time that it allows a try. It returns how long it takes to give up, and with what.
func outlasted(h *Tracker, adjust func(*Failure)) (time.Duration, *tasks.Error) {
	began := time.Now()
	for {
		f := down()
		adjust(&f)
		err := h.Fail(f)
		later, ok := errors.AsType[*message.RetryAfter](err)
		if !ok {
			return time.Since(began), tasks.AsError(err)
		}
		time.Sleep(later.For)
	}
}

func TestHowLongAnOriginIsWaitedFor(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answered bool
		adjust   func(*Failure)
		want     time.Duration
		isOutage bool
	}{
		"one that never answered":      {false, func(*Failure) {}, unreachableTimeout, true},
		"one that has":                 {true, func(*Failure) {}, sitePatience, true},
		"by a job with no patience":    {true, func(f *Failure) { f.Timeout = 0 }, 0, true},
		"one that gives only errors":   {false, func(f *Failure) { f.Answered = true }, ErrorsOnlyTimeout, true},
		"one with no such name":        {false, func(f *Failure) { f.Permanent = true }, 0, false},
		"one that asks for a day off":  {true, func(f *Failure) { f.Pause = 24 * time.Hour }, 0, true},
		"by a worker that comes later": {true, func(f *Failure) { f.DownFor = 10 * time.Minute }, 5 * time.Minute, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			took, cause := outlasted(&Tracker{answered: c.answered}, c.adjust)
			if took < c.want || took > c.want+time.Second || cause.Outage != c.isOutage {
				t.Errorf("%s: given up after %s, with %+v", name, took, *cause)
			}
		})
	}
}

func TestADeadOriginFailsItsTasksAtOnceUntilItIsBack(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := &Tracker{}
		for range 100 {
			_ = h.Fail(down())
		}
		testkit.Equal(t, "rounds, after failing together", h.outage.rounds, 1)
		testkit.Equal(t, "a new task is put off", isRetryAfter(h.Check(false)), true)

		_, _ = outlasted(h, func(*Failure) {})
		testkit.Fails(t, h.Check(false), "down")
		time.Sleep(givenUpPause)
		testkit.Check(t, h.Check(false))
		h.MarkUp("")
		testkit.Equal(t, "the next failure is waited out", isRetryAfter(h.Fail(down())), true)
	})
}

func TestAnOutageThatAWorkerHasLostSightOfCountsAfresh(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := &Tracker{answered: true}
		_ = h.Fail(down())
		time.Sleep(time.Hour) // in which other workers have had all the tasks
		testkit.Equal(t, "the next outage is waited out", isRetryAfter(h.Fail(down())), true)
	})
}

func isRetryAfter(err error) bool { return errors.As(err, new(*message.RetryAfter)) }
