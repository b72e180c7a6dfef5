package approval

import (
	"context"
	"encoding/json"
	"net/url"
	"testing"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// newRowDesk returns a desk for one row of a job whose only grant is kept in grants.
func newRowDesk(t *testing.T, grants *[]message.Grant, customer, quantity, country string) *desk {
	t.Helper()
	d := newDesk(t, tasks.ApproveSensitive)
	d.cfg.Batch = &Batch{
		Values: tasks.Pairs{"customer": customer, "quantity": quantity, "country": country},
		Grants: func(context.Context) ([]message.Grant, error) { return *grants, nil },
		PutGrant: func(_ context.Context, grant message.Grant) error {
			*grants = []message.Grant{grant}
			return nil
		},
	}
	return d
}

func (d *desk) submitOrder(button string) {
	d.t.Helper()
	d.input(&browserfleet.Action{Input: "click", Role: "button", Name: button, Submits: true, Form: &browserfleet.Form{
		Method: "POST", Action: "https://a.example/orders",
		Fields: []browserfleet.FormField{
			{Name: "version", Type: "hidden"}, {Name: "to", Type: "text"}, {Name: "n", Type: "text"},
			{Name: "land", Type: "select", Choices: map[string]string{"DE": "Germany", "NE": "Niger", "NG": "Nigeria"}},
		},
	}})
}

func TestWhatAnApprovalForTheJobCovers(t *testing.T) {
	t.Parallel()
	var grants []message.Grant
	first := newRowDesk(t, &grants, "Ann Lee", "1", "Germany")
	first.answer.ForJob = true
	first.submitOrder("Save")
	testkit.Equal(t, "the first row", first.send("FORM /orders csrf=a&version=1&to=Ann+Lee&n=1&land=DE&memo=For+Ann+Lee&rush=no"), waits)
	testkit.Equal(t, "its further write", first.send(`POST /orders/17/lines {"n":1}`), goes)
	testkit.Lacks(t, string(testkit.Must(json.Marshal(grants))), "Ann", "rush")

	const covered = "recorded sent"
	order := func(name, value string) string {
		values := map[string]string{"csrf": "b", "version": "1", "to": "Bo", "n": "5", "land": "NE", "memo": "For Bo", "rush": "no"}
		values[name] = value
		body := ""
		for _, name := range []string{"csrf", "version", "to", "n", "land", "memo", "rush", "more"} {
			if values[name] != "" {
				body += "&" + name + "=" + url.QueryEscape(values[name])
			}
		}
		return body[1:]
	}
	own := "FORM /orders " + order("", "")
	for spec, want := range map[string]string{
		own:                                      covered,
		"FORM /orders " + order("to", "Ann Lee"): waits, // the first row's value again
		"FORM /orders " + order("n", "1"):        waits,
		"FORM /orders " + order("n", "50"):       waits,
		"FORM /orders " + order("to", "5"):       waits, // its own value, in another field
		"FORM /orders " + order("land", "NG"):    waits,
		"FORM /orders " + order("rush", "yes"):   waits,
		"FORM /orders " + order("version", "2"):  waits,
		"FORM /orders " + order("more", "x"):     waits,
		"FORM /orders/all " + order("", ""):      waits,
		"FORM /orders?pay=1 " + order("", ""):    waits,
	} {
		d := newRowDesk(t, &grants, "Bo", "5", "niger")
		d.submitOrder("Save")
		testkit.Equal(t, spec, d.send(spec), want)
	}

	d := newRowDesk(t, &grants, "Bo", "5", "Niger")
	d.submitOrder("Save and ship")
	testkit.Equal(t, "another button", d.send(own), waits)

	d = newRowDesk(t, &grants, "Bo", "5", "Niger")
	d.submitOrder("Save")
	got := []string{d.send(own), d.send(`POST /orders/18/lines {"n":5}`), d.send(`POST /orders/18/lines {"n":5}`)}
	testkit.Equal(t, "further writes", got, []string{covered, goes, waits})
	d.submitOrder("Save")
	testkit.Equal(t, "the same row again", d.send(own), waits)
}

func TestADryRunSendsNoWriteWhateverIsApproved(t *testing.T) {
	t.Parallel()
	d := newDesk(t, tasks.ApproveNone)
	d.cfg.Job.DryRun = true
	testkit.Check(t, d.cfg.Allowances.Add(t.Context(), Allowance{RequestKind: tasks.RequestKind{Site: "a.example", Method: "POST", Path: "/x"}}))
	d.click("Next")
	testkit.Equal(t, "requests", []string{d.send("GET /x"), d.send(`POST /x {"n":5}`), d.send("PUT /y")}, []string{goes, "dropped", "dropped"})
	testkit.Equal(t, "what would be sent", d.WouldSend().Values, []tasks.FormValue{{Name: "n", Value: "5"}})
}
