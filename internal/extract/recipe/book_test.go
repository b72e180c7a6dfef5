package recipe_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
)

func TestClaims(t *testing.T) {
	t.Parallel()
	f, s := shopFleet(t, shop.Config{Pages: 50}, 1)
	b, p, now := f.book, f.fetch(s.Paths()[10]), f.now
	d := b.Plan(p, recipe.Options{})
	claim := func(tasks ...string) (granted []bool) {
		for _, task := range tasks {
			granted = append(granted, b.Claim(d, task, now))
		}
		return granted
	}
	testkit.Equal(t, "a few learn", claim("a", "b", "c", "d"), []bool{true, true, true, false})
	testkit.Equal(t, "a release frees a turn", []any{b.Release("c"), b.Release("c"), claim("d", "e")}, []any{true, false, []bool{true, false}})
	now = now.Add(recipe.ClaimTTL - time.Second)
	testkit.Equal(t, "a holder renews", claim("a", "e"), []bool{true, false})
	now = now.Add(time.Second)
	testkit.Equal(t, "the dead hold no one up", claim("e", "f", "g"), []bool{true, true, false})

	testkit.Must(b.Teach(p, recipe.Lesson{Task: "a"}, now))
	before := string(testkit.Must(b.Encode()))
	testkit.Equal(t, "a plan from before a lesson is stale", claim("g"), []bool{false})
	testkit.Equal(t, "the book after a refusal", string(testkit.Must(b.Encode())), before)
}

func TestPlanOnlyReads(t *testing.T) {
	t.Parallel()
	f, s := shopFleet(t, shop.Config{Pages: 30}, 8)
	f.run(s.Paths())
	before := string(testkit.Must(f.book.Encode()))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for _, path := range s.Paths() {
				f.book.Plan(f.fetch(path), recipe.Options{Task: path})
			}
		})
	}
	group.Wait()
	testkit.Equal(t, "the book", string(testkit.Must(f.book.Encode())), before)
}

func TestAJobsAuditShareHolds(t *testing.T) {
	t.Parallel()
	f, s := shopFleet(t, shop.Config{Pages: 100}, 8)
	paths := s.PathsOf(0)[:20]
	f.run(paths)
	f.opts.Audit = new(1.0)
	testkit.Equal(t, "calls at 1", f.run(paths).calls, 20)
	f.opts.Audit = new(0.0)
	atMost(t, "calls at 0, for pages that no recipe reads", f.run(paths).calls, 0)
}

func TestAPageCannotVouchForItself(t *testing.T) {
	t.Parallel()
	f, s := shopFleet(t, shop.Config{Pages: 50}, 1)
	for range 6 {
		testkit.Equal(t, "calls", f.run(s.Paths()[10:11]).calls, 1)
	}
}

func TestRenderAndForget(t *testing.T) {
	t.Parallel()
	f, s := shopFleet(t, shop.Config{Pages: 100}, 8)
	f.run(s.PathsOf(0))
	plan := func() recipe.Decision { return f.book.Plan(f.fetch(s.PathsOf(0)[0]), recipe.Options{NoModel: true}) }
	d := plan()
	testkit.Equal(t, "changes", []bool{f.book.SetRender(d.Template, recipe.RenderHelps), f.book.SetRender(d.Template, recipe.RenderHelps)}, []bool{true, false})
	testkit.Equal(t, "render", plan().Render, recipe.RenderHelps)
	testkit.Equal(t, "forgetting", []any{f.book.Forget(d.Recipe), f.book.Forget(d.Recipe), plan().Action}, []any{true, false, recipe.Ask})
}

