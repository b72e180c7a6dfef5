package inprocess

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An orderDesk is a site with a form, which rejects an order for Nobody.
type orderDesk struct {
	*testkit.Site
	model *testkit.Model
	// onOrder, if set, is called after an order is entered and before it is answered.
	onOrder func(*http.Request)

	mu     sync.Mutex
	orders []string
}

func newOrderDesk(t *testing.T, onOrder func(*http.Request)) *orderDesk {
	t.Helper()
	d := &orderDesk{onOrder: onOrder, model: testkit.NewModel(t, enterOrder)}
	d.Site = testkit.NewSite(t, d)
	return d
}

func (d *orderDesk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	customer := r.FormValue("customer")
	switch {
	case r.URL.Path == "/saved":
		_, _ = io.WriteString(w, "<p>The order for "+html.EscapeString(customer)+" was saved.")
	case r.Method == http.MethodGet:
		_, _ = io.WriteString(w, `<form method="post"><input name="customer" aria-label="Customer">
			<label><input type="checkbox" name="rush">Rush</label><button>Save</button></form>`)
	case customer == "Nobody":
		_, _ = io.WriteString(w, `<p role="alert">There is no such customer.`)
	default:
		d.mu.Lock()
		d.orders = append(d.orders, strings.TrimSpace(customer+" "+r.FormValue("rush")))
		d.mu.Unlock()
		if d.onOrder != nil {
			d.onOrder(r)
		}
		http.Redirect(w, r, "/saved?customer="+customer, http.StatusSeeOther)
	}
}

func (d *orderDesk) entered() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Sorted(slices.Values(d.orders))
}

func (d *orderDesk) command(u *user, customers string, args ...string) []string {
	rows := "id,customer\n"
	for i, customer := range strings.Fields(customers) {
		rows += fmt.Sprintf("%d,%s\n", i, customer)
	}
	return append([]string{"agent", d.URL, "Enter an order for {{customer}}", "--rows", u.file("orders.csv", rows)}, args...)
}

func enterOrder(r *testkit.Request) testkit.Answer {
	switch {
	case len(r.Tools) == 0:
		return testkit.NotFound()
	case r.Shows("was saved"):
		return testkit.Done("action", nil)
	case r.Shows("no such customer"):
		return testkit.Call("give_up", "why", "there is no such customer")
	case !r.Shows("value="):
		return on("type", "textbox", "Customer", "text", r.Task(`customer = "(\w+)"`))(r)
	case strings.Contains(r.Messages[1].Content, `rush = "yes"`) && !r.Shows("checked"):
		return clickOn("checkbox", "Rush")(r)
	}
	return clickOn("button", "Save")(r)
}

func rowsThatCalledTheModel(feed *testkit.Feed) (rows []int) {
	for _, r := range feed.Results {
		if r.Usage.Calls > 0 {
			rows = append(rows, r.Row)
		}
	}
	slices.Sort(rows)
	return rows
}

func TestOneApprovalAndOneFlowEnterAllRows(t *testing.T) {
	t.Parallel()
	d := newOrderDesk(t, nil)
	u := newUser(t).withModel(d.model).withBrowser().serve()
	const customers = "Ann Bo Nobody Bo"

	dry := u.job(0, d.command(u, "Ann Bo", "--dry-run", "--approve", "none")...)
	wouldSend := filepath.Join(t.TempDir(), "would-send.csv")
	u.run(0, "results", dry.Summary.Job, "-o", wouldSend)
	testkit.Contains(t, string(testkit.Must(os.ReadFile(wouldSend))), "Ann", "Bo")
	testkit.Equal(t, "the dry run", byRow(dry, d.URL), []string{"1 / dry_run", "2 / dry_run"})
	second := resultOfRow(dry, 2)
	testkit.Equal(t, "what would be sent", second.WouldSend.Values, []tasks.FormValue{{Name: "Customer", Value: "Bo"}})
	testkit.Equal(t, "its first step is replayed, and nothing is entered", []any{second.Steps[0].Replayed, len(d.entered())}, []any{true, 0})

	c := u.start(d.command(u, customers, "--json", "--id", "orders")...)
	ask := u.inbox(1)[0]
	testkit.Equal(t, "the question", []any{ask.Row, ask.ForJob}, []any{1, true})
	u.run(0, "approve", ask.ID, "--for-job")
	feed := c.exits(3).feed()
	testkit.Equal(t, "rows", byRow(feed, d.URL), []string{"1 / done", "2 / done", "3 / gave_up", "4 / done"})
	testkit.Equal(t, "orders", d.entered(), []string{"Ann", "Bo", "Bo"})
	testkit.Equal(t, "rows that called the model", rowsThatCalledTheModel(feed), []int{1, 3})
	testkit.Contains(t, u.run(0, "retry", "orders").stderr.String(), "Not retried: row 3", "nothing to retry")
}

