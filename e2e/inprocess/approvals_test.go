package inprocess

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAQuestionShowsTheRequestWithItsLabels(t *testing.T) {
	t.Parallel()
	site := &ledger{page: `<h1>Books</h1><form method="post" action="/bulk" onsubmit="for (const o of tags.options) o.selected = true; price.value = 4000">
		<input type="hidden" name="csrf" value="abc"><input name="price" aria-label="Price" value="40">
		<input name="card" aria-label="Card" autocomplete="cc-number" value="4242424242424242"><input name="colour" placeholder="#c320f6" value="red">
		<select name="tags" aria-label="Tags" multiple><option value="3">Poetry<option value="5">Travel</select>
		<table><tr><td><input type="checkbox" name="id" value="7" checked><td>Amber River
		<tr><td><input type="checkbox" name="id" value="8"><td>Blue Road
		<tr><td><input type="checkbox" name="id" value="9" checked><td>Cold Tower</table><button>Los</button></form>`}
	model := testkit.NewModel(t, inTurn(on("click", "button", "Los", "reason", "to tag them"), finish))
	u := newUser(t).withModel(model).withBrowser().serve()
	url := testkit.NewSite(t, site).URL
	job := u.start("agent", url, "Click Los", "--name", "tagging", "--json")

	ask := u.inbox(1)[0]
	testkit.Equal(t, "context", []any{ask.Action, ask.Heading, ask.Ticked, ask.Name, ask.Prompt, ask.Reason},
		[]any{`click button "Los", which sends POST "` + url + `/bulk"`, "Books", 2, "tagging", "Click Los", "to tag them"})
	testkit.Equal(t, "values", ask.Values, []tasks.FormValue{
		{Name: "Price", Value: "4000"}, {Name: "Card", Value: "***"}, {Name: "colour (#c320f6)", Value: "red"},
		{Name: "Tags", Value: "3, 5", Label: "Poetry; Travel"}, {Name: "id", Value: "7, 9", Label: "Amber River; Cold Tower"},
	})
	testkit.Contains(t, u.run(0, "inbox").stdout.String(), `"Tags" = "3, 5", shown as "Poetry; Travel"`, "2 of the rows", "to tag them")
	u.run(0, "approve", ask.ID)
	if by := job.exits(0).feed().Results[0].Steps[0].Approvals[0].By; by == "" {
		t.Error("the trail does not say who answered")
	}
}

func TestAQuestionNamesTheRecordsOfWhichARequestHasOnlyIDs(t *testing.T) {
	t.Parallel()
	// The list's markup names no rows, and its dialog no record.
	const page = `<script>const send = (body) => fetch("/x", {method: "POST", body: new URLSearchParams(body)})</script>
		<div class="bar"><input type="checkbox" class="all" aria-label="Alle" checked><button onclick="send('ids=71,73')">Schließen</button></div>
		<div><div class="card"><input type="checkbox" aria-label="Eins"><b>Amber River</b><button onclick="sure.showModal()">Weg</button></div>
		<div class="card"><input type="checkbox" aria-label="Zwei"><b>Blue Road</b><button onclick="sure.showModal()">Weg</button></div>
		<div class="card"><input type="checkbox" aria-label="Drei"><b>Cold Tower</b><button onclick="sure.showModal()">Weg</button></div></div>
		<dialog id="sure">Wirklich? <button onclick="send('id=71')">Ja</button></dialog>
		<form method="post" action="/x"><div><input type="hidden" name="tags" value="4,6">
		<ul hidden><li data-value="4">Poetry<li data-value="5">Crime<li data-value="6">Travel</ul></div><button>Sichern</button></form>`
	for name, c := range map[string]struct {
		steps  []script
		action string
		ticked int
		values []tasks.FormValue
	}{
		"ticked rows": {
			[]script{clickOn("checkbox", "Eins"), clickOn("checkbox", "Drei"), clickOn("button", "Schließen")}, `"Schließen", which sends POST "URL/x"`,
			2, []tasks.FormValue{{Name: "ids", Value: "71,73"}, {Name: "ticked row", Value: "Amber River"}, {Name: "ticked row", Value: "Cold Tower"}},
		},
		"the row that has opened a dialog": {
			[]script{clickOn("button", "Weg"), clickOn("button", "Ja")},
			`"Ja" in the dialog "Wirklich? Ja", which sends POST "URL/x", after: click button "Weg" in the row "Amber River"`,
			0, []tasks.FormValue{{Name: "id", Value: "71"}},
		},
		"a custom dropdown": {
			[]script{clickOn("button", "Sichern")}, `"Sichern", which sends POST "URL/x"`,
			0, []tasks.FormValue{{Name: "tags", Value: "4,6", Label: "Poetry; Travel"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t).withModel(testkit.NewModel(t, inTurn(append(c.steps, finish)...))).withBrowser().serve()
			url := testkit.NewSite(t, &ledger{page: page}).URL
			job := u.start("agent", url, "Click through")
			ask := u.inbox(1)[0]
			testkit.Equal(t, "question", []any{ask.Action, ask.Ticked, ask.Values}, []any{"click button " + strings.ReplaceAll(c.action, "URL", url), c.ticked, c.values})
			u.run(0, "approve", ask.ID)
			job.exits(0)
		})
	}
}

