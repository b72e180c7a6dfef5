package inprocess

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// pricelessLamp has a price nowhere, and an 11 only in a link.
func pricelessLamp() testkit.Pages {
	return testkit.Pages{
		"/": `<h1>Storm Lantern</h1><p>Sold by the dozen</p><input aria-label="Code" value="SL-204"> <input aria-label="Offer">
			<button onclick="alert('Batch B-77')">Batch</button> <a href="/p/11">Details</a>`,
		"/p/11": "<p>Made of brass",
	}
}

func doneWith(data string, more ...any) script {
	return always(testkit.Call("done", append([]any{"data", json.RawMessage(data)}, more...)...))
}

func quoting(pointer, quote string) []any {
	return []any{"worked_out", []any{map[string]string{"pointer": pointer, "quote": quote}}}
}

func TestAnAgentsGuessBecomesNull(t *testing.T) {
	t.Parallel()
	const (
		guessed = `{"name":"Storm Lantern","price":11}`
		nulled  = `{"name":"Storm Lantern","price":null}`
		dozen   = `{"name":"Storm Lantern","price":12}`
	)
	for name, c := range map[string]struct {
		second         script
		data, rejected string
		ungrounded     []string
	}{
		"it insists":             {doneWith(guessed), nulled, "11", nil},
		"it withdraws the guess": {doneWith(nulled), nulled, "11", nil},
		"it invents a quote":     {doneWith(guessed, quoting("/data/price", "Only eleven dollars")...), nulled, "11", nil},
		"it quotes a page":       {doneWith(dozen, quoting("/data/price", "by the dozen")...), dozen, "", []string{"/price"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			steps := inTurn(on("type", "textbox", "Offer", "text", "11"), clickOn("link", "Details"), doneWith(guessed), c.second)
			r, requests := agentOn(t, 0, pricelessLamp(), steps, "Look at the lamp", "--fields", "name,price:number", "--max-steps", "3")

			testkit.Equal(t, "the answer", []any{string(r.Data), string(r.Rejected["/price"]), r.Ungrounded}, []any{c.data, c.rejected, c.ungrounded})
			testkit.Equal(t, "evidence", r.Evidence, map[string]tasks.Evidence{"/name": {Text: "# Storm Lantern"}})
			first, second := requests[len(requests)-2], requests[len(requests)-1]
			testkit.Lacks(t, fmt.Sprintf("%s", first.Tools), "worked_out")
			testkit.Contains(t, fmt.Sprintf("%s", second.Tools), "worked_out")
			testkit.Contains(t, second.Last(), "/data/price")
		})
	}
}

func TestAllThatAnAgentHasSeenIsEvidence(t *testing.T) {
	t.Parallel()
	const data = `{"code":"SL-204","batch":"B-77","link":"/p/11","material":"brass"}`
	steps := inTurn(clickOn("button", "Batch"), clickOn("link", "Details"), doneWith(data))
	r, _ := agentOn(t, 0, pricelessLamp(), steps, "Look at the lamp", "--fields", "code,batch,link,material")
	testkit.Equal(t, "data, steps and evidence", []any{string(r.Data), len(r.Steps), len(r.Evidence)}, []any{data, 3, 4})
}

func TestAnAnswerThatIsOneGuessIsNotFound(t *testing.T) {
	t.Parallel()
	r, _ := agentOn(t, 1, pricelessLamp(), inTurn(doneWith("11")), "Look up the price", "--schema", `{"type":"number"}`)
	testkit.Equal(t, "the result", []any{r.Error.Code, string(r.Data), string(r.Rejected[""])}, []any{tasks.CodeNotFound, "", "11"})
}

func TestAFlowGivesNoGuess(t *testing.T) {
	t.Parallel()
	const flow = `{"format":2,"site":"127.0.0.1","start":"/","prompt":"Get it","schema":%s,
		"steps":[{"tool":"click","elements":{"ref":{"role":"link","name":"Get"}},"expect":{"file":"*"}}],
		"answer":{"from":"files","files":1,"data":{"price":11}}}`
	site := testkit.NewSite(t, testkit.Pages{"/": `<a href="data:text/plain,rows" download="a.txt">Get</a>`})
	u := newUser(t).withBrowser()
	u.run(0, "flows", "import", u.file("flow.json", fmt.Sprintf(flow, priceSchema)))

	r := u.job(1, "agent", site.URL, "Get it", "--schema", priceSchema).Results[0]
	testkit.Equal(t, "the result", []any{r.Error.Code, string(r.Data)}, []any{tasks.CodeNoFlow, ""})
	testkit.Contains(t, r.Error.Message, "values that no page shows, at /data/price")
}
