package inprocess

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const deskPassword = "tr0ub4dor-horse"

// A desk is the site of testdata/record. It keeps the forms that it is sent.
type desk struct {
	*testkit.Site
	mu    sync.Mutex
	forms []string
}

func newDesk(t *testing.T) *desk {
	t.Helper()
	d, mux := &desk{}, http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("testdata/record")))
	mux.HandleFunc("POST /session", func(w http.ResponseWriter, r *http.Request) {
		next := "/login.html"
		if r.FormValue("password") == deskPassword {
			next = map[string]string{"ann": "/home.html", "bob": "/code.html"}[r.FormValue("user")]
		}
		http.Redirect(w, r, next, http.StatusSeeOther)
	})
	mux.Handle("POST /verify", http.RedirectHandler("/faults.html", http.StatusSeeOther))
	mux.HandleFunc("POST /", d.keepForm)
	mux.HandleFunc("GET /report.csv", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment")
		fmt.Fprintln(w, "month,total")
	})
	mux.HandleFunc("GET /customer", showCustomer)
	d.Site = testkit.NewSite(t, mux)
	return d
}

func (d *desk) keepForm(w http.ResponseWriter, r *http.Request) {
	if _, file, err := r.FormFile("file"); err == nil {
		r.PostForm.Set("file", file.Filename)
	}
	form, _ := url.QueryUnescape(r.PostForm.Encode())
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forms = append(d.forms, form)
	fmt.Fprintf(w, "<!doctype html><h1>Received as number %d</h1>", len(d.forms))
}

func (d *desk) received() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.forms)
}

// showCustomer gives a customer a balance and orders that follow from the length of the name.
func showCustomer(w http.ResponseWriter, r *http.Request) {
	name := html.EscapeString(r.FormValue("name"))
	fmt.Fprintf(w, `<!doctype html><link rel="stylesheet" href="/rows.css"><h1 style="--row: 0">%s</h1>
		<p id="balance" style="--row: 1">Balance: $%d,250.50</p><table style="--row: 2">`, name, len(name))
	for i := range len(name) {
		fmt.Fprintf(w, `<tr><td class="item" style="width: 200px">Lamp of %s %c<td class="count">%d`, name, 'A'+i, 100+i)
	}
}

func (u *user) flows() string { return u.run(0, "flows", "export", "--json").stdout.String() }

func (u *user) expectNoFlow() {
	u.t.Helper()
	testkit.Contains(u.t, u.run(1, "flows", "export").stderr.String(), "there are no flows")
}

func (p *person) signsIn(name, password string) {
	p.click(0)
	p.types(name)
	p.press("Tab")
	p.types(password)
	p.press("Enter")
}

func (p *person) arrivesAt(path string) {
	p.t.Helper()
	p.sees(path, func(s *browserfleet.Screen) bool {
		return strings.HasSuffix(s.Tabs[0], path) && s.Recording != nil && !s.Recording.Busy
	})
}