func TestADeletionThatAsksToBeConfirmedAsksOnce(t *testing.T) {
	t.Parallel()
	const confirmation = `<div><p>Delete the book "Amber River"?</p><form method="post"><input type="hidden" name="post" value="yes"><button>Yes</button></form></div>`
	for name, c := range map[string]struct{ role, page string }{
		"a page":   {"link", `<script>document.write(location.pathname == "/" ? '<form method="post"><a href="/7/delete/">Delete</a></form>' : '` + confirmation + `')</script>`},
		"a dialog": {"button", `<button onclick="nextElementSibling.showModal()">Delete</button><dialog>` + confirmation + `</dialog>`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := &ledger{page: c.page}
			u := newUser(t).withModel(testkit.NewModel(t, inTurn(clickOn(c.role, "Delete"), clickOn("button", "Yes"), finish))).withBrowser().serve()
			job := u.start("agent", testkit.NewSite(t, site).URL, "Click Delete")
			ask := u.inbox(1)[0]
			testkit.Contains(t, ask.Action+ask.Text, `"Yes"`, "Amber River")
			u.run(0, "approve", ask.ID)
			job.exits(0)
			testkit.Equal(t, "writes", len(site.written()), 1)
		})
	}
}

func TestWhatIsAllowedForGoodAsksNoMoreUntilItIsForgotten(t *testing.T) {
	t.Parallel()
	site := &ledger{page: `<button onclick="fetch('/lists/' + Date.now(), {method: 'POST', body: 'op=page'})">Next</button>`}
	model := testkit.NewModel(t, inTurn(clickOn("button", "Next"), finish))
	local := newUser(t).withModel(model).withBrowser()
	u, url := newUser(t).withModel(model).withBrowser().serve(), testkit.NewSite(t, site).URL
	unattended := []string{"agent", url, "Click Next", "--ask-timeout", "0s", "--learn=false"}

	job := u.start("agent", url, "Click Next", "--json")
	testkit.Contains(t, u.run(0, "approve", u.inbox(1)[0].ID, "--always").stdout.String(), "/lists/* (op=page)")
	testkit.Equal(t, "verdict", job.exits(0).feed().Results[0].Steps[0].Approvals[0].Verdict, tasks.VerdictAlways)
	testkit.Equal(t, "committed", u.job(0, unattended...).Results[0].Committed, false)

	var listed struct{ ID string }
	testkit.Check(t, json.Unmarshal([]byte(u.run(0, "approvals", "list", "--json").stdout.String()), &listed))
	exported := u.file("approvals.json", u.run(0, "approvals", "export").stdout.String())
	u.run(0, "approvals", "forget", listed.ID)
	testkit.Equal(t, "once forgotten", u.job(1, unattended...).Results[0].Error.Code, tasks.CodeApprovalNeeded)

	testkit.Contains(t, local.run(0, "approvals", "import", exported).stdout.String(), listed.ID)
	local.job(0, unattended...)
	testkit.Equal(t, "writes", len(site.written()), 3)
}

func TestApprovalsThatAreNotSoundAreNotImported(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const good = `{"site":"A.example","method":" post","path":"/x"}`
	for bad, want := range map[string]string{
		`{"site":"https://a.example/","method":"POST","path":"/x"}`:        "must be a host",
		`{"site":"a.example","method":"po st","path":"/x"}`:                "like POST",
		`{"site":"a.example","method":"POST","path":"/x*"}`:                "whole segment",
		`{"site":"a.example","method":"POST","path":"/x","operaton":"ls"}`: "operaton",
	} {
		testkit.Contains(t, u.run(2, "approvals", "import", u.file("bad.json", "["+good+","+bad+"]")).stderr.String(), want)
	}
	testkit.Contains(t, u.run(1, "approvals", "forget", "a.example").stderr.String(), "no approval or site")
	u.run(0, "approvals", "import", u.file("empty.json", u.run(0, "approvals", "export").stdout.String()))
}

func TestAHeartbeatOfTheStartPageBehindALoginAsksNothing(t *testing.T) {
	t.Parallel()
	site := &ledger{page: `<script>let n = 0; const beat = (then) => fetch("/beat", {method: "POST", body: n++}).then(() => document.body.append(then))</script>
		<body onload="beat('First')"><button onclick="beat('Second')">Weiter</button>`}
	mux := http.NewServeMux()
	mux.Handle("/", site)
	mux.Handle("GET /enter", &ledger{page: `<form method="post"><input aria-label="U" value="ann"><input type="password" aria-label="P"><button>Los</button></form>`})
	mux.HandleFunc("POST /enter", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "in=1")
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") == "" {
			http.Redirect(w, r, "/enter", http.StatusFound)
			return
		}
		site.ServeHTTP(w, r)
	})
	r, _ := agentOn(t, 0, mux, inTurn(
		on("type", "textbox", "P", "text", "hunter2", "submit", true), always(testkit.Call("wait", "text", "First")),
		clickOn("button", "Weiter"), always(testkit.Call("wait", "text", "Second")), finish,
	), "Click through", "--verify", "text=Second")
	testkit.Equal(t, "committed, and writes", []any{r.Committed, site.written()}, []any{false, []string{"POST /beat", "POST /beat"}})
}
