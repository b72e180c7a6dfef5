package polite

import (
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const patience = 15 * time.Minute

func down() setback {
	return setback{cause: tasks.Errorf(tasks.CodeNetwork, "down"), tried: time.Now(), patience: patience}
}

// outlasted fails h each time that it allows a try. It returns how long it takes to give up, and with what.
func outlasted(h *health, adjust func(*setback)) (time.Duration, *tasks.Error) {
	began := time.Now()
	for {
		s := down()
		adjust(&s)
		err := h.fail(s)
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
		adjust   func(*setback)
		want     time.Duration
		isOutage bool
	}{
		"one that never answered":      {false, func(*setback) {}, strangerPatience, true},
		"one that has":                 {true, func(*setback) {}, patience, true},
		"by a job with no patience":    {true, func(s *setback) { s.patience = 0 }, 0, true},
		"one that gives only errors":   {false, func(s *setback) { s.answered = true }, errorPatience, true},
		"one with no such name":        {false, func(s *setback) { s.hopeless = true }, 0, false},
		"one that asks for a day off":  {true, func(s *setback) { s.pause = 24 * time.Hour }, 0, true},
		"by a worker that comes later": {true, func(s *setback) { s.downFor = 10 * time.Minute }, 5 * time.Minute, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			took, cause := outlasted(&health{answered: c.answered}, c.adjust)
			if took < c.want || took > c.want+time.Second || cause.Outage != c.isOutage {
				t.Errorf("%s: given up after %s, with %+v", name, took, *cause)
			}
		})
	}
}

func TestADeadOriginFailsItsTasksAtOnceUntilItIsBack(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := &health{}
		for range 100 {
			_ = h.fail(down())
		}
		testkit.Equal(t, "rounds, after failing together", h.outage.rounds, 1)
		testkit.Equal(t, "a new task is put off", isLater(h.check(false)), true)

		_, _ = outlasted(h, func(*setback) {})
		testkit.Fails(t, h.check(false), "down")
		time.Sleep(deadTime)
		testkit.Check(t, h.check(false))
		h.recover("")
		testkit.Equal(t, "the next failure is waited out", isLater(h.fail(down())), true)
	})
}

func TestAnOutageThatAWorkerHasLostSightOfCountsAfresh(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := &health{answered: true}
		_ = h.fail(down())
		time.Sleep(time.Hour) // in which other workers have had all the tasks
		testkit.Equal(t, "the next outage is waited out", isLater(h.fail(down())), true)
	})
}

func TestHeadersThatSetATime(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "0": time.Second, "120": 2 * time.Minute, "99999999999999": 24 * time.Hour,
		"Tue, 01 Jan 2030 00:01:30 GMT": 90 * time.Second, "Mon, 01 Jan 2001 00:00:00 GMT": time.Second,
	} {
		testkit.Equal(t, "Retry-After: "+value, retryAfter(http.Header{"Retry-After": {value}, "Date": {"Tue, 01 Jan 2030 00:00:00 GMT"}}), want)
	}
	for value, want := range map[string]time.Duration{"": time.Hour, "public, max-age=60": time.Minute, "max-age=0": time.Hour, "max-age=86400": time.Hour} {
		testkit.Equal(t, "Cache-Control: "+value, lifetime(http.Header{"Cache-Control": {value}}), want)
	}
}
