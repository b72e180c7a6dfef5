package store

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/goleak"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// setup returns a queue that has the job "a", whose task "t" has a ticket out.
func setup(t *testing.T, ackWait time.Duration) *Queue {
	t.Helper()
	logger, _ := testkit.Logger(t)
	q := testkit.Must(Open(t.Context(), Config{URL: testkit.NATS(t), AckWait: ackWait, Logger: logger}))
	t.Cleanup(q.Close)
	spec := testkit.Must((&tasks.Job{ID: "a", URL: "a.example"}).Resolve())
	testkit.Check(t, q.PutJob(t.Context(), &JobRecord{Spec: spec}))
	testkit.Check(t, q.Release(t.Context(), []Ticket{{Task: Task{Job: "a", ID: "t", URL: spec.URLs[0]}, Need: NeedFetch}}))
	return q
}

// serve runs handler until the ticket is spent, and returns the task's result as it is stored.
func serve(t *testing.T, q *Queue, handler Handler) *tasks.Result {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	var worker sync.WaitGroup
	worker.Go(func() { _ = q.Serve(ctx, ServeConfig{Role: Mapper, Slots: 2, Handler: handler}) })
	defer worker.Wait()
	defer stop()
	testkit.Eventually(t, "the ticket is spent", func() bool { return len(testkit.Must(q.Outstanding(ctx))) == 0 })
	return testkit.Must(read[tasks.Result](ctx, q, topicOut.subject("a", "t")))
}

func TestOnlyTheFirstResultIsStoredAndHeard(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	feed := testkit.Must(q.conn.SubscribeSync(tasks.ResultSubject("a", "*")))
	var firsts atomic.Int64
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			if testkit.Must(q.PutResult(t.Context(), &tasks.Result{Job: "a", Task: "t"})) {
				firsts.Add(1)
			}
		})
	}
	writers.Wait()
	testkit.Must(q.PutSummary(t.Context(), &tasks.Summary{Job: "a"}))

	testkit.Equal(t, "writers that came first", firsts.Load(), 1)
	for _, want := range []string{"trawl.results.a.t", "trawl.results.a.done"} {
		testkit.Equal(t, "subject", testkit.Must(feed.NextMsg(testkit.Patience)).Subject, want)
	}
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
	if string(testkit.Must(q.blobs.GetBytes(t.Context(), blob.Object))) != markdown {
		t.Error("the object is not the bare text")
	}
}

func TestATaskThatOutlivesItsWorkersIsBlamed(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	for range maxLosses {
		testkit.Check(t, testkit.Must(q.consumers[Mapper].Next()).Nak())
	}
	r := serve(t, q, func(context.Context, *Work) error { return errors.New("it ran") })
	testkit.Equal(t, "code", r.Error.Code, tasks.CodeWorkerLost)
}

func TestATaskThatWasAnsweredIsNotRunAgain(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	msg := testkit.Must(q.consumers[Mapper].Next())
	testkit.Must(q.PutResult(t.Context(), &tasks.Result{Job: "a", Task: "t", Title: "first"}))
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

func TestAJournalKeepsWholeEntriesFromOneWriter(t *testing.T) {
	t.Parallel()
	q, ctx := setup(t, 0), t.Context()
	var entries [][]byte
	open := func() *Journal {
		entries = nil
		return testkit.Must(q.OpenJournal(ctx, "a", func(entry []byte) error {
			entries = append(entries, bytes.Clone(entry))
			return nil
		}))
	}
	large := bytes.Repeat([]byte("0123456789"), 300_000)
	deposed := open()
	testkit.Check(t, open().Append(ctx, large))
	if err := deposed.Append(ctx, []byte("late")); !errors.Is(err, errConflict) {
		t.Errorf("a second writer: got %v, want a conflict", err)
	}

	torn := &nats.Msg{Subject: topicJournal.subject("a"), Data: []byte("torn"), Header: nats.Header{partHeader: {"0"}, moreHeader: {"true"}}}
	testkit.Must(q.publish(ctx, torn))
	testkit.Check(t, open().Append(ctx, []byte("small")))
	open()
	testkit.Equal(t, "entries", entries, [][]byte{large, []byte("small")})
}

func TestSpendingAddsUpAcrossWorkers(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	var workers sync.WaitGroup
	for range 20 {
		workers.Go(func() { _ = q.Spend(t.Context(), "a", tasks.Usage{Calls: 1, CostUSD: tasks.Dollars(0.1)}) })
	}
	workers.Wait()
	testkit.Equal(t, "spent", testkit.Must(q.Spent(t.Context(), "a")), tasks.Usage{Calls: 20, CostUSD: tasks.Dollars(2)})
}

func TestANewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	q := setup(t, 0)
	service := q.cfg
	service.Wait = true
	for name := range q.js.StreamNames(t.Context()).Name() {
		cfg := testkit.Must(q.streamInfo(t.Context(), name)).Config
		testkit.Equal(t, "the format of "+name, cfg.Metadata[formatKey], format)
		cfg.Metadata[formatKey] = "99"
		testkit.Must(q.js.UpdateStream(t.Context(), cfg))
		_, err := Open(t.Context(), service)
		testkit.Fails(t, err, name, `format "99"`, "upgrade Trawl")
		cfg.Metadata[formatKey] = format
		testkit.Must(q.js.UpdateStream(t.Context(), cfg))
	}
}
