package flow

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/signin"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxDetours is how many steps of its own the model may take before the flow is left behind.
	maxDetours = 2
	// maxSkipped is how many steps, such as closing a banner, a page may have done away with.
	maxSkipped = 2
)

// A Run follows a flow, if there is one, and records the next. It is for one goroutine.
type Run struct {
	request Request
	values  values
	// purpose is the flow's, and once the run has finished also what its model has declared.
	purpose Purpose

	flow      *Flow
	next      int  // the step to replay
	following bool // false once the model has the rest of the run
	yielded   bool // the model has the next turn
	detours   int
	obstacle  string
	// doubted is set while the page has something that the recording cannot account for.
	doubted bool
	// probed is set once the list has been probed for the next move.
	probed bool
	rounds rounds
	// beforeReplayed is the page before the last step, if the flow decided that.
	beforeReplayed *browserfleet.Snapshot
	// usedByModel marks the controls that the model has used in this run.
	usedByModel marks

	// stale is set if the day or the vars are not those of the recording. Unexplained
	// counts the vars that have changed, and that have as yet made no step any different.
	stale       bool
	hasNewVars  bool
	unexplained int

	taken        []Step
	lastAction   *recordedAction
	beforeLast   *browserfleet.Snapshot // the page before the last action
	beforeChoice *browserfleet.Snapshot // the page before the last action that used a var or a worked-out value
	latestPage   *browserfleet.Snapshot // the page once the model had decided on this action, or nil
	failures     []string
	files        int
	passwords    []string
	hasRead      bool
	modelHelped  bool
	learned      *Flow

	// readPages has the text of the latest pages on which a person has taken a step.
	readPages []string
	// actionTime is when the last action ended.
	actionTime time.Time
	// seen marks every control of this run.
	seen    marks
	pending *pendingStep
	// units marks the words after the numbers that rules have read for the answer.
	units marks
	// timedOut is a step that has run out of time and has shown no effect yet, or nil.
	timedOut *Taken
	// misfilled is a step that has left a control with another value than it was given, or nil.
	misfilled *Taken
	// hasUnsureStep is set once a step has failed whose effect is not known.
	hasUnsureStep bool
	// stretch is the one that the latest steps belong to, or nil.
	stretch *stretch
	// stoppedShort is set if the list had more than the model's answer covers.
	stoppedShort bool
	// answerSpansPages is set if rules gather the answer from the pages of the last stretch.
	answerSpansPages bool
}

// Begin starts a run. known is the request's flow, or nil.
func Begin(request Request, known *Flow) *Run {
	r := &Run{request: request, flow: known, following: known != nil, obstacle: "there is no flow for this prompt"}
	r.seen, r.usedByModel = marks{}, marks{}
	r.values = request.vars.with(values{thisYear: strconv.Itoa(request.now.Year())})
	if len(request.inputs) == 1 {
		r.values[onlyInput] = request.inputs[0].Name
	}
	if known == nil {
		return r
	}
	r.purpose = known.Purpose
	if !known.isDeclared() && known.Judged == nil {
		r.purpose.Judged = new(false) // only a flow from before declarations has rules, and they were vetted then
	}
	hidden, _ := known.match(&request)
	r.values, r.stale = r.values.with(hidden), known.Day != request.day()
	r.recallPasswords()
	for name, recorded := range known.Vars {
		if digest(request.vars[name]) != recorded {
			r.stale, r.hasNewVars = true, true
			if !known.uses(name) {
				r.unexplained++
			}
		}
	}
	return r
}

// uses reports whether a var decides, word for word, where a flow goes or what it reads.
func (f *Flow) uses(name string) bool {
	texts := []string{f.Start}
	for _, step := range f.Steps {
		if step.Tool != "wait" {
			texts = append(texts, step.texts())
		}
	}
	for _, rules := range f.Answer.Rules {
		for _, r := range rules {
			texts = append(texts, r.Label)
		}
	}
	return strings.Contains(strings.Join(texts, " "), "{{"+name+"}}")
}

// texts returns all that says what a step does, and to what.
func (s Step) texts() string {
	texts := []string{fmt.Sprint(s.Args)}
	for _, l := range s.Elements {
		texts = append(append(texts, l.Name), l.Row...)
	}
	return strings.Join(texts, " ")
}

// Yield leaves a turn to the model although the flow has a move, and says why.
func (r *Run) Yield(why string) { r.obstacle = why }

// Refuse leaves the rest of the run to the model, since the flow's move was not accepted, and says why.
func (r *Run) Refuse(why string) { r.leave("%s", why) }

// Obstacle says why the flow has last left a turn to the model.
func (r *Run) Obstacle() string { return r.obstacle }

// HasFlow reports whether the run began with a flow.
func (r *Run) HasFlow() bool { return r.flow != nil }

func (r *Run) leave(format string, args ...any) {
	r.following, r.obstacle = false, fmt.Sprintf(format, args...)
}

func (r *Run) needsModel(step Step) bool {
	return step.Replay == Never || step.Replay == SameDay && r.stale
}

// mayGoOn keeps the flow from doing for new vars just what it did for the old.
// While one is unexplained, it goes on only towards a step that the model will
// decide afresh, and downloads nothing.
func (r *Run) mayGoOn() bool {
	if r.following && r.unexplained > 0 {
		rest := r.flow.Steps[r.next:]
		if !slices.ContainsFunc(rest, r.needsModel) || rest[0].Expect.File != "" && !r.needsModel(rest[0]) {
			r.leave("the vars have changed, and the flow does not show what difference that makes")
		}
	}
	return r.following && !r.yielded
}

