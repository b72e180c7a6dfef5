package inprocess

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func isCheap(lamp shop.Lamp) bool { return lamp.Price < 50 }

func makeOneIn25Dear(i int, s *shop.Shelf) {
	if i%25 == 24 {
		s.Price = float64(10000+i*379%3900) / 100
	}
}

func cheapLamps(condition string) func(*shop.Lamp) testkit.Answer {
	return func(lamp *shop.Lamp) testkit.Answer {
		if lamp == nil || !isCheap(*lamp) {
			return testkit.Picked(nil, condition)
		}
		return testkit.Picked(lamp, condition)
	}
}

func TestAPromptThatFiltersGivesNoWrongRow(t *testing.T) {
	t.Parallel()
	const prompt = "50ドル未満の商品だけ"
	t.Run("with no condition", func(t *testing.T) {
		t.Parallel()
		s := newLampShop(t, 60, cheapLamps(""))
		s.Edit(makeOneIn25Dear)
		u := newUser(t).withModel(s.model)
		feed := u.job(0, s.command("name,price:number", "--prompt", prompt)...)
		testkit.Equal(t, "prices", pricesIn(t, feed.Results), s.prices(isCheap))
		testkit.Equal(t, "calls", feed.Summary.Usage.Calls, 61)
		testkit.Contains(t, feed.Summary.ModelReason, "picks among like pages", "where")
		testkit.Contains(t, u.run(0, s.command("name,price:number", "--prompt", prompt, "--estimate")...).stdout.String(), "Each page costs a call because the prompt picks")
	})
	t.Run("with one", func(t *testing.T) {
		t.Parallel()
		s := newLampShop(t, 300, cheapLamps("price < 50"))
		s.Edit(makeOneIn25Dear)
		feed := newUser(t).withModel(s.model).job(0, s.command("name,price:number", "--prompt", prompt)...)
		testkit.Equal(t, "prices", pricesIn(t, feed.Results), s.prices(isCheap))
		if calls := feed.Summary.Usage.Calls; calls > 100 {
			t.Errorf("%d calls", calls)
		}
	})
}

func TestWhereFiltersForFree(t *testing.T) {
	t.Parallel()
	s := newLampShop(t, 200, everyLamp)
	s.Edit(makeOneIn25Dear)
	u := newUser(t).withModel(s.model)
	feed := u.job(0, s.command("name,price:number", "--where", "price < 50")...)
	testkit.Equal(t, "prices", pricesIn(t, feed.Results), s.prices(isCheap))
	dear := feed.Result(t, s.site.URL+"/p/199")
	testkit.Equal(t, "a page that fails", []any{dear.Status, dear.Error.Code, len(dear.Data), len(dear.Evidence)}, []any{tasks.StatusSkipped, tasks.CodeNoMatch, 0, 0})
	if sum := feed.Summary; sum.Usage.Calls > 20 || sum.ByVia[tasks.ViaModel]+sum.ByVia[tasks.ViaRecipe] != 192 {
		t.Errorf("the summary: %s", testkit.Must(json.Marshal(sum)))
	}

	testkit.Contains(t, u.run(2, s.command("name,price:number", "--where", "prize < 50")...).stderr.String(), "where: ", "'prize'")
	testkit.Contains(t, u.run(2, "crawl", s.site.URL, "--where", "price < 50").stderr.String(), "where: needs a schema")
}

func TestWhereLeavesRecordsOutOfAList(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "<li>Rope, $70<li>Net, $12<li>Hook"})
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer {
		return testkit.Found(json.RawMessage(`[{"name":"Rope","price":70},{"name":"Net","price":12},{"name":"Hook","price":3}]`))
	})
	u := newUser(t).withModel(model)
	for _, command := range [][]string{{"scrape", site.URL}, {"agent", site.URL, "What is for sale?"}} {
		r := u.job(0, append(command, "--fields", "name,price:number", "--list", "--where", "price < 50 || name == 'Hook'")...).Results[0]
		testkit.Equal(t, "data", string(r.Data), `[{"name":"Net","price":12},{"name":"Hook","price":null}]`)
		testkit.Equal(t, "evidence", slices.Sorted(maps.Keys(r.Evidence)), []string{"/0/name", "/0/price", "/1/name"})
		testkit.Contains(t, r.Evidence["/0/price"].Text, "$12")
		testkit.Equal(t, "rejected", r.Rejected, map[string]json.RawMessage{"/1/price": json.RawMessage("3")})
	}
}
