package recipe_test

import (
	"fmt"
	"testing"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
)

func shopFleet(t *testing.T, cfg shop.Config, slots int) (*fleet, *shop.Shop) {
	t.Helper()
	s, f := shop.New(cfg), newFleet(t, shop.Schema, slots)
	f.fetch = func(path string) *page.Page { return parse(path, string(s.Page(path))) }
	f.model = s.Answer
	return f, s
}

func TestCostGrowsWithTemplatesNotPages(t *testing.T) {
	t.Parallel()
	f, s := shopFleet(t, shop.Config{Pages: 300, Seed: 1, JSONLD: true}, 32)
	first, second := f.run(s.Paths()), f.run(s.Paths())
	atMost(t, "calls of the first job", first.calls, 40)
	atMost(t, "calls of the second job", second.calls, 10)
	testkit.Equal(t, "wrong results", append(first.wrong(f.model), second.wrong(f.model)...), nil)
	testkit.Equal(t, "retirements", append(first.retired, second.retired...), nil)
}

func TestARedesignLetsFewWrongResultsOut(t *testing.T) {
	t.Parallel()
	for seed, strike := range shop.Strikes() {
		share, linked := []float64{0.2, 1}[seed%2], seed%3 == 0
		t.Run(fmt.Sprintf("%s on %v with JSON-LD %v", strike, share, linked), func(t *testing.T) {
			t.Parallel()
			f, s := shopFleet(t, shop.Config{Pages: 300, Seed: uint64(seed), JSONLD: linked}, 8)
			paths := s.PathsOf(seed)
			f.run(paths[:25])
			s.Redesign(shop.Redesign{Strike: strike, Share: share})
			j := f.run(paths[25:65])
			testkit.Equal(t, "wrong results", j.wrong(f.model), nil)
			atMost(t, "calls to learn it again", j.calls, 15)
		})
	}
}

func TestOneWrongAnswerDoesNotPoisonARecipe(t *testing.T) {
	t.Parallel()
	for i, c := range []struct {
		name    string
		mistake func(shop.Product) any
	}{
		{"an invented price", func(p shop.Product) any { p.Price += 0.37; return p }},
		{"another number", func(p shop.Product) any { p.Price = 50; return p }},
		{"another text", func(p shop.Product) any { p.Name = "Harbour Goods"; return p }},
		{"a missed value", func(p shop.Product) any { p.Brand = ""; return p }},
		{"no match", func(shop.Product) any { return nil }},
	} {
		for _, nth := range []int{1 + i%3, 5} { // while learning, and once the recipe is in use
			t.Run(fmt.Sprint(c.name, " in answer ", nth), func(t *testing.T) {
				t.Parallel()
				f, s := shopFleet(t, shop.Config{Pages: 300, Seed: uint64(nth)}, 8)
				truth, answers := f.model, 0
				f.model = func(path string) any {
					if p, ok := s.Truth(path); ok {
						answers++
						if answers == nth {
							return c.mistake(p)
						}
					}
					return truth(path)
				}
				j := f.run(s.PathsOf(i)[:40])
				testkit.Equal(t, "the mistake was made", answers >= nth, true)
				testkit.Equal(t, "wrong results", j.wrong(truth), nil)
				testkit.Equal(t, "retirements", j.retired, nil)
				atMost(t, "calls", j.calls, 18)
			})
		}
	}
}

func TestListsOfRecords(t *testing.T) {
	t.Parallel()
	s, f := shop.New(shop.Config{Pages: 600, Seed: 3}), newFleet(t, shop.ListSchema, 8)
	f.fetch = func(path string) *page.Page { return parse(path, string(s.Page(path))) }
	f.model = func(path string) any { return s.Offers(path) }
	j := f.run(s.Paths()[1:25])
	testkit.Equal(t, "wrong results", j.wrong(f.model), nil)
	atMost(t, "calls", j.calls, 10)
	for _, d := range j.byRecipe {
		testkit.Equal(t, "action, and pieces of evidence", []any{d.Action, d.Evidence["/17/sku"].Text != ""}, []any{recipe.Apply, true})
	}
}
