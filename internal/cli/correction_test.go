package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// swappedFrom returns a shop whose later pages have two values swapped, which only a model can tell.
func swappedFrom(t *testing.T, first, pages int) lampShop {
	t.Helper()
	s := newLampShop(t, pages, everyLamp)
	s.Edit(func(i int, shelf *shop.Shelf) { shelf.Swapped = i >= first })
	return s
}

func TestResultsInDoubtAreReadAgain(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]int{"halfway": 100, "in the last stretch": 190} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := swappedFrom(t, first, 200)
			// One page at a time, so that no audit of an earlier page comes after a later one.
			u := newUser(t).withModel(s.model).serve("--concurrency", "1")
			live := subscribe(t, u, "trawl.results.lamps.*")
			path := filepath.Join(t.TempDir(), "lamps.jsonl")
			feed := u.job(0, s.command("name,price:number", "--id", "lamps", "--name", "lamps", "-o", path)...)

			want := s.prices(anyLamp)
			testkit.Equal(t, "prices on standard output", pricesIn(t, feed.Results), want)
			testkit.Equal(t, "prices in the record", pricesIn(t, u.job(0, "results", "lamps").Results), want)
			saved := string(testkit.Must(os.ReadFile(path)))
			testkit.Equal(t, "lines in the file, and wrong prices", []int{strings.Count(saved, "\n"), strings.Count(saved, `"price":4.95`)}, []int{201, 0})
			sum := feed.Summary
			testkit.Equal(t, "counts", []int{sum.Tasks, sum.Counts[tasks.StatusDone], sum.ByVia[tasks.ViaModel] + sum.ByVia[tasks.ViaRecipe]}, []int{201, 200, 200})
			testkit.Equal(t, "calls", int(sum.Usage.Calls), len(s.model.Requests()))

			heard := live()
			testkit.Equal(t, "prices on the live subject", pricesIn(t, heard.Results), want)
			testkit.Equal(t, "results that were printed and then corrected", len(feed.Replaced), 0)
			if len(sum.Doubts) == 0 {
				t.Errorf("%d corrections, and the doubts %v", len(heard.Replaced), sum.Doubts)
			}

			again := u.job(0, s.command("name,price:number", "--name", "lamps", "--since", "last")...)
			testkit.Equal(t, "the next run's changes", again.Summary.Changes, map[tasks.Change]int{tasks.ChangeSame: 200})
		})
	}
}

func TestTheLastAuditLeavesNoTraceWhenItPasses(t *testing.T) {
	t.Parallel()
	s := newLampShop(t, 100, everyLamp)
	u := newUser(t).withModel(s.model).serve()
	live := subscribe(t, u, "trawl.results.lamps.*")
	sum := u.job(0, s.command("name,price:number", "--id", "lamps", "--audit", "0.000001")...).Summary
	testkit.Equal(t, "results on the live subject, and doubts", []int{len(live().Results), len(sum.Doubts)}, []int{101, 0})
	testkit.Equal(t, "requests", len(s.site.Hits()), 102)
	testkit.Equal(t, "calls", int(sum.Usage.Calls), len(s.model.Requests()))
}

// subscribe returns a function that waits for a job's summary on a subject, and returns all that was heard.
func subscribe(t *testing.T, u *user, subject string) func() *testkit.Feed {
	t.Helper()
	conn := testkit.Must(nats.Connect(u.env["NATS_URL"]))
	t.Cleanup(conn.Close)
	var heard testkit.Buffer
	ended := make(chan struct{})
	end := sync.OnceFunc(func() { close(ended) })
	testkit.Must(conn.Subscribe(subject, func(msg *nats.Msg) {
		_, _ = heard.Write(append(msg.Data, '\n'))
		if strings.HasSuffix(msg.Subject, "."+tasks.SummaryToken) {
			end()
		}
	}))
	testkit.Check(t, conn.Flush())
	return func() *testkit.Feed {
		testkit.Receive(t, "the summary", ended)
		return testkit.ParseFeed(t, heard.String())
	}
}
