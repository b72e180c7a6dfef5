package approval

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A desk is an approver on a page of a.example, with a person who gives one answer to everything.
type desk struct {
	*Approver
	t       *testing.T
	answer  tasks.Answer
	asks    []*tasks.Ask
	commits int
}

func (d *desk) Commit(context.Context, string) error {
	d.commits++
	return nil
}
func (*desk) BeginLogin(context.Context, string) error     { return nil }
func (*desk) EndLogin(context.Context, string, bool) error { return nil }

func newDesk(t *testing.T, approve tasks.Approve) *desk {
	t.Helper()
	d := &desk{t: t, answer: tasks.Answer{Approve: new(true)}}
	d.Approver = New(Config{
		Job: &tasks.Job{Approve: approve}, Keys: &secret.Keyring{}, Ledger: d, Allowances: NewAllowances(docstore.Dir(t.TempDir())),
		Warn: func(message string) { t.Error(message) },
		Ask: func(_ context.Context, ask *tasks.Ask) (*tasks.Answer, error) {
			d.asks = append(d.asks, ask)
			return &d.answer, nil
		},
	})
	d.page.URL = "https://a.example/"
	return d
}

func (d *desk) input(a *browserfleet.Action) {
	d.t.Helper()
	testkit.Check(d.t, d.Begin(d.t.Context(), ""))
	testkit.Check(d.t, d.Vet(d.t.Context(), func() (*browserfleet.Action, error) { return a, nil }))
}

func (d *desk) click(name string) {
	d.t.Helper()
	d.input(&browserfleet.Action{Input: "click", Role: "button", Name: name})
}

// request reads a method, a URL and perhaps a body. BEACON and FORM stand for those kinds of POST.
func request(spec string) *browserfleet.Request {
	parts := strings.SplitN(spec+" ", " ", 3)
	base := &url.URL{Scheme: "https", Host: "a.example"}
	r := &browserfleet.Request{Method: parts[0], URL: testkit.Must(base.Parse(parts[1])), Header: http.Header{}, Body: strings.TrimSpace(parts[2])}
	r.Beacon, r.Document = r.Method == "BEACON", r.Method == "FORM"
	if r.Beacon || r.Document {
		r.Method = http.MethodPost
	}
	if strings.HasPrefix(r.Body, "{") {
		r.Header.Set("Content-Type", "application/json")
	}
	return r
}

// send returns what has become of a request.
func (d *desk) send(spec string) string {
	asks, commits := len(d.asks), d.commits
	err := d.Hold(d.t.Context(), request(spec))
	var fate []string
	if len(d.asks) > asks {
		fate = append(fate, "asked")
	}
	if d.commits > commits {
		fate = append(fate, "recorded")
	}
	if err != nil {
		return strings.Join(append(fate, "dropped"), " ")
	}
	return strings.Join(append(fate, "sent"), " ")
}

const waits, goes = "asked recorded sent", "sent"

func TestWhatARequestAfterAClickComesTo(t *testing.T) {
	t.Parallel()
	now := time.Now().UnixMilli()
	before := []string{`POST /ping {"n":1}`, `POST /cart {"amount":0}`, "POST /items/1/seen", fmt.Sprintf("POST /beat?t=%d", now), `WEBSOCKET /ws ping`}
	for spec, want := range map[string]string{
		"GET /x":   goes,
		"QUERY /x": goes,
		"POST /x":  waits, "PUT /x": waits, "BEACON /x": waits, "FORM /x": waits, "WEBSOCKET /ws buy": waits,

		`POST /ping {"n":2}`:                      goes,
		fmt.Sprintf("POST /beat?t=%d", now+30000): goes,
		"WEBSOCKET /ws ping":                      goes,
		"WEBSOCKET /io?EIO=4 3":                   goes,
		`POST /ping {"n":2,"buy":true}`:           waits,
		`POST /cart {"amount":500}`:               waits,
		"POST /items/2/seen":                      waits,

		`POST /g {"query":"{ books { id } }"}`:                                                   goes,
		`POST /g [{"query":"query A { a }"},{"query":"{ b }","variables":{}}]`:                   goes,
		`POST /g {"query":"query A { a } mutation B { b }","operationName":"A"}`:                 goes,
		`WEBSOCKET /g {"type":"subscribe","payload":{"query":"{ a }"}}`:                          goes,
		`POST /g {"query":"query A { a } mutation B { b }","operationName":"B"}`:                 waits,
		`POST /g?operationName=B {"query":"query A { a } mutation B { b }","operationName":"A"}`: waits,
		`POST /g {"query":"# query\nmutation { b }"}`:                                            waits,
		`POST /g [{"query":"{ a }"},{"query":"mutation { b }"}]`:                                 waits,
		`POST /g {"query":"{ a }","saveAs":"mine"}`:                                              waits,
		`POST /g {"query":"lamps"}`:                                                              waits,
		`POST /g {"operationName":"query"}`:                                                      waits,

		"BEACON https://b.example/x":                 "dropped",
		`POST https://b.example/collect {"a":1}`:     "dropped",
		"POST https://b.example/x seen":              "dropped",
		`POST https://b.example/step {"amount":500}`: waits,
		"POST https://api.a.example/collect":         waits,
	} {
		d := newDesk(t, tasks.ApproveSensitive)
		for _, own := range before {
			testkit.Equal(t, "before any input, "+own, d.send(own), goes)
		}
		d.click("Weiter")
		testkit.Equal(t, spec, d.send(spec), want)
	}
}

