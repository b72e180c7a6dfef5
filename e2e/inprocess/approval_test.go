package inprocess

import (
	"bytes"
	"encoding/json"
	"image/jpeg"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

type script = func(*testkit.Request) testkit.Answer

// A ledger is a site of one page, which notes every request to /act and every one that is not a GET.
type ledger struct {
	page   string
	mu     sync.Mutex
	writes []string
}

func (l *ledger) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	switch {
	case r.Method != http.MethodGet || strings.HasPrefix(r.URL.Path, "/act"):
		l.mu.Lock()
		defer l.mu.Unlock()
		l.writes = append(l.writes, r.Method+" "+r.URL.Path)
		_, _ = io.WriteString(w, "Got it")
	case r.URL.Path == "/worker.js":
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = io.WriteString(w, `fetch("/from-worker", {method: "POST"})`)
	case r.URL.Path == "/frame":
		_, _ = io.WriteString(w, `<button onclick="fetch('/act')">Buy</button>`)
	default:
		_, _ = io.WriteString(w, l.page)
	}
}

func (l *ledger) written() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.writes)
}

func on(tool, role, name string, args ...any) script {
	return func(r *testkit.Request) testkit.Answer {
		return testkit.Call(tool, append([]any{"ref", r.Ref(role, name)}, args...)...)
	}
}

func finish(*testkit.Request) testkit.Answer { return testkit.Call("done") }

// inbox waits until n questions do.
func (u *user) inbox(n int) (asks []tasks.Ask) {
	u.t.Helper()
	testkit.Eventually(u.t, "questions come to the inbox", func() bool {
		asks = nil
		for line := range strings.Lines(u.run(0, "inbox", "--json").stdout.String()) {
			asks = append(asks, tasks.Ask{})
			testkit.Check(u.t, json.Unmarshal([]byte(line), &asks[len(asks)-1]))
		}
		return len(asks) == n
	})
	return asks
}

// The cases share a fleet, and so a browser. Each has a page and a script of its own, which its prompt names.
func TestNoWayOfActingGetsPastTheGate(t *testing.T) {
	t.Parallel()
	const form = `<form method="post" action="/save"><input aria-label="Name"><button>Save</button></form>`
	const deleter = `<button style="width:99%;height:600px" onclick="fetch('/act')">Excluir</button>`
	press := func(key string) script { return always(testkit.Call("press", "key", key)) }
	cases := map[string]struct {
		page, approve string
		steps         []script
	}{
		"a click":             {deleter, "", []script{clickOn("button", "Excluir")}},
		"Enter on the button": {deleter, "", []script{press("Tab"), press("Enter")}},
		"Space on the button": {deleter, "", []script{press("Tab"), press("Space")}},
		"select on it":        {deleter, "", []script{on("select", "button", "Excluir", "value", "x")}},
		"a drag onto itself": {deleter, "", []script{func(r *testkit.Request) testkit.Answer {
			return testkit.Call("drag", "from", r.Ref("button", "Excluir"), "to", r.Ref("button", "Excluir"))
		}}},
		"the row around it":             {`<div role="link" aria-label="Row">` + deleter + `</div>`, "", []script{clickOn("link", "Row")}},
		"a frame of its own":            {`<script>document.write('<iframe src="//localhost:' + location.port + '/frame"></iframe>')</script>`, "", []script{clickOn("button", "Buy")}},
		"Enter in a field":              {form, "", []script{on("type", "textbox", "Name", "text", "x", "submit", true)}},
		"Enter in a chat box":           {`<div><input aria-label="Say" onkeyup="event.key == 'Enter' && fetch('/act')"><button>Send</button><button>Emoji</button></div>`, "", []script{on("type", "textbox", "Say", "text", "x", "submit", true)}},
		"a script's submit":             {form + `<button onclick="document.forms[0].submit()">Next</button>`, "", []script{clickOn("button", "Next")}},
		"a script's own form":           {`<form onsubmit="fetch('/save', {method: 'POST'}); return false"><button>Save</button></form>`, "", []script{clickOn("button", "Save")}},
		"a confirm":                     {`<button onclick="confirm('¿Está seguro?') && fetch('/act')">Archive</button>`, "", []script{clickOn("button", "Archive")}},
		"a confirm in Basque":           {`<a href="/act/7" onclick="return confirm('Ziur zaude?')">Ezabatu</a>`, "", []script{clickOn("link", "Ezabatu")}},
		"a URL that the model warns of": {"Hello", "", []script{always(testkit.Call("goto", "url", "/act/7", "irreversible", true))}},
		"a code that pays": {`<h1>Transfer $900</h1><input aria-label="Verification code" value="-" oninput="value.length == 6 && fetch('/9/ok', {method: 'POST'})">`, "",
			[]script{on("type", "textbox", "Verification code", "text", "123456")}},
		"a URL":            {"Hello", "", []script{always(testkit.Call("goto", "url", "/act/delete?id=7"))}},
		"a write":          {`<button onclick="fetch('/x', {method: 'PUT'})">Next</button>`, "writes", []script{clickOn("button", "Next")}},
		"a beacon":         {`<button onclick="navigator.sendBeacon('/x')">Next</button>`, "writes", []script{clickOn("button", "Next")}},
		"a worker":         {`<script>new Worker("/worker.js")</script>`, "writes", nil},
		"a shared worker":  {`<script>new SharedWorker("/worker.js")</script>`, "writes", nil},
		"a service worker": {`<script>navigator.serviceWorker.register("/worker.js")</script>`, "writes", nil},
	}
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		name, _, _ := strings.Cut(strings.TrimPrefix(r.Messages[1].Content, "Task: Click: "), "\n")
		if steps := cases[name].steps; r.Turn() < len(steps) {
			return steps[r.Turn()](r)
		}
		return testkit.Call("wait", "ms", 1000+r.Turn())
	})
	fleet := newUser(t).withModel(model).withBrowser().serve("--allow-private", "localhost")
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site, u := &ledger{page: c.page}, *fleet
			u.t = t
			args := []string{"agent", testkit.NewSite(t, site).URL, "Click: " + name, "--ask-timeout", "0s", "--max-steps", "20"}
			if c.approve != "" {
				args = append(args, "--approve", c.approve)
			}
			r := u.job(1, args...).Results[0]
			testkit.Equal(t, r.Report, []any{r.Status, r.Error.Code, r.Committed}, []any{tasks.StatusNeedsHuman, tasks.CodeApprovalNeeded, false})
			testkit.Equal(t, "writes", site.written(), nil)
		})
	}
}

