package firecrawl

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image/jpeg"
	"mime/multipart"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAPageComesInEachFormat(t *testing.T) {
	t.Parallel()
	a := setup(t)
	r := a.scrape("/lamps/desk", `"formats":["markdown","html",{"type":"rawHtml"},"links","images","summary",{"type":"json","schema":`+lampSchema+`}],
		"onlyMainContent":true,"mobile":false,"removeBase64Images":true,"fastMode":false,"blockAds":true,"skipTlsVerification":true,"lockdown":false`)
	testkit.Contains(t, r.at("data.markdown"), "# Desk lamp", "Price: $49.5")
	testkit.Contains(t, r.at("data.html"), `<p class="price">Price: $49.5</p>`, `src="SHOP/Desk.jpg"`)
	testkit.Lacks(t, r.at("data.markdown")+r.at("data.html"), "Copyright", "<script", "<title")
	testkit.Contains(t, r.at("data.rawHtml"), "<script>", "Copyright", `src="/Desk.jpg"`)
	for path, want := range map[string]string{
		"links": `["SHOP/","SHOP/about"]`, "images": `["SHOP/Desk.jpg"]`, "summary": "A page about Desk lamp.",
		"json": `{"name":"Desk lamp","price":49.5}`, "evidence./name.text": "Desk lamp", "warning": "null",
		"metadata.sourceURL": "SHOP/lamps/desk", "metadata.statusCode": "200", "metadata.title": "Desk lamp", "metadata.language": "en",
		"metadata.description": "All about Desk lamp", "metadata.ogSiteName": "Lumen", "metadata.contentType": "text/html",
	} {
		testkit.Equal(t, path, r.at("data."+path), want)
	}
	jobs, _, err := a.store.Jobs.Search(t.Context(), store.JobFilter{Text: "/LAMPS/desk", Status: tasks.StatusDone, Limit: 10})
	testkit.Check(t, err)
	testkit.Equal(t, "jobs", len(jobs), 1)
}

func TestOptionsChooseWhatIsReadAndHow(t *testing.T) {
	t.Parallel()
	a := setup(t)
	testkit.Contains(t, a.scrape("/lamps/desk", `"onlyMainContent":false`).at("data.markdown"), "Copyright")
	narrowed := a.scrape("/lamps/desk", `"includeTags":["p"],"excludeTags":[".pitch"],"formats":["markdown","html","rawHtml"]`)
	testkit.Equal(t, "markdown", narrowed.at("data.markdown"), "Price: $49.5")
	testkit.Lacks(t, narrowed.at("data.html"), "workshop", "<h1>")
	testkit.Contains(t, narrowed.at("data.rawHtml"), "workshop")

	echo := a.scrape("/echo", `"headers":{"X-Customer":"Ann"},"mobile":true,"location":{"country":"BR"}`).at("data.markdown")
	testkit.Contains(t, echo, "Ann, pt-BR", "Mobile")
	testkit.Contains(t, a.scrape("/echo", `"location":{"country":"CH","languages":["fr"]}`).at("data.markdown"), ", fr")
	testkit.Equal(t, "json", a.scrape("/lamps/floor", `"formats":[{"type":"json","prompt":"The lamp"}]`).at("data.json.price"), "120")
}

func TestAPageThatFallsShortSaysSo(t *testing.T) {
	t.Parallel()
	a := setup(t)
	gone := a.scrape("/gone", `"maxAge":0`)
	testkit.Equal(t, "status", gone.at("data.metadata.statusCode"), "404")
	testkit.Contains(t, gone.at("data.metadata.error"), "404")

	noLamp := a.scrape("/about", `"formats":["markdown",{"type":"json","schema":`+lampSchema+`}]`)
	testkit.Contains(t, noLamp.text, `"json":null`, "founded in Porto", "does not hold")

	testkit.Equal(t, "code", a.call(http.StatusForbidden, "POST /v2/scrape", `{"url":"SHOP/staff"}`).at("code"), "robots")
	testkit.Equal(t, "code", a.call(http.StatusRequestTimeout, "POST /v2/scrape", `{"url":"SHOP/stall/never","timeout":200}`).at("code"), "timeout")
	fenced := setup(t, "TRAWL_ALLOW_PRIVATE", "", "LLM_BASE_URL", "")
	testkit.Equal(t, "code", fenced.call(http.StatusForbidden, "POST /v2/scrape", `{"url":"SHOP/"}`).at("code"), "private_address")
	noModel := setup(t, "LLM_BASE_URL", "")
	testkit.Contains(t, noModel.call(http.StatusNotImplemented, "POST /v2/scrape", `{"url":"SHOP/","formats":["summary"]}`).text, "LLM_API_KEY")
}

