package agentworker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// optionalTimeout is how long the element of an optional step may take to appear.
const optionalTimeout = time.Second

const maxScriptValueBytes = 8 << 20

// runActions takes the job's steps on the open page. A step that fails ends the task.
func (t *task) runActions(ctx context.Context) error {
	if len(t.Spec.Actions) == 0 {
		return nil
	}
	approver := t.gate.actions
	t.gate.turnTo(approver)
	t.session.OnDialog(func(d browserfleet.Dialog) bool { return approver.Confirm(ctx, d) })
	defer t.session.OnDialog(nil)

	shown, err := t.showApprover(ctx)
	for i := 0; err == nil && i < len(t.Spec.Actions); i++ {
		shown, err = t.runAction(ctx, i+1, shown)
	}
	return approver.Conclude(ctx, err)
}

// showApprover returns what the page shows, by which the approver follows a login.
func (t *task) showApprover(ctx context.Context) (*browserfleet.Snapshot, error) {
	shown, err := t.session.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return shown, t.gate.actions.See(ctx, shown)
}

// runAction takes one step on the page that is shown, records it, and returns what the page shows afterwards.
func (t *task) runAction(ctx context.Context, number int, shown *browserfleet.Snapshot) (*browserfleet.Snapshot, error) {
	given := t.Spec.Actions[number-1]
	step := tasks.Step{URL: shown.URL, Action: given.Do}
	step.Args, _ = json.Marshal(given) // an action always encodes

	err := t.gate.actions.Begin(ctx, fmt.Sprintf("step %d of the job's actions", number))
	if err == nil {
		step.Outcome, err = t.perform(ctx, number, given, &step)
	}
	err = cmp.Or(t.collectApprovals(ctx, &step), err)
	if err != nil {
		step.Outcome, step.Failed = err.Error(), true
	}
	t.logStep(step)

	mayRepeat := errors.As(err, new(*message.RetryAfter)) && !t.Committed()
	switch {
	case err == nil:
		return t.showApprover(ctx)
	case mayRepeat || ctx.Err() != nil || t.session.Err() != nil:
		return nil, err
	}
	code := tasks.CodeActionFailed
	if known, ok := errors.AsType[*tasks.Error](err); ok {
		code = known.Code
	}
	return nil, tasks.Errorf(code, "step %d (%s) failed: %v", number, given.Do, err)
}

// collectApprovals waits for what is being decided of a step's requests, and adds that to the step.
func (t *task) collectApprovals(ctx context.Context, step *tasks.Step) error {
	for {
		events, err := t.gate.actions.Collect(ctx)
		step.Approvals = append(step.Approvals, events.Approvals...)
		switch {
		case err != nil:
			return err
		case events.Denial != nil:
			return tasks.Errorf(tasks.CodeDenied, "a person denied it")
		case len(events.Hosts) > 0:
			return tasks.Errorf(tasks.CodeSecretDomain, "the page tried to send a secret to %s", events.Hosts[0])
		case !events.Waited:
			return nil
		}
		if err := t.session.Settle(ctx); err != nil {
			return err
		}
	}
}

// logStep numbers a step, adds it to the result, and tells of it.
func (t *task) logStep(step tasks.Step) {
	step.Number, step.Time = len(t.Result.Steps)+1, time.Now().UTC()
	t.Keys.All.Step(&step)
	t.Result.Steps = append(t.Result.Steps, step)
	t.Emit(tasks.Event{Type: tasks.EventAction, Step: step.Number, URL: step.URL, Action: step.Action, Message: step.Outcome})
}

