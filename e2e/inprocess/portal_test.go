package inprocess

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/demosite"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const signIn = "Sign in as " + demosite.User + " with the password " + demosite.Password

// A portal is the demo site, with a user whose model works it.
type portal struct {
	*user
	url     string
	model   *testkit.Model
	renamed atomic.Pointer[[2]string] // a text of its pages, and what has replaced it
}

func newPortal(t *testing.T) *portal {
	t.Helper()
	p, site := &portal{model: testkit.NewModel(t, testkit.WorkPortal)}, demosite.New()
	p.user = newUser(t).withBrowser().withModel(p.model).with("TRAWL_ALLOW_PRIVATE", "localhost")
	p.url = testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		original := httptest.NewRecorder()
		site.ServeHTTP(original, r)
		body := original.Body.Bytes()
		if names := p.renamed.Load(); names != nil {
			body = bytes.ReplaceAll(body, []byte(names[0]), []byte(names[1]))
		}
		maps.Copy(w.Header(), original.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(original.Code)
		_, _ = w.Write(body)
	})).URL + "/portal/"
	return p
}

// export runs a prompt for a month, and checks that the one file has that month's orders.
func (p *portal) export(prompt, month, datePrefix string, flags ...string) *tasks.Result {
	p.t.Helper()
	r := p.job(0, append([]string{"agent", p.url, prompt, "--vars", "month=" + month, "--files", p.t.TempDir()}, flags...)...).Results[0]
	p.t.Log(r.Report) // which shows the step at which a model took over
	testkit.Equal(p.t, "files", len(r.Files), 1)
	csv := string(testkit.Must(os.ReadFile(r.Files[0].Path)))
	testkit.Equal(p.t, "rows, and those of "+month, []int{strings.Count(csv, "\nPO-"), strings.Count(csv, datePrefix)}, []int{6, 6})
	testkit.Lacks(p.t, string(testkit.Must(json.Marshal(r))), demosite.Password)
	return r
}

func TestThePortalJobIsRepeatedWithoutTheModel(t *testing.T) {
	t.Parallel()
	const prompt = demosite.ExportTask
	p := newPortal(t)
	testkit.Equal(t, "the first run's answer", p.export(prompt, "March", "2026-03").Via, tasks.ViaModel)

	r := p.export(prompt, "April", "2026-04", "--verify", "files=1")
	testkit.Equal(t, "another month", []any{r.Via, r.Usage.Calls, string(r.Data)}, []any{tasks.ViaFlow, int64(0), `"Downloaded orders-20260401-20260430.csv"`})

	p.renamed.Store(&[2]string{`"Apply"`, `"Search"`})
	testkit.Equal(t, "calls once a button is renamed", p.export(prompt, "May", "2026-05").Usage.Calls, 1)

	// The mended flow goes to a fleet that has no model.
	exported := p.run(0, "flows", "export").stdout.String()
	testkit.Contains(t, exported, `"Search"`, "{{month}}", "{{hidden 1}}")
	testkit.Lacks(t, exported, demosite.Password)
	p.user = newUser(t).withBrowser().serve("--allow-private", "localhost")
	p.run(0, "flows", "import", p.file("flow.json", exported))
	testkit.Contains(t, p.run(0, "flows", "show", "127.0.0.1").stdout.String(), `button "Export CSV"`, "a download")
	testkit.Equal(t, "calls in the fleet", p.export(prompt, "June", "2026-06").Usage.Calls, 0)

	p.run(0, "flows", "forget", "127.0.0.1")
	testkit.Equal(t, "flows that are left", p.run(0, "flows", "list", "--json").stdout.String(), "")
	testkit.Contains(t, p.run(2, "flows", "import", p.file("bad.json", `{"format":1,"site":"a.example","promt":""}`)).stderr.String(), `"promt"`)
}

func TestTheDemosFlowNeedsNoModel(t *testing.T) {
	t.Parallel()
	p := newPortal(t)
	p.user = p.with("LLM_BASE_URL", "")
	p.run(0, "flows", "import", "../../examples/portal.flow.json")
	testkit.Equal(t, "via", p.export(demosite.ExportTask, "February", "2026-02").Via, tasks.ViaFlow)

	p.renamed.Store(&[2]string{"Accept cookies", "Fine"})
	r := p.job(1, "agent", p.url, demosite.ExportTask, "--vars", "month=May").Results[0]
	testkit.Equal(t, "code", r.Error.Code, tasks.CodeNoFlow)
	testkit.Contains(t, r.Error.Message, `step 1 of the flow needs one button "Accept cookies", and the page has 0`)
}

func TestDatesAndDifferencesAreWorkedOutAgain(t *testing.T) {
	t.Parallel()
	const prompt = signIn + ", filter by dates for {{month}}, export the CSV, and list the orders that differ from the contract."
	p := newPortal(t)
	flags := []string{"--inputs", "../../examples/contract.csv", "--schema", `{"type":"array","items":{"type":"string"}}`}

	r := p.export(prompt, "March", "2026-03", flags...)
	testkit.Equal(t, "March", []any{string(r.Data), len(r.Evidence), r.Ungrounded}, []any{`["PO-1014","PO-1017"]`, 2, []string(nil)})
	requests := p.model.Requests()
	for i, later := range requests[1:] {
		for n, m := range requests[i].Messages[:len(requests[i].Messages)-1] {
			testkit.Equal(t, "a message that a provider may have cached", later.Messages[n], m)
		}
	}

	r = p.export(prompt, "April", "2026-04", flags...)
	testkit.Equal(t, "April, by two dates, two files and an answer", []any{string(r.Data), r.Via, r.Usage.Calls}, []any{`["PO-1019","PO-1022"]`, tasks.ViaModel, int64(5)})
}
