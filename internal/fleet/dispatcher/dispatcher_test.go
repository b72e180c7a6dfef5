package dispatcher_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/goleak"

	"github.com/trawlfleet/trawl/internal/fleet/dispatcher"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig is a queue on a NATS server of its own.
type rig struct {
	*store.Store
	t   *testing.T
	url string
}

func setup(t *testing.T) *rig {
	t.Helper()
	return setupAt(t, testkit.NATS(t))
}

func setupAt(t *testing.T, url string) *rig {
	t.Helper()
	logger, _ := testkit.Logger(t)
	r := &rig{t: t, url: url}
	r.Store = testkit.Must(store.Open(t.Context(), streams.Config{URL: r.url, Logger: logger}, nil))
	t.Cleanup(r.Close)
	return r
}

// run runs a service until stop is called or the test ends.
func (r *rig) run(service func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := service(ctx); err != nil {
			r.t.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) dispatch() (log *testkit.Buffer, stop func()) {
	logger, log := testkit.Logger(r.t)
	cfg := dispatcher.Config{Store: r.Store, Rules: r.Rules, SweepInterval: 50 * time.Millisecond, CancelGrace: time.Millisecond, Logger: logger}
	return log, r.run(dispatcher.New(cfg).Run)
}

func (r *rig) work(do func(context.Context, *worker.Work) error) {
	handler := func(ctx context.Context, w *worker.Work) worker.Outcome { return worker.OutcomeOf(do(ctx, w)) }
	r.run(func(ctx context.Context) error {
		return worker.Run(ctx, worker.Config{Store: r.Store, Logger: slog.New(slog.DiscardHandler), Role: message.Mapper, Slots: 4, Handler: handler})
	})
}

// submit submits the job "a", whose first page does not go alone.
func (r *rig) submit(urls ...string) {
	receipt := testkit.Must(r.Jobs.Submit(r.t.Context(), &tasks.Job{ID: "a", URLs: urls, Session: tasks.SessionPage}))
	testkit.Must(r.Jobs.Verdict(r.t.Context(), receipt))
}

func (r *rig) summary() *tasks.Summary {
	ctx, cancel := context.WithTimeout(r.t.Context(), testkit.Timeout)
	defer cancel()
	return testkit.Must(r.Results.Each(ctx, "a", true, func(*tasks.Result) error { return nil }))
}

func (r *rig) awaitTickets(n int) {
	testkit.Eventually(r.t, "tickets are out", func() bool { return len(testkit.Must(r.Tickets.Outstanding(r.t.Context(), 0))) == n })
}

func (r *rig) jetStream() jetstream.JetStream {
	conn := testkit.Must(nats.Connect(r.url))
	r.t.Cleanup(conn.Close)
	return testkit.Must(jetstream.New(conn))
}

func succeed(context.Context, *worker.Work) error { return nil }

func TestAStandbyTakesOverWithoutRepeatingWork(t *testing.T) {
	t.Parallel()
	r := setup(t)
	_, stopLeader := r.dispatch()
	r.submit("a.example/1", "a.example/2", "a.example/3", "a.example/4", "a.example/5", "a.example/6")
	r.awaitTickets(4)
	standby, _ := r.dispatch()
	testkit.Lacks(t, standby.String(), "dispatching")
	stopLeader()

	var runs testkit.Buffer
	r.work(func(_ context.Context, w *worker.Work) error {
		_, err := runs.Write([]byte(w.URL + "\n"))
		return err
	})
	testkit.Equal(t, "results", r.summary().Tasks, 6)
	testkit.Equal(t, "runs", strings.Count(runs.String(), "\n"), 6)
}

func TestLostTicketsAreReleasedAgain(t *testing.T) {
	t.Parallel()
	r := setup(t)
	r.dispatch()
	r.submit("a.example/1", "a.example/2")
	r.awaitTickets(2)
	testkit.Check(t, testkit.Must(r.jetStream().Stream(t.Context(), "TRAWL_READY")).Purge(t.Context()))
	r.work(succeed)
	testkit.Equal(t, "counts", r.summary().Counts, map[tasks.Status]int{tasks.StatusDone: 2})
}

func TestStrayMessagesStopNothing(t *testing.T) {
	t.Parallel()
	r := setup(t)
	r.dispatch()
	r.submit("a.example/1")
	js := r.jetStream()
	for _, subject := range []string{"trawl.step.a", "trawl.step.a.nobody.x", "trawl.out.a.nobody", "trawl.halt.nobody", "trawl.ready.mapper.a"} {
		testkit.Must(js.Publish(t.Context(), subject, []byte("not JSON")))
	}
	r.work(succeed)
	testkit.Eventually(t, "the job ends", func() bool { return testkit.Must(r.Jobs.Status(t.Context(), "a")).Status == tasks.StatusDone })
}

func TestACanceledJobEndsThoughItsWorkerIsGone(t *testing.T) {
	t.Parallel()
	r := setup(t)
	r.dispatch()
	r.submit("a.example/1", "a.example/2")
	r.awaitTickets(2)
	testkit.Must(testkit.Must(r.jetStream().Consumer(t.Context(), "TRAWL_READY", "mapper")).Next()) // and never answered

	testkit.Check(t, r.Jobs.Cancel(t.Context(), "a"))
	s := r.summary()
	testkit.Equal(t, "summary", []any{s.Status, s.Tasks + s.Unstarted, s.Counts[tasks.StatusDone]}, []any{tasks.StatusCanceled, 2, 0})
}