func TestAJobThatIsShownOnceIsReplayedWithOtherVars(t *testing.T) {
	t.Parallel()
	d, u := newDesk(t), newUser(t).withBrowser()
	job := func(title, team, city, label, file string) []string {
		return []string{
			d.URL + "/login.html", "As ann, file {{title}} for {{team}} in {{city}}, labelled {{label}}", "--inputs", u.file(file, "text"),
			"--vars", "title=" + title, "--vars", "team=" + team, "--vars", "city=" + city, "--vars", "label=" + label,
		}
	}
	logs := t.TempDir()
	c, p := u.record(append(job("Paper jam", "Support", "Bergen", "bug", "first.txt"), "--log-dir", logs)...)
	p.signsIn("ann", deskPassword)
	p.arrivesAt("/home.html")
	p.hover(0)
	p.click(1)
	p.arrivesAt("/ticket.html")
	p.click(0)
	p.press("Control+a")
	p.types("Paper jan")
	p.press("Backspace")
	p.types("m")
	p.click(1)
	p.isTold(`Selected in combobox "Team"`)
	p.click(3) // its second option
	p.click(4)
	p.types("Be")
	p.press("ArrowDown", "Enter")
	p.click(6)
	p.click(7)
	p.clickLike(browserfleet.Input{Kind: browserfleet.InputMouseDown, X: 800, Y: 300})
	p.click(9)
	p.types("Seen")
	p.press("Enter")
	p.types("twice")
	p.click(10)
	p.isTold(`Attached "first.txt"`)
	p.click(11)
	p.answersDialog(true)
	p.arrivesAt("/tickets")
	p.finish()
	testkit.Contains(t, c.exits(0).stdout.String(), "--secrets PASSWORD", "0 model calls")
	testkit.Lacks(t, c.stdout.String(), "holds only")
	testkit.Lacks(t, u.flows(), `"name":"Decoy"`, "Paper jam")
	testkit.Lacks(t, c.output()+testkit.ReadTree(t, u.env["TRAWL_DATA_DIR"])+testkit.ReadTree(t, logs), deskPassword)

	u = u.with("PASSWORD", deskPassword)
	replay := append(job("No toner", "Legal", "Lisbon", "docs", "second.txt"), "--secrets", "PASSWORD")
	unapproved := u.job(1, append([]string{"agent"}, replay...)...).Results[0]
	testkit.Equal(t, "a replay that nobody approves", unapproved.Error.Code, tasks.CodeApprovalNeeded)
	approved := u.job(0, append([]string{"agent", "--preapprove", "File the ticket"}, replay...)...).Results[0]
	testkit.Equal(t, "the answer", string(approved.Data), `"Received as number 2"`)
	testkit.Equal(t, "the forms", d.received(), []string{
		"city=Bergen&file=first.txt&label=bug&note=Seen\r\ntwice&team=Support&title=Paper jam",
		"city=Lisbon&file=second.txt&label=docs&note=Seen\r\ntwice&team=Legal&title=No toner",
	})
}

func TestEditsAndOtherClicksAreReplayedAsTheyWereShown(t *testing.T) {
	t.Parallel()
	d, u := newDesk(t), newUser(t).withBrowser()
	job := []string{d.URL + "/edit.html", "Mark it {{mark}}, at volume 7"}
	c, p := u.record(append(job, "--vars", "mark=urgent")...)
	p.click(0)
	p.press("Home")
	p.types("urgent ")
	p.click(1)
	p.press("End")
	p.types(", big")
	press := atRow(browserfleet.InputMouseDown, 2)
	p.clickLike(press)
	press.Clicks = 2
	p.clickLike(press)
	press = atRow(browserfleet.InputMouseDown, 3)
	press.Button = 2
	p.clickLike(press)
	p.press("Tab", "ArrowRight")
	p.click(5)
	press = atRow(browserfleet.InputMouseDown, 6)
	press.Modifiers = 8 // Shift
	p.clickLike(press)
	p.press("Tab", "Enter")
	p.arrivesAt("/edits")
	p.finish()
	testkit.Contains(t, c.exits(0).stdout.String(), `"replace":"Lamp"`, `"append":true`)

	u.run(0, "agent", job[0], job[1], "--vars", "mark=minor", "--approve", "none")
	const form = "days=Small&days=Large&menu=yes&subject=%s Lamp is broken&tags=red, big&twice=yes&volume=7"
	testkit.Equal(t, "the forms", d.received(), []string{fmt.Sprintf(form, "urgent"), fmt.Sprintf(form, "minor")})
}

