package dispatcher

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestABatchWaitsOnlyWhileTheMappersHaveWork(t *testing.T) {
	t.Parallel()
	const slots, never = 6, time.Hour
	for name, c := range map[string]struct {
		pages, answered int
		due, want       time.Duration
	}{
		"a lone page has ended":      {pages: 1, answered: 1, due: never, want: 0},
		"some slots are free":        {pages: 6, answered: 1, due: never, want: shortLinger},
		"tickets are waiting":        {pages: 50, answered: 3, due: never, want: longLinger},
		"a third has been answered":  {pages: 50, answered: 4, due: never, want: 0},
		"a paced task's turn is due": {pages: 50, answered: 1, due: 3 * time.Millisecond, want: 3 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			sched := newScheduler(0, 100)
			sched.setSlots(message.Mapper, slots)
			startJob(sched, tasks.Job{URLs: pagesOf("a.example", c.pages)})
			out, _ := sched.release(epoch)

			began, linger := time.Now(), sched.beginLinger(time.After(c.due))
			for _, task := range out[:c.answered] {
				finish(task)
			}
			_, hasMore := linger.next(make(chan store.Input))
			testkit.Equal(t, name, []any{hasMore, time.Since(began)}, []any{false, c.want})
		})
	}
}
