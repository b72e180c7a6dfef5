package firecrawl

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/lampshop"
)

const (
	lampSchema = `{"type":"object","properties":{"name":{"type":"string"},"price":{"type":"number"}}}`
	maxCallers = 4
)

// An api is the handler on a whole fleet, beside a shop.
type api struct {
	t     *testing.T
	url   string
	shop  *lampshop.Shop
	store *store.Store
	// header goes with every request.
	header http.Header
}

// setup takes settings as names and values in turn.
func setup(t *testing.T, settings ...string) *api {
	t.Helper()
	shop := lampshop.New(t)
	variables := map[string]string{
		"TRAWL_HTTP": "off", "TRAWL_DATA_DIR": t.TempDir(), "TRAWL_RATE": "0", "TRAWL_ALLOW_PRIVATE": "127.0.0.1",
		"TRAWL_SEARXNG_URL": shop.Search.URL, "LLM_BASE_URL": shop.Model.URL, "LLM_MODEL": "scripted", "LLM_API_KEY": "", "OPENAI_API_KEY": "",
		"TRAWL_API_TOKEN": "", "TRAWL_API_TOKENS": "",
	}
	for pair := range slices.Chunk(settings, 2) {
		variables[pair[0]] = pair[1]
	}
	s := testkit.Must(config.FromVariables(config.GroupServe|config.GroupAPI|config.GroupDataDir|config.GroupFleet, variables))
	logger, _ := testkit.Logger(t)
	fleet := testkit.Must(client.Serve(t.Context(), s, "127.0.0.1:0", nil, logger))
	t.Cleanup(fleet.Close)
	server := httptest.NewServer(Handler(Config{
		Store: func() *store.Store { return fleet.Store }, Runner: client.NewRunner(maxCallers), Tokens: s.APITokens,
		SearXNG: s.SearXNGURL(), WebhookSecret: s.WebhookSecret, Logger: logger,
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return &api{t, server.URL, shop, fleet.Store, http.Header{}}
}

func (a *api) with(name, value string) *api {
	other := *a
	other.header = maps.Clone(a.header)
	other.header.Set(name, value)
	return &other
}

// A reply is the body of an answer.
type reply struct {
	text   string
	header http.Header
	status int
}

// at returns the value at a path like data.links.0: a string as it is, and anything else as JSON.
func (r reply) at(path string) string {
	var value any
	_ = json.Unmarshal([]byte(r.text), &value) // what is not JSON has no values
	for name := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		value = object[name]
		if i, err := strconv.Atoi(name); err == nil && i < len(list) {
			value = list[i]
		}
	}
	if text, isText := value.(string); isText {
		return text
	}
	return string(testkit.Must(json.Marshal(value)))
}

// each returns, sorted, the value at path in each item of a list.
func (r reply) each(list, path string) (values []string) {
	for i := 0; r.at(fmt.Sprint(list, ".", i)) != "null"; i++ {
		values = append(values, r.at(fmt.Sprint(list, ".", i, ".", path)))
	}
	slices.Sort(values)
	return values
}

// send makes a request like "GET /v2/crawl/active". SHOP stands for the shop's URL, in body and in the reply.
func (a *api) send(request, body string) (reply, error) {
	method, path, _ := strings.Cut(request, " ")
	content := strings.NewReader(strings.ReplaceAll(body, "SHOP", a.shop.URL))
	req := testkit.Must(http.NewRequestWithContext(a.t.Context(), method, a.url+strings.TrimPrefix(path, a.url), content))
	req.Header, req.Host, req.Close = a.header.Clone(), cmp.Or(a.header.Get("Host"), req.Host), true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return reply{strings.ReplaceAll(string(text), a.shop.URL, "SHOP"), resp.Header, resp.StatusCode}, err
}

// call is send, and checks the status.
func (a *api) call(status int, request, body string) reply {
	a.t.Helper()
	r, err := a.send(request, body)
	testkit.Check(a.t, err)
	if r.status != status {
		a.t.Fatalf("%s %s: status %d, want %d: %.1000s", request, body, r.status, status, r.text)
	}
	return r
}

func (a *api) scrape(path, options string) reply {
	a.t.Helper()
	return a.call(http.StatusOK, "POST /v2/scrape", fmt.Sprintf(`{"url":"SHOP%s","origin":"test",%s}`, path, options))
}

// finish starts a job, and returns its status once it has ended.
func (a *api) finish(route, body string) (status reply, url string) {
	a.t.Helper()
	started := a.call(http.StatusOK, "POST "+route, body)
	testkit.Must(a.store.Jobs.Await(a.t.Context(), started.at("id")))
	return a.call(http.StatusOK, "GET "+started.at("url"), ""), started.at("url")
}

func TestAKeyHasOnlyItsTokensRights(t *testing.T) {
	t.Parallel()
	a := setup(t, "TRAWL_API_TOKENS", "viewer:read:one,ci:submit:two,app:read+submit:three")
	viewer, ci, app := a.with("Authorization", "Bearer one"), a.with("Authorization", "Bearer two"), a.with("Authorization", "Bearer three")
	const page = `{"url":"SHOP/about"}`
	testkit.Equal(t, "success", a.call(http.StatusUnauthorized, "POST /v2/scrape", page).at("success"), "false")
	a.with("Authorization", "Bearer four").call(http.StatusUnauthorized, "GET /v2/team/credit-usage", "")
	viewer.call(http.StatusOK, "GET /v2/team/credit-usage", "")
	for _, route := range []string{"scrape", "map", "search", "parse", "crawl", "batch/scrape", "extract", "agent"} {
		testkit.Contains(t, viewer.call(http.StatusForbidden, "POST /v2/"+route, page).at("error"), "may not submit")
	}
	testkit.Contains(t, ci.call(http.StatusForbidden, "POST /v2/scrape", page).at("error"), "may not read")
	testkit.Equal(t, "pages fetched", len(a.shop.AllHits()), 0)
	app.call(http.StatusOK, "POST /v2/scrape", page)

	crawl := ci.call(http.StatusOK, "POST /v2/crawl", page).at("url")
	ci.call(http.StatusForbidden, "GET "+crawl, "")
	viewer.call(http.StatusOK, "GET "+crawl, "")
	viewer.call(http.StatusForbidden, "DELETE "+crawl, "")
}

func TestWithoutATokenOnlyThisMachineIsAnswered(t *testing.T) {
	t.Parallel()
	a := setup(t)
	a.with("Authorization", "Bearer fc-anything").call(http.StatusOK, "GET /v2/crawl/active", "")
	a.with("Host", "rebound.example").call(http.StatusForbidden, "GET /v2/crawl/active", "")
	for _, origin := range []string{"https://other.example", "null"} {
		a.with("Origin", origin).call(http.StatusForbidden, "POST /v2/scrape", `{"url":"SHOP/about"}`)
	}
	a.with("Sec-Fetch-Site", "cross-site").call(http.StatusForbidden, "GET /v2/crawl/active", "")
}

func TestWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	t.Parallel()
	a := setup(t)
	for route, cases := range map[string]map[string]string{
		"scrape": {
			`"onlyMainContnet":true`: "onlyMainContnet", `"mobile":"yes"`: "mobile: must be true or false", `"timeout":-1`: "timeout",
			`"proxy":"stealth"`: "proxy", `"zeroDataRetention":true`: "zeroDataRetention", `"redactPII":{"mode":"fast"}`: "redactPII",
			`"removeBase64Images":false`: "removeBase64Images", `"minAge":5`: "minAge", `"maxAge":-5`: "maxAge", `"waitFor":-1`: "waitFor",
			`"formats":["branding"]`: `no format "branding"`, `"formats":[{"type":"attributes","selectors":[]}]`: `no format "attributes"`,
			`"formats":["json"]`: "prompt or a schema", `"formats":[{"type":"json","schema":{"type":"thing"}}]`: "schema",
			`"formats":[{"type":"screenshot","viewport":{"width":1,"height":1}}]`: "viewport", `"formats":[7]`: "formats",
			`"formats":[{"type":"changeTracking","modes":["words"]}]`: "modes", `"includeTags":["p["]`: "includeTags: ",
			`"parsers":[{"type":"pdf","maxPages":2}]`: "parsers.maxPages", `"location":{"country":"Narnia"}`: "location.country",
			`"actions":[{"type":"dance"}]`: "dance", `"actions":[{"type":"click"}]`: "click needs selector",
			`"actions":[{"type":"executeJavascript","script":"1"}]`: "--allow-scripts",
		},
		"crawl": {
			`"ignoreRobotsTxt":true`: "ignoreRobotsTxt", `"prompt":"only the blog"`: "prompt", `"limit":0`: "limit", `"delay":-1`: "delay",
			`"excludePaths":["^/(?!docs)"]`: "excludePaths: ", `"deduplicateSimilarURLs":false`: "deduplicateSimilarURLs",
			`"scrapeOptions":{"lockdown":true}`: "lockdown", `"maxConcurrency":0`: "maxConcurrency", `"sitemap":"never"`: "sitemap",
			`"webhook":{"url":"SHOP/hook","events":["pages"]}`: "webhook: ", `"webhook":"postgres://a@db.example/b?table=c"`: "webhook: ",
		},
		"map": {`"limit":0`: "limit", `"threatProtection":{"mode":"normal"}`: "threatProtection"},
	} {
		for option, want := range cases {
			testkit.Contains(t, a.call(http.StatusBadRequest, "POST /v2/"+route, `{"url":"SHOP/",`+option+`}`).at("error"), want)
		}
	}
	for request, want := range map[[2]string]string{
		{"scrape", ``}: "the body", {"scrape", `[]`}: "must be an object", {"scrape", `{}`}: "url", {"parse", `{}`}: "multipart",
		{"batch/scrape", `{"urls":["SHOP/"],"appendToId":"a"}`}:                    "appendToId",
		{"batch/scrape", `{"urls":["SHOP/","ftp://a"],"ignoreInvalidURLs":false}`}: "entry 2",
		{"extract", `{"prompt":"a"}`}:                                              "urls", {"extract", `{"urls":["SHOP/"],"prompt":"a","enableWebSearch":true}`}: "enableWebSearch",
		{"agent", `{"urls":["SHOP/"]}`}: "prompt", {"agent", `{"prompt":"a","maxCredits":5}`}: "maxCredits",
		{"search", `{"query":"a","tbs":"qdr:h"}`}: "tbs", {"search", `{"query":"a","scrapeOptions":{"headers":{"Cookie":"a=b"}}}`}: "headers",
	} {
		testkit.Contains(t, a.call(http.StatusBadRequest, "POST /v2/"+request[0], request[1]).at("error"), want)
	}
	a.call(http.StatusRequestEntityTooLarge, "POST /v2/scrape", strings.Repeat(" ", maxBody+1))
	testkit.Contains(t, a.call(http.StatusNotFound, "POST /v2/monitor", "{}").at("error"), "no route")
	a.call(http.StatusNotFound, "GET /v2/crawl/nobody", "")
	testkit.Equal(t, "requests to the site", len(a.shop.AllHits()), 0)
}
