package inprocess

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// inTurn is a script that needs the browser, and then takes a step each turn.
func inTurn(steps ...func(*testkit.Request) testkit.Answer) func(*testkit.Request) testkit.Answer {
	return func(r *testkit.Request) testkit.Answer {
		if len(r.Tools) == 0 {
			return testkit.NotFound()
		}
		return steps[min(r.Turn(), len(steps)-1)](r)
	}
}

func always(a testkit.Answer) func(*testkit.Request) testkit.Answer {
	return func(*testkit.Request) testkit.Answer { return a }
}

func TestAnAgentThatOnlyReadsNeedsNoBrowser(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if r.Shows("Cancel") {
			return testkit.Say(`{"found":true,"needs_action":true,"data":"Canceled"}`)
		}
		return testkit.Found(r.Find(`Title: (.*)`))
	})
	site := testkit.NewSite(t, testkit.Pages{"/": "<title>Harbour</title>text"})
	u := newUser(t).withModel(model).with("TRAWL_BROWSER_BIN", "/nowhere/chromium")

	r := u.job(0, "agent", site.URL, "What is the title?").Results[0]
	testkit.Equal(t, "result", []any{string(r.Data), r.Tier, r.Usage.Calls}, []any{`"Harbour"`, tasks.TierHTTP, int64(1)})
	testkit.Equal(t, "an action", u.job(1, "agent", site.URL, "Cancel my order", "--render", "never").Outcomes(site.URL), outcomes{"/": "needs_browser"})
}

func TestRefusalsGoBackToTheModel(t *testing.T) {
	t.Parallel()
	other := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{})
	site := testkit.NewSite(t, testkit.Pages{"/": `<input aria-label="Name"> <button onclick="this.textContent = 'Pressed'">Go</button> $4`})
	mistakes := []struct {
		answer   testkit.Answer
		feedback string
	}{
		{testkit.Say("I think so."), "called no tool"},
		{testkit.Call("eval", "code", "1"), `no tool "eval"`},
		{testkit.RawCalls("click", `{"ref":`), "not a whole JSON object"},
		{testkit.Call("click"), `needs the argument "ref"`},
		{testkit.Call("click", "ref", "#go"), `like "e12"`},
		{testkit.Call("click", "ref", "e99"), "no element e99"},
		{testkit.Call("click", "ref", "e2", "force", true), `no argument "force"`},
		{testkit.Call("type", "ref", "e1", "text", strings.Repeat("a", 10_001)), "limit of 10000 characters"},
		{testkit.Call("click", "x", 5, "y", 5), `needs the argument "ref"`},
		{testkit.Call("upload", "ref", "e1", "file", "/etc/hostname"), `no tool "upload"`},
		{testkit.Call("read", "file", "/etc/hostname"), "it can open none"},
		{testkit.Call("wait", "ms", 5001), "from 0 to 5000"},
		{testkit.Call("scroll", "direction", "sideways"), "must be one of"},
		{testkit.Call("goto", "url", "file:///etc/hostname"), "only http and https"},
		{testkit.Call("goto", "url", other.URL), "outside the job's scope"},
		{testkit.Call("done", "data", map[string]any{"price": "4"}), "breaks the schema"},
		{testkit.RawCalls("hover", `{"ref":"e77"}`, "click", `{"ref":"e2"}`), "Not run"},
		{testkit.Call("select", "ref", "e1", "values", "a"), "must be a list"},
	}
	var steps []func(*testkit.Request) testkit.Answer
	for _, m := range mistakes {
		steps = append(steps, always(m.answer))
	}
	model := testkit.NewModel(t, inTurn(append(steps, always(testkit.Call("done", "data", map[string]any{"price": 4})))...))
	r := newUser(t).withModel(model).withBrowser().job(0, "agent", site.URL, "Go", "--schema", priceSchema, "--allow-private", "127.0.0.2", "--vision", "never").Results[0]

	requests := model.Requests()[2:] // after the try over HTTP, and the first step
	for i, m := range mistakes {
		testkit.Contains(t, requests[i].Last(), m.feedback, "URL: "+site.URL+"/\n", `button "Go"`)
	}
	testkit.Equal(t, "result", []any{string(r.Data), len(r.Steps), other.Connections()}, []any{`{"price":4}`, len(mistakes) + 1, 0})
}

func TestAnAgentHasHardLimits(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "nothing here"})
	for code, c := range map[string]struct {
		answer testkit.Answer
		flags  string
		steps  int // -1 if it depends on time
	}{
		"max_steps":       {testkit.Call("scroll"), "--max-steps 3", 3},
		"budget":          {testkit.Call("scroll"), "--budget-tokens 330", 2},
		"timeout":         {testkit.Call("wait", "ms", 5000), "--timeout 2s", -1},
		"gave_up":         {testkit.Call("give_up", "why", "it is not here"), "", 1},
		"question":        {testkit.Call("ask_human", "question", "Which one?"), "", 1},
		"schema_mismatch": {testkit.Call("done", "data", 7), "", 3},
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			u := newUser(t).withModel(testkit.NewModel(t, inTurn(always(c.answer)))).withBrowser()
			r := u.job(1, append([]string{"agent", site.URL, "Find it"}, strings.Fields(c.flags)...)...).Results[0]
			testkit.Equal(t, "code", string(r.Error.Code), code)
			if c.steps >= 0 {
				testkit.Equal(t, "steps", len(r.Steps), c.steps)
			}
			testkit.Contains(t, r.Report, "Find it", r.Error.Message)
		})
	}
}
