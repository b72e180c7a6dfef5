package store

import (
	"context"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func stepOf(t *testing.T, q *Queue) *Step {
	t.Helper()
	return testkit.Must(read[Step](t.Context(), q, topicStep.subject("a", "t", "0")))
}

func TestASuspectGoesBackToTheDispatcher(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	for range suspectLosses {
		testkit.Check(t, testkit.Must(q.consumers[Mapper].Next()).Nak())
	}
	testkit.Equal(t, "result", serve(t, q, func(context.Context, *Work) error { return nil }), nil)
	testkit.Equal(t, "step", stepOf(t, q), &Step{Next: NeedFetch, Tries: Tries{Lost: suspectLosses}})
}

func TestAWorkerThatIsStoppedIsNoLoss(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	ctx, stop := context.WithCancel(t.Context())
	testkit.Check(t, q.Serve(ctx, ServeConfig{Role: Mapper, Slots: 1, Handler: func(ctx context.Context, _ *Work) error {
		stop()
		<-ctx.Done()
		return ctx.Err()
	}}))
	testkit.Equal(t, "step", stepOf(t, q), &Step{Next: NeedFetch})
}

func TestADeadBrowserIsALoss(t *testing.T) {
	t.Parallel()
	q, crash := setup(t, 0), tasks.Errorf(tasks.CodeBrowser, "it crashed")
	handler := func(context.Context, *Work) error { return &Lost{crash} }
	testkit.Equal(t, "the first result", serve(t, q, handler), nil)
	testkit.Equal(t, "step", stepOf(t, q), &Step{Next: NeedFetch, Tries: Tries{Lost: 1}})

	last := Ticket{Task: Task{Job: "a", ID: "t"}, Need: NeedFetch, Stage: 1, Tries: Tries{Lost: maxLosses - 1}}
	testkit.Check(t, q.Release(t.Context(), []Ticket{last}))
	testkit.Equal(t, "the last", serve(t, q, handler).Error, crash)
}

func TestAStartedTaskOfAHaltedJobGetsAResult(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	testkit.Check(t, testkit.Must(q.consumers[Mapper].Next()).Nak())
	testkit.Check(t, q.Cancel(t.Context(), "a"))
	testkit.Equal(t, "status", serve(t, q, func(context.Context, *Work) error { return nil }).Status, tasks.StatusCanceled)
}

func TestATicketOfAnEarlierJobOfTheSameIDIsDropped(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	testkit.Check(t, q.ready.Purge(t.Context()))
	testkit.Check(t, q.Release(t.Context(), []Ticket{{Task: Task{Job: "a", ID: "t"}, Need: NeedFetch, Receipt: 7}}))
	testkit.Equal(t, "result", serve(t, q, func(context.Context, *Work) error { return nil }), nil)
}

func TestAPulseCountsOnlyLongGaps(t *testing.T) {
	t.Parallel()
	p := pulse{last: time.Now().Add(-time.Minute)}
	first := p.stalled()
	if p.last = time.Now().Add(time.Hour); first < time.Minute || p.stalled() != first {
		t.Errorf("stalled for %s, and then for %s", first, p.stalled())
	}
}
