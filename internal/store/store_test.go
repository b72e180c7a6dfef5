package store

import (
	"bytes"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"go.uber.org/goleak"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// setup returns a queue that has the job "a", whose task "t" has a ticket out.
func setup(t *testing.T) *Store {
	t.Helper()
	logger, _ := testkit.Logger(t)
	q := testkit.Must(Open(t.Context(), streams.Config{URL: testkit.NATS(t), Logger: logger}, nil))
	t.Cleanup(q.Close)
	spec := testkit.Must((&tasks.Job{ID: "a", URL: "a.example"}).Resolve())
	testkit.Check(t, q.Jobs.Put(t.Context(), &message.JobRecord{Spec: spec}))
	testkit.Check(t, q.Tickets.Release(t.Context(), []message.Ticket{{Task: message.Task{Job: "a", ID: "t", URL: spec.URLs[0]}, Need: message.NeedFetch}}))
	return q
}

func TestOnlyTheFirstResultIsStoredAndHeard(t *testing.T) {
	t.Parallel()
	q := setup(t)
	feed := testkit.Must(q.Conn.NATS.SubscribeSync(tasks.ResultSubject("a", "*")))
	var firsts atomic.Int64
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			if testkit.Must(q.Results.Put(t.Context(), &tasks.Result{Job: "a", Task: "t"}, Notes{})) {
				firsts.Add(1)
			}
		})
	}
	writers.Wait()
	testkit.Must(q.Jobs.PutSummary(t.Context(), &tasks.Summary{Job: "a"}))

	testkit.Equal(t, "writers that came first", firsts.Load(), 1)
	for _, want := range []string{"trawl.results.a.t", "trawl.results.a.done"} {
		testkit.Equal(t, "subject", testkit.Must(feed.NextMsg(testkit.Timeout)).Subject, want)
	}
}

func TestAJournalKeepsWholeEntriesFromOneWriter(t *testing.T) {
	t.Parallel()
	q, ctx := setup(t), t.Context()
	var entries [][]byte
	open := func() *Journal {
		entries = nil
		return testkit.Must(q.logIn("a", &message.Layout{}, 0).OpenJournal(ctx, Place{}, func(entry []byte, _ Place) error {
			entries = append(entries, bytes.Clone(entry))
			return nil
		}))
	}
	large := bytes.Repeat([]byte("0123456789"), 300_000)
	deposed := open()
	testkit.Check(t, open().Append(ctx, large))
	if err := deposed.Append(ctx, []byte("late")); !errors.Is(err, streams.ErrConflict) {
		t.Errorf("a second writer: got %v, want a conflict", err)
	}

	torn := &nats.Msg{Subject: streams.TopicJournal.Subject("a"), Data: []byte("torn"), Header: nats.Header{partHeader: {"0"}, moreHeader: {"true"}}}
	testkit.Must(q.Conn.Publish(ctx, torn))
	testkit.Check(t, open().Append(ctx, []byte("small")))
	open()
	testkit.Equal(t, "entries", entries, [][]byte{large, []byte("small")})
}

func TestSpendingAddsUpAcrossWorkers(t *testing.T) {
	t.Parallel()
	q := setup(t)
	var workers sync.WaitGroup
	for range 20 {
		workers.Go(func() { _ = q.Jobs.Spend(t.Context(), "a", tasks.Usage{Calls: 1, CostUSD: tasks.Dollars(0.1)}) })
	}
	workers.Wait()
	testkit.Equal(t, "spent", testkit.Must(q.Jobs.Spent(t.Context(), "a")), tasks.Usage{Calls: 20, CostUSD: tasks.Dollars(2)})
}