// Next returns the flow's next move on a page, or nil if the turn is the model's.
// Until it is settled, a later look at the page may give a move.
func (r *Run) Next(page *browserfleet.Snapshot) (move *Move, settled bool) {
	if !r.mayGoOn() {
		return nil, true
	}
	r.skipSignIn(page)
	if r.next == len(r.flow.Steps) {
		return nil, false // the next look is for the answer
	}
	step := r.flow.Steps[r.next]
	r.doubted = false
	if r.needsModel(step) {
		r.obstacle = fmt.Sprintf("step %d of the flow is one that a model must work out", r.next+1)
		return nil, true
	}
	if r.flow.Format == firstFormat {
		r.weighSoFar(page)
	}
	if r.rounds.count == 0 {
		// If the page lacks the step's element, that is the thing to tell: the control that seems new may be that one, renamed.
		offersAll := len(step.Elements) == 0 || step.Repeat != nil || r.offers(page, step)
		if why := r.surpriseBefore(step, page); why != "" && offersAll {
			r.doubt("before step %d of the flow, %s", r.next+1, why)
			return nil, false
		}
	}
	if step.Repeat != nil {
		if r.rounds.count == 0 && r.doubtsMessage(step, page) {
			return nil, false
		}
		return r.nextRound(step, page)
	}
	if r.isOutdated(step, page) {
		r.obstacle = fmt.Sprintf("step %d of the flow was chosen from a page that has changed since", r.next+1)
		return nil, false
	}
	if lack := r.lacks(step.Needs, page); lack != "" {
		r.obstacle = fmt.Sprintf("before step %d of the flow, %s", r.next+1, lack)
		return nil, false
	}
	move = &Move{step.Tool, r.argsOf(step)}
	if step.Outside {
		move = outsideMove(step, page)
	}
	if move == nil {
		r.obstacle = fmt.Sprintf("step %d of the flow clicks beside the controls, and the page has no free place there", r.next+1)
		return nil, false
	}
	for name, locator := range step.Elements {
		found := locator.find(page, r.values)
		if len(found) != 1 {
			r.obstacle = fmt.Sprintf("step %d of the flow needs one %s %q, and the page has %d",
				r.next+1, locator.Role, r.request.vars.fill(locator.Name), len(found))
			return nil, r.detours > 0 || !step.SignIn && signin.IsAskedFor(page) && r.modelHelped
		}
		move.Args[name] = found[0].Ref
	}
	if r.doubtsMessage(step, page) {
		return nil, false
	}
	return move, true
}

// doubtsMessage leaves the run to the model if the page has a message that may be an error, and reports whether it has.
func (r *Run) doubtsMessage(step Step, page *browserfleet.Snapshot) bool {
	line := r.messageBefore(step, page)
	if line != "" {
		r.doubt("before step %d of the flow, the page says %.100q, and the recording saw no such line", r.next+1, line)
	}
	return line != ""
}

func (r *Run) argsOf(step Step) map[string]any {
	args := map[string]any{}
	for name, value := range step.Args {
		text, isText := value.(string)
		switch {
		case name == "values":
			args[name] = r.fillList(value)
		case !isText:
			args[name] = value
		case name == "url":
			args[name] = r.values.fillWith(text, func(v string) string { return strings.ReplaceAll(url.QueryEscape(v), "+", "%20") })
		default:
			args[name] = r.values.fill(text)
		}
	}
	return args
}

// ExpectsFile reports whether the step that is being replayed ends in a download.
func (r *Run) ExpectsFile() bool { return r.expectation().File != "" }

func (r *Run) expectation() Expect {
	if r.next >= len(r.flow.Steps) {
		return Expect{}
	}
	return r.flow.Steps[r.next].Expect
}

// Holds reports whether the step that is being replayed has had its effect.
func (r *Run) Holds(page *browserfleet.Snapshot, files []tasks.File) bool {
	e := r.expectation()
	if e.Path != "" && r.values.fill(e.Path) != r.pathOf(page.URL) && !r.bypassesSignIn(page) {
		return false
	}
	return e.File == "" || slices.ContainsFunc(files[r.files:], func(f tasks.File) bool {
		return e.File == "*" || hasWord(f.Name, r.values.fill(e.File))
	})
}

// isSpentAsRecorded reports whether the step that is being replayed has used up its control, if it once did.
func (r *Run) isSpentAsRecorded(before, after *browserfleet.Snapshot) bool {
	if !r.expectation().Spent || r.pathOf(before.URL) != r.pathOf(after.URL) {
		return true
	}
	return r.isSpent(r.flow.Steps[r.next], before, after)
}

// HasSettled reports whether the step that is being replayed has had all of its effect.
func (r *Run) HasSettled(before, after *browserfleet.Snapshot, files []tasks.File) bool {
	return r.Holds(after, files) && r.isSpentAsRecorded(before, after)
}

// isChoice reports whether a step picks one element of several by what the task says.
func (s Step) isChoice() bool {
	l := s.Elements["ref"]
	return l != nil && (hasPlaceholder(l.Name) || l.Row != nil)
}
