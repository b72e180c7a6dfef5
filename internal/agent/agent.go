// Package agent owns the loop in which a model observes a page, decides on some
// actions, and has them carried out. It knows no queue.
//
// The model only ever proposes, and so does a flow that is replayed in its
// place. What may be done is settled by the checks on each tool's arguments, by the
// approver and by the guard around the browser. A refusal goes back as the action's outcome.
package agent

import (
	"context"
	"encoding/json"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Config describes a run.
type Config struct {
	// Job is a resolved job of kind agent, and Schema its compiled schema.
	Job    *tasks.Job
	Schema *dataschema.Schema

	// Browser is an interactive session that has the page at the URL Start open.
	Browser Browser
	Start   string

	// Complete calls the model, which is the job's unless the request names
	// another. Its error ends the run. It is nil if there is no model.
	Complete llm.CompleteFunc
	// TakesImages reports whether a model, named in the same way, is worth a screenshot.
	TakesImages func(model string) bool
	// StrongModel takes over a run that keeps repeating itself. Default: none.
	StrongModel string

	// KeepFile stores a download and adds it to the result. ReadFile returns
	// the content of a download or an input.
	KeepFile func(ctx context.Context, name string, data []byte) error
	ReadFile func(context.Context, tasks.File) ([]byte, error)

	// Flow replays what an earlier run did, if there was one, and records this one.
	Flow *flow.Run

	// Keys has the job's secrets, and is told what is typed into password fields.
	Keys *secret.Keyring
	// Approver is the one that Browser asks before it acts.
	Approver *approval.Approver
	// TakeOver leaves the page to the person whose answer has asked for it, until they hand it back. The guide may be nil.
	TakeOver func(context.Context, *tasks.Ask, *tasks.Answer, browserfleet.Guide) error
	// Denied returns the hosts that the guard has refused so far.
	Denied func() []string

	// Emit hears of each step as it begins and as it ends. Trace stores one, in
	// the place of any with its number.
	Emit  func(tasks.Event)
	Trace func(context.Context, *tasks.TraceStep) error
}

// A run is the state of one call of [Run].
type run struct {
	Config
	result  *tasks.Result
	history *history
	loops   loopDetector
	sources sources
	clock   pageClock
	trail   []*tasks.TraceStep

	// typedOpenly has the texts that were typed into fields other than passwords.
	typedOpenly []string
	// editedRefs has the fields and editors whose text is partly the agent's, and so is no evidence.
	editedRefs map[string]bool
	// usedSecrets names the secrets that were typed, and passwordSecrets those that went into a password field.
	usedSecrets, passwordSecrets []string
	// refusedHosts has the hosts that were refused a secret.
	refusedHosts []string

	// page is what the next action is decided on, with its secrets masked.
	page        *browserfleet.Snapshot
	unmaskedURL string
	// shown is the page that the model last saw.
	shown          *browserfleet.Snapshot
	pendingNotices []string
	// openReply is the last turn, if its reply has further calls to make.
	openReply *turn
	// reader is nil once anything but reading has been done to the page.
	reader *action.Reader
	// model is "" until the strong model takes over from the job's.
	model         string
	hasScreenshot bool

	consecutiveFailures, consecutiveRefusals, consecutiveHumanSteps int
	// repairs counts the answers that have broken the schema.
	repairs int
	// lastServerErrorStep is the last step in which one of the page's requests got a 5xx, or 0.
	lastServerErrorStep int
	hasReadFile         bool
	// helpedByPerson is set once a person has done or said something that no flow could repeat.
	helpedByPerson bool
	typed          typedAnswer
	// pendingApprovals has what a person has sent during a take-over, until its step is stored.
	pendingApprovals []tasks.Approval

	// downloading is set while a file is on its way, and heldForDownload once done has been refused for one.
	downloading, heldForDownload bool

	// wrote is set once the current step has sent a request that may change something.
	wrote bool
	// sensitive is set once the current step has needed approval, and denial if a person has refused that.
	sensitive bool
	denial    error

	// toldObstacle is the last reason that the model was given for a flow's stop.
	toldObstacle string
	// toldOfGuesses is set once done has been refused for values that nothing shows.
	toldOfGuesses bool
	// firstGuesses has those values, by pointer.
	firstGuesses map[string]json.RawMessage
	// spareSteps do not count towards max_steps. They are the further rounds of a
	// flow's step, and the model's second chance at its guesses.
	spareSteps int
}

// Run carries out the job's prompt. It records its steps, the last page and the
// answer in result as it goes, so they are there however it ends.
func Run(ctx context.Context, cfg Config, result *tasks.Result) error {
	r := &run{Config: cfg, result: result, history: newHistory(cfg.Job, cfg.Keys), loops: newLoopDetector()}
	r.editedRefs = map[string]bool{}
	result.Rejected = nil // left by a try at reading the page without a browser
	if err := r.collectApprovals(ctx, &tasks.Step{}); err != nil {
		return err
	}
	if err := r.observeStartPage(ctx); err != nil {
		return err
	}
	if r.Job.Record {
		return r.recordJob(ctx)
	}
	for number := 1; ; number++ {
		blocker, err := r.checkBlockers(ctx)
		if err != nil {
			return err
		}
		if number-r.spareSteps > *r.Job.MaxSteps && blocker == nil && !r.Flow.IsRepeating() {
			return tasks.Errorf(tasks.CodeMaxSteps, "the agent had not finished after %d steps; raise max_steps to give it more",
				*r.Job.MaxSteps)
		}
		r.Emit(tasks.Event{Type: tasks.EventStep, Step: number, URL: r.page.URL})
		t, err := r.decide(ctx, blocker)
		if err != nil {
			return err
		}
		if t.repeated {
			r.spareSteps++
		}
		if end := r.step(ctx, number, t); end != nil {
			return end.err
		}
		if err := stopwatch.Sleep(ctx, r.Job.ActionDelay.Pick()); err != nil {
			return err
		}
	}
}
