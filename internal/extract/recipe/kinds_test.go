package recipe_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
)

type object = map[string]any

// A generator returns a page's content and its data.
type generator func(r *rand.Rand) (html string, data any)

func word(r *rand.Rand) string {
	var w []byte
	for range 3 {
		w = append(w, "bdfgklmnprst"[r.IntN(12)], "aeiou"[r.IntN(5)])
	}
	return strings.ToUpper(string(w[:1])) + string(w[1:])
}

func words(r *rand.Rand, most int) (all []string) {
	for range 1 + r.IntN(most) {
		all = append(all, word(r))
	}
	return all
}

// generated returns a fleet for the pages /p/0, /p/1 and so on.
func generated(t *testing.T, schema string, generate generator) *fleet {
	t.Helper()
	at := func(path string) (string, any) {
		n := testkit.Must(strconv.ParseUint(strings.TrimPrefix(path, "/p/"), 10, 64))
		return generate(rand.New(rand.NewPCG(1, n)))
	}
	f := newFleet(t, schema, 32)
	f.fetch = func(path string) *page.Page {
		html, _ := at(path)
		return parse(path, `<nav><a href="/">Home</a></nav><main>`+html+`</main><footer>Since 1999</footer>`)
	}
	f.model = func(path string) any { _, data := at(path); return data }
	return f
}

func numbered(from, to int) (paths []string) {
	for i := from; i < to; i++ {
		paths = append(paths, fmt.Sprint("/p/", i))
	}
	return paths
}

// properties writes an object's schema from names and schemas in turn.
func properties(pairs ...string) string {
	var members []string
	for i := 0; i < len(pairs); i += 2 {
		members = append(members, fmt.Sprintf("%q:%s", pairs[i], pairs[i+1]))
	}
	return `{"type":"object","properties":{` + strings.Join(members, ",") + `}}`
}

func listOf(item string) string { return `{"type":"array","items":` + item + `}` }

const text, number = `{"type":"string"}`, `{"type":"number"}`