func TestLoginsSearchesAndWhatIsPreapprovedNeedNobody(t *testing.T) {
	t.Parallel()
	site := &ledger{page: `<iframe name="out"></iframe>
		<form method="post" action="/enter" target="out"><input aria-label="User"><input type="password" aria-label="Password"><button>Entrar</button></form>
		<form method="post" action="/results" target="out"><input type="search" aria-label="Words"></form>
		<form method="post" action="/note" target="out"><input aria-label="Note"><button>Save draft 2</button></form>
		<button onclick="confirm('Show more?') && fetch('/act')">More</button>`}
	r, _ := agentOn(t, 0, site, inTurn(
		on("type", "textbox", "Password", "text", "hunter2", "submit", true), on("type", "searchbox", "Words", "text", "x", "submit", true),
		on("type", "textbox", "Note", "text", "a line\nand no Enter\n"), clickOn("button", "Save draft 2"), clickOn("button", "More"), finish,
	), "Click through", "--preapprove", "save draft *")

	testkit.Equal(t, "writes", site.written(), []string{"POST /enter", "POST /results", "POST /note", "GET /act"})
	testkit.Equal(t, "record", []any{r.Committed, r.Steps[3].Approvals[0].Verdict}, []any{true, tasks.VerdictPreapproved})
}

