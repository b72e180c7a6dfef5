package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/browser/gesture"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxShownSteps is how many steps a person may show in one lesson.
const maxShownSteps = 200

// A lesson is a time during which a person works the page, and their steps go into the run's flow.
// It implements [gesture.Listener].
type lesson struct {
	*run
	relay    *browserfleet.Relay
	progress browserfleet.Recording
	// answer is nil in a take-over, after which the model goes on and gives the answer.
	answer *pointedAnswer
	// logStep stores a step that has been taken.
	logStep func(context.Context, tasks.Step, observation) error

	steps int
	// skipped has the latest gestures that changed nothing but the focus, on which a key that follows depends.
	skipped []gesture.Gesture
	// last is the latest gesture that the flow has, or nil.
	last *gesture.Gesture
	// broughtUp has the refs that steps have added to the current page.
	broughtUp map[string]bool
	// files is how many downloads there were after the last gesture, and uploads how many inputs have been attached.
	files, uploads int

	credentials credentials
	// isOnChallenge is set if the current gesture began on a check for bots that stands in the page's place.
	isOnChallenge bool
	isFinished    bool
}

// guide is the [browserfleet.Guide] of the lesson.
func (l *lesson) guide(ctx context.Context, relay *browserfleet.Relay) error {
	l.relay, l.files, l.broughtUp = relay, len(l.result.Files), map[string]bool{}
	l.tell()
	return gesture.Read(ctx, relay, l)
}

func (l *lesson) tell() {
	progress := l.progress
	progress.Answer = l.answer.parts()
	l.Keys.All.Each(&progress.Last, &progress.Notice, &progress.Fault)
	for i := range progress.Answer {
		l.Keys.All.Each(&progress.Answer[i].Shown)
	}
	l.relay.Tell(progress)
}

// spoil notes that the person has done something without which the flow would do another job.
func (l *lesson) spoil(what string) {
	l.progress.Fault = cmp.Or(l.progress.Fault, "a flow cannot repeat "+what)
	l.tell()
}

func (l *lesson) Look(ctx context.Context) (*browserfleet.Snapshot, error) {
	err := l.observe(ctx)
	return l.page, err
}

func (l *lesson) Begin(ctx context.Context, _ *gesture.Gesture) error {
	l.isOnChallenge = l.challenge(ctx) != nil
	if l.progress.Notice != "" {
		l.Notify("")
	}
	return l.Approver.BeginByHand(ctx)
}

func (l *lesson) Playing() {
	if !l.progress.Busy {
		l.progress.Busy = true
		l.tell()
	}
}

func (l *lesson) Settled(g *gesture.Gesture) {
	l.progress.Busy = false
	if g.Tool != "" {
		l.progress.Last = describeGesture(g)
	}
	l.tell()
}

func (l *lesson) Notify(notice string) {
	l.progress.Notice = notice
	l.tell()
}

// Permits holds an input back only if the flow is what the person has come for, and is not lost already.
func (l *lesson) Permits(what string) bool {
	if l.answer == nil || l.progress.Fault != "" {
		return true
	}
	l.Notify("That was not done, since a flow cannot repeat " + what + ".")
	return false
}

func (*lesson) IsCaptcha(err error) bool { return errors.Is(err, approval.ErrCaptcha) }

// Upload gives the job's inputs in their order. A mirror has no file chooser, and a worker opens no path.
func (l *lesson) Upload(ctx context.Context, ref string) string {
	if l.uploads == len(l.Job.Inputs) {
		l.Notify("The page asks for a file. Only the job's inputs can be attached, each once and in their order, and none is left.")
		return ""
	}
	file, err := l.open(ctx, l.Job.Inputs[l.uploads].Name, l.Job.Inputs)
	if err == nil {
		err = l.Browser.Upload(ctx, ref, file)
	}
	if err != nil {
		l.Notify(fmt.Sprintf("No file was attached: %v.", err))
		return ""
	}
	l.uploads++
	return file.Name
}

