package approval

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// browse plays steps: "login" and "click" are actions, "/x" loads a page, and ">/x" is a redirect to one.
func (d *desk) browse(steps string) {
	d.t.Helper()
	for step := range strings.FieldsSeq(steps) {
		switch step {
		case "click":
			d.click("Weiter")
		case "login":
			fields := []browserfleet.FormField{{Type: "text", Value: "ann"}, {Type: "password", Value: "***"}}
			form := &browserfleet.Form{Method: "POST", Action: "https://a.example/enter", Fields: fields}
			d.input(&browserfleet.Action{Input: "click", Role: "button", Name: "Weiter", Form: form, Submits: true, Default: true})
			testkit.Equal(d.t, "the login", d.send("FORM /enter user=ann"), goes)
		default:
			path, redirected := strings.CutPrefix(step, ">")
			r := request("GET " + path)
			r.Document, r.Top, r.Redirected = true, true, redirected
			testkit.Check(d.t, d.Hold(d.t.Context(), r))
			d.page.URL = r.URL.String()
		}
	}
}

func TestOnlyTheStartPageSendsFreelyAfterALogin(t *testing.T) {
	t.Parallel()
	const back = "/inbox >/enter login >/inbox"
	for _, c := range []struct {
		steps, from, request string
		asks                 int
	}{
		{back, "/inbox", "POST /beat", 0},
		{"/ >/enter login >/ >/home", "/home", "POST /beat", 0},
		{"/inbox >/enter login /inbox", "/inbox", "POST /beat", 0},

		{back, "/enter", "POST /beat", 1},
		{back, "/inbox", "FORM /step", 1},
		{back, "/inbox", "DELETE /mail/7", 1},
		{back + " click", "/inbox", "POST /step", 1},
		{back + " /other", "/other", "POST /step", 1},
		{back + " click /other", "/other", "POST /step", 1},
		{"/inbox >/enter login >/other", "/other", "POST /step", 1},
		{"/inbox >/enter click >/inbox", "/inbox", "POST /step", 1},
		{"/inbox >/enter click /cart login >/inbox", "/inbox", "POST /step", 1},
		{"/checkout login >/checkout", "/checkout", "POST /step", 1},
	} {
		d := newDesk(t, tasks.ApproveSensitive)
		d.start.awaited = "https://a.example" + strings.Fields(c.steps)[0]
		d.browse(c.steps)
		r := request(c.request)
		r.Header.Set("Referer", "https://a.example"+c.from)
		testkit.Check(t, d.Hold(t.Context(), r))
		testkit.Equal(t, c.steps+", then "+c.request+" from "+c.from, len(d.asks), c.asks)
	}
}
