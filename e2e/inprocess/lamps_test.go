package inprocess

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A lampShop is a shop that a test edits, with a model that reads it rightly.
type lampShop struct {
	*shop.Lamps
	site  *testkit.Site
	model *testkit.Model
}

// newLampShop has the model answer as answer says. lamp is nil for a page without one.
func newLampShop(t *testing.T, n int, answer func(lamp *shop.Lamp) testkit.Answer) lampShop {
	t.Helper()
	s := lampShop{Lamps: shop.NewLamps(n)}
	s.site = testkit.NewSite(t, s.Lamps)
	s.model = testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if lamp, ok := s.Truth(pathOf(r.URL())); ok {
			return answer(&lamp)
		}
		return answer(nil)
	})
	return s
}

func everyLamp(lamp *shop.Lamp) testkit.Answer {
	if lamp == nil {
		return testkit.NotFound()
	}
	return testkit.Found(lamp)
}

func (s lampShop) command(fields string, args ...string) []string {
	return append([]string{"crawl", s.site.URL, "--fields", fields, "--render", "never", "--limit", "0"}, args...)
}

// prices returns the price of each lamp that is sold and that wanted takes, by its name.
func (s lampShop) prices(wanted func(shop.Lamp) bool) map[string]float64 {
	prices := map[string]float64{}
	s.Edit(func(_ int, shelf *shop.Shelf) {
		if shelf.Fate == shop.Sold && wanted(shelf.Lamp) {
			prices[shelf.Name] = shelf.Price
		}
	})
	return prices
}

func anyLamp(shop.Lamp) bool { return true }

// pricesIn returns the same for the records among some results, of which no two may share a URL.
func pricesIn(t *testing.T, results []*tasks.Result) map[string]float64 {
	t.Helper()
	prices := map[string]float64{}
	var urls []string
	for _, r := range results {
		if slices.Contains(urls, r.URL) {
			t.Errorf("there are two results for %s", r.URL)
		}
		urls = append(urls, r.URL)
		if r.Status == tasks.StatusDone {
			var lamp shop.Lamp
			testkit.Check(t, json.Unmarshal(r.Data, &lamp))
			prices[lamp.Name] = lamp.Price
		}
	}
	return prices
}
