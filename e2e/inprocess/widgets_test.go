package inprocess

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// stockPage has a virtual list of 90 items. A double click on one puts it into the form, which a script sends.
const stockPage = `<!doctype html><title>Stock</title>
	<div id="list" style="height:200px;overflow:auto"><div id="rows" style="position:relative;height:1800px"></div></div>
	<form onsubmit="event.preventDefault(); fetch('/orders', {method: 'POST', body: new URLSearchParams(new FormData(this))})
		.then(() => document.body.append('Order saved'))">
	<input name="item" aria-label="Item" readonly> <textarea name="note" aria-label="Note">Deliver soon.</textarea>
	<select name="days" aria-label="Days" multiple><option selected>Mon<option>Tue<option>Wed<option>Thu</select>
	<select name="born" aria-label="Born"><option><option value="1">January<option value="2">February<option value="3">March</select>
	<button>Save</button></form> <p>Orders due <a href="?due=12">by noon</a>
	<script>list.onscroll = () => {
		const first = Math.floor(list.scrollTop / 20);
		rows.innerHTML = Array.from({length: Math.min(12, 90 - first)}, (_, n) => first + n).map((i) => '<div style="position:absolute;height:20px;top:' +
			i * 20 + 'px" ondblclick="document.forms[0].item.value = this.textContent">SKU-' + i + '</div>').join("");
	}; list.onscroll()</script>`

// newStock returns the URL of that page, and a function that returns the orders that it has sent.
func newStock(t *testing.T) (url string, orders func() []string) {
	t.Helper()
	var mu sync.Mutex
	var sent []string
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			mu.Lock()
			sent = append(sent, string(testkit.Must(io.ReadAll(r.Body))))
			mu.Unlock()
		}
		testkit.Pages{"/": stockPage, "/orders": ""}.ServeHTTP(w, r)
	}))
	return site.URL + "/", func() []string {
		mu.Lock()
		defer mu.Unlock()
		return sent
	}
}

func TestAFormIsFilledInOneReplyAndReplayed(t *testing.T) {
	t.Parallel()
	url, orders := newStock(t)
	model := testkit.NewModel(t, inTurn(
		always(testkit.Call("read", "query", "SKU-71")),
		func(r *testkit.Request) testkit.Answer {
			return testkit.RawCalls(
				"click", fmt.Sprintf(`{"ref":%q,"count":2}`, r.Ref("clickable", "SKU-71")),
				"type", fmt.Sprintf(`{"ref":%q,"replace":"soon","text":"by noon"}`, r.Ref("textbox", "Note")),
				"select", fmt.Sprintf(`{"ref":%q,"values":["Tue","Wed"]}`, r.Ref("combobox", "Days")),
				"select", fmt.Sprintf(`{"ref":%q,"value":"{{secret:MONTH}}"}`, r.Ref("combobox", "Born")),
				"click", fmt.Sprintf(`{"ref":%q}`, r.Ref("button", "Save")))
		},
		always(testkit.Done("action", "Order saved"))))
	u := newUser(t).withBrowser().with("MONTH", "February")
	run := func(u *user, vars ...string) *tasks.Result {
		args := []string{"agent", url, "Order {{sku}} for {{days}}. In the note, change soon to {{when}}. Born: {{secret:MONTH}}",
			"--secrets", "MONTH", "--approve", "none", "--vars", vars[0], "--vars", vars[1], "--vars", vars[2]}
		return u.job(0, args...).Results[0]
	}

	taught := run(u.withModel(model), "sku=SKU-71", "days=Tue; Wed", "when=by noon")
	testkit.Equal(t, "calls and steps", []int{len(model.Requests()), len(taught.Steps)}, []int{3, 7})
	testkit.Contains(t, model.Requests()[0].Last(), "rows 1 to 12 of 90")
	testkit.Contains(t, taught.Steps[1].Outcome, `Double-clicked clickable "SKU-71". Now textbox "Item" holds "SKU-71".`)
	told := string(testkit.Must(json.Marshal([]any{model.Requests()[2].Messages, model.Requests()[0].Messages, taught})))
	testkit.Lacks(t, told, "February", "January", `"value":"2"`)

	replayed := run(u.withModel(model), "sku=SKU-38", "days=Mon; Tue; Thu", "when=at night")
	testkit.Equal(t, "a replay", []any{len(model.Requests()), replayed.Via}, []any{3, tasks.ViaFlow})
	testkit.Equal(t, "orders", orders(), []string{
		"item=SKU-71&note=Deliver+by+noon.&days=Tue&days=Wed&born=2",
		"item=SKU-38&note=Deliver+at+night.&days=Mon&days=Tue&days=Thu&born=2",
	})
}

func TestActionsWorkWidgetsToo(t *testing.T) {
	t.Parallel()
	url, orders := newStock(t)
	u := newUser(t).withBrowser().with("MONTH", "March")
	result := u.job(0, "scrape", url, "--secrets", "MONTH", "--vars", "day=Thu", "--actions", `[
		{"do":"scroll","text":"SKU-80"},
		{"do":"click","selector":"#rows > [style*='top:1600px']","count":2},
		{"do":"type","selector":"textarea","text":" Ring.","append":true},
		{"do":"select","selector":"[name=days]","values":["Wed","{{day}}"]},
		{"do":"select","selector":"[name=born]","value":"{{secret:MONTH}}"},
		{"do":"click","selector":"button"}]`).Result(t, url)
	testkit.Equal(t, "orders", orders(), []string{"item=SKU-80&note=Deliver+soon.+Ring.&days=Wed&days=Thu&born=3"})
	testkit.Lacks(t, string(testkit.Must(json.Marshal(result))), "March")
}

func TestTheCallsOfAReplyStopWhenThePageIsNoLongerAsSeen(t *testing.T) {
	t.Parallel()
	const page = `<input aria-label="Code" maxlength="2"><button onclick="this.textContent = 'Pay'">Next</button>
		<button onclick="note.textContent = 'Sold out'">Check</button><a href="/other">Away</a>
		<button onclick="document.title = 'pressed'">Last</button><p id="note" role="alert"></p>`
	url := testkit.NewSite(t, testkit.Pages{"/": page, "/other": page}).URL
	click := func(ref string) []string { return []string{"click", `{"ref":"` + ref + `"}`} }
	for why, calls := range map[string][][]string{
		"an earlier call has failed":               {{"type", `{"ref":"e1","text":"abc"}`}, click("e5")},
		"the element of the next call has changed": {click("e2"), click("e2"), click("e5")},
		"the page has something to tell first":     {click("e3"), click("e5")},
		"an earlier call has led to another page":  {click("e4"), click("e5")},
		"you must see the outcome first":           {click("e1"), {"done", `{"data":"too soon"}`}},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			var flat []string
			for _, call := range calls {
				flat = append(flat, call...)
			}
			model := testkit.NewModel(t, inTurn(always(testkit.RawCalls(flat...)), finish))
			result := newUser(t).withModel(model).withBrowser().job(0, "agent", url, "Go", "--verify", "text=Last").Results[0]

			var answers []string
			for _, message := range model.Requests()[1].Messages {
				if message.Role == "tool" {
					answers = append(answers, message.Content)
				}
			}
			testkit.Equal(t, "an answer for each call", len(answers), len(calls))
			testkit.Equal(t, "the second", strings.HasPrefix(answers[1], "Not run, since "+why), true)
			testkit.Equal(t, "steps and title", []any{len(result.Steps), result.Title}, []any{2, ""})
		})
	}
}
