package flow_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/flow"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/shelf"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A trip is one run on a site of one page, with a model that knows what to do.
type trip struct {
	prompt   string
	month    string // a var
	daysOn   int
	elements string // "role:name" or "role:name:row", parted by commas
	plan     string // "tool element's-number [text]", parted by commas; a click on a link downloads
	html     string // of the page at the end
	schema   string
	answer   any
}

func (tr trip) snapshot() *browserfleet.Snapshot {
	s := &browserfleet.Snapshot{Location: browserfleet.Location{URL: "https://a.example/"}}
	for i, spec := range strings.Split(tr.elements, ", ") {
		parts := append(strings.Split(spec, ":"), "")
		e := &browserfleet.Element{Ref: fmt.Sprint("e", i+1), Role: parts[0], Name: parts[1], Row: parts[2], Password: parts[1] == "PIN"}
		e.Twin = strings.Count(tr.elements, parts[0]+":"+parts[1]) > 1
		s.Lines = append(s.Lines, browserfleet.Line{Text: spec, Element: e})
	}
	return s
}

// take returns who decided each step and the answer, f for the flow and m for the
// model. It fails if the flow does anything that the model would not have.
func (tr trip) take(t *testing.T, store *flow.Store) (deciders string) {
	t.Helper()
	written := tasks.Job{URL: "a.example", Prompt: tr.prompt, Schema: json.RawMessage(tr.schema)}
	if tr.month != "" {
		written.Vars = tasks.Pairs{"month": tr.month}
	}
	job := testkit.Must(written.Resolve())
	request := flow.RequestOf(job, job.URLs[0], time.Date(2026, time.May, 1+tr.daysOn, 12, 0, 0, 0, time.UTC))
	run := flow.Begin(request, testkit.Must(store.Find(t.Context(), request)))

	end := flow.Ending{Snapshot: tr.snapshot(), Page: testkit.Must(page.Parse(page.Rendered("https://a.example/", http.StatusOK, tr.html)))}
	for step := range strings.SplitSeq(tr.plan, ", ") {
		words := strings.SplitN(step, " ", 3)
		want := flow.Move{Tool: words[0], Args: map[string]any{"ref": "e" + words[1]}}
		if len(words) > 2 {
			want.Args[map[string]string{"type": "text", "select": "value"}[want.Tool]] = words[2]
		}
		var got *flow.Move
		if run.AwaitsAnswer() {
			got, _ = run.Answer(end)
		} else {
			got, _ = run.Next(end.Snapshot)
		}
		if deciders += decider(got); got != nil {
			testkit.Equal(t, "the flow's move", *got, want)
		}
		if end.Snapshot.Element("e"+words[1]).Role == "link" {
			end.Files = append(end.Files, tasks.File{Name: "export.csv"})
		}
		run.Record(flow.Taken{Move: want, Replayed: got != nil, Before: end.Snapshot, After: end.Snapshot, Files: end.Files})
	}

	var got *flow.Move
	if run.AwaitsAnswer() {
		got, _ = run.Answer(end)
	}
	end.Data = testkit.Must(json.Marshal(cmp.Or[any](tr.answer, "Downloaded export.csv")))
	if got != nil {
		testkit.Equal(t, "the flow's answer", string(testkit.Must(json.Marshal(got.Args["data"]))), string(end.Data))
	}
	if run.Finish(end, got != nil); run.Learned() != nil {
		testkit.Check(t, store.Save(t.Context(), run.Learned()))
	}
	return deciders + " " + decider(got)
}

func decider(move *flow.Move) string {
	if move == nil {
		return "m"
	}
	return "f"
}

