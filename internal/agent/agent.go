// Package agent owns the loop in which a model observes a page, decides on one
// action, and has it carried out. It knows no queue.
//
// The model only ever proposes, and so does a flow that is replayed in its
// place. What may be done is settled by the checks on each tool's arguments and
// by the fence around the browser, and a refusal goes back as the action's outcome.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/flow"
	"github.com/trawlfleet/trawl/internal/stopwatch"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// failuresBeforeLooking is how many steps must fail in a row before vision auto adds a screenshot.
const failuresBeforeLooking = 2

// Config describes a run.
type Config struct {
	// Job is a resolved job of kind agent, and Schema its compiled schema.
	Job    *tasks.Job
	Schema *tasks.Schema

	// Browser is an interactive session that has the page at the URL Start open.
	Browser *browserfleet.Session
	Start   string

	// Complete calls the model, which is the job's unless the request names
	// another. Its error ends the run. It is nil if there is no model.
	Complete llm.CompleteFunc
	// TakesImages reports whether a model, named in the same way, is worth a screenshot.
	TakesImages func(model string) bool
	// StrongModel takes over a run that is going in circles. Default: none.
	StrongModel string

	// KeepFile stores a download and adds it to the result. ReadFile returns
	// the content of a download or an input.
	KeepFile func(ctx context.Context, name string, data []byte) error
	ReadFile func(context.Context, tasks.File) ([]byte, error)

	// Flow replays what an earlier run did, if there was one, and records this one.
	Flow *flow.Run

	// Passwords gathers what is typed into password fields, for the caller to mask too.
	Passwords *Passwords

	// Emit hears of each step as it begins and as it ends.
	Emit func(tasks.Event)
}

type run struct {
	Config
	result  *tasks.Result
	history *history
	dialogs dialogs
	circles circles
	sources sources

	page     *browserfleet.Snapshot // the one that the next action is decided on
	shown    *browserfleet.Snapshot // the one that the model last saw
	notices  []string               // that it has yet to see
	model    string                 // "" for the job's
	sighted  bool                   // the model has a screenshot of the page
	failures int                    // of steps, in a row
	repairs  int
	refusals int // pages in a row that the site has refused
	readFile bool

	downloading, heldForDownload bool // a file is on its way; done has been refused for one
}

// A turn is one decision: the model's reply, or a flow's next step.
type turn struct {
	*llm.Reply
	replayed bool
}

// Run pursues the job's prompt. It records its steps, the last page and the
// answer in result as it goes, so they are there however it ends.
func Run(ctx context.Context, cfg Config, result *tasks.Result) error {
	r := &run{Config: cfg, result: result, history: newHistory(cfg.Job)}
	defer r.Passwords.maskResult(result)
	r.Browser.OnDialog(r.dialogs.accept)
	if err := r.arrive(ctx); err != nil {
		return err
	}
	for number := 1; ; number++ {
		if err := r.checkWalls(ctx); err != nil {
			return err
		}
		if number > *r.Job.MaxSteps {
			return tasks.Errorf(tasks.CodeMaxSteps, "the agent had not finished after %d steps; raise max_steps to give it more", *r.Job.MaxSteps)
		}
		r.Emit(tasks.Event{Type: tasks.EventStep, Step: number, URL: r.Passwords.Mask(r.page.URL)})
		t, err := r.decide(ctx)
		if err != nil {
			return err
		}
		if end := r.step(ctx, number, t); end != nil {
			return end.err
		}
		if err := stopwatch.Sleep(ctx, r.Job.ActionDelay.Pick()); err != nil {
			return err
		}
	}
}

// observe takes in the downloads that have arrived, and the page as it is now.
func (r *run) observe(ctx context.Context) error {
	if err := r.takeDownloads(ctx); err != nil {
		return err
	}
	page, err := r.Browser.Snapshot(ctx)
	if err != nil {
		return err
	}
	r.page = page
	r.result.FinalURL, r.result.Title, r.result.HTTPStatus = page.URL, page.Title, page.Status
	r.sources.addPage(page)
	r.notify(r.Browser.Notices()...)
	return nil
}

// notify keeps the latest few notices for the model.
func (r *run) notify(notices ...string) {
	const most = 12
	for _, notice := range notices {
		if !slices.Contains(r.notices, notice) {
			r.notices = append(r.notices[max(len(r.notices)+1-most, 0):], notice)
		}
	}
}

