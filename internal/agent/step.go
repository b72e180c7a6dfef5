package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// step carries out a turn and records it. It returns nil unless the run is over.
func (r *run) step(ctx context.Context, number int, t turn) *ending {
	step := tasks.Step{Number: number, Time: time.Now().UTC(), URL: r.page.URL, Action: "none", Replayed: t.replayed, Tokens: t.Usage.TotalTokens}
	before, files := r.page, len(r.result.Files)
	r.wrote, r.sensitive, r.denial = false, false, nil
	a, outcome, err := r.act(ctx, t, &step)

	end, _ := errors.AsType[*ending](err)
	if halt := r.collect(ctx, &step); halt != nil {
		err, end = halt, &ending{halt}
	} else if end != nil {
		err = end.err
	} else if fatal := cmp.Or(context.Cause(ctx), r.Browser.Err()); err != nil && fatal != nil {
		err, end = fatal, &ending{fatal}
	} else if lost := r.observe(ctx); lost != nil {
		end = &ending{lost}
	}
	a.timedOut = errors.Is(err, browserfleet.ErrTimeout)
	err = cmp.Or(err, r.denial)
	step.Failed = err != nil
	if step.Failed {
		outcome = fmt.Sprintf("Failed: %.2000s.", r.Keys.All.Text(err.Error()))
		r.failures++
	} else {
		r.failures = 0
	}
	if end == nil && t.wall == nil {
		end = r.review(ctx, &step, a, before, files)
	}
	for _, f := range r.result.Files[files:] {
		outcome += fmt.Sprintf(" Downloaded %q (%d bytes).", f.Name, f.Size)
	}

	step.Outcome = outcome
	if !t.repeated || step.Failed {
		r.history.add(t, r.Keys.All.Text(outcome), r.Keys.All.Text(a.passage))
	}
	if err := r.log(ctx, step, t.seen); err != nil && end == nil {
		end = &ending{err}
	}
	return end
}

// review weighs what a step has led to, for the flow and against going in circles.
func (r *run) review(ctx context.Context, step *tasks.Step, a *args, before *browserfleet.Snapshot, files int) *ending {
	if err := r.record(ctx, step, a, before, files); err != nil {
		return &ending{err}
	}
	// A flow is finite, and what it repeats was repeated when it succeeded.
	if strikes := r.loops.note(signature(step.Action, a, before), r.page, len(r.result.Files)); strikes > 0 && !step.Replayed {
		return r.escalate(strikes, step.Action)
	}
	return nil
}

// act runs the first call of a turn, and notes in step what it was.
func (r *run) act(ctx context.Context, t turn, step *tasks.Step) (a *args, outcome string, err error) {
	if t.wall != nil {
		a, step.Action, step.Reason = &args{}, "ask_human", t.wall.message
		err = r.Approver.Begin(ctx, "")
		if err == nil {
			outcome, err = r.handOff(ctx, t.wall, a)
		}
		return a, outcome, err
	}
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
	a, err = tools[i].parse(call.Args)
	if err != nil {
		return &args{given: map[string]any{"": call.Args}}, "", err // so that different mistakes make no circle
	}
	a.replayed = t.replayed
	step.Reason, step.Args = clip(cmp.Or(a.Reason, t.Text)), r.recordable(call.Name, a)
	if err := r.prepare(ctx, call.Name, a); err != nil {
		return a, "", err
	}
	if r.Job.UsesFlows() && r.Flow.MayPassPage(call.Name) {
		a.source, _ = r.source(ctx) // without it, the flow leaves the answer to the model
	}
	field := r.page.Element(a.Ref)
	if !isCaptcha(field) {
		outcome, err = tools[i].run(r, ctx, a)
	}
	if isCaptcha(field) || errors.Is(err, approval.ErrCaptcha) {
		r.helped = true
		outcome, err = r.handOff(ctx, captchaIn(field), a)
	}
	return a, outcome, err
}

// prepare does what comes before any tool.
func (r *run) prepare(ctx context.Context, tool string, a *args) error {
	if field := r.page.Element(a.Ref); field != nil && tool == "type" && r.notePassword(a.Text, field) {
		if err := r.remask(ctx); err != nil {
			return &ending{err}
		}
	}
	// A page may take a while to send what the last action was approved for.
	if tool != "wait" && tool != "read" && tool != "done" {
		if err := r.Approver.Begin(ctx, a.Reason); err != nil {
			return err
		}
		if a.Irreversible {
			r.Approver.ExpectConsequence()
		}
	}
	if field := r.page.Element(a.Ref); tool == "select" && field != nil && field.Password {
		return errors.New("that is a password field; use type on it")
	}
	return checkSecrets(tool, a)
}

// recordable returns the arguments as a result shows them: without what it has
// elsewhere, and without what is typed into a password field.
func (r *run) recordable(tool string, a *args) json.RawMessage {
	fields := a.fields()
	// A ref that has gone may have been such a field's.
	if field := r.page.Element(a.Ref); (field == nil || field.Password) && !secretref.Only(a.Text) {
		if name := map[string]string{"type": "text", "select": "value"}[tool]; name != "" {
			fields[name] = secret.Masked
		}
	}
	if len(fields) == 0 {
		return nil
	}
	data, _ := json.Marshal(fields) // they came from JSON
	return data
}

func clip(text string) string { return fmt.Sprintf("%.*s", maxShortChars, text) }