func TestABookStaysWithinItsLimits(t *testing.T) {
	t.Parallel()
	var pairs []string
	for i := range 12 {
		pairs = append(pairs, fmt.Sprint("f", i), text)
	}
	// A long prompt brings the limit on bytes within a short test's reach.
	b, r := testkit.Must(recipe.New("shop.example", strings.Repeat("x", recipe.MaxBytes-70<<10), json.RawMessage(properties(pairs...)))), rand.New(rand.NewPCG(1, 1))
	for range 14 {
		html, data := "", object{}
		for i := range 12 {
			value := word(r)
			data[fmt.Sprint("f", i)] = value
			html += fmt.Sprintf("<div class=%s><p class=%s>%s: <b class=%s>%s</b></div>", word(r), word(r), word(r), word(r), value)
		}
		testkit.Must(b.Teach(parse("/p/1", html), recipe.Lesson{Data: testkit.Must(json.Marshal(data))}, time.Time{}))
		if size := len(testkit.Must(b.Encode())); size > recipe.MaxBytes {
			t.Fatalf("the book has grown to %d bytes", size)
		}
	}

	b = newFleet(t, "", 1).book
	for range recipe.MaxTemplates + 3 {
		testkit.Must(b.Teach(parse("/"+word(r)+"/1", fmt.Sprintf("<p class=%s><b class=%s><i class=%s>", word(r), word(r), word(r))), recipe.Lesson{}, time.Time{}))
	}
	testkit.Equal(t, "templates", len(b.List()), recipe.MaxTemplates)
}

func TestKeyIgnoresSpacingAndOrder(t *testing.T) {
	t.Parallel()
	key := func(prompt, schema string) string { return recipe.Key("a.example", prompt, json.RawMessage(schema)) }
	testkit.Equal(t, "key", key("", `{"a":1, "b":2}`), key("", `{"b":2,"a":1}`))
	testkit.Equal(t, "keys for two prompts are equal", key("x", "") == key("y", ""), false)
}

func FuzzTeachThenPlan(f *testing.F) {
	f.Add(`<h1>A</h1><p>Price: $1,5 <a href=/x>in stock</a><li><b>B</b>, C<script type=application/json>{"a":[{"n":"B"}]}</script>`,
		`{"name":"A","price":1.5,"in_stock":true,"tags":["B","C"],"rows":[{"n":"B"}]}`)
	schema := properties("name", text, "price", number, "in_stock", `{"type":"boolean"}`, "tags", listOf(text), "rows", listOf(properties("n", text)))
	f.Fuzz(func(t *testing.T, html, data string) {
		p, err := page.Parse(page.Rendered(origin+"/p/1", 200, html))
		if err != nil {
			return
		}
		b := newFleet(t, schema, 1).book
		for range 4 {
			if _, err := b.Teach(p, recipe.Lesson{Data: json.RawMessage(data)}, time.Time{}); err != nil {
				return
			}
			b = testkit.Must(recipe.Decode(testkit.Must(b.Encode())))
		}
		if d := b.Plan(p, recipe.Options{NoModel: true}); d.Action == recipe.Apply {
			testkit.Must(recipe.Import(testkit.Must(b.Export())))
		}
	})
}

func BenchmarkPlan(b *testing.B) {
	s := shop.New(shop.Config{Pages: 100})
	book := testkit.Must(recipe.New("shop.example", "", json.RawMessage(shop.Schema)))
	for _, path := range s.Paths() {
		testkit.Must(book.Teach(parse(path, string(s.Page(path))), recipe.Lesson{Data: testkit.Must(json.Marshal(s.Answer(path)))}, time.Time{}))
	}
	path := s.Paths()[50]
	// Real pages are mostly menus, which come before what is wanted.
	html := strings.Replace(string(s.Page(path)), `<ul class="menu">`, `<ul class="menu">`+strings.Repeat(`<li><a href="/c/1">Pots and pans</a></li>`, 500), 1)
	p := parse(path, html)
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			parse(path, html)
		}
	})
	b.Run("plan", func(b *testing.B) {
		for b.Loop() {
			if d := book.Plan(p, recipe.Options{NoModel: true}); d.Action != recipe.Apply {
				b.Fatal(d.Reason)
			}
		}
	})
}
