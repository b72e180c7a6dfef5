package inprocess

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/fleet/estimate"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func pathOf(raw string) string { return testkit.Must(url.Parse(raw)).Path }

// A store is a generated shop, with a model that knows what each page holds.
type store struct {
	*shop.Shop
	site  *testkit.Site
	model *testkit.Model
}

// newStore passes each of the model's answers through edit, if that is set.
func newStore(t *testing.T, pages int, edit func(path string, answer map[string]any)) store {
	t.Helper()
	s := store{Shop: shop.New(shop.Config{Pages: pages, Seed: 1})}
	s.site = testkit.NewSite(t, s.Shop)
	s.model = testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		product, ok := s.Truth(pathOf(r.URL()))
		if !ok {
			return testkit.NotFound()
		}
		var answer map[string]any
		_ = json.Unmarshal(testkit.Must(json.Marshal(product)), &answer)
		if edit != nil {
			edit(pathOf(r.URL()), answer)
		}
		if answer["verdict"] != nil {
			return testkit.WorkedOut(answer, "/data/verdict", product.Name)
		}
		return testkit.Found(answer)
	})
	return s
}

func (s store) crawl(u *user, args ...string) *testkit.Feed {
	u.t.Helper()
	return u.job(0, append([]string{"crawl", s.site.URL, "--schema", shop.Schema, "--render", "never", "--limit", "0"}, args...)...)
}

// wrong returns the results that disagree with the shop.
func (s store) wrong(feed *testkit.Feed) (wrong []*tasks.Result) {
	for _, r := range feed.Results {
		var got shop.Product
		_ = json.Unmarshal(r.Data, &got)
		if want, _ := s.Truth(pathOf(r.URL)); string(testkit.Must(json.Marshal(got))) != string(testkit.Must(json.Marshal(want))) {
			wrong = append(wrong, r)
		}
	}
	return wrong
}

func TestASiteIsLearnedOnce(t *testing.T) {
	t.Parallel()
	const pages = 400
	for name, u := range map[string]func(store) *user{
		"embedded": func(s store) *user {
			return newUser(t).withModel(s.model).with("TRAWL_SLOTS", "32").with("TRAWL_CONCURRENCY", "32")
		},
		"fleet": func(s store) *user {
			return newUser(t).withModel(s.model).serve("--slots", "32", "--concurrency", "32")
		},
	} {
		s := newStore(t, pages, nil)
		u := u(s)
		first := s.crawl(u, "--audit", "0")
		testkit.Equal(t, name+": wrong results", len(s.wrong(first)), 0)
		if sum := first.Summary; sum.Usage.Calls > pages/8 || sum.ByVia[tasks.ViaRecipe] < pages*3/4 || sum.TokensSaved == 0 || sum.Fill["name"] != 1 || sum.Fill["color"] >= 1 {
			t.Errorf("%s: the first job: %s", name, testkit.Must(json.Marshal(sum)))
		}
		for _, r := range first.Results {
			if r.Via == tasks.ViaRecipe && (r.Usage.Calls > 0 || !strings.Contains(r.Recipe, "@") || r.Evidence["/price"].Selector == "") {
				t.Fatalf("%s: a recipe's result: %s", name, testkit.Must(json.Marshal(r)))
			}
		}
		if calls := s.crawl(u, "--audit", "0").Summary.Usage.Calls; calls > 5 {
			t.Errorf("%s: the second job made %d calls", name, calls)
		}
		testkit.Equal(t, name+": without learning", s.crawl(u, "--learn=false", "--limit", "30").Summary.Usage.Calls, 30)
	}
}

func TestARedesignLetsNoWrongResultOut(t *testing.T) {
	t.Parallel()
	s := newStore(t, 300, nil)
	u := newUser(t).withModel(s.model)
	s.crawl(u)
	s.Redesign(shop.Redesign{Strike: shop.StrikeUnseen, Share: 1})

	feed := s.crawl(u)
	testkit.Equal(t, "wrong results", len(s.wrong(feed)), 0)
	if sum := feed.Summary; len(sum.Doubts) == 0 || sum.ByVia[tasks.ViaRecipe] < 200 {
		t.Errorf("the summary: %s", testkit.Must(json.Marshal(sum)))
	}
}

