package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestWhereAndSitePatienceWorkAtEachDoor(t *testing.T) {
	t.Parallel()
	const (
		schema = `{"type":"object","properties":{"price":{"type":"number"}}}`
		where  = "price < 50"
		gaveUp = "site_patience is 1m0s"
	)
	shop := testkit.NewSite(t, testkit.Pages{"/cheap": "<p>Price: 12", "/dear": "<p>Price: 99"})
	busy := testkit.NewSiteAt(t, testkit.OwnLoopback(t), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/robots.txt" {
			w.Header().Set("Retry-After", "120")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	urls := []string{shop.URL + "/cheap", shop.URL + "/dear", busy.URL}
	setup := func(t *testing.T) *fleet {
		t.Helper()
		f := newMachine(t)
		f.setenv("TRAWL_ALLOW_PRIVATE", "127.0.0.0/8")
		f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
			return testkit.Found(map[string]int{"price": testkit.Must(strconv.Atoi(r.Find(`Price: (\d+)`)))})
		}).URL)
		return f
	}

	t.Run("API", func(t *testing.T) {
		t.Parallel()
		a := newAPI(t, setup(t).serve())
		testkit.Contains(t, a.do("GET", "/v1/openapi.json", "", http.StatusOK), `"where"`, `"site_patience"`)
		job := fmt.Sprintf(`{"id":"j","urls":%s,"schema":%s,"where":%q,"site_patience":"1m"}`, testkit.Must(json.Marshal(urls)), schema, where)
		testkit.Contains(t, a.run("j", job), `"price":12`, `"no_match"`, gaveUp)
	})
	t.Run("MCP", func(t *testing.T) {
		t.Parallel()
		c := setup(t).mcp()
		text := c.call("scrape", "urls", urls, "schema", json.RawMessage(schema), "where", where, "site_patience", "1m")
		testkit.Contains(t, text, "1 done", "1 skipped", gaveUp)
		for _, tool := range testkit.Must(c.ListTools(t.Context(), nil)).Tools {
			if tool.Name == "map" {
				testkit.Lacks(t, string(testkit.Must(json.Marshal(tool.InputSchema))), `"where":`)
			}
		}
	})
	t.Run("dashboard", func(t *testing.T) {
		t.Parallel()
		f := setup(t)
		v := f.view(f.serve())
		v.submit("scrape", "urls", strings.Join(urls, "\n"), "schema", schema, "where", where, "site_patience", "1m")
		v.sees("1 done", "1 skipped", "Incomplete:", gaveUp)
	})
}

func TestRowsWorkAtEachDoor(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "Anvil"})
	rows := json.RawMessage(`[{"zip":"01067","homepage":"` + site.URL + `"},{"zip":"2","homepage":null}]`)
	f := newMachine(t)
	f.setenv("TRAWL_ALLOW_PRIVATE", "127.0.0.0/8")

	testkit.Contains(t, f.mcp().call("scrape", "rows", rows), "==> row 1 "+site.URL, "Anvil", "row 2 has no URL")

	a := newAPI(t, f.serve())
	testkit.Contains(t, a.run("j", `{"id":"j","rows":`+string(rows)+`}`), `"row":1,"input":{"zip":"01067","homepage"`, `"no_url"`)
	testkit.Contains(t, a.do("POST", "/v1/jobs", `{"rows":[{"a":"b","c":"d"}]}`, http.StatusBadRequest), "url_column")
}
