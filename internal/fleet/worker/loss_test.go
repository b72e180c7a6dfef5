package worker

import (
	"context"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func stepOf(t *testing.T, q *store.Store) *message.Step {
	t.Helper()
	return testkit.Must(streams.Read[message.Step](t.Context(), q.Conn, streams.TopicStep.Subject("a", "t", "0")))
}

func TestASuspectGoesBackToTheDispatcher(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	for range message.SuspectLosses {
		testkit.Check(t, testkit.Must(q.Conn.Consumers[message.Mapper].Next()).Nak())
	}
	testkit.Equal(t, "result", serve(t, q, func(context.Context, *Work) error { return nil }), nil)
	testkit.Equal(t, "step", stepOf(t, q), &message.Step{Next: message.NeedFetch, Tries: message.Tries{Lost: message.SuspectLosses}})
}

func TestAWorkerThatIsStoppedIsNoLoss(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	ctx, stop := context.WithCancel(t.Context())
	testkit.Check(t, Run(ctx, Config{Store: q, Logger: q.Conn.Logger, Role: message.Mapper, Slots: 1, Handler: func(ctx context.Context, _ *Work) Outcome {
		stop()
		<-ctx.Done()
		return OutcomeOf(ctx.Err())
	}}))
	testkit.Equal(t, "step", stepOf(t, q), &message.Step{Next: message.NeedFetch})
}

func TestADeadBrowserIsALoss(t *testing.T) {
	t.Parallel()
	q, crash := setup(t, 0), tasks.Errorf(tasks.CodeBrowser, "it crashed")
	handler := func(context.Context, *Work) error { return &Lost{crash} }
	testkit.Equal(t, "the first result", serve(t, q, handler), nil)
	testkit.Equal(t, "step", stepOf(t, q), &message.Step{Next: message.NeedFetch, Tries: message.Tries{Lost: 1}})

	last := message.Ticket{Task: message.Task{Job: "a", ID: "t"}, Need: message.NeedFetch, Stage: 1, Tries: message.Tries{Lost: maxLosses - 1}}
	testkit.Check(t, q.Tickets.Release(t.Context(), []message.Ticket{last}))
	testkit.Equal(t, "the last", serve(t, q, handler).Error, crash)
}

func TestAStartedTaskOfAHaltedJobGetsAResult(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	testkit.Check(t, testkit.Must(q.Conn.Consumers[message.Mapper].Next()).Nak())
	testkit.Check(t, q.Jobs.Cancel(t.Context(), "a"))
	testkit.Equal(t, "status", serve(t, q, func(context.Context, *Work) error { return nil }).Status, tasks.StatusCanceled)
}

func TestATicketOfAnEarlierJobOfTheSameIDIsDropped(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	testkit.Check(t, q.Conn.Ready.Purge(t.Context()))
	testkit.Check(t, q.Tickets.Release(t.Context(), []message.Ticket{{Task: message.Task{Job: "a", ID: "t"}, Need: message.NeedFetch, Receipt: 7}}))
	testkit.Equal(t, "result", serve(t, q, func(context.Context, *Work) error { return nil }), nil)
}

func TestAPulseCountsOnlyLongGaps(t *testing.T) {
	t.Parallel()
	p := freezeDetector{last: time.Now().Add(-time.Minute)}
	first := p.frozenFor()
	p.last = time.Now().Add(time.Hour)
	if first < time.Minute || p.frozenFor() != first {
		t.Errorf("stalled for %s, and then for %s", first, p.frozenFor())
	}
}
