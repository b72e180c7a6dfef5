package flow_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A trip is one run on a site of one page, with a model that knows what to do.
type trip struct {
	prompt   string
	month    string // a var
	daysOn   int
	elements string // "role:name", "role:name:row" or "role:name:row:value", parted by commas
	texts    string // what the page says at first and after each step, parted by commas; the last stays
	plan     string // "tool element's-number [text]", parted by commas; a click on a link downloads
	html     string // of the page at the end
	schema   string
	answer   any

	inputs      []tasks.File
	readFile    bool
	wants       flow.Wants // as the model declares it; by default a file, or an answer if there is one
	judged, all bool       // likewise
	silent      bool       // the model declares nothing
	timesOut    int        // the number of a step that runs out of time
	inRows      bool       // each element is a row of one list
	selected    string     // what a dropdown shows, if not the value that it was given
	failure     string     // the URL of a request that fails after the first step
}

func (tr trip) snapshot(steps int) *browserfleet.Snapshot {
	s := &browserfleet.Snapshot{Location: browserfleet.Location{URL: "https://a.example/"}}
	for i, spec := range strings.Split(tr.elements, ", ") {
		parts := append(strings.Split(spec, ":"), "", "")
		e := &browserfleet.Element{Ref: fmt.Sprint("e", i+1), Role: parts[0], Name: parts[1], Row: parts[2], Password: parts[1] == "PIN"}
		e.Twin = strings.Count(tr.elements, parts[0]+":"+parts[1]) > 1
		s.Lines = append(s.Lines, browserfleet.Line{Text: fmt.Sprintf("%s [ref=%s] value=%q", e, e.Ref, parts[3]), Element: e, Values: parts[3:4]})
		if tr.inRows {
			s.Lines[i].Records, s.Lines[i].Row = []browserfleet.Record{{List: 1, ID: i + 1}}, true
			e.Href = "/" + e.Name
		}
	}
	texts := strings.Split(tr.texts, ", ")
	s.Lines = append(s.Lines, browserfleet.Line{Text: texts[min(steps, len(texts)-1)]})
	return s
}