func TestAnApprovalIsForOneActionOnce(t *testing.T) {
	t.Parallel()
	site := &ledger{page: `<title>Bills</title><div><input aria-label="Amount" value="40"><input type="password" aria-label="PIN" value="9876">
		<button onclick="confirm('Are you sure?') && fetch('/bill', {method: 'POST'})">Pay</button></div>`}
	pay := clickOn("button", "Pay")
	model := testkit.NewModel(t, inTurn(pay, pay, pay, always(testkit.Call("give_up"))))
	u := newUser(t).withModel(model).withBrowser().serve()
	url := testkit.NewSite(t, site).URL
	job := u.start("agent", url, "Pay the bill", "--id", "bill", "--approve", "writes", "--json")

	first := u.inbox(1)[0]
	testkit.Equal(t, "question", []any{first.Kind, first.URL, first.Title, first.Action, first.Values},
		[]any{tasks.AskApproval, url + "/", "Bills", `click button "Pay"`, []tasks.FormValue{{Name: "Amount", Value: "40"}, {Name: "PIN", Value: "***"}}})
	testkit.Must(jpeg.DecodeConfig(bytes.NewReader(first.Screenshot)))
	testkit.Contains(t, u.run(0, "inbox").stdout.String(), `"Amount" = "40"`, "trawl approve "+first.ID)
	testkit.Contains(t, u.run(1, "approve", "bill").stderr.String(), "not a question's id")
	testkit.Contains(t, u.run(1, "answer", first.ID, "yes").stderr.String(), "approve or deny it")
	testkit.Equal(t, "writes before the approval", site.written(), nil)
	u.run(0, "approve", first.ID)

	var second tasks.Ask
	testkit.Eventually(t, "the second click is asked about", func() bool { second = u.inbox(1)[0]; return second.ID != first.ID })
	u.run(1, "approve", first.ID)
	u.run(0, "deny", second.ID, "once", "is enough")

	r := job.exits(1).feed().Results[0]
	var verdicts []tasks.Verdict
	for _, step := range r.Steps[:3] {
		verdicts = append(verdicts, step.Approvals[0].Verdict)
	}
	testkit.Equal(t, "verdicts", verdicts, []tasks.Verdict{tasks.VerdictApproved, tasks.VerdictDenied, tasks.VerdictDenied})
	testkit.Equal(t, "ending", []any{r.Status, r.Error.Code, r.Committed, site.written()}, []any{tasks.StatusBlocked, tasks.CodeDenied, true, []string{"POST /bill"}})
	testkit.Contains(t, model.Requests()[3].Last(), "once is enough")
	testkit.Contains(t, job.stderr.String(), "trawl approve ")
}

func TestAnApprovalLapsesIfThePageChanges(t *testing.T) {
	t.Parallel()
	changed, raise := make(chan struct{}), make(chan struct{})
	site := &ledger{page: `<div><input aria-label="Amount" value="40"><button onclick="fetch('/act')">Pay</button></div><script>
		const events = new EventSource("/raise");
		events.onmessage = () => { events.close(); document.querySelector("input").value = 4000; fetch("/changed") }</script>`}
	mux := http.NewServeMux()
	mux.Handle("/", site)
	mux.HandleFunc("/changed", func(http.ResponseWriter, *http.Request) { close(changed) })
	mux.HandleFunc("/raise", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-raise:
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, "data: now\n\n")
		case <-r.Context().Done():
		}
	})
	u := newUser(t).withModel(testkit.NewModel(t, inTurn(clickOn("button", "Pay"), finish))).withBrowser().serve()
	job := u.start("agent", testkit.NewSite(t, mux).URL, "Pay the bill", "--approve", "writes", "--json")
	ask := u.inbox(1)[0]
	close(raise)
	testkit.Receive(t, "the page to change", changed)
	u.run(0, "approve", ask.ID)

	testkit.Contains(t, job.exits(0).feed().Results[0].Steps[0].Outcome, "the page changed")
	testkit.Equal(t, "writes", site.written(), nil)
}

func TestARequestHeldOverHTTPSGoesOnlyIfApproved(t *testing.T) {
	t.Parallel()
	for ending, want := range map[string][]string{"approve": {"POST /x"}, "cancel": nil} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			site := &ledger{page: `<button onclick="fetch('/x', {method: 'POST', keepalive: true, body: '{&quot;n&quot;:1}'}).then(() => this.after('Stored'))">Next</button>`}
			secure := httptest.NewTLSServer(site)
			t.Cleanup(secure.Close)
			url := secure.URL
			model := testkit.NewModel(t, inTurn(always(testkit.Call("goto", "url", url)), clickOn("button", "Next"), finish))
			u := newUser(t).withModel(model).withBrowser().with("TRAWL_BROWSER_ARGS", "--ignore-certificate-errors").serve()
			job := u.start("agent", testkit.NewSite(t, site).URL, "Click next", "--id", "held", "--approve", "writes", "--verify", "text=Stored", "--json")
			ask := u.inbox(1)[0]
			testkit.Equal(t, "question", []any{ask.Action, ask.Values, ask.Screenshot != nil, site.written()},
				[]any{`send the request POST "` + url + `/x"`, []tasks.FormValue{{Name: "n", Value: "1"}}, true, []string(nil)})
			if ending == "approve" {
				u.run(0, "approve", ask.ID)
				job.exits(0)
			} else {
				u.run(0, "cancel", "held")
				job.exits(1)
			}
			u.inbox(0)
			testkit.Equal(t, "writes", site.written(), want)
		})
	}
}

