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
)

// cheapOnly returns a fleet whose prompt wants the products under 50. Nothing but
// the price tells those from the others.
func cheapOnly(t *testing.T, priceOf func(n int) int) *fleet {
	t.Helper()
	f := newFleet(t, product, 8)
	f.book = testkit.Must(recipe.New("shop.example", "Nur Produkte unter 50 $", json.RawMessage(product)))
	f.selects, f.condition = new(true), "price < 50"
	number := func(path string) (n int) {
		testkit.Must(fmt.Sscanf(path, "/p/%d", &n))
		return n
	}
	f.fetch = func(path string) *page.Page {
		return parse(path, fmt.Sprintf("<h1>Lamp no. %s</h1><span class=price>$%d.00</span><p>Good to have.", path[3:], priceOf(number(path))))
	}
	f.model = func(path string) any {
		if price := priceOf(number(path)); price < 50 {
			return map[string]any{"name": "Lamp no. " + path[3:], "price": price}
		}
		return nil
	}
	return f
}

func oneIn25(n int) int {
	if n%25 == 24 {
		return 50 + n%97
	}
	return 10 + n%37
}

func TestWithoutATestedConditionTheModelJudgesEveryPage(t *testing.T) {
	t.Parallel()
	for why, change := range map[string]func(*fleet){
		"has not said":               func(f *fleet) { f.selects, f.condition = nil, "" },
		"no condition that code can": func(f *fleet) { f.condition = "" },
		"by no condition":            func(f *fleet) { f.condition = "cost < 50" },
		"has proved wrong":           func(f *fleet) { f.condition = "price < 50 * 10" },
	} {
		f := cheapOnly(t, oneIn25)
		change(f)
		testkit.Equal(t, why+": calls", f.run(numbered(0, 80)).calls, 80)
		testkit.Contains(t, f.book.SelectionReason(), why)
	}

	f := cheapOnly(t, func(n int) int { return 10 + n%37 })
	testkit.Equal(t, "calls while no page has failed", f.run(numbered(0, 80)).calls, 80)
	testkit.Contains(t, f.book.SelectionReason(), "has yet to agree")
}

func TestATestedConditionFiltersInAnyOrder(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		priceOf := oneIn25
		if seed%3 == 2 {
			priceOf = func(n int) int { return 45 + n%30 } // most fail
		}
		f, paths := cheapOnly(t, priceOf), numbered(0, 500)
		rand.New(rand.NewPCG(seed, 1)).Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
		j := f.run(paths)
		testkit.Equal(t, "wrong results", j.wrong(f.model), nil)
		atMost(t, "calls", j.calls, 100)
		testkit.Equal(t, "why the model judges", f.book.SelectionReason(), "")
	}
}

func TestAConditionThatProvesWrongPutsAllItsResultsInDoubt(t *testing.T) {
	t.Parallel()
	f := cheapOnly(t, func(n int) int {
		if n >= 1000 {
			return 55
		}
		return 10 + n%30 + n%4/3*100
	})
	f.condition = "price < 50 + 10"
	byRecipe := f.run(numbered(0, 60)).byRecipe["/p/59"].Recipe
	f.opts.Audit = new(1.0)
	retired := f.run(numbered(1000, 1003)).retired
	testkit.Equal(t, "retirements", len(retired), 1)
	testkit.Equal(t, "in doubt", []any{retired[0].Recipe, retired[0].Since.IsZero()}, []any{byRecipe, true})
	f.opts.Audit = nil
	testkit.Equal(t, "calls afterwards", f.run(numbered(100, 130)).calls, 30)
}

func TestAPromptThatTakesEveryPageIsLearned(t *testing.T) {
	t.Parallel()
	f := cheapOnly(t, func(n int) int { return 10 + n%37 })
	f.selects, f.condition = new(false), ""
	atMost(t, "calls", f.run(numbered(0, 200)).calls, 12)

	// One yes outweighs the answers before it.
	f.selects, f.opts.Audit = new(true), new(1.0)
	testkit.Equal(t, "retirements", len(f.run(numbered(200, 201)).retired), 1)
	f.selects, f.opts.Audit = new(false), nil
	testkit.Equal(t, "calls afterwards", f.run(numbered(300, 320)).calls, 20)
}

func TestAnExportedRecipeTakesItsConditionAlong(t *testing.T) {
	t.Parallel()
	f := cheapOnly(t, oneIn25)
	f.run(numbered(0, 120))
	file := string(testkit.Must(f.book.Export()))
	testkit.Contains(t, file, `"selects": true`, `"where": "price < 50"`)

	plan := func(file, path string, opts recipe.Options) recipe.Action {
		return testkit.Must(recipe.Import([]byte(file))).Plan(f.fetch(path), opts).Action
	}
	alone := recipe.Options{NoModel: true}
	testkit.Equal(t, "with it", []recipe.Action{plan(file, "/p/1", alone), plan(file, "/p/24", alone)}, []recipe.Action{recipe.Apply, recipe.Skip})
	file = strings.Replace(file, `"where": "price < 50",`, "", 1)
	testkit.Equal(t, "without it", plan(file, "/p/1", alone), recipe.Ask)
	file = strings.Replace(file, `"selects": true,`, "", 1)
	testkit.Equal(t, "from a file that says nothing, with no model", plan(file, "/p/1", alone), recipe.Apply)
	testkit.Equal(t, "and with one", plan(file, "/p/1", recipe.Options{}), recipe.Learn)
}

func TestAPageWithoutARecordCannotFreeThePrompt(t *testing.T) {
	t.Parallel()
	f := cheapOnly(t, oneIn25)
	testkit.Must(f.book.Teach(parse("/", "<h1>Welcome</h1>"), recipe.Lesson{Selects: new(false)}, f.now))
	f.selects, f.condition = nil, ""
	testkit.Equal(t, "pages that no one judged", len(f.run(numbered(0, 40)).byRecipe), 0)
}

func TestAConditionThatLacksANumberOfThePromptIsNotTried(t *testing.T) {
	t.Parallel()
	f := cheapOnly(t, oneIn25)
	f.book = testkit.Must(recipe.New("shop.example", "Unter 50 $, ab 4 Sternen", json.RawMessage(product)))
	f.selects, f.condition = new(true), "price < 50"
	testkit.Equal(t, "pages that the condition judged", len(f.run(numbered(0, 100)).byRecipe), 0)
}

func TestTheModelJudgesAPageAtTheConditionsLimit(t *testing.T) {
	t.Parallel()
	f := cheapOnly(t, func(n int) int {
		if n > 100 && n%20 == 0 {
			return 50
		}
		return oneIn25(n)
	})
	f.selects, f.condition = new(true), "price <= 50"
	j := f.run(numbered(0, 200))
	testkit.Equal(t, "wrong results, and retirements", []int{len(j.wrong(f.model)), len(j.retired)}, []int{0, 1})
}
