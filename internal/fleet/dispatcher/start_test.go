package dispatcher_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const manyURLs = 14_000

// submitMany submits the job "a", and returns once it has a record, which is before it has its tasks.
func (r *rig) submitMany() (receipt uint64) {
	urls := make([]string, manyURLs)
	for i := range urls {
		urls[i] = fmt.Sprint("a.example/", i)
	}
	receipt = testkit.Must(r.Jobs.Submit(r.t.Context(), &tasks.Job{ID: "a", URLs: urls, Session: tasks.SessionPage}))
	for testkit.Must(r.Jobs.Record(r.t.Context(), "a")) == nil {
		continue
	}
	return receipt
}

func TestASmallJobPassesALargeOneThatIsStarting(t *testing.T) {
	t.Parallel()
	r := setup(t)
	urls := strings.Fields(strings.Repeat("a.example/page ", 60_000))
	large := testkit.Must(r.Jobs.Submit(t.Context(), &tasks.Job{ID: "large", URLs: urls}))
	small := testkit.Must(r.Jobs.Submit(t.Context(), &tasks.Job{ID: "small", URL: "b.example"}))
	log, _ := r.dispatch()
	testkit.Must(r.Jobs.Verdict(t.Context(), large))
	testkit.Must(r.Jobs.Verdict(t.Context(), small))
	before, _, _ := strings.Cut(log.String(), "job=large")
	testkit.Contains(t, before, "job=small")
}

func TestAJobIsCanceledWhileItStarts(t *testing.T) {
	t.Parallel()
	r := setup(t)
	r.dispatch()
	r.submitMany()
	testkit.Check(t, r.Jobs.Cancel(t.Context(), "a"))
	summary := r.summary()
	testkit.Equal(t, "the summary", []any{summary.Status, summary.Tasks + summary.Unstarted}, []any{tasks.StatusCanceled, manyURLs})
	r.awaitTickets(0)
}

func TestAStandbyFinishesTheStartOfAJob(t *testing.T) {
	t.Parallel()
	r := setup(t)
	_, stop := r.dispatch()
	receipt := r.submitMany()
	stop()
	r.dispatch()
	testkit.Must(r.Jobs.Verdict(t.Context(), receipt))
	r.awaitTickets(4)
	testkit.Eventually(t, "it has each task once", func() bool { return testkit.Must(r.Jobs.Status(t.Context(), "a")).Open == manyURLs })
}
