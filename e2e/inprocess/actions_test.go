package inprocess

import (
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const ferries = `<!doctype html><title>Ferries</title><input id="from"><select id="day"><option>Monday<option>Friday</select>
	<p id="tip" onmouseenter="say('Hovered')">Tip</p><button id="go" onclick="setTimeout(() => say(from.value + ' on ' + day.value), 400)">Go</button>
	<button id="book" onclick="fetch('/bookings', {method: 'POST'}).then(() => say('Booked'))">Book</button><button id="off" disabled>Off</button>
	<div style="height:1900px"></div><p id="end">End</p>
	<script>const say = (text) => tip.insertAdjacentHTML("beforebegin", "<p class=said>" + text)
	addEventListener("keydown", (e) => e.key === "Escape" && say("Escaped"))
	addEventListener("scroll", () => say("Scrolled"), {once: true})</script>`

// newFerries returns the URL of that page, and the count of its bookings.
func newFerries(t *testing.T) (url string, bookings *atomic.Int32) {
	t.Helper()
	bookings = new(atomic.Int32)
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			bookings.Add(1)
		}
		testkit.Pages{"/": ferries, "/bookings": ""}.ServeHTTP(w, r)
	}))
	return site.URL + "/", bookings
}

func TestActionsRunBeforeAPageIsRead(t *testing.T) {
	t.Parallel()
	url, _ := newFerries(t)
	u, dir := newUser(t).withBrowser(), t.TempDir()
	steps := u.file("steps.json", `[
		{"do":"click","selector":"#banner","optional":true},
		{"do":"type","selector":"#from","text":"{{port}}"},
		{"do":"select","selector":"#day","value":"Friday"},
		{"do":"click","selector":"#go"},
		{"do":"wait","selector":".said"},
		{"do":"hover","selector":"#tip"},
		{"do":"press","key":"Escape"},
		{"do":"scroll","selector":"#end"},
		{"do":"wait","text":"scrolled"},
		{"do":"wait","ms":10},
	]`)
	result := u.job(0, "scrape", url, "--actions", steps, "--actions", `{"do":"screenshot"}`, "--vars", "port=Oban", "--files", dir).Result(t, url)
	expectInOrder(t, *result.Markdown, "Oban on Friday", "Hovered", "Escaped", "Scrolled")
	testkit.Equal(t, "steps", len(result.Steps), 11)
	testkit.Equal(t, "committed", result.Committed, false)
	testkit.Equal(t, "the picture's start", testkit.Must(os.ReadFile(filepath.Join(dir, "screenshot-11.jpg")))[:2], []byte{0xff, 0xd8})
}

func TestAnActionThatFailsEndsItsTask(t *testing.T) {
	t.Parallel()
	url, _ := newFerries(t)
	for step, cause := range map[string]string{
		`{"do":"wait","selector":"#none","ms":50}`:           `step 2 (wait) failed: nothing on the page matches "#none"`,
		`{"do":"click","selector":"#off"}`:                   "step 2 (click) failed: #off is disabled",
		`{"do":"click","selector":"#["}`:                     "step 2 (click) failed",
		`{"do":"select","selector":"#day","value":"Sunday"}`: `step 2 (select) failed: #day has no option "Sunday"`,
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			result := newUser(t).withBrowser().job(1, "scrape", url, "--actions", `{"do":"wait","ms":1}`, "--actions", step).Result(t, url)
			testkit.Equal(t, "code", result.Error.Code, tasks.CodeActionFailed)
			testkit.Contains(t, result.Error.Message, cause)
		})
	}
}

func TestAnActionsWriteIsRecordedAndNotRepeated(t *testing.T) {
	t.Parallel()
	url, bookings := newFerries(t)
	u := newUser(t).withBrowser()
	steps := `[{"do":"click","selector":"#book"},{"do":"wait","text":"Confirmed","ms":50}]`
	result := u.job(1, "scrape", url, "--actions", steps, "--id", "trip").Result(t, url)
	testkit.Equal(t, "committed", result.Committed, true)
	testkit.Contains(t, result.Steps[0].Approvals[len(result.Steps[0].Approvals)-1].Action, "Book")

	testkit.Receive(t, "the retry to end", u.start("retry", "trip").ended)
	testkit.Equal(t, "bookings", bookings.Load(), 1)
}

func TestTheOperatorsFloorBindsActions(t *testing.T) {
	t.Parallel()
	url, bookings := newFerries(t)
	u := newUser(t).withBrowser().with("TRAWL_MIN_APPROVE", "sensitive")
	scrape := u.start("scrape", url, "--json", "--actions", `{"do":"click","selector":"#book"}`)
	testkit.Receive(t, "the command to end", scrape.ended)
	testkit.Equal(t, "code", scrape.feed().Result(t, url).Error.Code, tasks.CodeApprovalNeeded)
	testkit.Equal(t, "bookings", bookings.Load(), 0)
}

func TestAScriptRunsOnlyIfTheOperatorAllowsIt(t *testing.T) {
	t.Parallel()
	url, _ := newFerries(t)
	u := newUser(t).withBrowser()
	scrape := []string{"scrape", url, "--actions", `{"do":"script","script":"say('Scripted'); ({title: document.title})"}`}
	testkit.Contains(t, u.run(2, scrape...).stderr.String(), "TRAWL_ALLOW_SCRIPTS")

	result := u.with("TRAWL_ALLOW_SCRIPTS", "true").job(0, scrape...).Result(t, url)
	testkit.Contains(t, *result.Markdown, "Scripted")
	testkit.Equal(t, "outcome", result.Steps[0].Outcome, `The script returned {"title":"Ferries"}`)
}

func TestActionsSignInWithASecret(t *testing.T) {
	t.Parallel()
	const password = "gannet-9-gannet"
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := `<form method="post" action="/login"><input name="user"><input type="password" name="password"><button>In</button></form>`
		if r.FormValue("password") == password {
			page = "<h1>Your crossings</h1><p>You gave " + password
		}
		testkit.Pages{"/": page, "/login": page}.ServeHTTP(w, r)
	}))
	steps := `[{"do":"type","selector":"[name=user]","text":"ada"},{"do":"type","selector":"[type=password]","text":"{{secret:PW}}","submit":true}]`
	scrape := newUser(t).withBrowser().with("PW", password).run(0, "scrape", site.URL+"/", "--json", "--secrets", "PW", "--actions", steps)
	scrape.expectText(site.URL+"/", "Your crossings")
	testkit.Lacks(t, scrape.stdout.String(), password)
}
