package recipe_test

import (
	"fmt"
	"testing"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/recipe"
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
	for seed, slots := range []int{8, 32} {
		t.Run(fmt.Sprint(slots, " slots"), func(t *testing.T) {
			t.Parallel()
			f, s := shopFleet(t, shop.Config{Pages: 5000, Seed: uint64(seed), JSONLD: seed == 1}, slots)
			first, second := f.run(s.Paths()), f.run(s.Paths())
			atMost(t, "calls of the first job", first.calls, 75)
			atMost(t, "calls of the second job", second.calls, 35)
			testkit.Equal(t, "wrong results", append(first.wrong(f.model), second.wrong(f.model)...), nil)
			testkit.Equal(t, "retirements", append(first.retired, second.retired...), nil)
		})
	}
}

func TestARedesignLetsFewWrongResultsOut(t *testing.T) {
	t.Parallel()
	for seed, strike := range shop.Strikes() {
		for _, share := range []float64{1, 0.2} {
			for _, linked := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s on %v with JSON-LD %v", strike, share, linked), func(t *testing.T) {
					t.Parallel()
					f, s := shopFleet(t, shop.Config{Pages: 600, Seed: uint64(seed), JSONLD: linked}, 32)
					f.run(s.Paths()[:300])
					s.Redesign(shop.Redesign{Strike: strike, Share: share})
					j := f.run(s.Paths()[300:])
					testkit.Equal(t, "wrong results", j.wrong(f.model), nil)
					atMost(t, "calls to learn it again", j.calls, 45)
				})
			}
		}
	}
}

func TestOneWrongAnswerDoesNotPoisonARecipe(t *testing.T) {
	t.Parallel()
	mistakes := map[string]func(shop.Product) any{
		"an invented price": func(p shop.Product) any { p.Price += 0.37; return p },
		"another number":    func(p shop.Product) any { p.Price = 50; return p },
		"another text":      func(p shop.Product) any { p.Name = "Harbour Goods"; return p },
		"a missed value":    func(p shop.Product) any { p.Brand = ""; return p },
		"no match":          func(shop.Product) any { return nil },
	}
	for name, mistake := range mistakes {
		for _, nth := range []int{1, 2, 3, 8, 16} {
			t.Run(fmt.Sprint(name, " in answer ", nth), func(t *testing.T) {
				t.Parallel()
				f, s := shopFleet(t, shop.Config{Pages: 300, Seed: uint64(nth)}, 8)
				truth, answers := f.model, 0
				f.model = func(path string) any {
					if p, ok := s.Truth(path); ok {
						if answers++; answers == nth {
							return mistake(p)
						}
					}
					return truth(path)
				}
				j := f.run(s.Paths())
				testkit.Equal(t, "wrong results", j.wrong(truth), nil)
				testkit.Equal(t, "retirements", j.retired, nil)
				atMost(t, "calls", j.calls, 50)
			})
		}
	}
}

func TestListsOfRecords(t *testing.T) {
	t.Parallel()
	s, f := shop.New(shop.Config{Pages: 2000, Seed: 3}), newFleet(t, shop.ListSchema, 8)
	f.fetch = func(path string) *page.Page { return parse(path, string(s.Page(path))) }
	f.model = func(path string) any { return s.Offers(path) }
	j := f.run(s.Paths()[1:90])
	testkit.Equal(t, "wrong results", j.wrong(f.model), nil)
	atMost(t, "calls", j.calls, 10)
	for _, d := range j.byRecipe {
		testkit.Equal(t, "action, and pieces of evidence", []any{d.Action, d.Evidence["/17/sku"].Text != ""}, []any{recipe.Apply, true})
	}
}