func TestActionsAndScreenshots(t *testing.T) {
	t.Parallel()
	a := setup(t, "TRAWL_BROWSER_BIN", testkit.Browser(t), "TRAWL_ALLOW_SCRIPTS", "true")
	r := a.scrape("/form", `"formats":["markdown",{"type":"screenshot","viewport":{"width":800,"height":600}}],"actions":[
		{"type":"scrape"},{"type":"click","selector":"#name"},{"type":"write","text":"An"},{"type":"press","key":"n"},{"type":"write","text":"a"},
		{"type":"click","selector":"#greet"},{"type":"wait","selector":"#out"},{"type":"scroll","direction":"down"},
		{"type":"executeJavascript","script":"[window.shop, scrollY > 0]"},{"type":"screenshot","fullPage":true},{"type":"pdf"}]`)
	testkit.Contains(t, r.at("data.markdown"), "Hello, Anna")
	testkit.Contains(t, r.at("data.actions.scrapes.0.html"), "Nobody is here.")
	testkit.Equal(t, "values", r.at("data.actions.javascriptReturns"), `[{"type":"object","value":["Lumen",true]}]`)
	testkit.Contains(t, r.at("data.actions.pdfs.0"), "data:application/pdf;base64,JVBERi0")
	size := func(path string) [2]int {
		encoded := strings.TrimPrefix(r.at(path), "data:image/jpeg;base64,")
		picture := testkit.Must(jpeg.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))))
		return [2]int{picture.Width, min(picture.Height, 3000)}
	}
	testkit.Equal(t, "the viewport", size("data.screenshot"), [2]int{800, 600})
	testkit.Equal(t, "the whole page", size("data.actions.screenshots.0"), [2]int{800, 3000})
	testkit.Contains(t, a.scrape("/late", `"waitFor":1600`).at("data.markdown"), "Here it is.")
}

func TestTheCacheIsNeverSharedAcrossCredentials(t *testing.T) {
	t.Parallel()
	a := setup(t, "TRAWL_API_TOKENS", "ann:read+submit:one,bob:read+submit:two")
	ann, bob := a.with("Authorization", "Bearer one"), a.with("Authorization", "Bearer two")
	const hour = `"maxAge":3600000`
	visit := func(who *api, options, want string) reply {
		t.Helper()
		r := who.scrape("/visits", options)
		testkit.Equal(t, options, r.at("data.metadata.cacheState")+" "+r.at("data.markdown")[len("# Visitors\n\nPrice: "):], want)
		return r
	}
	visit(ann, hour, "miss $1")
	visit(ann, hour+`,"timeout":9000`, "hit $1")
	visit(bob, hour, "miss $2")
	visit(ann, hour+`,"headers":{"Cookie":"user=1"}`, "miss $3")
	visit(ann, hour+`,"headers":{"Cookie":"user=2"}`, "miss $4")
	visit(ann, hour+`,"headers":{"Cookie":"user=1"}`, "hit $3")
	visit(ann, `"maxAge":0,"storeInCache":false`, "miss $5")
	job, _, _ := strings.Cut(visit(ann, hour, "hit $1").at("data.metadata.scrapeId"), ".")
	testkit.Check(t, a.store.Expiry.Erase(t.Context(), job))
	visit(ann, hour, "miss $6")
	visit(ann, `"maxAge":null`, "miss $7")
}

