package recipe_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/testkit"
)

const orderable = `{"type":"object","properties":{"name":{"type":"string"},"lieferbar":{"type":"boolean"}}}`

func TestABooleanIsLearnedFromTheStateOfAControl(t *testing.T) {
	t.Parallel()
	for name, forms := range map[string][2]string{
		"a disabled button": {`<button>Kaufen</button>`, `<button disabled>Kaufen</button>`},
		"a button's label":  {`<button>Kaufen</button>`, `<button>Ausverkauft</button>`},
		"an input":          {`<input type=submit value=Kaufen>`, `<input type=submit value=Kaufen disabled>`},
		"a link":            {`<a class="btn" href=/cart>Kaufen</a>`, `<a class="btn disabled" href=/cart>Kaufen</a>`},
		"a fieldset":        {`<fieldset><button>Kaufen</button></fieldset>`, `<fieldset disabled><button>Kaufen</button></fieldset>`},
		"a checkbox":        {`<input type=checkbox checked> Lager`, `<input type=checkbox> Lager`},
		"an option": {
			`<select><option value="" disabled>Größe<option>M</select><button>Kaufen</button>`,
			`<select><option value="" disabled>Größe<option disabled>M</select><button>Kaufen</button>`,
		},
	} {
		for _, oneIn := range []int{5, 60} {
			t.Run(fmt.Sprint(name, " on one in ", oneIn), func(t *testing.T) {
				t.Parallel()
				f := generated(t, orderable, func(r *rand.Rand) (string, any) {
					name, form := word(r), 0
					if r.IntN(oneIn) == 0 {
						form = 1
					}
					html := "<header><button>Menü</button></header><h1>" + name + "</h1><button class=like>Merken</button><form>" + forms[form] + "</form>"
					return html, map[string]any{"name": name, "lieferbar": form == 0}
				})
				f.slots = 8
				first, second := f.run(numbered(0, 400)), f.run(numbered(400, 600))
				testkit.Equal(t, "wrong results", append(first.wrongByRules(f.model), second.wrongByRules(f.model)...), nil)
				atMost(t, "pages of the second job that cost a call", second.costly(), 10)
			})
		}
	}
}

func TestAControlThatNeverChangesTeachesNothing(t *testing.T) {
	t.Parallel()
	f := generated(t, orderable, func(r *rand.Rand) (string, any) {
		name, isSold := word(r), r.IntN(40) == 0
		prose := map[bool]string{false: "Wir schicken es morgen.", true: "Das letzte ist verkauft."}[isSold]
		return "<h1>" + name + "</h1><p>" + prose + "<form><button>Fragen</button></form>", map[string]any{"name": name, "lieferbar": !isSold}
	})
	testkit.Equal(t, "wrong results", f.run(numbered(0, 200)).wrongByRules(f.model), nil)
}

func TestATextThatNeverChangesDoesNotOutvoteAButton(t *testing.T) {
	t.Parallel()
	const schema = `{"type":"object","properties":{"name":{"type":"string"},"in_stock":{"type":"boolean"}}}`
	f := generated(t, schema, func(r *rand.Rand) (string, any) {
		name, inStock := word(r), r.IntN(30) > 0
		label := map[bool]string{true: "Buy", false: "Notify me"}[inStock]
		return "<h1>" + name + "</h1><p>Stock is counted daily</p><button>" + label + "</button>", map[string]any{"name": name, "in_stock": inStock}
	})
	f.slots = 8
	j := f.run(numbered(0, 400))
	testkit.Equal(t, "wrong results", j.wrongByRules(f.model), nil)
	atMost(t, "pages that cost a call", j.costly(), 120)
}

func TestARareLayoutThatWasMisreadKeepsGoingToTheModel(t *testing.T) {
	t.Parallel()
	f := generated(t, product, func(r *rand.Rand) (string, any) {
		name, price := word(r), 100+r.IntN(800)
		html := fmt.Sprintf("<h1>%s</h1><p><span class=price>$%d</span>", name, price)
		if r.IntN(40) == 0 {
			price += 1000
			html += fmt.Sprintf(" a month, or <em class=outright>$%d</em>", price)
		}
		return html, map[string]any{"name": name, "price": price}
	})
	testkit.Equal(t, "wrong results", f.run(numbered(0, 600)).wrong(f.model), nil)
}

func TestOptionsAreReadByTheirState(t *testing.T) {
	t.Parallel()
	const schema = `{"type":"object","properties":{"chosen":{"type":"string"},"sizes":{"type":"array","items":{"type":"string"}}}}`
	f := generated(t, schema, func(r *rand.Rand) (string, any) {
		html, chosen, sizes := "<h1>"+word(r)+"</h1><select name=size>", r.IntN(4), []string{}
		names := []string{"Small", "Medium", "Large", "Tall"}
		for i, size := range names {
			switch {
			case i == chosen:
				html, sizes = html+"<option selected>"+size, append(sizes, size)
			case r.IntN(4) == 0:
				html += "<option disabled>" + size
			default:
				html, sizes = html+"<option>"+size, append(sizes, size)
			}
		}
		return html + "</select>", map[string]any{"chosen": names[chosen], "sizes": sizes}
	})
	j := f.run(numbered(0, 150))
	testkit.Equal(t, "wrong results", j.wrong(f.model), nil)
	atMost(t, "calls", j.calls, 20)
}

// wrongByRules is wrong for the pages of which rules gave every field.
func (j *job) wrongByRules(truth func(path string) any) []string {
	whole := *j
	whole.byRecipe = maps.Clone(j.byRecipe)
	maps.DeleteFunc(whole.byRecipe, func(_ string, d recipe.Decision) bool { return len(d.Remaining) > 0 })
	return whole.wrong(truth)
}

// costly counts the pages that needed the model, for all their fields or for some.
func (j *job) costly() int {
	pages := j.calls
	for _, d := range j.byRecipe {
		if len(d.Remaining) > 0 {
			pages++
		}
	}
	return pages
}