func (tr trip) purpose() flow.Purpose {
	if tr.silent {
		return flow.Purpose{}
	}
	wants := flow.WantsFile
	if tr.answer != nil {
		wants = flow.WantsAnswer
	}
	return flow.Purpose{Wants: cmp.Or(tr.wants, wants), Judged: &tr.judged, All: &tr.all}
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
	job.Inputs = tr.inputs
	request := flow.RequestOf(job, job.URLs[0], time.Date(2026, time.May, 1+tr.daysOn, 12, 0, 0, 0, time.UTC))
	run := flow.Begin(request, testkit.Must(store.Find(t.Context(), request)))

	end := flow.Ending{Snapshot: tr.snapshot(0), ReadFile: tr.readFile, Purpose: tr.purpose(), Page: testkit.Must(page.Parse(page.Rendered("https://a.example/", http.StatusOK, tr.html)))}
	for i, step := range strings.Split(tr.plan, ", ") {
		words := strings.SplitN(step, " ", 3)
		want := flow.Move{Tool: words[0], Args: map[string]any{"ref": "e" + words[1]}}
		taken := flow.Taken{Before: end.Snapshot, After: tr.snapshot(i + 1)}
		switch want.Tool {
		case "type":
			want.Args["text"] = words[2]
		case "select":
			want.Args["value"], taken.Selected = words[2], cmp.Or(tr.selected, words[2])
		case "wait":
			want.Args, taken.Failed = map[string]any{"text": words[2]}, !taken.After.Shows(words[2])
		}
		if i+1 == tr.timesOut {
			taken.Failed, taken.TimedOut = true, true
		}
		var got *flow.Move
		if run.AwaitsAnswer() {
			got, _ = run.Answer(end)
		} else {
			got, _ = run.Next(end.Snapshot)
		}
		deciders += decider(got)
		if got != nil {
			testkit.Equal(t, "the flow's move", *got, want)
		}
		if end.Snapshot.Element("e"+words[1]).Role == "link" {
			end.Files = append(end.Files, tasks.File{Name: "export.csv"})
		}
		taken.Move, taken.Replayed, taken.Files, end.Snapshot = want, got != nil, end.Files, taken.After
		run.Record(taken)
		if i == 0 && tr.failure != "" {
			run.NoteFailures([]browserfleet.FailedRequest{{Method: http.MethodGet, URL: tr.failure, Cause: "500"}})
		}
	}

	var got *flow.Move
	if run.AwaitsAnswer() {
		got, _ = run.Answer(end)
	}
	end.Data = testkit.Must(json.Marshal(cmp.Or[any](tr.answer, "Downloaded export.csv")))
	if got != nil {
		testkit.Equal(t, "the flow's answer", string(testkit.Must(json.Marshal(got.Args["data"]))), string(end.Data))
	}
	run.Finish(end, got != nil)
	if run.Learned() != nil {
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
		filter  = "combobox:Month, button:Apply, link:Export"
		march   = "select 1 March, click 2, click 3"
		april   = "select 1 April, click 2, click 3"
		seasons = "button:Spring, button:Summer, button:Apply, link:Export"
		list    = "<ul><li>Rope<li>Cork</ul>"
		prices  = `<table><tr><td>Rope<td class=price>%d<tr><td>Cork<td class=price>%d</table>`
		sold    = "<dl><dt>Verkauft<dd>%s</dl>"
		number  = `{"type":"number"}`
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
		"a date, on another day":    {trip{prompt: "Export last month", judged: true, elements: dates, plan: "click 1, type 2 01/04/2026, click 3"}, trip{daysOn: 31, plan: "click 1, type 2 01/05/2026, click 3"}, "fmf f"},
		"a date, for another month": {trip{prompt: byMonth, month: "March", elements: dates, plan: "click 1, type 2 01/03/2026, click 3"}, trip{month: "April", plan: "click 1, type 2 01/04/2026, click 3"}, "fmf f"},
		"a var that the page had by default": {
			trip{prompt: byMonth, month: "March", elements: dates, plan: "click 3"}, trip{month: "April", plan: "type 2 April, click 3"}, "mm m",
		},
		"a var that the worked-out step does not explain": {
			trip{prompt: byMonth, month: "March", elements: dates, plan: "type 2 all, click 3"}, trip{month: "April", plan: "type 2 all, click 1, click 3"}, "mmm m",
		},
		"last month's row": {trip{prompt: "Export last month", judged: true, elements: rows, plan: "click 1"}, trip{daysOn: 31, plan: "click 2"}, "m m"},
		"a page that has been rebuilt": {
			trip{prompt: "Export it", elements: dates, plan: "click 1, click 3"}, trip{elements: "button:Close, link:Export", plan: "click 1, click 2"}, "mm f",
		},
		"a banner that has gone": {
			trip{prompt: "Export it", elements: "button:Agree, button:Open, link:Export", plan: "click 1, click 2, click 3"},
			trip{elements: "button:Open, link:Export", plan: "click 1, click 2"}, "mf f",
		},
		"a var with a no-break space": {
			trip{prompt: byMonth, month: "Q1 2026", elements: "link:Q1 2026, link:Q2 2026", plan: "click 1"}, trip{month: "Q2\u00a02026", plan: "click 2"}, "f f",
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
			trip{prompt: "The dearest price", judged: true, elements: dates, plan: "click 1", html: fmt.Sprintf(prices, 41, 27), answer: "41"},
			trip{html: fmt.Sprintf(prices, 41, 93), answer: "93"}, "f m",
		},
		"a small number that the page shows by chance": {
			trip{prompt: "Tell me the number of late orders", judged: true, elements: dates, plan: "click 1", html: "<p id=pager>Page 1 of <b>2</b>", answer: "2"},
			trip{answer: "5"}, "f m",
		},
		"a whole list": {
			trip{prompt: "List the items", schema: names, elements: dates, plan: "click 1", html: "<ul><li>Rope<li>Cork</ul>", answer: &[]string{"Rope", "Cork"}},
			trip{html: "<ul><li>Net<li>Oar<li>Cork</ul>", answer: &[]string{"Net", "Oar", "Cork"}}, "f f",
		},
		"a page that has taken up the choice": {
			trip{prompt: byMonth, month: "March", elements: filter, plan: march, texts: "All, All, Showing March"},
			trip{month: "April", plan: april, texts: "All, All, Showing April"}, "fff f",
		},
		"a page that names another choice": {
			trip{prompt: byMonth, month: "March", elements: filter, plan: march, texts: "Showing March"}, trip{month: "April", plan: april}, "ffm f",
		},
		"a page that has not changed": {
			trip{prompt: byMonth, month: "March", elements: filter, plan: march, texts: "9 rows, 9 rows, 4 rows"},
			trip{month: "April", plan: april, texts: "9 rows as of 5s ago, 9 rows as of 6s ago, 9 rows as of 7s ago"}, "ffm f",
		},
		"a page that is still loading": {
			trip{prompt: byMonth, month: "March", elements: filter, plan: march}, trip{month: "April", plan: april, texts: ", , Loading April…"}, "ffm f",
		},
		"a page that is always loading": {
			trip{prompt: byMonth, month: "March", elements: filter, plan: march, texts: "Loading…"}, trip{month: "April", plan: april}, "fff f",
		},
		"a page that speaks of failure": {
			trip{prompt: byMonth, month: "March", elements: filter, plan: march, texts: "All, All, Showing March"},
			trip{month: "April", plan: april, texts: "All, All, Could not load April"}, "ffm m",
		},
		"a value that a choice has not changed": {
			trip{prompt: "Total of {{month}}", month: "March", elements: dates, plan: "type 2 March", html: "<dl><dt>Total<dd>$3.50</dl>", answer: "$3.50"},
			trip{month: "April", plan: "type 2 April", answer: "$4.00"}, "f m",
		},
		"a wait in vain": {
			trip{prompt: "Export it", elements: dates, plan: "click 1, wait 1 Ready, click 3", texts: ", Ready"}, trip{texts: "Queued"}, "ffm m",
		},
		"a request that newly fails": {
			trip{prompt: "Export it", elements: dates, plan: "click 1, click 3", failure: "https://a.example/ads"}, trip{failure: "https://a.example/rows"}, "fm m",
		},
		"a request that always fails": {
			trip{prompt: "Export it", elements: dates, plan: "click 1, click 3", failure: "https://a.example/ads/1?t=1"}, trip{failure: "https://a.example/ads/2?t=2"}, "ff f",
		},
		"a file that was read for a purpose": {
			trip{prompt: "Export it and mark the odd rows", elements: dates, plan: "click 3", readFile: true, answer: "Row A"}, trip{answer: "Row B"}, "f m",
		},
		"a file that was read beside an input": {
			trip{prompt: "Audit the export", inputs: []tasks.File{{Name: "a.csv"}}, elements: dates, plan: "click 3", readFile: true, answer: "Row A"}, trip{answer: "Row B"}, "f m",
		},
		"a file that was read to check it": {trip{prompt: "Export it.", elements: dates, plan: "click 3", readFile: true}, trip{}, "f f"},
		"a date that was right by chance": {
			trip{prompt: byMonth, month: "March", elements: "textbox:From, textbox:To::2026-03-31, link:Export", plan: "type 1 2026-03-01, click 3"},
			trip{month: "April", plan: "type 1 2026-04-01, type 2 2026-04-30, click 3"}, "mmm m",
		},
		"a list that now has a count of pages": {
			trip{prompt: "List the items", schema: names, elements: dates, plan: "click 1", html: list, answer: &[]string{"Rope", "Cork"}},
			trip{texts: "Page 1 of 3", answer: &[]string{"Rope", "Cork", "Net"}}, "f m",
		},
		"a list that now has a count of rows": {
			trip{prompt: "List the items", schema: names, elements: dates, plan: "click 1", html: list, texts: "1–2 of 2", answer: &[]string{"Rope", "Cork"}},
			trip{texts: "1–2 of 3", answer: &[]string{"Rope", "Cork", "Net"}}, "f m",
		},
		"a list that now has numbered links": {
			trip{prompt: "List the items", schema: names, elements: dates, plan: "click 1", html: list, answer: &[]string{"Rope", "Cork"}},
			trip{elements: dates + ", link:2", answer: &[]string{"Rope", "Cork", "Net"}}, "f m",
		},
		"a list that now has a way on": {
			trip{prompt: "List the items", schema: names, elements: dates, plan: "click 1", html: list, answer: &[]string{"Rope", "Cork"}},
			trip{elements: dates + ", link:See the next ten", answer: &[]string{"Rope", "Cork", "Net"}}, "f m",
		},
		"all of several files": {trip{prompt: "Download all invoices", all: true, elements: "link:Acme, link:Bolt", plan: "click 1, click 2"}, trip{}, "ff m"},
		"all of what was one file": {
			trip{prompt: "Download all invoices", all: true, elements: "link:Acme", plan: "click 1"}, trip{elements: "link:Acme, link:Bolt", plan: "click 1, click 2"}, "mm m",
		},
		"all in one file": {trip{prompt: "Export all orders", all: true, elements: dates, plan: "click 3"}, trip{daysOn: 1, texts: "9 orders"}, "f f"},
		"a var that is a part of an amount": {
			trip{prompt: "Download invoice {{month}}", month: "1001", elements: "link:Get:1001 20.00, link:Get:1002 30.00", plan: "click 1"},
			trip{month: "250", elements: "link:Get:1001 250.00, link:Get:1002 1,250, button:Older", plan: "click 3"}, "m m",
		},
		"an option that only begins like the var": {
			trip{prompt: byMonth, month: "Bolt", elements: filter, plan: "select 1 Bolt, click 3"},
			trip{month: "Ann", plan: "select 1 Ann, click 3", selected: "Ann Lee Ltd"}, "fm m",
		},
		"options that say more than the var": {
			trip{prompt: byMonth, month: "Bolt", elements: filter, plan: "select 1 Bolt, click 3", selected: "Bolt Ltd"},
			trip{month: "Ann", plan: "select 1 Ann, click 3", selected: "Ann Inc"}, "ff f",
		},
		"an option that has the var inside a word": {
			trip{prompt: byMonth, month: "Bolt", elements: filter, plan: "select 1 Bolt, click 3", selected: "Bolt Ltd"},
			trip{month: "Ann", plan: "select 1 Ann, click 3", selected: "Annabel Inc"}, "fm m",
		},
		"one of a run of buttons": {
			trip{prompt: "Export last season", judged: true, elements: seasons, plan: "click 1, click 4"}, trip{daysOn: 90, plan: "click 2, click 4"}, "mm m",
		},
		"one of two buttons": {
			trip{prompt: "Lataa viime kuu", judged: true, elements: "button:Maalis, button:Huhti, link:Lataa", plan: "click 1, click 3"},
			trip{daysOn: 31, plan: "click 2, click 3"}, "mm m",
		},
		"a download that is not declared": {trip{prompt: "Export it", silent: true, elements: dates, plan: "click 1, click 3"}, trip{}, "ff m"},
		"an action that is not declared":  {trip{prompt: "Cancel it", silent: true, elements: dates, plan: "click 1", texts: ", Canceled", answer: "Canceled"}, trip{}, "f m"},
		"a value that is not declared": {
			trip{prompt: "My balance", silent: true, elements: dates, plan: "click 1", html: "<dl><dt>Balance<dd>$3.50</dl>", answer: "$3.50"}, trip{}, "f m",
		},
		"a pick that is not declared": {trip{prompt: "Export it", silent: true, elements: seasons, plan: "click 1, click 4"}, trip{daysOn: 90, plan: "click 2, click 4"}, "mm m"},
		"a page that is still loading, in another language": {
			trip{prompt: byMonth, month: "March", elements: filter, plan: march, texts: "9 riviä, 9 riviä, 4 riviä"},
			trip{month: "April", plan: april, texts: "9 riviä, 9 riviä, Ladataan"}, "ffm f",
		},
		"an error in the place of the usual line, in German": {
			trip{prompt: byMonth, month: "März", elements: filter, plan: "select 1 März, click 2, click 3", texts: "Alle, Alle, Umsätze im März"},
			trip{month: "April", plan: april, texts: "Alle, Alle, April ist nicht verfügbar"}, "ffm m",
		},
		"an error with a number, in Japanese": {
			trip{prompt: "書き出す", elements: dates, plan: "click 1, click 3", texts: ", 12件の注文"}, trip{texts: ", エラー503"}, "fm m",
		},
		"an error on the way to a confirmation, in Finnish": {
			trip{prompt: "Peru se", wants: flow.WantsAction, elements: "button:Tallenna, button:Sulje", plan: "click 1, click 2", texts: ", Tallennettu, Valmis", answer: "Valmis"},
			trip{texts: ", Tallennus epäonnistui, Valmis"}, "fm m",
		},
		"an error after the download, in Finnish": {
			trip{prompt: "Lataa", elements: dates, plan: "click 3", texts: ", Valmis"}, trip{texts: ", Osa riveistä puuttuu"}, "f m",
		},
		"a var that is joined to other words, in Japanese": {
			trip{prompt: byMonth, month: "東京", elements: filter, plan: "select 1 東京, click 2, click 3", texts: "全部, 全部, 東京の注文"},
			trip{month: "大阪", plan: "select 1 大阪, click 2, click 3", texts: "全部, 全部, 大阪の注文"}, "fff f",
		},
		"another count and another month, in German": {
			trip{prompt: "Exportieren", elements: dates, plan: "click 1, click 3", texts: ", 1 Zeile im März"}, trip{texts: ", 7 Zeilen im Mai"}, "ff f",
		},
		"a month that the model does not call judged, in German": {
			trip{prompt: "Den Vormonat exportieren", elements: "link:März, link:Februar", plan: "click 1"}, trip{daysOn: 31, plan: "click 2"}, "m m",
		},
		"a date that was right by chance, in Japanese": {
			trip{prompt: byMonth, month: "March", elements: "textbox:From, textbox:To::3月31日, link:Export", plan: "type 1 3月1日, click 3"},
			trip{month: "April", plan: "type 1 4月1日, type 2 4月30日, click 3"}, "mmm m",
		},
		"a number in the same unit, in German": {
			trip{prompt: "Wie viele?", schema: number, elements: dates, plan: "click 1", html: fmt.Sprintf(sold, "950 Lampen"), answer: 950},
			trip{html: fmt.Sprintf(sold, "811 Lampen"), answer: 811}, "f f",
		},
		"a number that has gained a magnitude, in German": {
			trip{prompt: "Wie viele?", schema: number, elements: dates, plan: "click 1", html: fmt.Sprintf(sold, "950 Lampen"), answer: 950},
			trip{html: fmt.Sprintf(sold, "1,2 Mio. Lampen"), answer: 1200000}, "f m",
		},
		"a number that has gained a magnitude, in Japanese": {
			trip{prompt: "いくつ", schema: number, elements: dates, plan: "click 1", html: fmt.Sprintf(sold, "950"), answer: 950},
			trip{html: fmt.Sprintf(sold, "120万"), answer: 1200000}, "f m",
		},
		"a step that timed out after its effect": {
			trip{prompt: "Export it", elements: dates, plan: "click 1, click 3", texts: ", Opened", timesOut: 1}, trip{}, "ff f",
		},
		"a step that timed out and was tried again": {
			trip{prompt: "Export it", elements: dates, plan: "click 1, click 1, click 3", timesOut: 1}, trip{plan: "click 1, click 3"}, "ff f",
		},
		"a step that timed out with no sign of an effect": {trip{prompt: "Export it", elements: dates, plan: "click 1, click 3", timesOut: 1}, trip{}, "mm m"},
		"a replayed step that times out":                  {trip{prompt: "Export it", elements: dates, plan: "click 1, click 3"}, trip{timesOut: 1}, "fm m"},
		"the newest of the same records": {
			trip{prompt: "Download the newest order", judged: true, elements: "link:Order Oak, link:Order Elm", plan: "click 2"}, trip{}, "f f",
		},
		"the newest of more records": {
			trip{prompt: "Download the newest order", judged: true, elements: "link:Order Oak, link:Order Elm", plan: "click 2"},
			trip{elements: "link:Order Oak, link:Order Elm, link:Order Ash", plan: "click 3"}, "m m",
		},
		"a download, in another language": {
			trip{prompt: "Lataa tilaukset", elements: dates, plan: "click 3"}, trip{}, "f f",
		},
		"files and a verdict, in mixed languages": {
			trip{prompt: "Export ja kerro myöhästyneet", elements: dates, plan: "click 3", answer: "Ei ketään"},
			trip{answer: "Ann"}, "f m",
		},
		"last season, in another language": {
			trip{prompt: "Lataa viime kausi", elements: seasons, plan: "click 1, click 4", judged: true},
			trip{daysOn: 90, plan: "click 2, click 4"}, "mm m",
		},
		"a filtered list, in another language": {
			trip{
				prompt: "Luettele kelluvat", schema: names, elements: dates, plan: "click 1", html: list, answer: &[]string{"Rope", "Cork"},
				judged: true,
			},
			trip{html: "<ul><li>Lead<li>Cork</ul>", answer: &[]string{"Cork"}}, "f m",
		},
		"a row that the prompt does not name, among more rows": {
			trip{prompt: "Lataa laskut", elements: "link:Acme", inRows: true, plan: "click 1"},
			trip{elements: "link:Acme, link:Bolt", plan: "click 1, click 2"}, "mm m",
		},
		"a confirmation":                    {trip{prompt: "Cancel it", wants: flow.WantsAction, elements: dates, plan: "click 1", texts: ", Canceled", answer: "Canceled"}, trip{}, "f f"},
		"a confirmation in place of a file": {trip{prompt: "Export it", wants: flow.WantsFile, elements: dates, plan: "click 1", texts: ", Queued", answer: "Queued"}, trip{}, "f m"},
		"a list that was whole by chance": {
			trip{prompt: "List the items that float", judged: true, schema: names, elements: dates, plan: "click 1", html: "<ul><li>Oar<li>Cork</ul>", answer: &[]string{"Oar", "Cork"}},
			trip{html: "<ul><li>Lead<li>Cork</ul>", answer: &[]string{"Cork"}}, "f m",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store, a, b := flow.NewStore(docstore.Dir(t.TempDir())), c.first, c.second
			a.take(t, store)
			stored, _, err := store.All(t.Context())
			testkit.Check(t, err)
			testkit.Lacks(t, string(testkit.Must(json.Marshal(stored))), "s3cret", "12.50", "Nobody")

			b.prompt, b.month, b.elements, b.plan = cmp.Or(b.prompt, a.prompt), cmp.Or(b.month, a.month), cmp.Or(b.elements, a.elements), cmp.Or(b.plan, a.plan)
			b.html, b.texts, b.answer = cmp.Or(b.html, a.html), cmp.Or(b.texts, a.texts), cmp.Or(b.answer, a.answer)
			b.schema, b.inputs, b.readFile = a.schema, a.inputs, a.readFile
			b.wants, b.judged, b.all, b.silent, b.inRows = a.wants, a.judged, a.all, a.silent, a.inRows
			testkit.Equal(t, "who decided", b.take(t, store), c.want)
		})
	}
}