func TestChangesAreTrackedForEachTokenAndTag(t *testing.T) {
	t.Parallel()
	a := setup(t, "TRAWL_API_TOKENS", "ann:read+submit:one,bob:read+submit:two")
	ann, bob := a.with("Authorization", "Bearer one"), a.with("Authorization", "Bearer two")
	const plain, status = `"formats":["markdown","changeTracking"],"maxAge":3600000`, "data.changeTracking.changeStatus"
	first := ann.scrape("/visits", plain)
	testkit.Equal(t, "first", first.at("data.changeTracking"), `{"changeStatus":"new","previousScrapeAt":null,"visibility":"visible"}`)
	second := ann.scrape("/visits", `"formats":["markdown",{"type":"changeTracking","modes":["git-diff"]}]`)
	testkit.Equal(t, "second", second.at(status), "changed")
	testkit.Contains(t, second.at("data.changeTracking.diff.text"), "-Price: $1\n+Price: $2")
	testkit.Contains(t, second.at("data.changeTracking.previousScrapeAt"), "Z")
	testkit.Equal(t, "another token", bob.scrape("/visits", plain).at(status), "new")
	testkit.Equal(t, "another tag", ann.scrape("/visits", `"formats":[{"type":"changeTracking","tag":"daily"}]`).at(status), "new")
	ann.scrape("/about", plain)
	testkit.Equal(t, "another page", ann.scrape("/about", `"formats":["links","changeTracking"]`).at(status), "same")

	const data = `"formats":[{"type":"changeTracking","modes":["json"],"schema":` + lampSchema + `}]`
	ann.scrape("/visits?data", data)
	testkit.Equal(t, "values", ann.scrape("/visits?data", data).at("data.changeTracking.json"), `{"price":{"current":2,"previous":1}}`)
}

func TestScrapesOfOneShopLearnARecipe(t *testing.T) {
	t.Parallel()
	const pages = 60
	products := shop.New(shop.Config{Pages: pages + 10, Seed: 1})
	site := testkit.NewSite(t, products)
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		product, _ := products.Truth(strings.TrimPrefix(r.URL(), site.URL))
		return testkit.Found(map[string]any{"name": product.Name, "price": product.Price})
	})
	a := setup(t, "LLM_BASE_URL", model.URL)
	byRecipe := 0
	for _, path := range products.Paths() {
		if product, isProduct := products.Truth(path); isProduct {
			r := a.call(http.StatusOK, "POST /v2/scrape", fmt.Sprintf(`{"url":%q,"formats":[{"type":"json","schema":%s}]}`, site.URL+path, lampSchema))
			testkit.Equal(t, path, r.at("data.json.name")+" "+r.at("data.json.price"), fmt.Sprint(product.Name, " ", product.Price))
			byRecipe += strings.Count(r.at("data.metadata.via"), "recipe")
		}
	}
	if calls := len(model.Requests()); byRecipe < pages/2 || calls > pages/2 {
		t.Errorf("recipes read %d pages, and the model was called %d times", byRecipe, calls)
	}
}

func TestCallersPastTheLimitAreToldToRetry(t *testing.T) {
	t.Parallel()
	a := setup(t)
	open := make(chan struct{})
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/robots.txt" {
			<-open
			fmt.Fprint(w, "<html><p>This is "+r.URL.Path)
		}
	}))
	var callers sync.WaitGroup
	for i := range maxCallers {
		callers.Go(func() {
			r, err := a.send("POST /v2/scrape", fmt.Sprintf(`{"url":"%s/%d"}`, site.URL, i))
			testkit.Equal(t, fmt.Sprint(err), r.at("data.markdown"), fmt.Sprint("This is /", i))
		})
	}
	testkit.Eventually(t, "all are waiting", func() bool { return len(site.Hits()) == maxCallers })
	refused, _ := a.send("POST /v2/scrape", `{"url":"SHOP/"}`)
	close(open)
	callers.Wait()
	testkit.Equal(t, "the refusal", fmt.Sprint(refused.status, " ", refused.header.Get("Retry-After")), "429 2")
	a.scrape("/", `"maxAge":0`)
}