func TestFramesTabsDragsAndDownloadsAreReplayed(t *testing.T) {
	t.Parallel()
	d, u := newDesk(t), newUser(t).withBrowser()
	job := func(note string) []string {
		return []string{d.URL + "/board.html", "With the password " + deskPassword + ", note {{note}} and get the report", "--vars", "note=" + note}
	}
	c, p := u.record(job("Call back")...)
	p.click(0)
	p.types(deskPassword)
	p.click(1)
	p.types("Call back")
	p.send(atRow(browserfleet.InputMouseMove, 2), atRow(browserfleet.InputMouseDown, 2), atRow(browserfleet.InputMouseUp, 3))
	p.send(browserfleet.Input{Kind: browserfleet.InputWheel, X: 800, Y: 300, DeltaY: 100})
	p.click(4)
	p.sees("the popup", func(s *browserfleet.Screen) bool { return s.Tab == 2 && !s.Recording.Busy })
	p.click(0)
	p.isTold(`Clicked link "Report"`)
	testkit.Eventually(t, "the report is asked for", func() bool { return d.Counts()["/report.csv"] > 0 })
	p.finish()
	c.exits(0)
	testkit.Lacks(t, u.flows(), deskPassword, `"scroll"`)

	replayed := u.job(0, append([]string{"agent", "--approve", "none"}, job("Send flowers")...)...).Results[0]
	testkit.Equal(t, "the answer", string(replayed.Data), `"Downloaded report.csv"`)
	testkit.Equal(t, "the forms", d.received(), []string{"moved=yes&note=Call back&pin=ok", "moved=yes&note=Send flowers&pin=ok"})
}

func TestAPersonPointsAtTheAnswer(t *testing.T) {
	t.Parallel()
	d, u := newDesk(t), newUser(t).withBrowser()
	const schema = `{"type":"object","properties":{"balance":{"type":"number"},
		"orders":{"type":"array","items":{"type":"object","properties":{"item":{"type":"string"},"count":{"type":"integer"}}}}}}`
	job := []string{d.URL + "/search.html", "The balance and the orders of {{name}}", "--schema", schema}
	c, p := u.record(append(job, "--vars", "name=Ann", "--json")...)
	p.click(0)
	p.types("Ann")
	p.press("Enter")
	p.arrivesAt("name=Ann")
	p.pointsAt("balance", 0)
	p.isTold(`balance is a number, and "Ann" has none`)
	p.pointsAt("balance", 1)
	p.finish()
	p.isTold("Not finished: point at orders/item")
	p.pointsAt("orders/item", 2)
	p.send(browserfleet.Input{Kind: browserfleet.InputPoint, X: 320, Y: 100, Text: "orders/count"})
	p.finish()
	shown := c.exits(0).feed().Results[0]
	testkit.Equal(t, "the source of the answer", shown.Via, tasks.ViaPerson)
	testkit.Contains(t, string(shown.Data), `"balance":3250.5`, `{"item":"Lamp of Ann C","count":102}]`)

	replayed := u.job(0, append([]string{"agent", "--vars", "name=Cleo"}, job...)...).Results[0]
	testkit.Contains(t, string(replayed.Data), `"balance":4250.5`, `{"item":"Lamp of Cleo D","count":103}]`)
}

func TestWhatAFlowCannotRepeatLeavesNone(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	u := newUser(t).withBrowser().serve()
	for why, c := range map[string]struct {
		page string
		show func(*person)
	}{
		"a confirmation that was canceled": {"/faults.html", func(p *person) {
			p.click(1)
			p.answersDialog(false)
			p.click(3)
			p.finish()
		}},
		"a click on something that is no control": {"/faults.html", func(p *person) {
			p.click(2)
			p.click(3)
			p.finish()
		}},
		`the page was left before "Finish"`: {"/faults.html", func(p *person) {
			p.click(3)
			p.isTold(`Clicked button "Save"`)
			p.leave()
		}},
		"a second try at a password": {"/login.html", func(p *person) {
			p.signsIn("ann", "a-wrong-guess")
			testkit.Eventually(p.t, "the form comes back", func() bool { return d.Counts()["/session"] > 0 })
			p.isTold(`Typed into textbox "Password"`)
			p.signsIn("ann", deskPassword)
			p.finish()
		}},
	} {
		command, p := u.record(d.URL+c.page, "Save it")
		c.show(p)
		testkit.Contains(t, command.exits(1).output(), "no flow was saved", why)
		testkit.Lacks(t, command.output(), deskPassword, "a-wrong-guess")
	}
	u.expectNoFlow()
}