// recorded returns the flow that one step leaves.
func recorded(prompt string, move flow.Move) *flow.Flow {
	run := flow.Begin(flow.RequestOf(&tasks.Job{Prompt: prompt}, "https://a.example/", time.Now()), nil)
	end := flow.Ending{Snapshot: trip{elements: "textbox:PIN"}.snapshot(0)}
	run.Record(flow.Taken{Move: move, Before: end.Snapshot, After: end.Snapshot})
	run.Finish(end, false)
	return run.Learned()
}

func TestASecretIsKeptAsItsPlaceholder(t *testing.T) {
	t.Parallel()
	for _, prompt := range []string{"Sign in", "Sign in with {{secret:PIN}}"} {
		f := recorded(prompt, flow.Move{Tool: "type", Args: map[string]any{"ref": "e1", "text": "{{secret:PIN}}"}})
		testkit.Equal(t, prompt, []any{f.Prompt, f.Steps[0].Args["text"], f.Steps[0].Replay}, []any{prompt, "{{secret:PIN}}", flow.Always})
	}
}

func TestAWaitIsForWhatNextMonthWillShowToo(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]any{"Ready": "Ready", "Report 17 is ready now": "is ready now", "Batch 7": "Batch 7", "$300.00": nil} {
		f := recorded("Run batch 7", flow.Move{Tool: "wait", Args: map[string]any{"text": text}})
		testkit.Equal(t, text, f.Steps[0].Args["text"], want)
	}
}

