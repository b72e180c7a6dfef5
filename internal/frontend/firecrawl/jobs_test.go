package firecrawl

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/trawlfleet/trawl/internal/output/firecrawldoc"
	"github.com/trawlfleet/trawl/internal/testkit"
)

const canceled = string(firecrawldoc.Canceled)

func TestACrawlGivesItsPagesAndItsErrors(t *testing.T) {
	t.Parallel()
	a := setup(t)
	status, url := a.finish("/v2/crawl", `{"url":"SHOP","maxConcurrency":1,"scrapeOptions":{"formats":["markdown"]}}`)
	want := []string{"SHOP/", "SHOP/about", "SHOP/lamps/", "SHOP/lamps/desk", "SHOP/lamps/floor"}
	testkit.Equal(t, "pages", status.each("data", "metadata.sourceURL"), want)
	testkit.Contains(t, status.text, `"status":"completed"`, `"completed":5`, `"next":null`, "Price: $120")

	var paged []string
	for next := url + "?limit=2"; next != "null"; {
		page := a.call(http.StatusOK, "GET "+next, "")
		paged, next = append(paged, page.each("data", "metadata.sourceURL")...), page.at("next")
		testkit.Equal(t, "a full page has a next", next != "null", len(paged)%2 == 0)
	}
	testkit.Equal(t, "pages, two at a time", slices.Sorted(slices.Values(paged)), want)
	testkit.Equal(t, "after four", a.call(http.StatusOK, "GET "+url+"?skip=4", "").at("data.0"), status.at("data.4"))

	errors := a.call(http.StatusOK, "GET "+url+"/errors", "")
	testkit.Equal(t, "errors", errors.each("errors", "url"), []string{"SHOP/gone"})
	testkit.Equal(t, "blocked", errors.at("robotsBlocked"), `["SHOP/staff"]`)
	testkit.Equal(t, "a late cancel", a.call(http.StatusOK, "DELETE "+url, "").at("status"), "completed")
	a.call(http.StatusNotFound, "GET "+strings.Replace(url, "/crawl/", "/agent/", 1), "")

	failed, _ := a.finish("/v2/crawl", `{"url":"SHOP/gone"}`)
	testkit.Equal(t, "a crawl without a page", failed.at("status"), "failed")
}

func TestACrawlsOptionsChooseItsPages(t *testing.T) {
	t.Parallel()
	a := setup(t)
	for options, want := range map[string]string{
		`"url":"SHOP","includePaths":["^/lamps/.+"],"excludePaths":["fl(oo)r$"]`:       "SHOP/lamps/desk",
		`"url":"SHOP","includePaths":["^http://[^/]+/about"],"regexOnFullURL":true`:    "SHOP/about",
		`"url":"SHOP","maxDiscoveryDepth":1`:                                           "SHOP/ SHOP/about SHOP/lamps/",
		`"url":"SHOP","maxDiscoveryDepth":0`:                                           "SHOP/",
		`"url":"SHOP","limit":1,"delay":0.01`:                                          "SHOP/",
		`"url":"SHOP/lamps/"`:                                                          "SHOP/lamps/ SHOP/lamps/desk SHOP/lamps/floor",
		`"url":"SHOP/lamps/","crawlEntireDomain":true,"excludePaths":["/lamps/[a-z]"]`: "SHOP/ SHOP/about SHOP/lamps/",
	} {
		status, _ := a.finish("/v2/crawl", "{"+options+"}")
		testkit.Equal(t, options, strings.Join(status.each("data", "metadata.sourceURL"), " "), want)
	}
}

