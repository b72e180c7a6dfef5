package inprocess

import (
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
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

// heldAtCorrections returns a shop whose last stretch is wrong. Its model holds its
// answers from the second page of that stretch on, and so stops the job amid its corrections.
func heldAtCorrections(t *testing.T) (s lampShop, held <-chan struct{}, release func()) {
	t.Helper()
	reached, released := make(chan struct{}), make(chan struct{})
	reach, release := sync.OnceFunc(func() { close(reached) }), sync.OnceFunc(func() { close(released) })
	var calls atomic.Int64
	s = newLampShop(t, 60, func(lamp *shop.Lamp) testkit.Answer {
		if lamp != nil && lamp.Name >= "Lamp L0050" && calls.Add(1) > 1 {
			reach()
			<-released
		}
		return everyLamp(lamp)
	})
	t.Cleanup(release)
	s.Edit(func(i int, shelf *shop.Shelf) { shelf.Swapped = i >= 50 })
	return s, reached, release
}

func TestCorrectionsGoOnAfterAnInterruption(t *testing.T) {
	t.Parallel()
	s, held, release := heldAtCorrections(t)
	u, command := newUser(t).withModel(s.model), s.command("name,price:number", "--id", "lamps", "--audit", "0.000001", "--concurrency", "1")
	c := u.start(append(command, "--json")...)
	testkit.Receive(t, "a correction", held)
	c.interrupt()
	testkit.Lacks(t, c.exits(130).stdout.String(), `"price":4.95`)
	release()
	testkit.Equal(t, "prices", pricesIn(t, u.job(0, command...).Results), s.prices(anyLamp))
}

func TestARetryTakesUpTheCorrectionsThatWereLeft(t *testing.T) {
	t.Parallel()
	s, held, release := heldAtCorrections(t)
	u := newUser(t).withModel(s.model).serve("--concurrency", "1")
	u.run(0, s.command("name,price:number", "--id", "lamps", "--audit", "0.000001", "--detach")...)
	testkit.Receive(t, "a correction", held)
	u.run(0, "cancel", "lamps")
	first := u.job(3, "results", "lamps", "--follow")
	testkit.Equal(t, "complete", first.Summary.Complete, false)
	release()

	prices := pricesIn(t, first.Results)
	maps.Copy(prices, pricesIn(t, u.job(0, "retry", "lamps").Results))
	testkit.Equal(t, "prices", prices, s.prices(anyLamp))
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

func TestAModelThatFailsOnManyPagesLeavesTheJobIncomplete(t *testing.T) {
	t.Parallel()
	for oneIn, status := range map[int]int{3: 3, 30: 0} {
		s := newLampShop(t, 30, func(lamp *shop.Lamp) testkit.Answer {
			if lamp != nil && testkit.Must(strconv.Atoi(lamp.Name[len("Lamp L"):]))%oneIn == 2 {
				return testkit.Say("la la la")
			}
			return everyLamp(lamp)
		})
		summary := newUser(t).withModel(s.model).job(status, s.command("name,price:number", "--learn=false", "--concurrency", "1")...).Summary
		testkit.Equal(t, "complete", summary.Complete, status == 0)
	}
}