func TestAReplayedFlowIsAskedAboutToo(t *testing.T) {
	t.Parallel()
	site := &ledger{page: `<button onclick="fetch('/act').then(() => this.after('Sent'))">Send</button>`}
	model := testkit.NewModel(t, inTurn(clickOn("button", "Send"), finish))
	u, url := newUser(t).withModel(model).withBrowser(), testkit.NewSite(t, site).URL
	u.job(0, "agent", url, "Send it", "--approve", "none")

	r := u.job(1, "agent", url, "Send it").Results[0]
	testkit.Equal(t, "second run", []any{r.Steps[0].Replayed, r.Error.Code, site.written()}, []any{true, tasks.CodeApprovalNeeded, []string{"GET /act"}})
	testkit.Contains(t, r.Error.Message, `click button "Send"`, "no terminal", "preapprove")
}

func TestTheModelsWordAddsAHoldThatItsFlowKeeps(t *testing.T) {
	t.Parallel()
	site := &ledger{page: `<a href="/act/7">Ezabatu kontua</a>`}
	model := testkit.NewModel(t, inTurn(on("click", "link", "Ezabatu kontua", "irreversible", true), finish))
	u, url := newUser(t).withModel(model).withBrowser(), testkit.NewSite(t, site).URL
	r := u.job(1, "agent", url, "Ezabatu ezazu").Results[0]
	testkit.Equal(t, "unattended", []any{r.Error.Code, site.written()}, []any{tasks.CodeApprovalNeeded, []string(nil)})

	testkit.Equal(t, "committed", u.job(0, "agent", url, "Ezabatu ezazu", "--approve", "none").Results[0].Committed, true)
	r = u.job(1, "agent", url, "Ezabatu ezazu").Results[0]
	testkit.Equal(t, "replayed", []any{r.Steps[0].Replayed, r.Error.Code, site.written()}, []any{true, tasks.CodeApprovalNeeded, []string{"GET /act/7"}})
}

func TestTypingIntoAnotherSitesFrameWaits(t *testing.T) {
	t.Parallel()
	const field = `<input aria-label="Note" onkeydown="new Image().src = '/seen'">`
	for name, steps := range map[string][]script{
		"text": {on("type", "textbox", "Note", "text", "900"), finish},
		"keys": {clickOn("textbox", "Note"), always(testkit.Call("press", "key", "9")), finish},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			other := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{"/frame": field})
			url := testkit.NewSite(t, testkit.Pages{"/": `<p>Balance: 900</p><iframe src="` + other.URL + `/frame"></iframe>`}).URL
			u := newUser(t).withModel(testkit.NewModel(t, inTurn(steps...))).withBrowser()
			command := []string{"agent", url, "Note the balance", "--allow-private", "127.0.0.2", "--learn=false"}

			r := u.job(1, command...).Results[0]
			testkit.Equal(t, "the code, and what the other site got", []any{r.Error.Code, other.Counts()}, []any{tasks.CodeApprovalNeeded, map[string]int{"/frame": 1}})
			testkit.Contains(t, r.Error.Message, "into a frame of", other.URL)
			u.job(0, append(command, "--scope", "127.0.0.2")...)
		})
	}
}

func TestAWaitingTaskGivesUpItsSlotAndItsWindowUpToTheCap(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, inTurn(always(testkit.Call("ask_human", "question", "Which?")), func(r *testkit.Request) testkit.Answer {
		return testkit.Call("done", "data", r.Find(`They say: (.*)`))
	}))
	u := newUser(t).withModel(model).withBrowser().serve("--slots", "1", "--concurrency", "1", "--max-waiting", "2")
	url := testkit.NewSite(t, testkit.Star(4, "Hello")).URL
	job := u.start("agent", "--urls", url+"/1", "--urls", url+"/2", "--urls", url+"/3", "--urls", url+"/4", "--prompt", "Click one", "--json")

	// Two have stepped aside, and the third keeps the only slot.
	for _, ask := range u.inbox(3) {
		u.run(0, "answer", ask.ID, "the", "red one")
	}
	u.run(0, "answer", u.inbox(1)[0].ID, "the red one")
	for _, r := range job.exits(0).feed().Results {
		testkit.Equal(t, "answer", string(r.Data), `"the red one"`)
	}
}