func TestABatchSetsBadURLsAsideAndRunsOnceForAKey(t *testing.T) {
	t.Parallel()
	a := setup(t).with("X-Idempotency-Key", "order 1")
	const batch = `{"urls":["SHOP/lamps/desk","ftp://a","SHOP/gone"],"formats":[{"type":"json","schema":` + lampSchema + `}]}`
	status, url := a.finish("/v2/batch/scrape", batch)
	testkit.Contains(t, status.text, `"status":"completed"`, `"total":2`, `"completed":1`)
	testkit.Equal(t, "prices", status.each("data", "json.price"), []string{"49.5"})
	testkit.Contains(t, a.call(http.StatusOK, "GET "+url+"/errors", "").at("errors.0.error"), "404")

	again := a.call(http.StatusOK, "POST /v2/batch/scrape", batch)
	testkit.Equal(t, "the same job", again.at("url")+again.at("invalidURLs"), url+`["ftp://a"]`)
	testkit.Equal(t, "fetches", a.shop.Counts()["/lamps/desk"], 1)
	a.call(http.StatusConflict, "POST /v2/batch/scrape", `{"urls":["SHOP/about"]}`)
}

// watch opens a job's WebSocket as a browser would, and returns the function that reads its next frame.
func (a *api) watch(url, key string) (next func() reply) {
	a.t.Helper()
	conn, _, err := websocket.Dial(a.t.Context(), url, &websocket.DialOptions{Subprotocols: []string{key}}) //nolint:bodyclose // Dial does that
	testkit.Check(a.t, err)
	a.t.Cleanup(func() { _ = conn.CloseNow() })
	testkit.Equal(a.t, "the subprotocol", conn.Subprotocol(), key)
	return func() reply {
		_, data, err := conn.Read(a.t.Context())
		testkit.Check(a.t, err)
		return reply{text: string(data)}
	}
}

func TestAWatcherHearsEachPageAndHowTheJobEnded(t *testing.T) {
	t.Parallel()
	a := setup(t, "TRAWL_API_TOKEN", "fc-key").with("Authorization", "Bearer fc-key")
	for path, want := range map[string][]string{"/lamps/": {"catchup", "document", "document", "document", "done"}, "/gone": {"catchup", "error"}} {
		next := a.watch(a.call(http.StatusOK, "POST /v2/crawl", `{"url":"SHOP`+path+`"}`).at("url"), "fc-key")
		for _, kind := range want {
			testkit.Equal(t, path, next().at("type"), kind)
		}
	}

	started := a.call(http.StatusOK, "POST /v2/crawl", `{"url":"SHOP/stall/"}`)
	next := a.watch(started.at("url"), "fc-key")
	testkit.Equal(t, "at first", next().at("data.status"), "scraping")
	testkit.Contains(t, next().at("data.markdown"), "The next page is slow.")
	active := a.call(http.StatusOK, "GET /v2/crawl/active", "")
	testkit.Equal(t, "active", active.each("crawls", "url"), []string{"SHOP/stall/"})

	testkit.Equal(t, "the answer", a.call(http.StatusOK, "DELETE "+started.at("url"), "").at("status"), canceled)
	last := next()
	testkit.Equal(t, "at last", last.at("type")+" "+last.at("data.status"), "catchup "+canceled)
	testkit.Contains(t, a.call(http.StatusOK, "GET "+started.at("url"), "").text, `"status":"`+canceled, "The next page is slow.")
}

func TestAnExtractionGivesOneObject(t *testing.T) {
	t.Parallel()
	a := setup(t)
	const list = `{"type":"object","properties":{"lamps":{"type":"array","items":` + lampSchema + `}}}`
	joined, _ := a.finish("/v2/extract", `{"urls":["SHOP/lamps/floor","SHOP/gone","SHOP/lamps/desk"],"schema":`+list+`}`)
	testkit.Equal(t, "data", joined.at("data.lamps"), `[{"name":"Floor lamp","price":120},{"name":"Desk lamp","price":49.5}]`)
	testkit.Equal(t, "sources", joined.at("sources.lamps"), `["SHOP/lamps/floor","SHOP/lamps/desk"]`)
	testkit.Contains(t, joined.at("warning"), "SHOP/gone: the site answered 404")

	first, _ := a.finish("/v2/extract", `{"urls":["SHOP/lamps/floor","SHOP/lamps/desk"],"schema":`+lampSchema+`}`)
	testkit.Equal(t, "data", first.at("data"), `{"name":"Floor lamp","price":120}`)
	testkit.Contains(t, first.at("warning"), "has 49.5 for /price")

	site, _ := a.finish("/v2/extract", `{"urls":["SHOP/lamps/*"],"schema":`+lampSchema+`}`)
	testkit.Contains(t, site.at("data.name")+site.at("sources.price"), ` lamp["SHOP/lamps/`)

	nothing, _ := a.finish("/v2/extract", `{"urls":["SHOP/about"],"prompt":"A lamp"}`)
	testkit.Contains(t, nothing.text, `"status":"failed"`, "does not hold")
}

