package inprocess

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A delta is what a result says of its page's change.
type delta struct {
	Change   tasks.Change
	Diff     map[string]map[string]any
	Previous *shop.Lamp
}

// between returns the delta of a shelf, which is empty if it was sold on neither day.
func between(before, after shop.Shelf) delta {
	switch wasSold, isSold := before.Fate == shop.Sold, after.Fate == shop.Sold; {
	case !wasSold && !isSold:
		return delta{}
	case !wasSold:
		return delta{Change: tasks.ChangeNew}
	case !isSold:
		return delta{Change: tasks.ChangeRemoved, Previous: &before.Lamp}
	case before.Lamp == after.Lamp:
		return delta{Change: tasks.ChangeSame}
	}
	diff := map[string]map[string]any{}
	if before.Price != after.Price {
		diff["/price"] = map[string]any{"from": before.Price, "to": after.Price}
	}
	if before.InStock != after.InStock {
		diff["/in_stock"] = map[string]any{"from": before.InStock, "to": after.InStock}
	}
	return delta{Change: tasks.ChangeChanged, Diff: diff}
}

// unsettle changes a shelf at random. The first stays, since others redirect to it.
func unsettle(r *rand.Rand, i int, s *shop.Shelf) {
	s.AlsoBought, s.Wording = r.IntN(9000), r.IntN(3)
	if r.IntN(6) == 0 {
		s.Price = float64(1000+r.IntN(9000)) / 100
	}
	if r.IntN(6) == 0 {
		s.InStock = !s.InStock
	}
	if r.IntN(8) == 0 {
		s.Layout++
	}
	if s.Fate != shop.Sold && r.IntN(2) == 0 {
		s.Fate = shop.Sold
	} else if i > 0 && r.IntN(8) == 0 {
		s.Fate = shop.Fate(1 + r.IntN(4))
	}
}

func TestChangesAreThoseOfTheData(t *testing.T) {
	t.Parallel()
	const lamps = 50
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, s := rand.New(rand.NewPCG(seed, 0)), newLampShop(t, lamps, everyLamp)
			u := newUser(t).withModel(s.model)
			command := s.command(shop.LampFields, "--name", "lamps", "--since", "last")
			u.job(0, command...)
			for day := 2; day <= 4; day++ {
				want := map[string]delta{"/": {}}
				s.Edit(func(i int, shelf *shop.Shelf) {
					before := *shelf
					unsettle(r, i, shelf)
					want[fmt.Sprint("/p/", i)] = between(before, *shelf)
				})
				s.Reorder(r.Perm(lamps))

				got := map[string]delta{}
				for _, result := range u.job(0, command...).Results {
					var d delta
					testkit.Check(t, json.Unmarshal(testkit.Must(json.Marshal(result)), &d))
					got[pathOf(result.URL)] = d
				}
				testkit.Equal(t, fmt.Sprint("day ", day), got, want)
			}
		})
	}
}

func TestAPageThatChangesHasAUnifiedDiff(t *testing.T) {
	t.Parallel()
	s, u := newLampShop(t, 3, everyLamp), newUser(t)
	u.job(0, "crawl", s.site.URL, "--id", "monday")
	s.Edit(func(i int, shelf *shop.Shelf) {
		shelf.InStock = i != 0
		if i == 2 {
			shelf.Fate = shop.Moved
		}
	})
	feed := u.job(0, "crawl", s.site.URL, "--id", "tuesday", "--since", "monday")
	testkit.Equal(t, "changes", feed.Summary.Changes, map[tasks.Change]int{tasks.ChangeSame: 2, tasks.ChangeChanged: 1, tasks.ChangeRemoved: 1})
	var diff string
	testkit.Check(t, json.Unmarshal(feed.Result(t, s.site.URL+"/p/0").Diff, &diff))
	testkit.Contains(t, diff, "--- monday\n+++ tuesday\n@@ ", "\n-Buy\n+Buy (disabled)\n")
}

func TestARecordThatStopsPassingWhereIsRemoved(t *testing.T) {
	t.Parallel()
	s := newLampShop(t, 2, everyLamp)
	u, command := newUser(t).withModel(s.model), s.command(shop.LampFields, "--where", "in_stock", "--name", "lamps", "--since", "last")
	u.job(0, command...)
	s.Edit(func(i int, shelf *shop.Shelf) { shelf.InStock = i == 0 })
	r := u.job(0, command...).Result(t, s.site.URL+"/p/1")
	testkit.Equal(t, "the result", []any{r.Change, r.Error.Code}, []any{tasks.ChangeRemoved, tasks.CodeNoMatch})
	testkit.Contains(t, string(r.Previous), `"in_stock":true`)
}

func TestAPageThatRedirectsIsRemovedOnce(t *testing.T) {
	t.Parallel()
	s := newLampShop(t, 2, everyLamp)
	u := newUser(t).withModel(s.model)
	command := []string{"scrape", s.site.URL + "/p/0", s.site.URL + "/p/1", "--fields", shop.LampFields, "--name", "lamps", "--since", "last"}
	u.job(0, command...)
	s.Edit(func(i int, shelf *shop.Shelf) { shelf.Fate = []shop.Fate{shop.Sold, shop.Replaced}[i] })
	for _, want := range []tasks.Change{tasks.ChangeRemoved, "", ""} {
		r := u.job(0, command...).Result(t, s.site.URL+"/p/1")
		testkit.Equal(t, "status and change", []any{r.Status, r.Change}, []any{tasks.StatusSkipped, want})
	}
}

func TestAPageThatRedirectsOutOfIncludeIsRemoved(t *testing.T) {
	t.Parallel()
	s := newLampShop(t, 2, everyLamp)
	u, command := newUser(t).withModel(s.model), s.command(shop.LampFields, "--include", "/p/*", "--name", "lamps", "--since", "last")
	u.job(0, command...)
	s.Edit(func(i int, shelf *shop.Shelf) { shelf.Fate = []shop.Fate{shop.Sold, shop.Moved}[i] })
	testkit.Equal(t, "changes", u.job(0, command...).Summary.Changes, map[tasks.Change]int{tasks.ChangeSame: 1, tasks.ChangeRemoved: 1})
}