// perform does what a step says, and returns a sentence on what was done. A script's value goes into step.
func (t *task) perform(ctx context.Context, number int, given tasks.Action, step *tasks.Step) (outcome string, err error) {
	limit := cmp.Or(time.Duration(given.MS)*time.Millisecond, time.Duration(t.Spec.NavTimeout))
	var ref string
	if given.Selector != "" {
		if given.Optional {
			limit = optionalTimeout
		}
		ref, err = t.session.AwaitElement(ctx, given.Selector, limit)
	}
	switch {
	case given.Optional && errors.Is(err, browserfleet.ErrNoMatch):
		return "Skipped, since the page does not show the element.", nil
	case err != nil:
		return "", err
	case given.Do == tasks.DoWait && ref != "":
		return "The element has appeared.", nil
	case tasks.SavedName(given.Do, number) != "":
		return t.keepPage(ctx, given, tasks.SavedName(given.Do, number))
	case given.Do == tasks.DoScript:
		value, err := t.session.Eval(ctx, given.Script)
		if len(value) > maxScriptValueBytes {
			return "", fmt.Errorf("the script's value is over the limit of %d MiB", maxScriptValueBytes>>20)
		}
		step.Value = value
		return fmt.Sprintf("The script returned %.10000s", value), err
	}
	todo, err := t.actionFor(ctx, given, ref, limit)
	if err != nil {
		return "", err
	}
	result, err := todo.Do(ctx, action.Page{Browser: t.session, Name: func(string) string { return given.Selector }})
	return result.Summary, withSelector(err, ref, given.Selector)
}

// actionFor returns the browser action for a step, whose element is ref.
func (t *task) actionFor(ctx context.Context, given tasks.Action, ref string, limit time.Duration) (action.Action, error) {
	switch given.Do {
	case tasks.DoClick:
		return &action.Click{Ref: ref, Count: given.Count, Button: given.Button}, nil
	case tasks.DoHover:
		return &action.Hover{Ref: ref}, nil
	case tasks.DoSelect:
		return t.choosing(given, ref), nil
	case tasks.DoPress:
		return &action.Press{Key: given.Key}, nil
	case tasks.DoWait:
		return &action.Wait{Text: given.Text, Milliseconds: given.MS, Limit: limit}, nil
	case tasks.DoType:
		return t.typing(ctx, given, ref)
	}
	if given.Direction == "" && given.Amount == 0 {
		return &action.Scroll{To: ref, Text: given.Text}, nil
	}
	return &action.Scroll{In: ref, Direction: given.Direction, Amount: given.Amount}, nil
}

// choosing fills in a step's secret.
func (t *task) choosing(given tasks.Action, ref string) action.Action {
	choice := &action.Select{Ref: ref, Value: &given.Value, Values: given.Values}
	if secretref.Names(given.Value) != nil {
		choice.Secret = func(origin *url.URL) (string, error) { return t.Keys.FillTyped(given.Value, origin) }
	}
	return choice
}

// typing fills in a step's secrets, and tells the approver of a password, so that a wrong one is sent only once.
func (t *task) typing(ctx context.Context, given tasks.Action, ref string) (action.Action, error) {
	shown, err := t.session.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	field := shown.Element(ref)
	noteTyped := func(text string, isSecret bool) {
		if field != nil && field.Password {
			t.gate.actions.TypedPassword(text, isSecret)
		}
	}
	typing := &action.Type{Ref: ref, Text: given.Text, Replace: given.Replace, Append: given.Append, Submit: given.Submit}
	if secretref.Names(given.Text) == nil {
		noteTyped(given.Text, false)
		return typing, nil
	}
	typing.Secret = func(origin *url.URL) (string, error) {
		text, err := t.Keys.FillTyped(given.Text, origin)
		if err == nil {
			noteTyped(text, true)
		}
		return text, err
	}
	return typing, nil
}

// keepPage saves the page as it is now, in the form that a step asks for.
func (t *task) keepPage(ctx context.Context, given tasks.Action, name string) (outcome string, err error) {
	var content []byte
	switch given.Do {
	case tasks.DoScreenshot:
		content, err = t.screenshot(ctx, t.session, cmp.Or(given.FullPage, t.Spec.FullPage))
	case tasks.DoPDF:
		content, err = t.session.PDF(ctx)
	default:
		content, err = t.markup(ctx)
	}
	if err != nil {
		return "", err
	}
	return "Saved " + name + ".", t.KeepFile(ctx, name, content)
}

// withSelector names an element in an error as the user did, in place of its ref.
func withSelector(err error, ref, selector string) error {
	if err == nil || ref == "" || !strings.Contains(err.Error(), ref+" ") {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), ref+" ", selector+" "))
}