// Take decides what becomes of a gesture: a step, nothing, or the loss of the flow.
func (l *lesson) Take(ctx context.Context, g *gesture.Gesture) error {
	var step tasks.Step
	l.wrote, l.sensitive = false, false
	if err := l.collectApprovals(ctx, &step); err != nil {
		return err
	}
	for _, page := range []*browserfleet.Snapshot{g.Earlier, g.Before, g.After} {
		maskPage(page, &l.Keys.Strict) // a password may have become known since
	}
	if g.Outside {
		l.Approver.ForgetInput()
	}
	hasEffect := l.wrote || l.sensitive || len(l.result.Files) > l.files || changesPage(g)
	l.files = len(l.result.Files)
	if e := g.Element(); e != nil && g.Tool == "type" && (e.Password || takesCode(e, g.Before)) {
		dropValues(&step) // a request for each key would have parts of it, which no mask finds
		if err := l.remask(ctx); err != nil {
			return err
		}
	}

	if l.isLeftToAPerson(g) {
		dropValues(&step)
		step.Action, step.Outcome = "ask_human", "A person answered a code or a check for bots, which a replay asks for again."
		return l.store(ctx, step, g)
	}
	if g.Optional && !hasEffect {
		l.skip(g)
		return nil
	}
	if fault := cmp.Or(g.Fault, l.hideCredentials(g), l.faultOf(g)); fault != "" {
		l.spoil(fault)
		step.Action, step.Failed, step.Outcome = g.Tool, true, "A flow cannot repeat "+fault+"."
		return l.store(ctx, step, g)
	}
	if g.Tool == "press" {
		for i := range l.skipped {
			if err := l.add(ctx, tasks.Step{}, &l.skipped[i], flow.Taken{}); err != nil {
				return err
			}
		}
	}
	l.skipped = nil
	return l.add(ctx, step, g, flow.Taken{Wrote: l.wrote, Approved: l.sensitive})
}

func dropValues(step *tasks.Step) {
	for i := range step.Approvals {
		step.Approvals[i].Values = nil
	}
}

// skip leaves out a gesture that has changed nothing, but keeps it at hand if it may have moved the focus.
func (l *lesson) skip(g *gesture.Gesture) {
	switch {
	case g.Fault != "" || g.Tool != "click" && g.Tool != "press":
	case g.Tool == "click":
		l.skipped = []gesture.Gesture{*g}
	case isCharacter(*g):
		// One may begin a shortcut of two keys. More may be a password that was typed beside its field.
		l.skipped = append(slices.DeleteFunc(l.skipped, isCharacter), *g)
	case len(l.skipped) <= maxShownSteps:
		l.skipped = append(l.skipped, *g)
	}
}

func isCharacter(g gesture.Gesture) bool {
	key, _ := g.Args["key"].(string)
	return len(strings.TrimPrefix(key, "Shift+")) == 1
}

// faultOf says what keeps a gesture from being a step, or returns "".
func (l *lesson) faultOf(g *gesture.Gesture) string {
	text, _ := g.Args["text"].(string)
	switch {
	case l.steps >= maxShownSteps:
		return fmt.Sprintf("more than %d steps", maxShownSteps)
	case utf8.RuneCountInString(text) > maxTypedChars:
		return fmt.Sprintf("a text of more than %d characters", maxTypedChars)
	case g.Args["ref"] != nil && g.Element() == nil:
		return "a step on an element that the page does not show"
	case g.Outside && !l.closesSomething(g):
		return "a click on something that is no control, after which the page changed"
	}
	return ""
}

// closesSomething reports whether a click on no element has only left a field, or closed what a step had opened.
// Any other free place of the page then does as well.
func (l *lesson) closesSomething(g *gesture.Gesture) bool {
	x, y := float64(g.Args["x"].(int)), float64(g.Args["y"].(int))
	stayed := map[string]bool{}
	for _, line := range g.After.Lines {
		stayed[identityOf(line)] = true
	}
	var hasClosed, isOnLine bool
	for _, line := range g.Before.Lines {
		isGone, isHit := !stayed[identityOf(line)], flow.TakesClicks(line) && line.Box.Has(x, y)
		if isGone && isHit {
			return false
		}
		isOnLine = isOnLine || isHit
		hasClosed = hasClosed || isGone && line.Element != nil && l.broughtUp[line.Element.Ref]
	}
	leavesField := l.last != nil && l.last.Tool == "type" && !isOnLine && g.Before.URL == g.After.URL
	return hasClosed || leavesField
}

func identityOf(line browserfleet.Line) string {
	if line.Element != nil {
		return line.Element.Ref
	}
	return line.Text
}

// changesPage reports whether the page says anything else after a gesture. Clocks do not count, nor what a scroll has covered.
func changesPage(g *gesture.Gesture) bool {
	content := func(page *browserfleet.Snapshot) []string {
		texts := []string{page.URL, fmt.Sprint(page.Tab)}
		for _, line := range page.Lines {
			texts = append(texts, flow.Timeless(strings.TrimSuffix(line.Text, " covered")))
		}
		return texts
	}
	before := content(g.Before)
	// A message may fade long after an idle click, and must not cost the flow.
	mayActLate := !g.Outside && g.Fault == ""
	return !slices.Equal(before, content(g.After)) || mayActLate && !slices.Equal(before, content(g.Later))
}