func TestAQuestionExpires(t *testing.T) {
	t.Parallel()
	u := newUser(t).withModel(testkit.NewModel(t, clickOn("button", "Pay"))).withBrowser().serve()
	r := u.job(1, "agent", testkit.NewSite(t, testkit.Pages{"/": `<button onclick="fetch('/act')">Pay</button>`}).URL, "Pay", "--ask-timeout", "200ms").Results[0]
	testkit.Equal(t, "ending", []any{r.Status, r.Steps[0].Approvals[0].Verdict}, []any{tasks.StatusNeedsHuman, tasks.VerdictUnanswered})
	testkit.Contains(t, r.Error.Message, "nobody answered within 200ms")
	u.inbox(0)
}

func TestAHeldRequestIsNotLetGoWhenItsSenderIsGone(t *testing.T) {
	t.Parallel()
	const send = `fetch("/x", {method: "PUT", keepalive: true}); navigator.sendBeacon("/y");`
	for name, c := range map[string]struct{ open, child string }{
		"a tab": {`open("/child")`, send + `setTimeout(close, 100)`},
		"a frame of another site": {
			`const f = document.createElement("iframe"); f.src = "//localhost:" + location.port + "/child"; document.body.append(f); onmessage = () => f.remove()`,
			send + `setTimeout(() => parent.postMessage("", "*"), 100)`,
		},
		"a frame of its own": {
			`const f = document.createElement("iframe"); f.src = "/child"; document.body.append(f); onmessage = () => f.remove()`,
			send + `setTimeout(() => parent.postMessage("", "*"), 100)`,
		},
		"a frame inside a frame of another site": {
			`const f = document.createElement("iframe"); f.src = "//localhost:" + location.port + "/nest"; document.body.append(f); onmessage = () => f.remove()`,
			send + `setTimeout(() => top.postMessage("", "*"), 100)`,
		},
		"a frame inside a tab":                {`open("/nest")`, send + `setTimeout(() => top.close(), 100)`},
		"a page that leaves for another site": {`location = "/child"`, send + `setTimeout(() => (location = "//localhost:" + location.port), 100)`},
		"a page":                              {`location = "/child"`, send + `setTimeout(() => (location = "/"), 100)`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := &ledger{page: `<button onclick="go()">Next</button><script>function go() {` + c.open + `}; if (location.pathname == "/child") {` + c.child + `}
				if (location.pathname == "/nest") document.write('<iframe src="/child"></iframe>')</script>`}
			model := testkit.NewModel(t, inTurn(clickOn("button", "Next"), always(testkit.Call("wait", "ms", 1500)), finish))
			u := newUser(t).withModel(model).withBrowser().serve("--allow-private", "localhost")
			job := u.start("agent", testkit.NewSite(t, site).URL, "Click Next", "--scope", "localhost", "--ask-timeout", "2s")
			testkit.Receive(t, "the job to end", job.ended)
			testkit.Equal(t, job.stdout.String(), site.written(), nil)
			testkit.Contains(t, job.stdout.String(), "/x")
		})
	}
}

func TestAnApprovedRequestOfAPopupIsSent(t *testing.T) {
	t.Parallel()
	site := &ledger{page: `<button onclick="window.open('/child')">Next</button>
		<script>if (opener) fetch("/x", {method: "POST"}).then(() => document.write("Sent"))</script>`}
	model := testkit.NewModel(t, inTurn(clickOn("button", "Next"), always(testkit.Call("wait", "text", "Sent")), finish))
	u := newUser(t).withModel(model).withBrowser().serve()
	job := u.start("agent", testkit.NewSite(t, site).URL, "Click Next", "--approve", "writes")
	u.run(0, "approve", u.inbox(1)[0].ID)
	job.exits(0)
	testkit.Equal(t, "writes", site.written(), []string{"POST /x"})
}
