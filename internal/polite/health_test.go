package polite

import (
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/internal/testkit"
)

var errDown = errors.New("down")

// outlasted fails h each time that it allows a try, and returns how long it takes to give up.
func outlasted(h *health, s setback) time.Duration {
	began := time.Now()
	for {
		s.cause, s.tried = errDown, time.Now()
		later, ok := errors.AsType[*queue.Later](h.fail(s))
		if !ok {
			return time.Since(began)
		}
		time.Sleep(later.For)
	}
}

func TestHowLongAnOriginIsWaitedFor(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		health      *health
		setback     setback
		least, most time.Duration
	}{
		"one that never answered":     {&health{}, setback{}, strangerPatience, strangerPatience + time.Second},
		"one that has":                {&health{answered: true}, setback{}, outagePatience, outagePatience + time.Second},
		"one whose robots.txt fails":  {&health{}, setback{answered: true}, outagePatience, outagePatience + time.Second},
		"one with no such name":       {&health{}, setback{hopeless: true}, 0, 0},
		"one that asks for a day off": {&health{}, setback{answered: true, pause: 24 * time.Hour}, 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			if took := outlasted(c.health, c.setback); took < c.least || took > c.most {
				t.Errorf("%s: given up after %s", name, took)
			}
		})
	}
}

func TestADeadOriginFailsItsTasksAtOnceUntilItIsBack(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := &health{}
		for range 100 {
			_ = h.fail(setback{cause: errDown, tried: time.Now()})
		}
		testkit.Equal(t, "rounds, after failing together", h.rounds, 1)
		testkit.Equal(t, "a new task is put off", isLater(h.check(false)), true)

		outlasted(h, setback{})
		testkit.Fails(t, h.check(false), "down")
		time.Sleep(deadTime)
		testkit.Check(t, h.check(false))
		h.recover()
		testkit.Equal(t, "the next failure is waited out", isLater(h.fail(setback{cause: errDown, tried: time.Now()})), true)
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