// add puts a gesture into the flow, as a step that a model had taken would be. t has what the approver has seen of it.
func (l *lesson) add(ctx context.Context, step tasks.Step, g *gesture.Gesture, t flow.Taken) error {
	t.Move, t.Shown, t.Outside = flow.Move{Tool: g.Tool, Args: asDecoded(g.Args)}, true, g.Outside
	t.Selected, t.Began, t.Files = g.Selected, g.Began, l.result.Files
	t.Scrolled, _ = g.Args["amount"].(int)
	t.Before, t.After = g.Before, g.After
	// A replay comes to the step as soon as the page has settled, and may see what had gone by the time that the person did.
	if wasOfferedEarlier(g) {
		t.Before = g.Earlier
	}
	l.Flow.UpdatePage(g.Before)
	l.Flow.NoteFailures(l.Browser.FailedRequests())
	l.Flow.Record(t)

	if g.Before.URL != g.After.URL {
		clear(l.broughtUp)
	} else {
		for _, e := range g.After.Elements() {
			l.broughtUp[e.Ref] = l.broughtUp[e.Ref] || g.Before.Element(e.Ref) == nil
		}
	}
	l.steps, l.last = l.steps+1, g
	if l.answer.forget() {
		l.Notify("The page has changed since you pointed at the answer. Point at it again when you are done.")
	}
	step.Action, step.Outcome = g.Tool, describeGesture(g)
	if text, _ := g.Args["text"].(string); text != "" && g.Element().Password && !secretref.Only(text) {
		g.Args["text"] = secret.Masked // the prompt gives it
	}
	if len(g.Args) > 0 {
		step.Args, _ = json.Marshal(g.Args) // they are strings, numbers and booleans
	}
	return l.store(ctx, step, g)
}

func (l *lesson) store(ctx context.Context, step tasks.Step, g *gesture.Gesture) error {
	step.Time, step.URL, step.Shown = g.Began.UTC(), g.Before.URL, true
	return l.logStep(ctx, step, observation{text: Describe(g.Before)})
}

// asDecoded returns arguments with the types that they would have in a model's call.
func asDecoded(args map[string]any) map[string]any {
	decoded := map[string]any{}
	if data, err := json.Marshal(args); err == nil && len(args) > 0 {
		_ = json.Unmarshal(data, &decoded) // it has just been encoded
	}
	return decoded
}

// wasOfferedEarlier reports whether the page had a gesture's elements, as they were for it, when the last gesture had settled.
func wasOfferedEarlier(g *gesture.Gesture) bool {
	for _, name := range slices.Sorted(maps.Keys(g.Args)) {
		if !action.IsRef(name) {
			continue
		}
		ref := fmt.Sprint(g.Args[name])
		was, is := g.Earlier.Element(ref), g.Before.Element(ref)
		if was == nil || is == nil || was.String() != is.String() || was.Row != is.Row || was.Covered != is.Covered {
			return false
		}
	}
	return g.Earlier.URL == g.Before.URL && !flow.IsLoading(g.Earlier)
}

// describeGesture says what a person has done. It has no text that they have typed, which may be a password.
func describeGesture(g *gesture.Gesture) string {
	element := func(name string) string { return fmt.Sprint(g.Before.Element(fmt.Sprint(g.Args[name]))) }
	switch {
	case g.Fault != "":
		return "Did something that no tool does."
	case g.Outside:
		return "Clicked beside the controls."
	}
	switch g.Tool {
	case "click":
		return "Clicked " + element("ref") + "."
	case "type":
		return "Typed into " + element("ref") + "."
	case "select":
		return "Selected in " + element("ref") + "."
	case "hover":
		return "Hovered over " + element("ref") + "."
	case "upload":
		return fmt.Sprintf("Attached %q with %s.", g.Args["file"], element("ref"))
	case "drag":
		return "Dragged " + element("from") + " onto " + element("to") + "."
	case "press":
		return fmt.Sprintf("Pressed %s.", g.Args["key"])
	case "scroll":
		return fmt.Sprintf("Scrolled %s.", g.Args["direction"])
	case "goto":
		return fmt.Sprintf("Opened %.300s.", g.Args["url"])
	case "tab":
		return fmt.Sprintf("Turned to tab %d.", g.Args["n"])
	default:
		return "Went back."
	}
}
