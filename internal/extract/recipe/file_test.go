package recipe_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const written = `{
  "format": 1,
  "site": "shop.example",
  "schema": {"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number", "minimum": 1}}},
  "recipes": [
    {"name": "shop.example/p", "urls": ["/p/*"], "fields": {
      "/name": {"rules": [{"css": "h1"}]},
      "/price": {"rules": [{"label": "Price"}, {"css": ".price"}]}
    }},
    {"name": "shop.example/c", "urls": ["/c/*"], "no_match": true}
  ]
}`

func TestAWrittenRecipeWorksAtOnceWithoutAModel(t *testing.T) {
	t.Parallel()
	b := testkit.Must(recipe.Import([]byte(written)))
	plan := func(path, html string) recipe.Decision {
		return b.Plan(parse(path, html), recipe.Options{NoModel: true})
	}

	d := plan("/p/1", `<h1>Dune</h1><p>Price: <del>R$ 1.500,00</del> <b>R$ 1.299,90</b>`)
	testkit.Equal(t, "plan", []any{d.Action, d.Recipe, string(d.Data), d.Evidence["/price"]},
		[]any{recipe.Apply, "shop.example/p@1", `{"name":"Dune","price":1299.9}`, tasks.Evidence{Text: "R$ 1.299,90", Selector: "b"}})
	testkit.Equal(t, "a listing", plan("/c/1", "<h1>All</h1>").Action, recipe.Skip)
	testkit.Contains(t, plan("/about", "<h1>Us</h1>").Reason, "no recipe covers")
	for html, reason := range map[string]string{
		`<h1>Dune</h1>`: "/price: no rule found",
		`<h1>Dune</h1><p>Price: 5<p class=price>6`: "/price: the rules disagree",
		`<h1>Dune</h1><s class=price>6</s>`:        "/price: the value is crossed out",
		`<h1>Dune</h1><p class=price>0`:            "breaks the schema",
	} {
		d := plan("/p/1", html)
		testkit.Equal(t, html, d.Action, recipe.Ask)
		testkit.Contains(t, d.Reason, reason)
	}
}

func TestAnImportedRecipeIsAuditedToo(t *testing.T) {
	t.Parallel()
	b := testkit.Must(recipe.Import([]byte(written)))
	teach := func() recipe.Outcome {
		return testkit.Must(b.Teach(parse("/p/1", `<h1>Books</h1><h2>Dune</h2>Price: 5`), recipe.Lesson{Data: json.RawMessage(`{"name":"Dune","price":5}`)}, time.Time{}))
	}
	testkit.Equal(t, "after one disagreement", []any{teach().Retired == nil, b.List()[0].State}, []any{true, recipe.Suspect})
	testkit.Contains(t, teach().Retired.Reason, `/name as "Books"`, `"Dune"`)
	testkit.Equal(t, "after two", b.List()[0].State, recipe.Retired)

	testkit.Check(t, b.Adopt(testkit.Must(recipe.Import([]byte(written)))))
	testkit.Equal(t, "imported again", []any{b.List()[0].Name, b.List()[0].State}, []any{"shop.example/p@2", recipe.Active})
}

func TestAnExportReadsTheSameSiteElsewhere(t *testing.T) {
	t.Parallel()
	f, s := shopFleet(t, shop.Config{Pages: 120, Seed: 4}, 8)
	f.run(s.Paths())
	exported := string(testkit.Must(f.book.Export()))
	testkit.Lacks(t, exported, "pool", "layouts", `\u003e`)

	f.book, f.opts.NoModel = testkit.Must(recipe.Import([]byte(exported))), true
	testkit.Equal(t, "exported again", string(testkit.Must(f.book.Export())), exported)
	j := f.run(s.Paths())
	testkit.Equal(t, "wrong results", j.wrong(f.model), nil)
	atMost(t, "pages that it cannot read", j.calls, 1)
}

func TestImportNamesThePlaceOfAMistake(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ old, new, want string }{
		{`"format": 1`, `"format": 2`, "format: is 2"},
		{`"site": "shop.example"`, `"site": "https://shop.example"`, "site: must be a host"},
		{`"type": "object"`, `"type": "thing"`, "schema: is not a valid"},
		{`{"css": "h1"}`, `{"css": "h1",}`, "line 7: invalid character"},
		{`{"css": "h1"}`, `{"css": 1}`, "line 7: recipes.fields.rules.css cannot be a JSON number"},
		{`{"css": "h1"}`, `{"csss": "h1"}`, `recipes[0].fields["/name"].rules[0].csss is not a known name`},
		{`{"css": "h1"}`, `{"css": "h1["}`, `recipes[0]: fields["/name"]: rules[0]: css: "h1[" is not a selector`},
		{`{"css": "h1"}`, `{"css": "h1", "as": "link"}`, `rules[0]: as: is "link", and must be "url" or "date"`},
		{`{"css": "h1"}`, `{}`, `rules[0]: needs "css", "label" or "json"`},
		{`{"css": "h1"}`, `null`, `rules[0]: must be a rule`},
		{`{"css": "h1"}`, ``, `fields["/name"]: needs "rules"`},
		{`"/name"`, `"name"`, `fields["name"]: the schema has no such field; it has ["/name" "/price"]`},
		{`"/p/*"`, `"/p/["`, "recipes[0]: urls:"},
		{`shop.example/c`, `shop.example/p@2`, "recipes[1]: name:"},
		{`"urls": ["/c/*"], `, ``, `recipes[1]: no_match: needs "urls"`},
		{"]\n}", "]\n}}", "line 12: there is more"},
	} {
		_, err := recipe.Import([]byte(strings.Replace(written, c.old, c.new, 1)))
		testkit.Fails(t, err, c.want)
	}
}

func FuzzImport(f *testing.F) {
	f.Add(written)
	f.Add(strings.Replace(written, `{"css": "h1"}`, `{"json":"$/a/*/0"},{"css":"p","piece":-2},{"label":"Price","skip":1,"extent":"block","map":{"5":"x"}}`, 1))
	f.Fuzz(func(_ *testing.T, file string) {
		if b, err := recipe.Import([]byte(file)); err == nil {
			b = testkit.Must(recipe.Decode(testkit.Must(b.Encode())))
			b.Plan(parse("/p/1", `<h1>A</h1><p>Price: <b>5</b><script type=application/json>{"a":[[1]]}</script>`), recipe.Options{})
		}
	})
}