func (r *run) decide(ctx context.Context) (turn, error) {
	r.sighted = false
	if reply, err := r.replay(ctx); reply != nil || err != nil {
		return turn{reply, true}, err
	}
	if r.Complete == nil {
		return turn{}, tasks.Errorf(tasks.CodeNoFlow, "%s, and no model is configured to take over; set LLM_API_KEY, or LLM_BASE_URL for a local server", r.Flow.Obstacle())
	}

	var image []byte
	vision := r.Job.Vision
	if r.sighted = (vision == tasks.VisionAlways || vision == tasks.VisionAuto && r.failures >= failuresBeforeLooking) && r.TakesImages(r.model); r.sighted {
		var err error
		if image, err = r.Browser.MarkedScreenshot(ctx, r.page, *r.Job.ScreenshotQuality); err != nil {
			return turn{}, err
		}
	}
	description := r.Passwords.Mask(describe(r.page, r.shown, r.notices))
	request := llm.Request{Model: r.model, Messages: r.history.with(r.Passwords.Mask(r.page.URL), description, image)}
	r.shown, r.notices = r.page, nil
	for _, t := range r.tools() {
		request.Tools = append(request.Tools, t.definition())
	}
	reply, err := r.Complete(ctx, request)
	if err == nil && reply.Refusal != "" {
		err = tasks.Errorf(tasks.CodeModel, "the model declined: %s", reply.Refusal)
	}
	if err == nil {
		r.glance(ctx)
	}
	r.sighted = r.sighted && r.TakesImages(r.model) // the endpoint may have refused the picture
	return turn{Reply: reply}, err
}

// step carries out a turn and records it. It returns nil unless the run is over.
func (r *run) step(ctx context.Context, number int, t turn) *ending {
	step := tasks.Step{Number: number, Time: time.Now().UTC(), URL: r.page.URL, Action: "none", Replayed: t.replayed}
	before, files := r.page, len(r.result.Files)
	a, outcome, err := r.act(ctx, t, &step)

	end, _ := errors.AsType[*ending](err)
	if end != nil {
		err = end.err
	} else if fatal := cmp.Or(context.Cause(ctx), r.Browser.Err()); err != nil && fatal != nil {
		err, end = fatal, &ending{fatal}
	} else if lost := r.observe(ctx); lost != nil {
		end = &ending{lost}
	}
	if step.Failed = err != nil; step.Failed {
		outcome = fmt.Sprintf("Failed: %.2000s.", err.Error())
		r.failures++
	} else {
		r.failures = 0
	}
	if end == nil {
		end = r.review(ctx, &step, a, before, files)
	}
	for _, f := range r.result.Files[files:] {
		outcome += fmt.Sprintf(" Downloaded %q (%d bytes).", f.Name, f.Size)
	}

	step.Outcome = outcome
	r.Passwords.maskStep(&step)
	r.result.Steps = append(r.result.Steps, step)
	r.history.add(t, step.Outcome, r.Passwords.Mask(a.passage))
	event := tasks.Event{Type: tasks.EventAction, Step: number, URL: step.URL, Action: step.Action, Reason: step.Reason, Message: step.Outcome}
	if step.Failed {
		event.Type = tasks.EventError
	}
	r.Emit(event)
	return end
}

// review weighs what a step has led to, for the flow and against going in circles.
func (r *run) review(ctx context.Context, step *tasks.Step, a *args, before *browserfleet.Snapshot, files int) *ending {
	if r.dialogs.awaitsRepeat() {
		r.notify("If the task calls for accepting that dialog, repeat the click.")
	}
	if err := r.record(ctx, step, a, before, files); err != nil {
		return &ending{err}
	}
	// A flow is finite, and what it repeats was repeated when it succeeded.
	if strikes := r.circles.note(signature(step.Action, a, before), r.page, len(r.result.Files)); strikes > 0 && !step.Replayed {
		return r.escalate(strikes, step.Action)
	}
	return nil
}

// act runs the first call of a turn, and notes in step what it was.
func (r *run) act(ctx context.Context, t turn, step *tasks.Step) (a *args, outcome string, err error) {
	if len(t.Calls) == 0 {
		step.Reason = clip(t.Text)
		return &args{}, "", errNoCall
	}
	call, tools := t.Calls[0], r.tools()
	step.Action = fmt.Sprintf("%.40s", call.Name)
	i := slices.IndexFunc(tools, func(t tool) bool { return t.name == call.Name })
	if i < 0 {
		return &args{}, "", fmt.Errorf("there is no tool %q; use one of those offered", step.Action)
	}
	if a, err = tools[i].parse(call.Args); err != nil {
		return &args{given: map[string]any{"": call.Args}}, "", err // so that different mistakes make no circle
	}
	a.replayed = t.replayed
	step.Reason, step.Args = clip(cmp.Or(a.Reason, t.Text)), r.recordable(call.Name, a)
	if e := r.page.Element(a.Ref); isCaptcha(e) {
		return a, "", &ending{errCaptcha(e)}
	}
	r.dialogs.begin(call.Name, signature(call.Name, a, r.page))
	outcome, err = tools[i].run(r, ctx, a)
	return a, outcome, err
}

// recordable returns the arguments as a result shows them: without what it has
// elsewhere, and without what is typed into a password field.
func (r *run) recordable(tool string, a *args) json.RawMessage {
	fields := a.fields()
	if tool == "type" || tool == "select" {
		name, text := "text", a.Text
		if tool == "select" {
			name, text = "value", a.Value
		}
		field := r.page.Element(a.Ref)
		if field != nil {
			r.Passwords.note(text, field.Password)
		}
		if field == nil || field.Password { // a ref that has gone may have been such a field's
			fields[name] = masked
		}
	}
	if len(fields) == 0 {
		return nil
	}
	data, _ := json.Marshal(fields) // they came from JSON
	return data
}

func clip(text string) string { return fmt.Sprintf("%.*s", maxShortChars, text) }