func TestAnInventedValueIsCaughtAndTeachesNothing(t *testing.T) {
	t.Parallel()
	var victim atomic.Value
	s := newStore(t, 200, func(path string, answer map[string]any) {
		victim.CompareAndSwap(nil, path)
		if victim.Load() == path {
			answer["price"] = 98765.43
		}
	})
	feed := s.crawl(newUser(t).withModel(s.model))
	wrong := s.wrong(feed)
	if len(wrong) != 1 {
		t.Fatalf("want one wrong result, and got: %s", testkit.Must(json.Marshal(wrong)))
	}
	testkit.Equal(t, "the invention", []any{pathOf(wrong[0].URL), string(wrong[0].Rejected["/price"]), wrong[0].Usage.Calls}, []any{victim.Load(), "98765.43", int64(2)})
	testkit.Contains(t, string(wrong[0].Data), `"price":null`)
	testkit.Equal(t, "guesses in the summary", feed.Summary.Rejected, 1)
	if feed.Summary.ByVia[tasks.ViaRecipe] < 120 {
		t.Errorf("via: %v", feed.Summary.ByVia)
	}
}

func TestJudgmentStaysWithTheModel(t *testing.T) {
	t.Parallel()
	s := newStore(t, 80, func(_ string, answer map[string]any) { answer["verdict"] = "a sound purchase on the whole" })
	feed := newUser(t).withModel(s.model).job(0, "crawl", s.site.URL, "--fields", "name,price:number,verdict", "--render", "never")
	testkit.Equal(t, "fields", feed.Summary.ModelFields, []string{"verdict"})
	mixed := 0
	for _, r := range feed.Results {
		if r.Status == tasks.StatusDone && r.Recipe != "" {
			mixed++
			testkit.Contains(t, string(r.Data), `"verdict":"a sound`, `"price":`)
			testkit.Equal(t, "calls", r.Usage.Calls, 1)
		}
	}
	if mixed == 0 {
		t.Error("no recipe read the other fields")
	}
}

func TestRecipesTravelToAFleetWithoutAModel(t *testing.T) {
	t.Parallel()
	s := newStore(t, 150, nil)
	teacher := newUser(t).withModel(s.model)
	s.crawl(teacher, "--max-concurrency", "1", "--audit", "0") // so that the same pages teach in every run
	testkit.Contains(t, teacher.run(0, "recipes").stdout.String(), "127.0.0.1/", "active", "price")
	testkit.Contains(t, teacher.run(0, "recipes", "show", "127.0.0.1").stdout.String(), `"site": "127.0.0.1"`)
	file := teacher.file("shop.json", teacher.run(0, "recipes", "export").stdout.String())
	odd := testkit.NewSite(t, testkit.Pages{"/odd": "<h1>Nothing like a product</h1>"})

	for name, u := range map[string]*user{"embedded": newUser(t), "fleet": newUser(t).serve()} {
		u.run(0, "recipes", "import", file)
		feed := s.crawl(u)
		// A rule may doubt a page that was read before it was learned, and nobody is there to settle that.
		unread := s.wrong(feed)
		testkit.Equal(t, name+": at most two pages unread", len(unread) <= 2, true)
		for _, r := range unread {
			testkit.Equal(t, name+": a wrong result for "+r.URL, []any{r.Status, r.Data == nil}, []any{tasks.StatusError, true})
		}
		testkit.Equal(t, name+": calls", feed.Summary.Usage.Calls, 0)
		r := u.job(1, "scrape", odd.URL+"/odd", "--schema", shop.Schema).Results[0]
		testkit.Equal(t, name+": a page that no recipe reads", r.Error.Code, tasks.CodeNoRecipe)

		u.run(0, "recipes", "forget", "127.0.0.1")
		if name == "embedded" { // a fleet's workers keep their copies for a moment
			testkit.Contains(t, u.run(2, "crawl", s.site.URL, "--schema", shop.Schema).stderr.String(), "none is configured")
		}
		testkit.Contains(t, u.run(1, "recipes", "forget", "nobody").stderr.String(), `no recipe, site or book "nobody"`)
		testkit.Contains(t, u.run(2, "recipes", "import", u.file("bad.json", `{"format":1,"site":3}`)).stderr.String(), "bad.json")
	}
}

