// Package agent owns the loop in which a model observes a page, decides on one
// action, and has it carried out. It knows no queue.
//
// The model only ever proposes. What it may do is settled by the checks on each
// tool's arguments and by the fence around the browser, and a refusal goes back
// to it as the action's outcome.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/stopwatch"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Config describes a run.
type Config struct {
	// Job is a resolved job of kind agent, and Schema its compiled schema.
	Job    *tasks.Job
	Schema *tasks.Schema

	// Browser has the page at the URL Start open.
	Browser *browserfleet.Session
	Start   string

	// Complete calls the model. Its error ends the run.
	Complete llm.CompleteFunc

	// Emit hears of each step as it begins and as it ends.
	Emit func(tasks.Event)
}

type run struct {
	Config
	result  *tasks.Result
	tools   []tool
	history *history
	page    *browserfleet.Snapshot // the one that the model decides on
	repairs int
}

// Run pursues the job's prompt. It records its steps, the last page and the
// answer in result as it goes, so they are there however it ends.
func Run(ctx context.Context, cfg Config, result *tasks.Result) error {
	r := &run{Config: cfg, result: result, tools: toolsFor(cfg.Job, cfg.Schema), history: newHistory(cfg.Job.Prompt)}
	var definitions []llm.Tool
	for _, t := range r.tools {
		definitions = append(definitions, t.definition())
	}

	for number := 1; ; number++ {
		if err := r.observe(ctx); err != nil {
			return err
		}
		if number > *r.Job.MaxSteps {
			return tasks.Errorf(tasks.CodeMaxSteps, "the agent had not finished after %d steps; raise max_steps to give it more", *r.Job.MaxSteps)
		}
		r.Emit(tasks.Event{Type: tasks.EventStep, Step: number, URL: r.page.URL})
		reply, err := r.Complete(ctx, llm.Request{Messages: r.history.with(r.page, r.Browser.Notices()), Tools: definitions})
		if err != nil {
			return err
		}
		if reply.Refusal != "" {
			return tasks.Errorf(tasks.CodeModel, "the model declined: %s", reply.Refusal)
		}
		if end := r.step(ctx, number, reply); end != nil {
			return end.err
		}
		if err := stopwatch.Sleep(ctx, r.Job.ActionDelay.Pick()); err != nil {
			return err
		}
	}
}

func (r *run) observe(ctx context.Context) error {
	page, err := r.Browser.Snapshot(ctx)
	if err == nil {
		r.page = page
		r.result.FinalURL, r.result.Title, r.result.HTTPStatus = page.URL, page.Title, page.Status
	}
	return err
}

// step carries out a reply and records it. It returns nil unless the run is over.
func (r *run) step(ctx context.Context, number int, reply *llm.Reply) *ending {
	step := tasks.Step{Number: number, Time: time.Now().UTC(), URL: r.page.URL, Action: "none"}
	outcome, err := r.act(ctx, reply, &step)

	end, _ := errors.AsType[*ending](err)
	if end != nil {
		err = end.err
	} else if fatal := cmp.Or(context.Cause(ctx), r.Browser.Err()); err != nil && fatal != nil {
		err, end = fatal, &ending{fatal}
	}
	event := tasks.Event{Type: tasks.EventAction, Step: number, URL: step.URL, Action: step.Action, Reason: step.Reason}
	if step.Failed = err != nil; step.Failed {
		outcome, event.Type = fmt.Sprintf("Failed: %.2000s.", err.Error()), tasks.EventError
	}
	step.Outcome, event.Message = outcome, outcome

	r.result.Steps = append(r.result.Steps, step)
	r.history.add(reply, outcome)
	r.Emit(event)
	return end
}

// act runs the first call of a reply, and notes in step what it was.
func (r *run) act(ctx context.Context, reply *llm.Reply, step *tasks.Step) (outcome string, err error) {
	if len(reply.Calls) == 0 {
		step.Reason = clip(reply.Text)
		return "", errNoCall
	}
	call := reply.Calls[0]
	step.Action = fmt.Sprintf("%.40s", call.Name)
	i := slices.IndexFunc(r.tools, func(t tool) bool { return t.name == call.Name })
	if i < 0 {
		return "", fmt.Errorf("there is no tool %q; use one of those offered", step.Action)
	}
	a, err := r.tools[i].parse(call.Args)
	if err != nil {
		return "", err
	}
	step.Reason, step.Args = clip(cmp.Or(a.Reason, reply.Text)), r.recordable(ctx, call, a)
	return r.tools[i].run(r, ctx, a)
}

// recordable returns the arguments as a result shows them: without what it has
// elsewhere, and without what is typed into a password field.
func (r *run) recordable(ctx context.Context, call llm.Call, a *args) json.RawMessage {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal([]byte(call.Args), &fields) // parse has accepted them
	delete(fields, "reason")
	delete(fields, "data")
	if call.Name == "type" {
		if is, err := r.Browser.IsPassword(ctx, a.Ref); is || err != nil {
			fields["text"] = json.RawMessage(`"***"`)
		}
	}
	if len(fields) == 0 {
		return nil
	}
	data, _ := json.Marshal(fields) // they came from JSON
	return data
}

func clip(text string) string { return fmt.Sprintf("%.*s", maxShortChars, text) }