func TestAnAgentStartsFromItsURLOrFromASearch(t *testing.T) {
	t.Parallel()
	a := setup(t)
	given, _ := a.finish("/v2/agent", `{"urls":["SHOP/lamps/floor"],"prompt":"What does it cost?","schema":`+lampSchema+`}`)
	testkit.Equal(t, "given", given.at("status")+" "+given.at("data.price"), "completed 120")
	found, _ := a.finish("/v2/agent", `{"prompt":"What does a desk lamp cost?","schema":`+lampSchema+`}`)
	testkit.Equal(t, "found", found.at("data.price"), "49.5")

	url := a.call(http.StatusOK, "POST /v2/agent", `{"urls":["SHOP/stall/never"],"prompt":"Wait"}`).at("url")
	testkit.Equal(t, "at first", a.call(http.StatusOK, "GET "+url, "").at("status"), "processing")
	testkit.Equal(t, "the cancel", a.call(http.StatusOK, "DELETE "+url, "").at("success"), "true")
	testkit.Contains(t, a.call(http.StatusOK, "GET "+url, "").text, `"status":"failed"`, "canceled")
}

func TestAWebhookIsSentFirecrawlsEventsSigned(t *testing.T) {
	t.Parallel()
	secrets := filepath.Join(t.TempDir(), "secrets.json")
	testkit.Check(t, os.WriteFile(secrets, []byte(`{"HOOK":{"value":"our signing key","domains":["127.0.0.1"]}}`), 0o600))
	a := setup(t, "TRAWL_SECRETS_FILE", secrets, "TRAWL_WEBHOOK_SECRET", "HOOK")
	messages := make(chan reply, 10)
	hook := testkit.NewSite(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body := testkit.Must(io.ReadAll(r.Body))
		mac := hmac.New(sha256.New, []byte("our signing key"))
		mac.Write(body)
		testkit.Equal(t, "the signature", r.Header.Get("X-Firecrawl-Signature"), "sha256="+hex.EncodeToString(mac.Sum(nil)))
		messages <- reply{text: string(body), header: r.Header}
	}))
	expect := func(kind, success string) reply {
		t.Helper()
		m := testkit.Receive(t, kind, messages)
		testkit.Equal(t, m.text, m.at("type")+" "+m.at("success"), kind+" "+success)
		return m
	}

	id := a.call(http.StatusOK, "POST /v2/crawl", fmt.Sprintf(`{"url":"SHOP/lamps/","limit":1,
		"webhook":{"url":%q,"headers":{"Authorization":"Bearer ours"},"metadata":{"order":"7"}}}`, hook.URL)).at("id")
	expect("crawl.started", "true")
	page := expect("crawl.page", "true")
	testkit.Equal(t, "the message", []string{page.at("id"), page.at("metadata.order"), page.header.Get("Authorization")}, []string{id, "7", "Bearer ours"})
	testkit.Contains(t, page.at("data.0.markdown"), "Our range.")
	expect("crawl.completed", "true")

	a.call(http.StatusOK, "POST /v2/batch/scrape", fmt.Sprintf(`{"urls":["SHOP/gone"],"webhook":{"url":%q,"events":["page","failed"]}}`, hook.URL))
	testkit.Contains(t, expect("batch_scrape.page", "false").at("error"), "404")
	expect("batch_scrape.failed", "false")

	a.call(http.StatusOK, "POST /v2/agent", fmt.Sprintf(`{"urls":["SHOP/lamps/desk"],"prompt":"The lamp","schema":%s,"webhook":%q}`, lampSchema, hook.URL))
	expect("agent.started", "true")
	testkit.Equal(t, "the answer", expect("agent.completed", "true").at("data.0.data.price"), "49.5")
}