func TestAFileIsParsed(t *testing.T) {
	t.Parallel()
	a := setup(t)
	parse := func(status int, name, content, options string) reply {
		t.Helper()
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		fmt.Fprint(testkit.Must(form.CreateFormFile("file", name)), content)
		testkit.Check(t, form.WriteField("options", options))
		testkit.Check(t, form.Close())
		return a.with("Content-Type", form.FormDataContentType()).call(status, "POST /v2/parse", body.String())
	}
	testkit.Contains(t, parse(http.StatusOK, `C:\Users\ann\50% off #1.csv`, "name,price\nDesk lamp,49.5\n", "{}").at("data.markdown"), "| Desk lamp | 49.5 |")
	const page = "<html><title>Offer</title><h1>Wall lamp</h1><p>Price: $30"
	offer := parse(http.StatusOK, "upload", page, `{"timeout":30000,"fastMode":true,"formats":[{"type":"json","schema":`+lampSchema+`}]}`)
	testkit.Equal(t, "data", offer.at("data.json")+offer.at("data.metadata.title"), `{"name":"Wall lamp","price":30}Offer`)
	testkit.Contains(t, parse(http.StatusBadRequest, "a.html", page, `{"formats":["screenshot"]}`).at("error"), "screenshot")
	parse(http.StatusUnsupportedMediaType, "a.bin", "\x00\x01\x02", "{}")
}

func TestASearchGoesThroughSearXNG(t *testing.T) {
	t.Parallel()
	a := setup(t)
	found := a.call(http.StatusOK, "POST /v2/search", `{"query":"lamps & shades","limit":2,"sources":["web",{"type":"images"}],"tbs":"qdr:w"}`)
	testkit.Equal(t, "hit", found.at("data.web.1"), `{"description":"A lamp for floors","position":2,"title":"Floor lamp","url":"SHOP/lamps/floor"}`)
	testkit.Equal(t, "picture", found.at("data.images.0.imageUrl"), "SHOP/Desk.jpg")
	testkit.Contains(t, a.shop.Search.Hits()[0].Target, "q=lamps+%26+shades", "time_range=week", "categories=general")
	testkit.Equal(t, "pages fetched", len(a.shop.Hits()), 0)

	read := a.call(http.StatusOK, "POST /v2/search", `{"query":"lamps","scrapeOptions":{"formats":["markdown"]}}`)
	testkit.Contains(t, read.at("data.web.1.markdown"), "Price: $120")
	testkit.Contains(t, read.at("data.web.2.metadata.error"), "404")
	testkit.Equal(t, "hits", a.call(http.StatusOK, "POST /v2/search", `{"query":"lamps","includeDomains":["a.example"]}`).at("data.web"), "[]")

	noJSON := setup(t, "TRAWL_SEARXNG_URL", a.shop.Search.URL+"/other")
	testkit.Contains(t, noJSON.call(http.StatusServiceUnavailable, "POST /v2/search", `{"query":"lamps"}`).at("error"), "search.formats")
	none := setup(t, "TRAWL_SEARXNG_URL", "")
	testkit.Contains(t, none.call(http.StatusNotImplemented, "POST /v2/search", `{"query":"lamps"}`).at("error"), "TRAWL_SEARXNG_URL")
	testkit.Contains(t, none.call(http.StatusBadRequest, "POST /v2/agent", `{"prompt":"lamps"}`).at("error"), "TRAWL_SEARXNG_URL")
}

func TestAMapListsASite(t *testing.T) {
	t.Parallel()
	a := setup(t)
	all := a.call(http.StatusOK, "POST /v2/map", `{"url":"SHOP"}`)
	testkit.Equal(t, "links", all.each("links", "url"), []string{"SHOP/", "SHOP/about", "SHOP/lamps/", "SHOP/lamps/desk", "SHOP/lamps/floor"})
	best := a.call(http.StatusOK, "POST /v2/map", `{"url":"SHOP","search":"floor lamp","limit":1}`)
	testkit.Equal(t, "the best", best.at("links"), `[{"title":"Floor lamp","url":"SHOP/lamps/floor"}]`)
	a.call(http.StatusFailedDependency, "POST /v2/map", `{"url":"SHOP/gone"}`)

	large := testkit.NewSite(t, testkit.Star(maxSmallSite, "A page"))
	listed := a.call(http.StatusOK, "POST /v2/map", fmt.Sprintf(`{"url":%q}`, large.URL))
	testkit.Equal(t, "links and fetches", [2]int{len(listed.each("links", "url")), len(large.Hits())}, [2]int{maxSmallSite + 1, 1})
	testkit.Contains(t, listed.at("warning"), "a crawl finds the rest")
}