func TestTimelessLeavesOutClocksAndAges(t *testing.T) {
	t.Parallel()
	for _, age := range []string{"12s ago", "3 minutes ago", "1m 5s ago", "a minute ago", "just now", "in 9 seconds", "há 2 minutos", "40s left", "10:15:02"} {
		testkit.Equal(t, age, flow.Timeless("12 rows, "+age), "12 rows, ")
	}
}

func TestParseNamesTheFault(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string]string{
		`"day":"31/01/2026"`: "day must be",
		`"wants":"more"`:     "wants must be",
		`"format":3`:         "format 3",
		`"steps":[{"tool":"scroll","repeat":{"until":"tired"}}]`: "step 1: repeat: until must be",
		`"steps":[{"tool":"back","repeat":{"until":"gone"}}]`:    "can be repeated",
		`"steps":[{"tool":"scroll","repeat":{"until":"found"}}]`: "the last step cannot",
		`"site":"https://a.example"`:                             "site must be a host",
		`"steps":[{"tool":"eval"}]`:                              `step 1: the tool "eval"`,
		`"steps":[{"tool":"back","replay":"?"}]`:                 "step 1: replay",
		`"steps":[{"tool":"click","elements":{"ref":null}}]`:     "needs a role",
		`"answer":{"from":"cache"}`:                              "from must be",
		`"answer":{"from":"rules","rules":{"":[{"css":"p["}]}}`:  "the rules for",
	} {
		_, err := flow.Parse([]byte(`{"format":1,"site":"a.example","prompt":"Go","answer":{"from":"model"},` + fields + "}"))
		testkit.Fails(t, err, want)
	}
}