func TestAPersonIsToldWhatLimitsTheirFlow(t *testing.T) {
	t.Parallel()
	d, u := newDesk(t), newUser(t).withBrowser()
	c, p := u.record(d.URL+"/login.html", "As bob, save the rent of {{month}}", "--vars", "month=March", "--verify", "url=/faults")
	p.signsIn("bob", deskPassword)
	p.arrivesAt("/code.html")
	p.finish()
	p.isTold(`verify does not hold: the URL must hold "/faults"`)
	p.click(0)
	p.types("492817")
	p.click(1)
	p.arrivesAt("/faults.html")
	p.click(0)
	p.isTold("That was not done, since a flow cannot repeat a click in a drawing")
	p.click(6)
	p.isTold("a control that shows only under the mouse")
	p.click(5)
	p.types("950")
	p.click(4)
	p.finish()
	p.isTold("no text by which a replay could tell")
	p.click(3)
	p.finish()
	testkit.Contains(t, c.exits(0).stdout.String(), `(type textbox "Amount" with "950") holds only today`, "No step uses {{month}}")
	testkit.Equal(t, "clicks in the drawing", d.Counts()["/drawn"], 0)
	testkit.Lacks(t, c.output()+testkit.ReadTree(t, u.env["TRAWL_DATA_DIR"]), "492817")
	testkit.Lacks(t, u.flows(), "Verify")

	replay := []string{"agent", d.URL + "/login.html", "As bob, save the rent of {{month}}", "--vars", "month=March", "--secrets", "PASSWORD"}
	testkit.Equal(t, "the replay's end", u.with("PASSWORD", deskPassword).job(1, replay...).Results[0].Error.Code, tasks.CodeMFA)
	testkit.Contains(t, u.run(1, "flows", "export", "--playwright").stderr.String(), "step 3 (type) holds only for the day")
}

func TestATakeOverBecomesPartOfTheFlow(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		switch {
		case r.Shows("Received"):
			return testkit.Done("action", "Sent")
		case r.Shows("handed it back"):
			return testkit.Call("click", "ref", r.Ref("button", "Go on"))
		}
		return testkit.Call("ask_human", "question", "From which account?")
	})
	server := newUser(t).withBrowser().withModel(model).start(
		"serve", "--nats-listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--allow-private", "127.0.0.0/8", "--grace", "0s")
	testkit.Eventually(t, "serve prints its address", func() bool { return server.stdout.String() != "" })
	u := newUser(t).with("NATS_URL", strings.TrimSpace(strings.TrimPrefix(server.stdout.String(), "export NATS_URL=")))
	api := regexp.MustCompile(`http://(127\.0\.0\.1:\d+)`).FindStringSubmatch(server.stderr.String())[1]
	pay := func(start, payee string) *command {
		return u.start("agent", d.URL+start, "Pay {{payee}}", "--vars", "payee="+payee, "--approve", "none", "--render", "always")
	}

	first := pay("/accounts.html", "Acme")
	p := joinLiveView(t, api, u.inbox(1)[0].ID, "")
	p.click(4)
	p.types("Acme")
	p.click(0)
	p.isTold(`Selected in combobox "Account"`)
	p.press("ArrowDown", "Enter")
	p.leave()
	testkit.Contains(t, first.exits(0).stdout.String(), `handed it back. Typed into textbox "Payee". Selected in combobox "Account".`)
	calls := len(model.Requests())
	pay("/accounts.html", "Globex").exits(0)
	testkit.Equal(t, "the forms", d.received(), []string{"account=Savings&payee=Acme", "account=Savings&payee=Globex"})
	testkit.Equal(t, "model calls of the replay", len(model.Requests())-calls, 0)

	withCode := pay("/code.html", "Acme")
	p = joinLiveView(t, api, u.inbox(1)[0].ID, "")
	testkit.Equal(t, "the recording of a code", p.screen.Load().Recording, nil)
	withCode.interrupt()
}
