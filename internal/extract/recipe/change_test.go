package recipe_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/testkit"
)

// changing learns from before, and returns a job on pages of which a third are
// from after. No audit helps it.
func changing(t *testing.T, schema string, before, after generator) *job {
	t.Helper()
	var changed bool
	f := generated(t, schema, func(r *rand.Rand) (string, any) {
		if changed && r.IntN(3) == 0 {
			return after(r)
		}
		return before(r)
	})
	f.opts.Audit, f.slots = new(0.0), 1
	atMost(t, "calls before the change", f.run(numbered(0, 15)).calls, 6)
	changed = true
	j := f.run(numbered(15, 75))
	testkit.Equal(t, "wrong results", j.wrong(f.model), nil)
	return j
}

var product = properties("name", text, "price", number)

// priced writes a number from 1.1 to 99.9 in a format. Its value is so many times that, or null for 0.
func priced(format string, times float64) generator {
	return func(r *rand.Rand) (string, any) {
		name, tenths := word(r), float64(11+r.IntN(989))
		data := object{"name": name, "price": nil}
		if times != 0 {
			data["price"] = tenths * times / 10
		}
		return fmt.Sprintf("<h1>%s</h1><span class=price>"+format+"</span><p>Good to have.", name, tenths/10), data
	}
}

func TestANumberInANewWordingGoesToTheModel(t *testing.T) {
	t.Parallel()
	for format, times := range map[string]float64{
		"Out of stock, back in %.0f days": 0,
		"Call %.0f for price":             0,
		"%.2f":                            0,
		"2 for $%.2f":                     1,
		"Was $120.00, now $%.2f":          1,
		"From $%.2f":                      1,
		"$%.1fk":                          1e3,
		"$%.1f million":                   1e6,
	} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			atMost(t, "calls", changing(t, product, priced("$%.2f", 1), priced(format, times)).calls, 6)
		})
	}
}

func TestFreeTextBesideANumberIsNotAWording(t *testing.T) {
	t.Parallel()
	generate := func(r *rand.Rand) (string, any) {
		price := 1 + r.IntN(900)
		return fmt.Sprintf("<p class=offer>%s $%d", word(r), price), object{"price": price}
	}
	atMost(t, "calls", generated(t, properties("price", number), generate).run(numbered(0, 60)).calls, 12)
}

// table writes rows of a name and two bare numbers, under headings in cells of a tag.
func table(tag string, rows int, headings ...string) generator {
	return func(r *rand.Rand) (string, any) {
		html, records := "<table><thead><tr>", []any{}
		for _, heading := range headings {
			html += "<" + tag + ">" + heading
		}
		html += "<tbody>"
		for range rows {
			row := object{"Name": word(r), "Price": 1 + r.IntN(900), "Stock": 1000 + r.IntN(900)}
			html += "<tr>"
			for _, heading := range headings {
				html += fmt.Sprint("<td>", row[heading])
			}
			records = append(records, object{"name": row["Name"], "price": row["Price"]})
		}
		if rows == 1 {
			return html, records[0]
		}
		return html, records
	}
}

func TestAColumnIsBoundToItsHeading(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		schema, tag string
		rows        int
	}{"a list": {listOf(product), "th", 4}, "one row": {product, "td", 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := changing(t, c.schema, table(c.tag, c.rows, "Name", "Price", "Stock"), table(c.tag, c.rows, "Name", "Stock", "Price"))
			atMost(t, "calls", j.calls, 6)
		})
	}
}

func TestAValueThatThePageLacksPassesNoAudit(t *testing.T) {
	t.Parallel()
	times := 1.0
	f := generated(t, product, func(r *rand.Rand) (string, any) { return priced("$%.2f", times)(r) })
	f.run(numbered(0, 20))
	times, f.opts.Audit, f.slots = 1e5, new(1.0), 1
	for i, want := range []recipe.State{recipe.Active, recipe.Suspect, recipe.Suspect} {
		f.run(numbered(20+i, 21+i))
		testkit.Equal(t, "state", f.book.List()[0].State, want)
	}
	f.opts.Audit = new(0.0)
	j := f.run(numbered(30, 50))
	testkit.Equal(t, "retirements, and what is left to the model", []any{len(j.retired), f.book.List()[0].Judgment}, []any{1, []string{"price"}})
}

func TestAFieldThatAppearsInsideOldText(t *testing.T) {
	t.Parallel()
	record := properties("name", text, "sku", text)
	item := func(hasSKU bool) generator {
		return func(r *rand.Rand) (string, any) {
			data := object{"name": word(r), "sku": nil}
			html := fmt.Sprintf("<div class=item><h2>%s</h2><p class=meta>Ships in 2 days", data["name"])
			if hasSKU {
				data["sku"] = fmt.Sprint("AB", r.IntN(900))
				html += fmt.Sprint("; SKU ", data["sku"])
			}
			return html + "</div><p>Search by SKU or name", data
		}
	}
	list := func(hasSKU bool) generator {
		return func(r *rand.Rand) (string, any) {
			first, a := item(false)(r)
			second, b := item(hasSKU)(r)
			return first + second, []any{a, b}
		}
	}
	atMost(t, "calls", changing(t, record, item(false), item(true)).calls, 6)
	atMost(t, "calls for lists", changing(t, listOf(record), list(false), list(true)).calls, 6)
}

func TestARecipeThatHasLainUnusedIsAuditedFirst(t *testing.T) {
	t.Parallel()
	f := generated(t, product, priced("$%.2f", 1))
	f.run(numbered(0, 300))
	for wait, want := range map[time.Duration]recipe.Action{time.Minute: recipe.Apply, 24 * time.Hour: recipe.Learn} {
		d := f.book.Plan(f.fetch("/p/300"), recipe.Options{Task: "a", Fetched: f.now.Add(wait)})
		testkit.Equal(t, fmt.Sprint("the action after ", wait), d.Action, want)
	}
}

func TestARareValueThatNoRuleCanReadStaysWithTheModel(t *testing.T) {
	t.Parallel()
	f := generated(t, properties("name", text, "note", text), func(r *rand.Rand) (string, any) {
		data, note := object{"name": word(r), "note": nil}, "On foot only"
		if r.IntN(30) == 0 {
			note = word(r) + " " + word(r)
			data["note"] = note
		}
		return fmt.Sprintf("<h1>%s</h1><h2>Boarding</h2><p>%s", data["name"], note), data
	})
	f.slots = 1
	testkit.Equal(t, "wrong results", f.run(numbered(0, 200)).wrongByRules(f.model), nil)
}

func TestAFirstValueThatLeftNoSureSignPutsEarlierPagesInDoubt(t *testing.T) {
	t.Parallel()
	var hasNote bool
	f := generated(t, properties("name", text, "note", text), func(r *rand.Rand) (string, any) {
		data := object{"name": word(r), "note": nil}
		html := fmt.Sprintf("<h1>%s</h1><p>On foot only", data["name"])
		if hasNote {
			data["note"] = word(r)
			html += fmt.Sprint("<p>", data["note"])
		}
		return html, data
	})
	f.slots = 1
	f.run(numbered(0, 20))
	hasNote = true
	testkit.Equal(t, "retirements", len(f.run(numbered(20, 21)).retired), 1)
}
