package trawl_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/goleak"

	"github.com/trawlfleet/trawl"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// open returns an embedded fleet, with a model if there is a script for one.
func open(t *testing.T, cfg trawl.Config, script func(*testkit.Request) testkit.Answer) *trawl.Fleet {
	t.Helper()
	cfg.DataDir, cfg.AllowPrivate, cfg.Settings = t.TempDir(), []string{"127.0.0.1"}, map[string]string{"TRAWL_RATE": "0"}
	if script != nil {
		cfg.Settings["LLM_BASE_URL"] = testkit.NewModel(t, script).URL
	}
	fleet := testkit.Must(trawl.Open(t.Context(), cfg))
	t.Cleanup(fleet.Close)
	return fleet
}

func codeOf(err error) tasks.Code {
	if e, ok := errors.AsType[*trawl.Error](err); ok {
		return e.Code
	}
	return ""
}

func TestARunGivesItsEventsAndResults(t *testing.T) {
	t.Parallel()
	fleet, site := open(t, trawl.Config{}, nil), testkit.NewSite(t, testkit.Star(5, "x"))
	run := testkit.Must(fleet.Start(t.Context(), trawl.Job{Kind: tasks.KindCrawl, URL: site.URL}))
	defer run.Close()
	begun, results := map[string]bool{}, map[string]bool{}
	for event := range run.Events() {
		begun[event.Task] = true
	}
	for result, err := range run.Results() {
		testkit.Check(t, err)
		results[result.Task] = true
	}
	summary := testkit.Must(run.Wait())
	testkit.Equal(t, "the job, its results, and whether it had events", []any{summary.Job, summary.Tasks, len(results), len(begun) > 0}, []any{run.ID(), 6, 6, true})
}

func TestAnIncompleteJobIsAnError(t *testing.T) {
	t.Parallel()
	failing := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	healthy := testkit.NewSite(t, testkit.Pages{"/": "page"})
	fleet := open(t, trawl.Config{}, nil)
	for url, want := range map[string]tasks.Code{healthy.URL + "/missing": "", failing.URL: tasks.CodeRobotsUnavailable} {
		run := testkit.Must(fleet.Start(t.Context(), trawl.Job{URLs: []string{healthy.URL, url}, SitePatience: new(tasks.Duration(0))}))
		summary, err := run.Wait()
		run.Close()
		testkit.Equal(t, "the code, and whether complete", []any{codeOf(err), summary.Complete}, []any{want, want == ""})
	}
}

func TestAContextCancelsAJobAndCloseLeavesIt(t *testing.T) {
	t.Parallel()
	fleet, site := open(t, trawl.Config{}, nil), testkit.NewSite(t, testkit.Star(5, "x"))
	job := trawl.Job{ID: "slow", Kind: tasks.KindCrawl, URL: site.URL, Rate: 0.01}
	left := testkit.Must(fleet.Start(t.Context(), job))
	left.Close()
	_, err := left.Wait()
	testkit.Equal(t, "the error of a closed run", errors.Is(err, trawl.ErrClosed), true)

	ctx, cancel := context.WithCancel(t.Context())
	resumed := testkit.Must(fleet.Start(ctx, job))
	cancel()
	_, err = resumed.Wait()
	testkit.Equal(t, "the error of a canceled run", errors.Is(err, context.Canceled), true)
	resumed.Close()
	summary, err := testkit.Must(fleet.Start(t.Context(), job)).Wait() // which, unlike the canceled run, has no time limit
	testkit.Equal(t, "ending", []any{summary.Status, codeOf(err)}, []any{tasks.StatusCanceled, tasks.CodeCanceled})

	fleet.Close() // and with it the run
	_, err = fleet.Start(t.Context(), job)
	testkit.Equal(t, "the error of a closed fleet", errors.Is(err, trawl.ErrClosed), true)
}

func TestStartWithdrawsAJobThatNoDispatcherHasAnswered(t *testing.T) {
	t.Parallel()
	url, site := testkit.NATS(t), testkit.NewSite(t, testkit.Pages{"/": "hang"})
	fleet := testkit.Must(trawl.Open(t.Context(), trawl.Config{NATSURL: url}))
	defer fleet.Close()

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	conn := testkit.Must(nats.Connect(url))
	defer conn.Close()
	testkit.Must(conn.Subscribe(tasks.SubmitSubject, func(*nats.Msg) { cancel() }))
	halts := testkit.Must(conn.SubscribeSync("trawl.halt.*"))
	testkit.Check(t, conn.Flush())
	_, err := fleet.Start(ctx, trawl.Job{ID: "orphan", URL: site.URL})
	testkit.Equal(t, "it is the context's error", errors.Is(err, context.Canceled), true)
	testkit.Equal(t, "the order to stop", testkit.Must(halts.NextMsg(testkit.Timeout)).Subject, "trawl.halt."+tasks.ReceiptID(1))
}