func TestAFormGoesFreelyOnlyByItsStructure(t *testing.T) {
	t.Parallel()
	// Each is a path, a button, fields as type:autocomplete, and perhaps the form's text or the word search.
	for spec, want := range map[string]string{
		"/x|Weiter|text password":                               goes,
		"/x|Sign in|email password checkbox|Sign in to pay":     goes,
		"/x|Weiter|text:username":                               goes,
		"/x|Weiter|text:one-time-code":                          goes,
		"/x|Weiter|text:digit text:digit text:digit text:digit": goes,
		"/login|Weiter|password":                                goes,
		"/login|Weiter|text text password":                      goes,
		"/x|Weiter|search":                                      goes,
		"/x|Enviar|text select-one|search":                      goes,

		"/x|Search|text":                             waits,
		"/search|Filter|text select-one":             waits,
		"/x|Sign in|text":                            waits,
		"/sessions|Weiter|text":                      waits,
		"/x|Sign in|":                                waits,
		"/x|Weiter|text:digit":                       waits,
		"/x|Konto schließen|password":                waits,
		"/x|Weiter|number password":                  waits,
		"/x|Weiter|number text:one-time-code":        waits,
		"/x|Weiter|email password:new-password":      waits,
		"/login|Weiter|text password password":       waits,
		"/login|Weiter|text password textarea":       waits,
		"/x|Weiter|search text":                      waits,
		"/x|Create account|email password":           waits,
		"/x|Sign in and pay|text password":           waits,
		"/x|OK|text:one-time-code|Transfer $500 now": waits,
		"/x|Delete all|search":                       waits,
	} {
		parts := strings.Split(spec+"|", "|")
		f := &browserfleet.Form{Method: "POST", Action: "https://a.example" + parts[0], Text: parts[3], Search: parts[3] == "search"}
		for field := range strings.FieldsSeq(parts[2]) {
			kind, hint, _ := strings.Cut(field, ":")
			f.Fields = append(f.Fields, browserfleet.FormField{Type: kind, Hint: hint, Value: "filled"})
		}
		d := newDesk(t, tasks.ApproveSensitive)
		d.input(&browserfleet.Action{Input: "click", Role: "button", Name: parts[1], Form: f, Submits: true, Default: true})
		testkit.Equal(t, spec, d.send("FORM "+parts[0]+" a=filled"), want)
		if want == goes {
			testkit.Equal(t, "a write after "+spec, d.send("POST /other"), waits)
		}
	}
}

func TestASearchMaySendEachKey(t *testing.T) {
	t.Parallel()
	d := newDesk(t, tasks.ApproveSensitive)
	d.input(&browserfleet.Action{Input: "type", Role: "searchbox", Typed: "lamp", Form: &browserfleet.Form{Fields: []browserfleet.FormField{{Type: "search"}}}})
	testkit.Equal(t, "fates", []string{d.send(`POST /x {"q":"l"}`), d.send(`POST /x {"q":"lamp"}`), d.send(`POST /x {"id":7}`)}, []string{goes, goes, waits})
}

func TestWordsMakeAGETWait(t *testing.T) {
	t.Parallel()
	d := newDesk(t, tasks.ApproveSensitive)
	d.send("GET /poll")
	d.click("Delete")
	testkit.Equal(t, "questions before any request", len(d.asks), 0)
	testkit.Equal(t, "fates", []string{d.send("GET /poll"), d.send("GET /x?id=7"), d.send("POST /y")}, []string{goes, waits, goes})
}

func TestOneActionAsksOnceAndShowsWhatItSendsTogether(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t, tasks.ApproveSensitive)
		d.click("Weiter")
		var sending sync.WaitGroup
		for _, spec := range []string{"POST /a n=1", "PUT /b amount=40"} {
			sending.Go(func() { testkit.Check(t, d.Hold(t.Context(), request(spec))) })
			synctest.Wait()
		}
		sending.Wait()
		testkit.Equal(t, "a later one", d.send("DELETE /c"), goes)
		testkit.Equal(t, "questions", len(d.asks), 1)
		testkit.Contains(t, fmt.Sprint(d.asks[0].Action, d.asks[0].Values), `click button "Weiter"`, "/a", "/b", "amount 40")

		time.Sleep(approvalLifetime)
		testkit.Equal(t, "one that comes too late", d.send("POST /d"), waits)
		d.click("Weiter")
		testkit.Equal(t, "the next action's", d.send("POST /a n=1"), waits)
	})
}

