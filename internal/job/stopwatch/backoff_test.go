package stopwatch_test

import (
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

func TestABackoffDoublesUpToItsMax(t *testing.T) {
	t.Parallel()
	exact := stopwatch.Backoff{First: time.Second, Max: 5 * time.Second}
	jittered := stopwatch.Backoff{First: time.Second, Max: 5 * time.Second, Jitter: 0.25}
	for n, seconds := range map[int]int{0: 1, 1: 1, 2: 2, 3: 4, 4: 5, 1 << 30: 5} {
		want := time.Duration(seconds) * time.Second
		if got := exact.Delay(n); got != want {
			t.Errorf("pause %d is %s, want %s", n, got, want)
		}
		if got := jittered.Delay(n); (got - want).Abs() > want/4 {
			t.Errorf("pause %d with jitter is %s, want within a quarter of %s", n, got, want)
		}
	}
}
