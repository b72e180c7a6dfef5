package ratelimit_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
)

func connect(t *testing.T, server *testkit.Redis) *ratelimit.Redis {
	t.Helper()
	client := redis.NewClient(testkit.Must(redis.ParseURL(server.URL)))
	t.Cleanup(func() { testkit.Check(t, client.Close()) })
	return ratelimit.NewRedis(client)
}

// eachLimiter runs a test on both limiters, as two workers would share one.
func eachLimiter(t *testing.T, test func(t *testing.T, a, b ratelimit.Limiter)) {
	t.Helper()
	t.Run("local", func(t *testing.T) {
		t.Parallel()
		local := &ratelimit.Local{}
		test(t, local, local)
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		server := testkit.StartRedis(t)
		test(t, connect(t, server), connect(t, server))
	})
}

func hourly(key string) ratelimit.Limit { return ratelimit.Limit{Key: key, Rate: 1.0 / 3600} }

func granted(t *testing.T, l ratelimit.Limiter, limits ...ratelimit.Limit) bool {
	t.Helper()
	return testkit.Must(l.Take(t.Context(), limits...)) == 0
}

func TestTheBurstIsOne(t *testing.T) {
	t.Parallel()
	eachLimiter(t, func(t *testing.T, a, b ratelimit.Limiter) { //nolint:thelper // it is the test
		var turns atomic.Int64
		var workers sync.WaitGroup
		for i := range 32 {
			workers.Go(func() {
				if granted(t, []ratelimit.Limiter{a, b}[i%2], hourly("a.example")) {
					turns.Add(1)
				}
			})
		}
		workers.Wait()
		testkit.Equal(t, "turns", turns.Load(), 1)
		if wait := testkit.Must(a.Take(t.Context(), hourly("a.example"))); wait < 50*time.Minute || wait > time.Hour {
			t.Errorf("told to wait %s, want nearly an hour", wait)
		}
		testkit.Equal(t, "another domain", granted(t, b, hourly("b.example")), true)
		testkit.Equal(t, "unlimited", granted(t, b, ratelimit.Limit{Key: "a.example"}), true)
	})
}

func TestATurnIsTakenUnderAllLimitsOrNone(t *testing.T) {
	t.Parallel()
	eachLimiter(t, func(t *testing.T, a, b ratelimit.Limiter) { //nolint:thelper // it is the test
		testkit.Equal(t, "turns", []bool{
			granted(t, a, hourly("job")),
			granted(t, b, hourly("domain"), hourly("job")),
			granted(t, a, hourly("domain"), hourly("other job")),
			granted(t, b, hourly("other job")),
		}, []bool{true, false, true, false})
	})
}

func TestTurnsAreSpacedAtTheCurrentRate(t *testing.T) {
	t.Parallel()
	eachLimiter(t, func(t *testing.T, a, b ratelimit.Limiter) { //nolint:thelper // it is the test
		began := time.Now()
		granted(t, a, hourly("a.example"))
		raised := ratelimit.Limit{Key: "a.example", Rate: 50}
		for range 10 {
			testkit.Eventually(t, "a turn comes", func() bool { return granted(t, b, raised) })
		}
		if took := time.Since(began); took < 10*raised.Interval() {
			t.Errorf("ten more turns came within %s", took)
		}
	})
}

func TestAPauseBindsEveryWorkerAtAnyRate(t *testing.T) {
	t.Parallel()
	eachLimiter(t, func(t *testing.T, a, b ratelimit.Limiter) { //nolint:thelper // it is the test
		unlimited := ratelimit.Limit{Key: "a.example"}
		testkit.Check(t, a.BackOff(t.Context(), unlimited, time.Hour, false))
		testkit.Check(t, a.BackOff(t.Context(), unlimited, time.Millisecond, false))
		if wait := testkit.Must(b.Take(t.Context(), unlimited)); wait < 50*time.Minute || wait > time.Hour {
			t.Errorf("told to wait %s, want nearly an hour", wait)
		}
		testkit.Equal(t, "another domain", granted(t, b, ratelimit.Limit{Key: "b.example"}), true)
	})
}

func TestASlowedLimitRecovers(t *testing.T) {
	t.Parallel()
	eachLimiter(t, func(t *testing.T, a, b ratelimit.Limiter) { //nolint:thelper // it is the test
		ctx, slow := t.Context(), hourly("slow.example")
		granted(t, a, slow)
		testkit.Check(t, a.BackOff(ctx, slow, 0, true))
		if wait := testkit.Must(b.Take(ctx, slow)); wait < 110*time.Minute || wait > 2*time.Hour {
			t.Errorf("told to wait %s, want nearly two hours", wait)
		}

		unlimited, began := ratelimit.Limit{Key: "a.example"}, time.Now()
		testkit.Check(t, a.BackOff(ctx, unlimited, 0, true))
		for range 60 {
			testkit.Eventually(t, "a turn comes", func() bool { return granted(t, b, unlimited) })
		}
		if took := time.Since(began); took < 3*time.Second {
			t.Errorf("sixty turns came within %s", took)
		}
		for range 100 {
			testkit.Equal(t, "a turn after recovering", granted(t, b, unlimited), true)
		}
	})
}

func TestInspectingShowsBackOffAndTakesNoTurn(t *testing.T) {
	t.Parallel()
	eachLimiter(t, func(t *testing.T, a, b ratelimit.Limiter) { //nolint:thelper // it is the test
		refused, calm := ratelimit.Limit{Key: "a.example", Rate: 2}, hourly("b.example")
		testkit.Check(t, a.BackOff(t.Context(), refused, time.Hour, true))
		states := testkit.Must(b.Inspect(t.Context(), refused, calm))
		testkit.Equal(t, "the refused", []any{states[0].Rate, states[0].Pause > 50*time.Minute}, []any{1.0, true})
		testkit.Equal(t, "the calm", states[1], ratelimit.State{Rate: calm.Rate})
		testkit.Equal(t, "a turn afterwards", granted(t, a, calm), true)
	})
}