func TestADenialBindsTheActionAndAllowsACorrection(t *testing.T) {
	t.Parallel()
	d := newDesk(t, tasks.ApproveSensitive)
	d.answer = tasks.Answer{Approve: new(false), Text: "only 30"}
	d.click("Weiter")
	testkit.Equal(t, "fates", []string{d.send("POST /x amount=40"), d.send("POST /y")}, []string{"asked dropped", "dropped"})
	testkit.Fails(t, testkit.Must(d.Collect(t.Context())).Denial, "try again", "only 30")

	d.answer = tasks.Answer{Approve: new(true)}
	d.click("Weiter")
	testkit.Equal(t, "the same again", d.send("POST /x amount=40"), "dropped")
	d.click("Weiter")
	testkit.Equal(t, "a correction", d.send("POST /x amount=30"), waits)
}

func TestAlwaysAllowsOneKindAsARead(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]string{
		`POST /shops/8/rpc {"method":"list","page":9}`:         goes,
		`POST /shops/8/rpc {"method":"drop"}`:                  waits,
		`POST /shops/8/rpc {}`:                                 waits,
		`PUT /shops/8/rpc {"method":"list"}`:                   waits,
		`POST /shops/all/rpc {"method":"list"}`:                waits,
		`POST https://b.example/shops/8/rpc {"method":"list"}`: waits,
	} {
		d := newDesk(t, tasks.ApproveSensitive)
		d.answer.Always = true
		d.click("Weiter")
		testkit.Equal(t, "the first", d.send(`POST /shops/7/rpc {"method":"list","page":2}`), "asked sent")
		d.answer.Always = false
		testkit.Equal(t, spec, d.send(spec), want)
		d.click("Pay")
		testkit.Equal(t, "under words that add a hold", d.send(`POST /shops/7/rpc {"method":"list"}`), waits)
	}
}

func TestApproveNoneRecordsWritesAndNotReads(t *testing.T) {
	t.Parallel()
	d := newDesk(t, tasks.ApproveNone)
	d.click("Weiter")
	testkit.Equal(t, "fates", []string{d.send(`POST /g {"query":"{ a }"}`), d.send("WEBSOCKET /ws buy")}, []string{goes, "recorded sent"})
}

func TestApproveWritesAsksAboutEachRequest(t *testing.T) {
	t.Parallel()
	d := newDesk(t, tasks.ApproveWrites)
	testkit.Equal(t, "before any input", d.send("POST /ping"), waits)
	d.click("Weiter")
	testkit.Equal(t, "fates", []string{d.send("POST /ping"), d.send(`POST /g {"query":"{ a }"}`)}, []string{waits, waits})
}

func TestAQuestionTellsOfTheClicksSinceThePageLoadedOrWrote(t *testing.T) {
	t.Parallel()
	d := newDesk(t, tasks.ApproveSensitive)
	earlierOf := func(spec string) string {
		d.click("Ja")
		d.send(spec)
		_, earlier, _ := strings.Cut(d.asks[len(d.asks)-1].Action, ", after: ")
		return earlier
	}

	d.click("Alt")
	load := request("GET /list")
	load.Document, load.Top = true, true
	testkit.Check(t, d.Hold(t.Context(), load))
	d.click("Weg")
	d.input(&browserfleet.Action{Input: "type", Role: "textbox", Name: "Grund", Typed: "x"})
	d.answer = tasks.Answer{Approve: new(false), Text: "the other one"}
	testkit.Equal(t, "after a new page", earlierOf("POST /x id=1"), `click button "Weg"`)

	d.answer = tasks.Answer{Approve: new(true)}
	testkit.Equal(t, "after a denial", earlierOf("POST /x id=2"), `click button "Weg"`)
	testkit.Equal(t, "after a write", earlierOf("POST /x id=3"), "")

	for n := range maxEarlier + 1 {
		d.click(fmt.Sprint(n))
	}
	testkit.Equal(t, "after many", earlierOf("POST /x id=4"), `click button "1"; click button "2"; click button "3"; click button "4"`)
}

func TestAlwaysTellsApartTheFormsAndButtonsThatShareAnAddress(t *testing.T) {
	t.Parallel()
	// Each is the form's fields that show, and what it sends.
	for spec, want := range map[string]string{
		"action id|action=drop&id=8&id=9&preview=1&csrf=b": goes,
		"action id old|action=drop&id=8&old=on&preview=1":  goes,
		"|action=drop&id=7&sure=yes":                       waits,
		"action id|action=drop&id=7&now=1":                 waits,
		"action id|action=drop&id=7":                       waits,
	} {
		d := newDesk(t, tasks.ApproveSensitive)
		submit := func(spec string) string {
			shown, body, _ := strings.Cut(spec, "|")
			f := &browserfleet.Form{Method: "POST", Action: "https://a.example/books"}
			for name := range strings.FieldsSeq(shown) {
				f.Fields = append(f.Fields, browserfleet.FormField{Name: name, Type: "checkbox"})
			}
			d.input(&browserfleet.Action{Input: "click", Role: "button", Name: "Los", Form: f, Submits: true})
			return d.send("FORM /books " + body)
		}
		d.answer.Always = true
		testkit.Equal(t, "the preview", submit("action id|action=drop&id=7&preview=1&csrf=a"), "asked sent")
		d.answer.Always = false
		testkit.Equal(t, spec, submit(spec), want)
	}
}