func TestAColumnThatTicksABoxHasAFlowForEachValue(t *testing.T) {
	t.Parallel()
	d := newOrderDesk(t, nil)
	u := newUser(t).withModel(d.model).withBrowser()
	rows := u.file("orders.csv", "customer,rush\nAnn,no\nBo,yes\nCy,no\nDi,yes\n")
	feed := u.job(0, "agent", d.URL, "Enter an order for {{customer}}. Rush: {{rush}}", "--rows", rows, "--approve", "none", "--concurrency", "1")
	testkit.Equal(t, "orders", d.entered(), []string{"Ann", "Bo on", "Cy", "Di on"})
	testkit.Equal(t, "rows that called the model", rowsThatCalledTheModel(feed), []int{1, 2})
}

func TestFailingRowsPauseTheBatch(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/Ann": "Ann is here", "/Bo": "Bo is here"})
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer { return testkit.Found(r.Find(`(\w+) is here`)) })
	u := newUser(t).withModel(model).serve()
	rows := u.file("r.csv", "id,name\n"+strings.Repeat("0,gone\n", 5)+"1,Ann\n2,Bo\n")
	args := []string{"agent", site.URL + "/{{name}}", "Who is here?", "--rows", rows, "--render", "never", "--json"}

	unattended := u.run(1, append(args, "--ask-timeout", "0s")...).feed().Summary
	testkit.Equal(t, "with nobody to ask", []any{unattended.Error.Code, unattended.Tasks, unattended.Unstarted}, []any{tasks.CodeRowsFailing, 5, 2})

	c := u.start(args...)
	ask := u.inbox(1)[0]
	testkit.Contains(t, ask.Action+ask.Message, "from row 6", "5 rows")
	u.run(0, "approve", ask.ID)
	testkit.Equal(t, "rows that are done", c.exits(3).feed().Summary.Counts[tasks.StatusDone], 2)
}

func TestNoRowIsEnteredTwice(t *testing.T) {
	t.Parallel()
	reached := make(chan struct{})
	d := newOrderDesk(t, func(r *http.Request) {
		if r.FormValue("customer") == "Bo" {
			close(reached)
			<-r.Context().Done()
		}
	})
	u := newUser(t).withModel(d.model).withBrowser()
	args := d.command(u, "Ann Bo Cy", "--id", "one", "--approve", "none", "--concurrency", "1", "--json")
	c := u.start(args...)
	testkit.Receive(t, "the second order", reached)
	u.run(0, "cancel", "one")
	testkit.Equal(t, "the job", byRow(c.exits(3).feed(), d.URL), []string{"1 / done", "2 / outcome_unknown"})

	retry := u.run(0, "retry", "one", "--id", "two", "--json")
	testkit.Contains(t, retry.stderr.String(), "Not retried: row 2")
	testkit.Equal(t, "its retry", byRow(retry.feed(), d.URL), []string{"3 / done"})
	testkit.Contains(t, u.run(2, "retry", "one").stderr.String(), "use `trawl retry two`")
	testkit.Equal(t, "orders", d.entered(), []string{"Ann", "Bo", "Cy"})
}
