package outage_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/outage"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAnOutageIsLoggedOnceAndCostsNoTime(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		log, lines := testkit.Logger(t)
		monitor := outage.NewMonitor("Redis", log)
		back := time.Now().Add(time.Hour)
		ctx, cancel := stopwatch.WithTimeout(t.Context(), time.Minute, errors.New("timed out"))
		defer cancel()

		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				err := monitor.Retry(ctx, func() error {
					if time.Now().Before(back) {
						return errors.New("refused")
					}
					return nil
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
		testkit.Equal(t, "lines logged", strings.Count(lines.String(), "\n"), 2)
		testkit.Contains(t, lines.String(), "Redis is unavailable", "refused", "Redis is back")
	})
}