func TestKindsOfData(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		schema   string
		generate generator
	}{
		"no schema": {"", func(r *rand.Rand) (string, any) {
			title := word(r)
			return "<h1>" + title + "</h1><p>" + word(r), title
		}},
		"nested objects": {properties("name", text, "seller", properties("name", text, "rating", number)), func(r *rand.Rand) (string, any) {
			name, seller, rating := word(r), word(r), float64(10+r.IntN(40))/10
			return fmt.Sprintf(`<h1>%s</h1><p class=seller>Sold by %s (rated %.1f of 5)`, name, seller, rating), object{"name": name, "seller": object{"name": seller, "rating": rating}}
		}},
		"dates and links": {properties("day", text, "due", text, "image", text), func(r *rand.Rand) (string, any) {
			day, file := time.Date(2020, 1, r.IntN(900), 0, 0, 0, 0, time.UTC), word(r)
			due := day.AddDate(0, 0, 40)
			return fmt.Sprintf(`<p class=posted>Posted %s</p><p>Due: %s</p><img class=hero src="../i/%s.png">`, day.Format("January 2, 2006"), due.Format("02/01/2006"), file),
				object{"day": day.Format(time.DateOnly), "due": due.Format(time.DateOnly), "image": origin + "/i/" + file + ".png"}
		}},
		"a number with three decimals": {properties("kg", number), func(r *rand.Rand) (string, any) {
			kg := float64(1000+125*r.IntN(60)) / 1000
			return fmt.Sprintf(`<p>Weight: %v kg`, kg), object{"kg": kg}
		}},
		"a boolean and an enum": {properties("name", text, "in_stock", `{"type":"boolean"}`, "state", `{"enum":["new","used"]}`), func(r *rand.Rand) (string, any) {
			name, stock, state := word(r), r.IntN(4), []string{"New", "Used"}[r.IntN(2)]
			wording := map[bool]string{true: fmt.Sprint(stock, " in stock"), false: "Sold out"}[stock > 0]
			return fmt.Sprintf(`<h1>%s</h1><p class=availability>%s</p><p>State: <b>%s</b>`, name, wording, state), object{"name": name, "in_stock": stock > 0, "state": strings.ToLower(state)}
		}},
		"an enum of numbers": {properties("stars", `{"enum":[1,2,3]}`), func(r *rand.Rand) (string, any) {
			stars := 1 + r.IntN(3)
			return fmt.Sprintf(`<p>Rating: <b>%d</b>`, stars), object{"stars": stars}
		}},
		"lists of words": {properties("tags", listOf(text), "cast", listOf(text)), func(r *rand.Rand) (string, any) {
			tags, cast := words(r, 4), words(r, 3)
			return "<ul class=tags><li>" + strings.Join(tags, "<li>") + "</ul><p>Cast: " + strings.Join(cast, ", "), object{"tags": tags, "cast": cast}
		}},
		"a table as a property": {properties("team", text, "players", listOf(properties("name", text, "age", number, "club", text))), func(r *rand.Rand) (string, any) {
			team, rows, players := word(r), "", []any{}
			for _, name := range words(r, 8) {
				player := object{"name": name, "age": 20 + r.IntN(4), "club": nil}
				rows += fmt.Sprintf("<tr><td>%s<td>%d<td>", name, player["age"])
				if r.IntN(3) > 0 {
					player["club"] = word(r)
					rows += player["club"].(string)
				}
				players = append(players, player)
			}
			return "<h1>" + team + "</h1><table><tr><th>Name<th>Age<th>Club" + rows + "</table>", object{"team": team, "players": players}
		}},
		"lists within records": {listOf(properties("quote", text, "link", text, "tags", listOf(text))), func(r *rand.Rand) (html string, _ any) {
			var quotes []any
			for _, quote := range append(words(r, 6), word(r)) {
				tags := words(r, 3)
				html += fmt.Sprintf(`<div class=quote><q>%s</q><a href="/q/%[1]s">more</a><p><a class=tag>%s</a></div>`, quote, strings.Join(tags, "</a> <a class=tag>"))
				quotes = append(quotes, object{"quote": quote, "link": origin + "/q/" + quote, "tags": tags})
			}
			return html, quotes
		}},
		"embedded JSON": {properties("id", number, "sizes", listOf(text), "offers", listOf(properties("shop", text, "price", number))), func(r *rand.Rand) (string, any) {
			offers := []any{}
			for _, shop := range words(r, 4) {
				offers = append(offers, object{"shop": shop, "price": float64(r.IntN(9000)) / 8})
			}
			data := object{"id": 1000 + r.IntN(9000), "sizes": words(r, 3), "offers": offers}
			return fmt.Sprintf(`<script id=state type="application/json">{"props":%s}</script>`, testkit.Must(json.Marshal(data))), data
		}},
		"a rare field": {properties("name", text, "award", text), func(r *rand.Rand) (string, any) {
			name, award := word(r), word(r)
			if r.IntN(15) > 0 {
				return "<h1>" + name + "</h1><ul><li>Year: 2001</ul>", object{"name": name, "award": nil}
			}
			return "<h1>" + name + "</h1><ul><li>Prize: " + award + "<li>Year: 2001</ul>", object{"name": name, "award": award}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := generated(t, c.schema, c.generate)
			j := f.run(numbered(0, 60))
			testkit.Equal(t, "wrong results", j.wrong(f.model), nil)
			atMost(t, "calls", j.calls, 15)
		})
	}
}

func TestJudgmentStaysWithTheModel(t *testing.T) {
	t.Parallel()
	f := generated(t, properties("summary", text, "name", text, "mood", `{"enum":["glad","sad"]}`), func(r *rand.Rand) (string, any) {
		name := word(r)
		return "<h1>" + name + "</h1>", object{"name": name, "summary": "About " + word(r), "mood": []string{"glad", "sad"}[r.IntN(2)]}
	})
	f.run(numbered(0, 40))
	d := f.book.Plan(parse("/p/x", "<nav><a>Home</a></nav><main><h1>Dune</h1></main><footer>"), recipe.Options{Audit: new(0.0)})
	testkit.Equal(t, "plan", []any{d.Action, d.Remaining, d.Judgment, d.Tokens}, []any{recipe.Apply, []string{"summary", "mood"}, d.Remaining, int64(0)})
	data := testkit.Must(d.Complete(json.RawMessage(`{"name":"other","mood":"sad","summary":"Sand."}`)))
	testkit.Equal(t, "data", string(data), `{"summary":"Sand.","name":"Dune","mood":"sad"}`)
}

