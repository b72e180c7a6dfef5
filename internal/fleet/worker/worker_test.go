package worker

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// setup returns a store that has the job "a", whose task "t" has a ticket out.
func setup(t *testing.T, ackWait time.Duration) *store.Store {
	t.Helper()
	logger, _ := testkit.Logger(t)
	q := testkit.Must(store.Open(t.Context(), streams.Config{URL: testkit.NATS(t), AckWait: ackWait, Logger: logger}, nil))
	t.Cleanup(q.Close)
	spec := testkit.Must((&tasks.Job{ID: "a", URL: "a.example"}).Resolve())
	testkit.Check(t, q.Jobs.Put(t.Context(), &message.JobRecord{Spec: spec}))
	testkit.Check(t, q.Tickets.Release(t.Context(), []message.Ticket{{Task: message.Task{Job: "a", ID: "t", URL: spec.URLs[0]}, Need: message.NeedFetch}}))
	return q
}

// serve runs do until the ticket is spent, and returns the task's result as it is stored.
func serve(t *testing.T, q *store.Store, do func(context.Context, *Work) error) *tasks.Result {
	t.Helper()
	handler := func(ctx context.Context, w *Work) Outcome { return OutcomeOf(do(ctx, w)) }
	ctx, stop := context.WithCancel(t.Context())
	var worker sync.WaitGroup
	worker.Go(func() {
		_ = Run(ctx, Config{Store: q, Logger: q.Conn.Logger, Role: message.Mapper, Slots: 2, Handler: handler})
	})
	defer worker.Wait()
	defer stop()
	testkit.Eventually(t, "the ticket is spent", func() bool { return len(testkit.Must(q.Tickets.Outstanding(ctx, 0))) == 0 })
	return testkit.Must(streams.Read[tasks.Result](ctx, q.Conn, streams.TopicOut.Subject("a", "t")))
}

func TestALargeFieldMovesToTheObjectStore(t *testing.T) {
	t.Parallel()
	q, markdown := setup(t, 0), strings.Repeat("é", 1<<20)
	stored := serve(t, q, func(_ context.Context, w *Work) error {
		w.Result.Markdown, w.Result.Text = &markdown, new("short")
		return nil
	})
	blob := stored.Blobs["markdown"]
	testkit.Equal(t, "on NATS", []any{stored.Markdown == nil, *stored.Text, blob.Size, len(blob.SHA256)}, []any{true, "short", len(markdown), 64})
	if string(testkit.Must(q.Conn.Blobs.GetBytes(t.Context(), blob.Object))) != markdown {
		t.Error("the object is not the bare text")
	}
}

func TestATaskThatOutlivesItsWorkersIsBlamed(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	for range maxLosses {
		testkit.Check(t, testkit.Must(q.Conn.Consumers[message.Mapper].Next()).Nak())
	}
	r := serve(t, q, func(context.Context, *Work) error { return errors.New("it ran") })
	testkit.Equal(t, "code", r.Error.Code, tasks.CodeWorkerLost)
}

func TestATaskThatWasAnsweredIsNotRunAgain(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	msg := testkit.Must(q.Conn.Consumers[message.Mapper].Next())
	testkit.Must(q.Results.Put(t.Context(), &tasks.Result{Job: "a", Task: "t", Title: "first"}, store.Notes{}))
	testkit.Check(t, msg.Nak())
	r := serve(t, q, func(context.Context, *Work) error {
		t.Error("it ran again")
		return nil
	})
	testkit.Equal(t, "title", r.Title, "first")
}

func TestHeartbeatsKeepALongTask(t *testing.T) {
	t.Parallel()
	const ackWait = 3 * time.Second
	var runs atomic.Int64
	serve(t, setup(t, ackWait), func(ctx context.Context, _ *Work) error {
		runs.Add(1)
		return stopwatch.Sleep(ctx, ackWait*3/2)
	})
	testkit.Equal(t, "runs", runs.Load(), 1)
}

func TestAPanicFailsOnlyItsTask(t *testing.T) {
	t.Parallel()
	r := serve(t, setup(t, 0), func(context.Context, *Work) error { panic("a bug") })
	testkit.Equal(t, "error", *r.Error, tasks.Error{Code: tasks.CodeInternal, Message: "panic: a bug"})
}

func TestAnOutageThatOutlastsTheTimeoutIsStillAnOutage(t *testing.T) {
	t.Parallel()
	wait := &message.RetryAfter{For: time.Second, Outage: &message.Outage{Origin: "https://a.example"}}
	givenUp := &tasks.Error{Code: tasks.CodeNetwork, Outage: true}
	for _, outcome := range []error{wait, givenUp} {
		s := &server{Config: Config{Handler: func(ctx context.Context, _ *Work) Outcome {
			<-ctx.Done()
			return OutcomeOf(outcome)
		}}}
		got := s.handle(t.Context(), &Work{Spec: &tasks.Job{Timeout: tasks.Duration(time.Millisecond)}})
		testkit.Equal(t, "the outcome", got.Err, outcome)
	}
}
