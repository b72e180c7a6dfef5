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
	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// step carries out a turn and records it. It returns nil unless the run is over.
func (r *run) step(ctx context.Context, number int, t turn) *ending {
	step := tasks.Step{Number: number, Time: time.Now().UTC(), URL: r.page.URL, Action: "none", Replayed: t.move != nil}
	if t.index == 0 {
		step.Tokens = t.reply.Usage.TotalTokens
	}
	before, files := r.page, len(r.result.Files)
	r.wrote, r.sensitive, r.denial = false, false, nil
	call, outcome, err := r.act(ctx, t, &step)

	end, _ := errors.AsType[*ending](err)
	if halt := r.collectApprovals(ctx, &step); halt != nil {
		err, end = halt, &ending{halt}
	} else if end != nil {
		err = end.err
	} else if fatal := cmp.Or(context.Cause(ctx), r.Browser.Err()); err != nil && fatal != nil {
		err, end = fatal, &ending{fatal}
	} else if lost := r.observe(ctx); lost != nil {
		end = &ending{lost}
	}
	call.timedOut = errors.Is(err, browserfleet.ErrTimeout)
	err = cmp.Or(err, r.denial)
	step.Failed = err != nil
	if step.Failed {
		outcome = fmt.Sprintf("Failed: %.2000s.", r.Keys.All.Text(err.Error()))
		r.consecutiveFailures++
	} else {
		r.consecutiveFailures = 0
	}
	if end == nil && t.humanStep == nil {
		end = r.review(ctx, &step, call, before, files)
	}
	if r.Approver.WouldSend() != nil && t.humanStep == nil && !r.helpedByPerson {
		move := flow.Move{Tool: step.Action, Args: call.fields()}
		r.Flow.FinishDryRun(flow.Taken{
			Move: move, Replayed: step.Replayed, Selected: call.result.Selected, Began: step.Time,
			Before: before, After: before, Files: r.result.Files,
		})
	}
	outcome += describeEffects(call, before, r.page, r.result.Files[files:])

	step.Outcome = outcome
	if !t.repeated || step.Failed {
		r.history.add(t, r.Keys.All.Text(outcome), r.Keys.All.Text(call.excerpt))
	}
	r.noteReply(t, &step, before)
	if err := r.log(ctx, step, t.seen); err != nil && end == nil {
		end = &ending{err}
	}
	return end
}

// review weighs what a step has led to, for the flow and for the loop detector.
func (r *run) review(ctx context.Context, step *tasks.Step, call *toolCall, before *browserfleet.Snapshot, files int) *ending {
	if err := r.record(ctx, step, call, before, files); err != nil {
		return &ending{err}
	}
	// A flow is finite, and what it repeats was repeated when it succeeded.
	strikes := r.loops.note(signature(step.Action, call, before), r.page, len(r.result.Files))
	if strikes > 0 && !step.Replayed {
		return r.escalate(strikes, step.Action)
	}
	return nil
}

var errNoCall = errors.New("your reply called no tool; call one, and use done to give the answer")

// act carries out a turn, and notes in step what it was.
func (r *run) act(ctx context.Context, t turn, step *tasks.Step) (call *toolCall, outcome string, err error) {
	call = &toolCall{}
	if t.humanStep != nil || len(t.reply.Calls) == 0 || t.call().Name != "read" {
		r.reader = nil
	}
	if t.humanStep != nil {
		step.Action, step.Reason = "ask_human", t.humanStep.message
		err = r.Approver.Begin(ctx, "")
		if err == nil {
			outcome, err = r.handOff(ctx, t.humanStep, call)
		}
		return call, outcome, err
	}
	if t.move == nil && len(t.reply.Calls) == 0 {
		step.Reason = clip(t.reply.Text)
		return call, "", errNoCall
	}
	name, written := t.choice()
	step.Action = fmt.Sprintf("%.40s", name)
	tools := r.tools()
	i := slices.IndexFunc(tools, func(offered tool) bool { return offered.name == name })
	if i < 0 {
		return call, "", fmt.Errorf("there is no tool %q; use one of those offered", step.Action)
	}
	call, err = tools[i].newCall(t)
	if err != nil {
		return &toolCall{given: map[string]any{"": written}}, "", err // so that different mistakes are not taken for a loop
	}
	step.Reason, step.Args = clip(cmp.Or(call.Reason, t.reply.Text)), r.recordable(call)
	field := r.page.Element(call.text("ref"))
	if err := r.prepare(ctx, call, field); err != nil {
		return call, "", err
	}
	if r.Job.UsesFlows() && r.Flow.MayPassPage(call.tool) {
		call.source, _ = r.pageSource(ctx) // without it, the flow leaves the answer to the model
	}
	if !isCaptcha(field) {
		outcome, err = tools[i].run(r, ctx, call)
	}
	if isCaptcha(field) || errors.Is(err, approval.ErrCaptcha) {
		r.helpedByPerson = true
		outcome, err = r.handOff(ctx, captchaIn(field), call)
	}
	return call, outcome, err
}

// prepare does what comes before any tool. field is the element that the call names, or nil.
func (r *run) prepare(ctx context.Context, call *toolCall, field *browserfleet.Element) error {
	if field != nil && call.tool == "type" && r.notePassword(call.text("text"), field) {
		if err := r.remask(ctx); err != nil {
			return &ending{err}
		}
	}
	// These three keep the last action's approval open, since a page may take a while to send what was approved.
	if call.tool != "wait" && call.tool != "read" && call.tool != "done" {
		if err := r.Approver.Begin(ctx, call.Reason); err != nil {
			return err
		}
		if call.Irreversible {
			r.Approver.ExpectConsequence()
		}
	}
	if call.tool == "select" && field != nil && field.Password {
		return errors.New("that is a password field; use type on it")
	}
	// Such a placeholder would not be filled in, and would reach the site as it is.
	if secretref.Names(fmt.Sprint(call.given["values"], call.given["replace"], call.given["url"])) != nil {
		return fmt.Errorf("%s takes no secret there; only the text of type and the value of select do", call.tool)
	}
	return nil
}

// recordable returns the arguments as a result shows them: without what it has
// elsewhere, and without what is typed into a password field.
func (r *run) recordable(call *toolCall) json.RawMessage {
	fields := call.fields()
	// A ref that has gone may have been such a field's.
	field := r.page.Element(call.text("ref"))
	if (field == nil || field.Password) && !secretref.Only(call.text("text")+call.text("value")) {
		if name := map[string]string{"type": "text", "select": "value"}[call.tool]; name != "" {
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