func TestWhatIsReplayed(t *testing.T) {
	t.Parallel()
	const (
		byMonth = "Export {{month}}"
		dates   = "button:Open, textbox:From, link:Export"
		rows    = "link:Get:March 2026, link:Get:April 2026"
		prices  = `<table><tr><td>Rope<td class=price>%d<tr><td>Cork<td class=price>%d</table>`
		names   = `{"type":"array","items":{"type":"string"}}`
	)
	for name, c := range map[string]struct {
		first, second trip // which repeats what it leaves out
		want          string
	}{
		"a var in a row":          {trip{prompt: byMonth, month: "March", elements: rows, plan: "click 1"}, trip{month: "April", plan: "click 2"}, "f f"},
		"a var in two rows":       {trip{prompt: byMonth, month: "March", elements: rows, plan: "click 1"}, trip{month: "April", elements: rows + ", link:Get:April 2025", plan: "click 2"}, "m m"},
		"the only row is another": {trip{prompt: byMonth, month: "March", elements: "link:Get:March", plan: "click 1"}, trip{month: "April", elements: "link:Get:March, button:More", plan: "click 2"}, "m m"},
		"a var and the year": {
			trip{prompt: byMonth, month: "March", elements: "combobox:Period, link:Export", plan: "select 1 March 2026, click 2"},
			trip{month: "April", daysOn: 30, plan: "select 1 April 2026, click 2"}, "ff f",
		},
		"a date, on the same day":   {trip{prompt: byMonth, month: "March", elements: dates, plan: "click 1, type 2 01/03/2026, click 3"}, trip{}, "fff f"},
		"a date, on another day":    {trip{prompt: "Export last month", elements: dates, plan: "click 1, type 2 01/04/2026, click 3"}, trip{daysOn: 31, plan: "click 1, type 2 01/05/2026, click 3"}, "fmf f"},
		"a date, for another month": {trip{prompt: byMonth, month: "March", elements: dates, plan: "click 1, type 2 01/03/2026, click 3"}, trip{month: "April", plan: "click 1, type 2 01/04/2026, click 3"}, "fmf f"},
		"a var that the page had by default": {
			trip{prompt: byMonth, month: "March", elements: dates, plan: "click 3"}, trip{month: "April", plan: "type 2 April, click 3"}, "mm m",
		},
		"a var that the worked-out step does not explain": {
			trip{prompt: byMonth, month: "March", elements: dates, plan: "type 2 all, click 3"}, trip{month: "April", plan: "type 2 all, click 1, click 3"}, "mmm m",
		},
		"last month's row": {trip{prompt: "Export last month", elements: rows, plan: "click 1"}, trip{daysOn: 31, plan: "click 2"}, "m m"},
		"a page that has been rebuilt": {
			trip{prompt: "Export it", elements: dates, plan: "click 1, click 3"}, trip{elements: "button:Close, link:Export", plan: "click 1, click 2"}, "mm f",
		},
		"a banner that has gone": {
			trip{prompt: "Export it", elements: "button:Agree, button:Open, link:Export", plan: "click 1, click 2, click 3"},
			trip{elements: "button:Open, link:Export", plan: "click 1, click 2"}, "mf f",
		},
		"a renamed button": {trip{prompt: "Export it", elements: dates, plan: "click 1, click 3"}, trip{elements: strings.Replace(dates, "Open", "Show", 1)}, "mf f"},
		"another password": {
			trip{prompt: "Use the PIN s3cret, and export it", elements: "textbox:PIN, link:Export", plan: "type 1 s3cret, click 2"},
			trip{prompt: "Use the PIN 0ther, and export it", plan: "type 1 0ther, click 2"}, "ff f",
		},
		"another prompt":      {trip{prompt: "Export it", elements: dates, plan: "click 3"}, trip{prompt: "Export that"}, "m m"},
		"files and a verdict": {trip{prompt: "Export it, and say who is late", elements: dates, plan: "click 3", answer: "Nobody"}, trip{answer: "Ann"}, "f m"},
		"today's value": {
			trip{prompt: "What do I owe?", elements: dates, plan: "click 1", html: "<dl><dt>Balance<dd>$12.50</dl>", answer: "$12.50"},
			trip{html: "<dl><dt>Balance<dd>$7.00</dl>", answer: "$7.00"}, "f f",
		},
		"the value that a var names": {
			trip{prompt: "Price of {{month}}", month: "Rope", elements: dates, plan: "click 1", html: fmt.Sprintf(prices, 41, 27), answer: "41"},
			trip{month: "Cork", answer: "27"}, "f f",
		},
		"a value that was chosen from several": {
			trip{prompt: "The dearest price", elements: dates, plan: "click 1", html: fmt.Sprintf(prices, 41, 27), answer: "41"},
			trip{html: fmt.Sprintf(prices, 41, 93), answer: "93"}, "f m",
		},
		"a small number that the page shows by chance": {
			trip{prompt: "Tell me the number of late orders", elements: dates, plan: "click 1", html: "<p id=pager>Page 1 of <b>2</b>", answer: "2"},
			trip{answer: "5"}, "f m",
		},
		"a whole list": {
			trip{prompt: "List the items", schema: names, elements: dates, plan: "click 1", html: "<ul><li>Rope<li>Cork</ul>", answer: &[]string{"Rope", "Cork"}},
			trip{html: "<ul><li>Net<li>Oar<li>Cork</ul>", answer: &[]string{"Net", "Oar", "Cork"}}, "f f",
		},
		"a list that was whole by chance": {
			trip{prompt: "List the items that float", schema: names, elements: dates, plan: "click 1", html: "<ul><li>Oar<li>Cork</ul>", answer: &[]string{"Oar", "Cork"}},
			trip{html: "<ul><li>Lead<li>Cork</ul>", answer: &[]string{"Cork"}}, "f m",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store, a, b := flow.NewStore(shelf.Dir(t.TempDir())), c.first, c.second
			a.take(t, store)
			stored, _, err := store.All(t.Context())
			testkit.Check(t, err)
			testkit.Lacks(t, string(testkit.Must(json.Marshal(stored))), "s3cret", "12.50", "Nobody")

			b.prompt, b.month, b.elements, b.plan = cmp.Or(b.prompt, a.prompt), cmp.Or(b.month, a.month), cmp.Or(b.elements, a.elements), cmp.Or(b.plan, a.plan)
			b.html, b.schema = cmp.Or(b.html, a.html), a.schema
			testkit.Equal(t, "who decided", b.take(t, store), c.want)
		})
	}
}

func TestParseNamesTheFault(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string]string{
		`"format":2`:                                            "format 2",
		`"site":"https://a.example"`:                            "site must be a host",
		`"steps":[{"tool":"eval"}]`:                             `step 1: the tool "eval"`,
		`"steps":[{"tool":"back","replay":"?"}]`:                "step 1: replay",
		`"steps":[{"tool":"click","elements":{"ref":null}}]`:    "needs a role",
		`"answer":{"from":"cache"}`:                             "from must be",
		`"answer":{"from":"rules","rules":{"":[{"css":"p["}]}}`: "the rules for",
	} {
		_, err := flow.Parse([]byte(`{"format":1,"site":"a.example","prompt":"Go","answer":{"from":"model"},` + fields + "}"))
		testkit.Fails(t, err, want)
	}
}
