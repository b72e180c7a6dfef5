package recipe_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
)

// filtering returns a fleet whose prompt wants the lamps among pages that all have related products.
func filtering(t *testing.T, isLamp func(n int) bool) *fleet {
	t.Helper()
	f := newFleet(t, product, 8)
	f.book = testkit.Must(recipe.New("shop.example", "Lamps only", json.RawMessage(product)))
	f.selects = new(false) // wrongly, which leaves the signs on the pages
	at := func(path string) (string, any) {
		var n int
		testkit.Must(fmt.Sscanf(path, "/p/%d", &n))
		r := rand.New(rand.NewPCG(1, uint64(n)))
		html, data := priced("$%.2f", 1)(r)
		html += "<ul>" + strings.Repeat(fmt.Sprintf(`<li><a href="/p/%d">Also the %s</a>`, n+1, word(r)), 8) + "</ul>"
		if isLamp(n) {
			return html + "<p>Kind: <b>Lamp</b>", data
		}
		return html + "<p>Kind: <b>" + word(r) + "</b>", nil
	}
	f.fetch = func(path string) *page.Page { html, _ := at(path); return parse(path, html) }
	f.model = func(path string) any { _, data := at(path); return data }
	return f
}

func TestARareMatchIsNotSkipped(t *testing.T) {
	t.Parallel()
	f := filtering(t, func(n int) bool { return n%15 == 14 })
	for range 2 {
		testkit.Equal(t, "wrong results", f.run(numbered(0, 45)).wrong(f.model), nil)
	}
}

func TestARarePageThatDoesNotMatchIsNoRecord(t *testing.T) {
	t.Parallel()
	f := filtering(t, func(n int) bool { return n%20 != 19 })
	j := f.run(numbered(0, 80))
	testkit.Equal(t, "wrong results", j.wrong(f.model), nil)
	atMost(t, "calls", j.calls, 14)
}

func TestListingsStopCostingCallsBeforeAnyMatchIsKnown(t *testing.T) {
	t.Parallel()
	f, s := shopFleet(t, shop.Config{Pages: 900}, 8)
	atMost(t, "calls", f.run(s.Paths()[1:41]).calls, 10)
}

func TestPagesThatLackedAValueDoNotStopLearning(t *testing.T) {
	t.Parallel()
	discontinued := 10 // in ten
	f := generated(t, product, func(r *rand.Rand) (string, any) {
		if r.IntN(10) < discontinued {
			return "<h1>" + word(r) + "</h1><span class=price>Discontinued</span><p>Good to have.", nil
		}
		return priced("$%.2f", 1)(r)
	})
	f.slots = 8
	f.run(numbered(0, 20))
	discontinued = 1
	j := f.run(numbered(20, 120))
	testkit.Equal(t, "wrong results", j.wrong(f.model), nil)
	atMost(t, "calls", j.calls, 30)
}
