package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trawlfleet/trawl/internal/agent"
	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const startURL = "https://shop.example/"

// A fakeBrowser shows one page with three buttons. Add (e1) counts its clicks, Nothing (e2) does nothing, and Order (e3) sends a POST.
type fakeBrowser struct {
	agent.Browser // nil, so a call that a test does not expect panics

	approver      *approval.Approver
	added, orders int
	hasSurface    bool
	notices       []browserfleet.Notice
}

func (b *fakeBrowser) Snapshot(context.Context) (*browserfleet.Snapshot, error) {
	page := &browserfleet.Snapshot{Location: browserfleet.Location{URL: startURL, Status: http.StatusOK}}
	for i, name := range []string{"Add", "Nothing", "Order"} {
		e := &browserfleet.Element{Ref: fmt.Sprint("e", i+1), Role: "button", Name: name}
		page.Lines = append(page.Lines, browserfleet.Line{Text: fmt.Sprintf("%s [ref=%s]", e, e.Ref), Element: e})
	}
	if b.hasSurface {
		e := &browserfleet.Element{Ref: "e4", Role: "surface", Name: "Map"}
		page.Lines = append(page.Lines, browserfleet.Line{Text: `surface "Map" [ref=e4]`, Element: e})
	}
	page.Lines = append(page.Lines, browserfleet.Line{Text: fmt.Sprint("In the basket: ", b.added)})
	return page, nil
}

func (b *fakeBrowser) ClickWith(ctx context.Context, ref string, _ browserfleet.ClickOptions) error {
	switch ref {
	case "e1":
		b.added++
	case "e2":
	case "e3":
		post := &browserfleet.Request{Method: http.MethodPost, URL: testkit.Must(url.Parse(startURL + "orders")), Header: http.Header{}}
		if b.approver.Hold(ctx, post) == nil {
			b.orders++
		}
	default:
		return fmt.Errorf("there is no element %s", ref)
	}
	return nil
}

func (b *fakeBrowser) Document(context.Context, int) (*browserfleet.Document, error) {
	location := browserfleet.Location{URL: startURL, Status: http.StatusOK}
	return &browserfleet.Document{Location: location, HTML: fmt.Sprint("<p>In the basket: ", b.added)}, nil
}

func (b *fakeBrowser) TakeNotices() []browserfleet.Notice { return b.notices }

func (*fakeBrowser) ViewportScreenshot(context.Context, int) ([]byte, error) { return nil, nil }
func (*fakeBrowser) FailedRequests() []browserfleet.FailedRequest            { return nil }
func (*fakeBrowser) Settle(context.Context) error                            { return nil }
func (*fakeBrowser) AsksForFile() bool                                       { return false }
func (*fakeBrowser) Err() error                                              { return nil }

func (*fakeBrowser) MarkedScreenshot(context.Context, *browserfleet.Snapshot, int) ([]byte, error) {
	return []byte("picture"), nil
}

func (*fakeBrowser) Downloads(context.Context, func(browserfleet.File) error) (int, error) {
	return 0, nil
}

type noLedger struct{ approval.Ledger }

func (noLedger) Commit(context.Context, string) error { return nil }

// A trial is one run of the agent, with a scripted model and a person who denies everything.
type trial struct {
	job     tasks.Job
	flow    *flow.Flow
	browser fakeBrowser

	requests []llm.Request
	result   tasks.Result
	code     tasks.Code // "" if the run has succeeded
}

// run has the model make each call in turn, and then repeat the last. A call is a tool's name and its arguments; "" is a reply without one.
func (tr *trial) run(t *testing.T, calls ...string) {
	t.Helper()
	tr.job.Kind, tr.job.URL, tr.job.Prompt = tasks.KindAgent, startURL, "Fill the basket"
	job, keys := testkit.Must(tr.job.Resolve()), &secret.Keyring{}
	var complete llm.CompleteFunc = func(_ context.Context, request llm.Request) (*llm.Reply, error) {
		name, args, _ := strings.Cut(calls[min(len(tr.requests), len(calls)-1)], " ")
		tr.requests = append(tr.requests, request)
		if name == "" {
			return &llm.Reply{Text: "I think so."}, nil
		}
		return &llm.Reply{Calls: []llm.ToolCall{{ID: "call", Name: name, Args: args}}}, nil
	}
	synctest.Test(t, func(t *testing.T) {
		tr.browser.approver = approval.New(approval.Config{
			Job: job, Keys: keys, Ledger: noLedger{}, Allowances: approval.NewAllowances(docstore.Dir(t.TempDir())),
			Ask: func(context.Context, *tasks.Ask) (*tasks.Answer, error) {
				return &tasks.Answer{Approve: new(false), Text: "Too dear"}, nil
			},
		})
		err := agent.Run(t.Context(), agent.Config{
			Job: job, Schema: testkit.Must(dataschema.Compile(job.Schema)), Browser: &tr.browser, Start: startURL,
			Complete: complete, TakesImages: func(string) bool { return true }, StrongModel: "strong",
			Flow: flow.Begin(flow.RequestOf(job, startURL, time.Now()), tr.flow), Keys: keys, Approver: tr.browser.approver,
			Denied: func() []string { return nil }, Emit: func(tasks.Event) {},
			Trace: func(context.Context, *tasks.TraceStep) error { return nil },
		}, &tr.result)
		if err := tr.browser.approver.Conclude(t.Context(), err); err != nil {
			tr.code = tasks.AsError(err).Code
		}
	})
}

