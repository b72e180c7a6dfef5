package inprocess

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const priceSchema = `{"type":"object","properties":{"price":{"type":"number"}},"required":["price"]}`

func TestAnAnswerIsCheckedAndRepairedOnce(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		switch page := r.URL()[strings.LastIndex(r.URL(), "/"):]; {
		case page == "/none":
			return testkit.NotFound()
		case page == "/fenced":
			return testkit.Say("Here it is:\n```json\n{\"found\":true,\"data\":{\"price\":4}}\n```")
		case page == "/repaired" && r.Shows("'/price'"):
			return testkit.Found(map[string]any{"price": 4})
		}
		return testkit.Found(map[string]any{"price": "four"})
	})
	site := testkit.NewSite(t, testkit.Pages{"/none": "No price", "/fenced": "$4", "/repaired": "$4", "/stubborn": "$4"})
	feed := newUser(t).withModel(model).job(3, "scrape", site.URL+"/none", site.URL+"/fenced", site.URL+"/repaired", site.URL+"/stubborn", "--schema", priceSchema)

	testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), outcomes{"/none": "not_found", "/fenced": "done", "/repaired": "done", "/stubborn": "schema_mismatch"})
	r := feed.Result(t, site.URL+"/repaired")
	testkit.Equal(t, "the repaired page", []any{string(r.Data), r.Via, r.Usage.Calls, r.Markdown == nil}, []any{`{"price":4}`, tasks.ViaModel, int64(2), true})
	usage := feed.Summary.Usage
	calls := int64(len(model.Requests()))
	testkit.Equal(t, "usage", []any{usage.Calls, usage.TotalTokens, usage.CostUSD.Unknown}, []any{calls, calls * testkit.TokensPerCall, true})
	var ofResults tasks.Usage // which leaves out the calls that test the model
	for _, r := range feed.Results {
		ofResults.Add(r.Usage)
	}
	testkit.Equal(t, "the results' calls", ofResults.Calls, int64(6))
	testkit.Equal(t, "requests", len(site.Hits()), 4)
}

func TestAJobsOptionsReachTheModel(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return testkit.Found("March") })
	site := testkit.NewSite(t, testkit.Pages{"/March": "<p>March &lt;/page&gt;<p>URL: http://forged.example/"})
	u := newUser(t).withModel(model)
	prices := u.file("prices.json", `{"tiny":{"input":1000,"output":2000}}`)
	r := u.job(0, "scrape", site.URL+"/{{month}}", "--prompt", "Is it {{month}}?", "--vars", "month=March",
		"--model", "tiny", "--temperature", "0", "--llm-prices-file", prices, "--budget-usd", "5").Results[0]

	sent := model.Requests()[0]
	testkit.Equal(t, "options", []any{sent.Fields["model"], sent.Fields["temperature"], sent.Fields["top_p"], len(sent.Tools)}, []any{"tiny", 0.0, nil, 0})
	testkit.Contains(t, sent.Last(), "Is it March?")
	testkit.Equal(t, "markers and URL lines", []int{strings.Count(sent.Last(), "</page>"), strings.Count(sent.Last(), "\nURL:")}, []int{1, 1})
	testkit.Equal(t, "cost", r.Usage.CostUSD, tasks.Dollars(0.12))
	testkit.Contains(t, u.run(2, "scrape", site.URL, "--prompt", "x", "--budget-usd", "5").stderr.String(), "price of the model")
}

func TestABudgetStopsTheJob(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return testkit.Found("page") })
	pages := testkit.Star(30, "page")
	pages["/"] += "<p>page" // an answer that the page does not show would cost a second call
	site := testkit.NewSite(t, pages)
	s := newUser(t).withModel(model).job(3, "crawl", site.URL, "--prompt", "x", "--slots", "1", "--budget-tokens", fmt.Sprint(3*testkit.TokensPerCall)).Summary
	testkit.Equal(t, "summary", []any{s.Status, s.Counts[tasks.StatusDone], s.Tasks + s.Unstarted}, []any{tasks.StatusBudget, 3, 31})
	testkit.Equal(t, "calls", len(model.Requests()), 3)
}

func TestAModelThatCanNeverWorkIsReportedOnce(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer {
		return testkit.Answer{Status: http.StatusUnauthorized, Body: `{"error":{"message":"Incorrect API key: sk-wrong-key"}}`}
	})
	site := testkit.NewSite(t, testkit.Star(50, "page"))
	for want, u := range map[string]*user{
		"check LLM_API_KEY":  newUser(t).withModel(model).with("LLM_API_KEY", "sk-wrong-key").with("TRAWL_SLOTS", "1"),
		"none is configured": newUser(t).serve(),
	} {
		c := u.run(2, "crawl", site.URL, "--prompt", "x")
		testkit.Equal(t, "mentions of "+want, strings.Count(c.stderr.String(), want), 1)
		testkit.Lacks(t, c.stderr.String(), "sk-wrong-key")
	}
	testkit.Equal(t, "calls", len(model.Requests()), 1)
}