func TestErrorsAreTyped(t *testing.T) {
	t.Parallel()
	nowhere := "nats://" + testkit.FreeAddress(t)
	for name, c := range map[string]struct {
		cfg  trawl.Config
		want error
	}{
		"a misspelt setting":        {trawl.Config{Settings: map[string]string{"TRAWL_RAET": "1"}}, trawl.ErrConfig},
		"a bad value":               {trawl.Config{AllowPrivate: []string{"10.0.0.0/99"}}, trawl.ErrConfig},
		"a remote fleet's settings": {trawl.Config{NATSURL: nowhere, AllowPrivate: []string{"localhost"}}, trawl.ErrConfig},
		"no server":                 {trawl.Config{NATSURL: nowhere}, trawl.ErrUnreachable},
	} {
		if _, err := trawl.Open(t.Context(), c.cfg); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	file, job := filepath.Join(t.TempDir(), "file"), trawl.Job{ID: "one", URL: testkit.NewSite(t, testkit.Pages{"/": "x"}).URL}
	testkit.Check(t, os.WriteFile(file, nil, 0o600))
	homeless := testkit.Must(trawl.Open(t.Context(), trawl.Config{DataDir: file}))
	defer homeless.Close()
	if _, err := homeless.Start(t.Context(), job); !errors.Is(err, trawl.ErrConfig) {
		t.Errorf("a file for a data directory: got %v", err)
	}

	fleet := open(t, trawl.Config{}, nil)
	testkit.Must(fleet.Start(t.Context(), job))
	_, err := fleet.Start(t.Context(), job)
	testkit.Equal(t, "an id that is open", codeOf(err), tasks.CodeIDUsed)
	_, err = fleet.Start(t.Context(), trawl.Job{URL: job.URL, Render: "often"})
	refusal, _ := errors.AsType[*trawl.Error](err)
	testkit.Equal(t, "the refusal", []any{refusal.Code, refusal.Field}, []any{tasks.CodeInvalidJob, "render"})
}

func TestExtract(t *testing.T) {
	t.Parallel()
	type book struct {
		Title   string    `json:"title" jsonschema:"as on the cover"`
		Pages   *int      `json:"pages"`
		Printed time.Time `json:"printed"`
	}
	site := testkit.NewSite(t, testkit.Pages{"/dune": "<h1>Dune</h1><p>Printed on 1 August 1965</p>", "/about": "<p>About us</p>"})
	fleet := open(t, trawl.Config{}, func(r *testkit.Request) testkit.Answer {
		testkit.Contains(t, r.Conversation(), "as on the cover")
		if !r.Shows("Dune") {
			return testkit.NotFound()
		}
		return testkit.Found(map[string]any{"title": "Dune", "pages": nil, "printed": "1965-08-01T00:00:00Z"})
	})
	got := testkit.Must(trawl.Extract[book](t.Context(), fleet, trawl.Job{URL: site.URL + "/dune"}))
	testkit.Equal(t, "the book", got.Value, book{Title: "Dune", Printed: time.Date(1965, 8, 1, 0, 0, 0, 0, time.UTC)})
	testkit.Equal(t, "evidence", got.Evidence["/title"].Text, "Dune")
	_, err := trawl.Extract[book](t.Context(), fleet, trawl.Job{URL: site.URL + "/dune", Where: `title != "Dune"`})
	testkit.Equal(t, "a book that fails where", codeOf(err), tasks.CodeNoMatch)

	for url, want := range map[string]tasks.Code{site.URL + "/about": tasks.CodeNotFound, testkit.NewSiteAt(t, "127.0.0.9", testkit.Pages{}).URL: tasks.CodePrivateAddress} {
		_, err := trawl.Extract[book](t.Context(), fleet, trawl.Job{URL: url})
		testkit.Equal(t, url, codeOf(err), want)
	}

	codes := map[string]tasks.Code{}
	for record, err := range trawl.ExtractAll[book](t.Context(), fleet, trawl.Job{URLs: []string{site.URL + "/dune", site.URL + "/about", site.URL + "/gone"}}) {
		codes[record.URL] = codeOf(err)
	}
	testkit.Equal(t, "outcomes", codes, map[string]tasks.Code{site.URL + "/dune": "", site.URL + "/gone": tasks.CodeHTTPStatus})
}

func TestAProgramAnswersAnAgent(t *testing.T) {
	t.Parallel()
	testkit.Browser(t)
	brief := filepath.Join(t.TempDir(), "brief.txt")
	testkit.Check(t, os.WriteFile(brief, []byte("pay"), 0o600))
	for answer, want := range map[trawl.Answer][]string{{Approve: new(true)}: {"pay 40"}, {}: nil} {
		bank := testkit.NewBank(t, "")
		fleet := open(t, trawl.Config{Ask: func(_ context.Context, ask *trawl.Ask) trawl.Answer {
			testkit.Equal(t, "the question", []any{ask.Values, len(ask.Screenshot) > 0}, []any{[]tasks.FormValue{{Name: "Amount", Value: "40"}}, true})
			return answer
		}}, testkit.PayOnce)
		job := trawl.Job{URL: bank.URL + "/home", Prompt: "Pay", Inputs: []tasks.File{{Path: brief}}}
		testkit.Must(testkit.Must(fleet.Start(t.Context(), job)).Wait())
		testkit.Equal(t, "deeds, and the caller's job", []any{bank.Deeds(), job.Inputs[0].Path}, []any{want, brief})
	}
}

func TestAQuestionThatNoLongerWaitsIsTakenFromTheProgram(t *testing.T) {
	t.Parallel()
	testkit.Browser(t)
	asked, site := make(chan context.Context, 1), testkit.NewSite(t, testkit.Pages{"/": "x"})
	dir, model := t.TempDir(), testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if len(r.Tools) == 0 {
			return testkit.NotFound()
		}
		return []testkit.Answer{testkit.Call("ask_human", "question", "First?"), testkit.Call("ask_human", "question", "Second?"), testkit.Call("done", "data", "ok")}[r.Turn()]
	})
	fleet := testkit.Must(trawl.Open(t.Context(), trawl.Config{
		DataDir: dir, AllowPrivate: []string{"127.0.0.1"}, Settings: map[string]string{"LLM_BASE_URL": model.URL},
		Ask: func(ctx context.Context, ask *trawl.Ask) trawl.Answer {
			if ask.Message == "First?" {
				asked <- ctx
				<-ctx.Done()
			}
			return trawl.Answer{Text: "yes"}
		},
	}))
	defer fleet.Close()
	run := testkit.Must(fleet.Start(t.Context(), trawl.Job{URL: site.URL, Prompt: "Ask twice"}))
	first := testkit.Receive(t, "the first question", asked)

	log, _ := testkit.Logger(t)
	inbox := testkit.Must(embedded.NewRuns(&config.Settings{DataDir: dir}, log).Open(t.Context(), run.ID()))
	defer inbox.Close()
	testkit.Check(t, inbox.Asks.Answer(t.Context(), testkit.Must(inbox.Asks.List(t.Context(), run.ID()))[0], trawl.Answer{Text: "from the inbox"}))
	testkit.Receive(t, "the question's context to end", first.Done())
	testkit.Equal(t, "counts", testkit.Must(run.Wait()).Counts, map[tasks.Status]int{tasks.StatusDone: 1})
}

func TestAProgramReadsADownload(t *testing.T) {
	t.Parallel()
	testkit.Browser(t)
	site := testkit.NewSite(t, testkit.Pages{"/": `<a href="/notes.txt" download>Notes</a>`, "/notes.txt": "the notes"})
	fleet := open(t, trawl.Config{}, func(r *testkit.Request) testkit.Answer {
		if r.Turn() == 0 {
			return testkit.Call("click", "ref", r.Ref("link", "Notes"))
		}
		return testkit.Call("done", "data", "saved")
	})
	run := testkit.Must(fleet.Start(t.Context(), trawl.Job{URL: site.URL, Prompt: "Save the notes", Verify: &tasks.Verify{Files: 1}}))
	defer run.Close()
	var contents []string
	for result, err := range run.Results() {
		testkit.Check(t, err)
		for _, file := range result.Files {
			contents = append(contents, string(testkit.Must(run.ReadFile(file))))
		}
	}
	testkit.Equal(t, "downloads", contents, []string{"the notes"})
}