func TestValuesThatOnlyScriptsSupplyAreFoundOncePerTemplate(t *testing.T) {
	t.Parallel()
	const pages = 12
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		kind, n, _ := strings.Cut(r.URL.Path[1:], "/")
		words := strings.Repeat("<p>It is made to last, and is sent within a day of your order.", 20)
		switch kind {
		case "priced":
			fmt.Fprintf(w, `<html><main><h1>Rope %s</h1><p>Price: <b id="price"></b>%s</main><script>price.append("$" + (%[1]s + 100))</script>`, n, words)
		case "free":
			fmt.Fprintf(w, `<table><tr><td><h2>Leaflet %s</h2><td>%s</table><script>void 0</script>`, n, words)
		}
	}))
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		data := map[string]any{"name": r.Find(`((?:Rope|Leaflet) \d+)`), "price": nil}
		if price := r.Find(`\$(\d+)`); price != "" {
			data["price"] = json.Number(price)
		}
		return testkit.Found(data)
	})
	args := []string{"scrape", "--fields", "name,price:number"}
	for i := range pages {
		args = append(args, fmt.Sprint(site.URL, "/priced/", i), fmt.Sprint(site.URL, "/free/", i))
	}
	feed := newUser(t).withModel(model).withBrowser().job(0, args...)

	byRecipe := map[tasks.Tier]int{}
	for i := range pages {
		priced, free := feed.Result(t, fmt.Sprint(site.URL, "/priced/", i)), feed.Result(t, fmt.Sprint(site.URL, "/free/", i))
		testkit.Equal(t, "data and tiers", []any{string(priced.Data), priced.Tier, free.Tier},
			[]any{fmt.Sprintf(`{"name":"Rope %d","price":%d}`, i, i+100), tasks.TierBrowser, tasks.TierHTTP})
		for _, r := range []*tasks.Result{priced, free} {
			if r.Via == tasks.ViaRecipe {
				byRecipe[r.Tier]++
			}
		}
	}
	testkit.Equal(t, "tiers on which a recipe was applied", len(byRecipe), 2)
	testkit.Equal(t, "requests", len(site.Hits()), 2*pages)
}

func TestFieldsAndList(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "<li>Rope, R$ 1.299,90<li>Net, sold out"})
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer {
		return testkit.Found([]any{map[string]any{"name": "Rope", "price": 1299.9}, map[string]any{"name": "Net"}})
	})
	u := newUser(t).withModel(model)
	feed := u.job(0, "scrape", site.URL, "--fields", "name, price:float", "--list")
	r := feed.Results[0]
	testkit.Equal(t, "data", string(r.Data), `[{"name":"Rope","price":1299.9},{"name":"Net","price":null}]`)
	testkit.Contains(t, r.Evidence["/0/price"].Text, "1.299,90")
	testkit.Equal(t, "fill", feed.Summary.Fill, map[string]float64{"name": 1, "price": 0.5})
	for fields, want := range map[string]string{"price:money": "unknown type", "a,a": "name of its own", ",": "names no field"} {
		testkit.Contains(t, u.run(2, "scrape", site.URL, "--fields", fields).stderr.String(), want)
	}
}

func TestAnEstimateOfAFewPagesHasNoMoreCallsThanPages(t *testing.T) {
	t.Parallel()
	s := newStore(t, 15, nil)
	u := newUser(t).withModel(s.model)
	for range 2 { // the second has the recipes of the first
		var e estimate.Estimate
		out := u.run(0, "crawl", s.site.URL, "--schema", shop.Schema, "--render", "never", "--estimate", "--json").stdout.String()
		testkit.Check(t, json.Unmarshal([]byte(out), &e))
		if e.Pages != 15 || e.Calls > 15 {
			t.Error(out)
		}
	}
}

func TestAnEstimateSpendsLittle(t *testing.T) {
	t.Parallel()
	const pages = 2000
	s := newStore(t, pages, nil)
	var list strings.Builder
	for _, path := range s.Paths() {
		list.WriteString(s.site.URL + path + "\n")
	}
	u := newUser(t).withModel(s.model).with("TRAWL_ALLOW_PRIVATE", "127.0.0.1")
	args := []string{"--schema", shop.Schema, "--render", "never", "--estimate", "--model", "gpt-4o"}

	var e estimate.Estimate
	out := u.run(0, append([]string{"scrape", "--urls-file", u.file("urls", list.String()), "--json"}, args...)...).stdout.String()
	testkit.Check(t, json.Unmarshal([]byte(out), &e))
	if e.Pages != pages || e.Rows < pages*8/10 || e.Templates < 3 || e.Tokens == 0 || e.Tokens > e.MostTokens/10 || e.CostUSD.Nano == 0 || len(s.site.Counts()) > 20 {
		t.Errorf("after requests for %d pages: %s", len(s.site.Counts()), out) // a correction may read one again
	}
	testkit.Contains(t, u.run(0, append([]string{"crawl", s.site.URL}, args...)...).stdout.String(), "at least", "Rows", "Templates", "Tokens", "Cost", "Time")
}