func TestSigningInIsKnownByItsFields(t *testing.T) {
	t.Parallel()
	at := func(path string, elements ...browserfleet.Element) *browserfleet.Snapshot {
		s := &browserfleet.Snapshot{Location: browserfleet.Location{URL: "https://a.example" + path}}
		for i, e := range elements {
			e.Ref = fmt.Sprint("e", i+1)
			s.Lines = append(s.Lines, browserfleet.Line{Text: e.String(), Element: &e})
		}
		return s
	}
	next := browserfleet.Element{Role: "button", Name: "Seuraava"}
	orders := browserfleet.Element{Role: "link", Name: "Tilaukset", Href: "/orders"}
	home := at("/", browserfleet.Element{Role: "link", Name: "Kirjaudu"})
	user := at("/in", browserfleet.Element{Role: "textbox", Name: "Tunnus", UserName: true}, next)
	password := at("/pw", browserfleet.Element{Role: "textbox", Name: "Salasana", Password: true}, next)
	pages := []*browserfleet.Snapshot{home, user, user, password, password, at("/me", orders), at("/orders")}
	click := func(ref string) flow.Move { return flow.Move{Tool: "click", Args: map[string]any{"ref": ref}} }
	typeIn := flow.Move{Tool: "type", Args: map[string]any{"ref": "e1", "text": "{{secret:A}}"}}

	request := flow.RequestOf(&tasks.Job{Prompt: "Hae ne"}, "https://a.example/", time.Now())
	run := flow.Begin(request, nil)
	for i, move := range []flow.Move{click("e1"), typeIn, click("e2"), typeIn, click("e2"), click("e1")} {
		run.Record(flow.Taken{Move: move, Before: pages[i], After: pages[i+1]})
	}
	run.Finish(flow.Ending{Snapshot: pages[6], Purpose: trip{}.purpose()}, false)
	var marked []bool
	for _, step := range run.Learned().Steps {
		marked = append(marked, step.SignIn)
	}
	testkit.Equal(t, "the steps that sign in", marked, []bool{false, true, true, true, true, false})

	move, _ := flow.Begin(request, run.Learned()).Next(at("/", next, orders))
	testkit.Equal(t, "the first move of a run that is signed in", move, new(click("e2")))
}