// told returns the last message of the model's request with this index.
func (tr *trial) told(request int) string {
	messages := tr.requests[request].Messages
	return messages[len(messages)-1].Text
}

func TestARunFinishesWithItsAnswer(t *testing.T) {
	t.Parallel()
	tr := trial{job: tasks.Job{Schema: json.RawMessage(`{"type":"integer"}`)}}
	tr.run(t, `click {"ref":"e1"}`, `done {"data":"one"}`, `done {"data":1}`)

	testkit.Contains(t, tr.told(1), "Clicked button", "In the basket: 1")
	testkit.Contains(t, tr.told(2), "breaks the schema")
	testkit.Equal(t, "the end", []any{tr.code, string(tr.result.Data), len(tr.result.Steps)}, []any{tasks.Code(""), "1", 3})
}

func TestGivingUpBlamesTheSiteOnlyForItsOwnErrors(t *testing.T) {
	t.Parallel()
	for want, notice := range map[tasks.Code]browserfleet.Notice{
		tasks.CodeGaveUp:      {Text: "A request failed with 500, says a dialog"},
		tasks.CodeSiteFailing: {Text: "Anything", Request: browserfleet.FailedRequest{Status: http.StatusBadGateway}},
	} {
		tr := trial{browser: fakeBrowser{notices: []browserfleet.Notice{notice}}}
		tr.run(t, `give_up {"why":"no way"}`)
		testkit.Equal(t, "code", tr.code, want)
	}
}

func TestABadCallIsExplainedAndNotRun(t *testing.T) {
	t.Parallel()
	for call, explanation := range map[string]string{
		``:                                "called no tool",
		`eval {}`:                         "there is no tool",
		`click {"ref":`:                   "not a whole JSON object",
		`hover`:                           "needs the argument",
		`click {"ref":"#add"}`:            "must be an element's ref",
		`click {"ref":"e9"}`:              "no element e9",
		`click {"ref":"e1","force":true}`: "has no argument",
		`click {"ref":"e1","x":5,"y":5}`:  "not both",
		`wait {"ms":-1}`:                  "whole number",
		`goto {"url":"/{{secret:A}}"}`:    "takes no secret",
	} {
		tr := trial{job: tasks.Job{Vision: tasks.VisionAlways}}
		tr.run(t, call, "done")
		testkit.Contains(t, tr.told(1), explanation)
		testkit.Equal(t, call, []any{tr.result.Steps[0].Failed, tr.browser.added, tr.code}, []any{true, 0, tasks.Code("")})
	}
}

func TestALoopBringsAWarningThenTheStrongModelThenTheEnd(t *testing.T) {
	t.Parallel()
	var tr trial
	tr.run(t, `click {"ref":"e2"}`)

	testkit.Contains(t, tr.told(3), "Warning: you have repeated")
	testkit.Equal(t, "models", []string{tr.requests[3].Model, tr.requests[4].Model}, []string{"", "strong"})
	testkit.Equal(t, "the end", []any{tr.code, len(tr.result.Steps)}, []any{tasks.CodeStuck, 5})
}

func TestARunThatMakesProgressStopsAtMaxSteps(t *testing.T) {
	t.Parallel()
	tr := trial{job: tasks.Job{MaxSteps: new(7)}}
	tr.run(t, `click {"ref":"e1"}`)
	testkit.Equal(t, "the end", []any{tr.code, tr.browser.added}, []any{tasks.CodeMaxSteps, 7})
}

func TestADenialFailsTheStepAndNamesTheEnd(t *testing.T) {
	t.Parallel()
	var tr trial
	tr.run(t, `click {"ref":"e3"}`, "give_up")

	testkit.Contains(t, tr.told(1), "a person has denied", "Too dear")
	testkit.Equal(t, "verdict", tr.result.Steps[0].Approvals[0].Verdict, tasks.VerdictDenied)
	testkit.Equal(t, "the end", []any{tr.code, tr.browser.orders}, []any{tasks.CodeDenied, 0})
}

func TestAReplayedStepPassesTheModelsChecks(t *testing.T) {
	t.Parallel()
	add := map[string]*flow.Locator{"ref": {Role: "button", Name: "Add"}}
	steps := []flow.Step{{Tool: "click", Elements: add}, {Tool: "click", Elements: add, Args: map[string]any{"force": true}}}
	tr := trial{flow: &flow.Flow{Format: 2, Steps: steps, Answer: flow.Answer{From: flow.FromModel}}}
	tr.run(t, "done")

	testkit.Equal(t, "replayed", []bool{tr.result.Steps[0].Replayed, tr.result.Steps[1].Replayed}, []bool{true, true})
	testkit.Contains(t, tr.result.Steps[1].Outcome, `click has no argument "force"`)
	testkit.Equal(t, "clicks", tr.browser.added, 1)
}