func TestAFieldThatWasGivenUpOnIsLearnedOnceItsPlaceIsClear(t *testing.T) {
	t.Parallel()
	inProse := true
	f := generated(t, properties("name", text, "maker", text), func(r *rand.Rand) (string, any) {
		name, maker := word(r), word(r)
		line := "Maker: " + maker
		if inProse {
			line = strings.Join(slices.Concat(words(r, 9), []string{maker}, words(r, 9)), " ")
		}
		return "<h1>" + name + "</h1><p>" + line + "</p>", object{"name": name, "maker": maker}
	})
	f.run(numbered(0, 12))
	testkit.Equal(t, "left to the model", f.book.Plan(f.fetch("/p/99"), recipe.Options{NoModel: true}).Remaining, []string{"maker"})
	inProse = false
	f.run(numbered(12, 60))

	j := f.run(numbered(100, 160))
	testkit.Equal(t, "wrong results", j.wrong(f.model), nil)
	atMost(t, "calls", j.calls, 5)
}

func TestWhatCannotBeLearnedStopsCostingTimeAndWrites(t *testing.T) {
	t.Parallel()
	for name, generate := range map[string]generator{
		"the model's own words": func(r *rand.Rand) (string, any) { return "<h1>" + word(r) + "</h1>", "About " + word(r) },
		"a prompt that picks among like pages": func(r *rand.Rand) (string, any) {
			name := word(r)
			return "<h1>" + name + "</h1>", []any{name, nil}[r.IntN(2)]
		},
		"no two pages alike": func(r *rand.Rand) (html string, _ any) {
			for range 20 {
				html += "<div class=" + word(r) + ">"
			}
			name := word(r)
			return html + name, name
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := generated(t, "", generate)
			f.run(numbered(0, 40))
			j := f.run(numbered(100, 200))
			testkit.Equal(t, "calls, and the most at once", []int{j.calls, j.mostAtOnce}, []int{100, 32})
			if j.writes == 0 || j.writes > 12 {
				t.Errorf("got %d writes, want a few", j.writes)
			}
		})
	}
}

func TestAnUnlearnableTemplateIsTriedAgain(t *testing.T) {
	t.Parallel()
	var shown bool
	f := generated(t, "", func(r *rand.Rand) (string, any) {
		name := word(r)
		return "<h1>" + map[bool]string{true: name, false: "Untitled"}[shown] + "</h1>", name
	})
	f.run(numbered(0, 50))
	testkit.Equal(t, "state", f.book.List()[0].State, recipe.Unlearnable)
	shown = true
	f.run(numbered(50, 600))
	testkit.Equal(t, "state", f.book.List()[0].State, recipe.Active)
}

func TestASecondDisagreementRetiresARecipe(t *testing.T) {
	t.Parallel()
	var swapped bool
	f := generated(t, properties("from", text, "to", text), func(r *rand.Rand) (string, any) {
		data := object{"from": word(r), "to": word(r)}
		if swapped { // nothing in the page gives this away
			return fmt.Sprintf("<p><b>%s</b> <i>%s</i>", data["to"], data["from"]), data
		}
		return fmt.Sprintf("<p><b>%s</b> <i>%s</i>", data["from"], data["to"]), data
	})
	f.run(numbered(0, 200))
	lastAudit := f.now
	swapped, f.opts.Audit, f.slots = true, new(0.2), 1
	j := f.run(numbered(200, 400))

	testkit.Equal(t, "retirements", len(j.retired), 1)
	testkit.Equal(t, "what is in doubt", []any{j.retired[0].Recipe, j.retired[0].Since}, []any{"shop.example/p@1", lastAudit})
	for _, wrong := range j.wrong(f.model) {
		testkit.Contains(t, wrong, "shop.example/p@1")
	}
	entry := f.book.List()[0]
	testkit.Equal(t, "what follows", []any{entry.Name, entry.State, entry.Tokens}, []any{"shop.example/p@2", recipe.Active, int64(tokensPerPage)})
}

func TestNoMatchIsNotSaidOfAPageWithSomethingNew(t *testing.T) {
	t.Parallel()
	var stocked bool
	f := generated(t, "", func(r *rand.Rand) (string, any) {
		if name := word(r); stocked {
			return "<h1 class=name>" + name + "</h1>", name
		}
		return "<h1>Coming soon</h1>", nil
	})
	f.run(numbered(0, 10))
	stocked = true
	j := f.run(numbered(100, 200))
	testkit.Equal(t, "wrong results", j.wrong(f.model), nil)
	atMost(t, "calls", j.calls, 12)
}
