package flow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// maxRounds is how often one step may be repeated. A feed may have no end.
const maxRounds = 1000

// Until is the state that ends a repeated step.
type Until string

// The states.
const (
	UntilGone      Until = "gone"      // the control is gone or disabled
	UntilUnchanged Until = "unchanged" // the step brings no more records
	UntilFound     Until = "found"     // the page has the element of the next step
)

// A Repeat has a step taken again and again, until the state that ended the recording holds.
type Repeat struct {
	Until Until `json:"until"`
	// List is the place in the page of the list that it moves through.
	List uint32 `json:"list"`
	// Turns is set if each click replaces the list's records with the next ones.
	Turns bool `json:"turns,omitempty"`
	// Scrolls is set if the list is scrolled to its end before each click.
	Scrolls bool `json:"scrolls,omitempty"`
	// EndLines has a digest of each line that appeared on the way to the end.
	EndLines string `json:"end_lines,omitempty"`
}

func (s Step) checkRepeat(isLast bool) error {
	switch until := s.Repeat.Until; {
	case until != UntilGone && until != UntilUnchanged && until != UntilFound:
		return fmt.Errorf("repeat: until must be %q, %q or %q", UntilGone, UntilUnchanged, UntilFound)
	case s.Tool != "scroll" && (s.Tool != "click" || s.Elements["ref"] == nil):
		return errors.New("only a scroll, or a click on an element, can be repeated")
	case until == UntilGone && s.Tool != "click":
		return fmt.Errorf("only a click can be repeated until %q", UntilGone)
	case until == UntilFound && isLast:
		return fmt.Errorf("the last step cannot be repeated until %q", UntilFound)
	}
	return nil
}

// rounds is the progress of the step that is being repeated.
type rounds struct {
	count, clicks int
	// start is the page before the first round.
	start *browserfleet.Snapshot
	// last is the latest round, or nil.
	last *Taken
	// shown has a digest of the list as each click found it.
	shown map[string]bool
	// resting is set while there is nothing to do, and only time can tell whether the list has ended.
	resting bool
}

// IsRepeating reports whether the flow's next move is a further round of a step that it has begun.
func (r *Run) IsRepeating() bool { return r.following && r.rounds.count > 0 }

// nextRound is [Run.Next] for a step that repeats.
func (r *Run) nextRound(step Step, page *browserfleet.Snapshot) (move *Move, settled bool) {
	state := &r.rounds
	state.resting = false
	if state.count == 0 && !r.beginRepeat(page) {
		return nil, true
	}
	if step.Repeat.Until == UntilFound && r.offers(page, r.flow.Steps[r.next+1]) {
		r.finishRepeat()
		return r.Next(page)
	}
	l := listAt(page, step.Repeat.List)
	var previous *list
	if state.last != nil {
		previous = listAt(state.last.Before, step.Repeat.List)
	}
	if previous != nil {
		l = previous.successor(state.last.Before, page)
	}
	if l == nil {
		r.doubt("step %d of the flow moves through a list that the page does not have", r.next+1)
		return nil, false
	}
	if state.count >= maxRounds {
		r.leave("step %d of the flow has been repeated %d times, and the list has not ended", r.next+1, maxRounds)
		return nil, true
	}

	change := compareLists(previous, l)
	lastTool, advanced := "", true
	if state.last != nil {
		lastTool = state.last.Tool
		advanced = state.last.Scrolled > 0 || change.added > 0
	}
	if advanced && (step.Tool == "scroll" || step.Repeat.Scrolls) {
		return scrollMove(step, l, page, change.added > 0 && change.dropped == 0), true
	}
	if step.Tool == "click" && (advanced || lastTool == "scroll") {
		if e := r.findControl(step.Elements["ref"], state.clicks, l.place, page); e != nil {
			return r.clickMove(e, l)
		}
	}
	state.resting = true
	r.doubt("step %d of the flow has not reached the end of its list", r.next+1)
	return nil, false
}

// beginRepeat sets the steps so far apart from the rounds to come, and reports whether those may begin.
func (r *Run) beginRepeat(page *browserfleet.Snapshot) bool {
	if r.HasPassedRecords(page) {
		r.leave("step %d of the flow goes through a list, and the page is not at its start", r.next+1)
		return false
	}
	r.stretch = nil
	r.rounds.start, r.rounds.shown = page, map[string]bool{}
	return true
}

func scrollMove(step Step, l *list, page *browserfleet.Snapshot, hasGrown bool) *Move {
	// By a screen at a time, since a list may drop what is out of sight, or fill a row only once it is seen.
	move := &Move{"scroll", map[string]any{"direction": cmp.Or(scrollDirection(Move{step.Tool, step.Args}), "down")}}
	// Records that arrive late may land above a tall footer, and what loads more is then out of sight.
	if overshoot := l.overshoot(page); hasGrown && overshoot > 0 && move.Args["direction"] == "down" {
		move.Args = map[string]any{"direction": "up", "amount": overshoot}
	}
	if ref := l.scrollRef(page); ref != "" {
		move.Args["ref"] = ref
	}
	return move
}

func (r *Run) clickMove(e *browserfleet.Element, l *list) (move *Move, settled bool) {
	if r.rounds.shown[digest(l.records...)] {
		r.leave("step %d of the flow has come back to a page of the list that it had passed", r.next+1)
		return nil, true
	}
	return &Move{"click", map[string]any{"ref": e.Ref}}, true
}

// findControl returns the control that brings more of a list after so many clicks, or nil.
// The numbers in its name may differ, as in "Show 20 more (57 left)".
func (r *Run) findControl(l *Locator, clicks int, place uint32, page *browserfleet.Snapshot) *browserfleet.Element {
	matches := func(name string) bool {
		return strings.EqualFold(digits.ReplaceAllString(name, "#"), digits.ReplaceAllString(l.Name, "#"))
	}
	if hasPlaceholder(l.Name) {
		number := values{nextPage: strconv.Itoa(clicks + 2)}.fill(l.Name)
		matches = func(name string) bool { return name == number }
	}
	var found []*browserfleet.Element
	for _, c := range controlsOf(page) {
		if c.Role == l.Role && matches(c.Name) && (!c.isData || isAlone(c.Element, page)) {
			found = append(found, c.Element)
		}
	}
	if len(found) == 0 {
		return nil
	}
	// A list may have a pager above it and another below.
	if own := listAt(page, place); own != nil {
		if i := slices.IndexFunc(found, func(e *browserfleet.Element) bool { return own.precedes(e, page) }); i >= 0 {
			return found[i]
		}
	}
	return found[len(found)-1]
}

// noteRound moves through a repeated step by a round that has been taken.
func (r *Run) noteRound(t Taken) {
	state := &r.rounds
	state.count++
	state.last = &t
	if t.Tool != "click" {
		return
	}
	state.clicks++
	if l := listAt(t.Before, r.flow.Steps[r.next].Repeat.List); l != nil {
		state.shown[digest(l.records...)] = true
	}
}

// IsWaiting reports whether the page may still be at work: it says so, has a line or
// a request that the recording did not, or its list has stopped in another state than the recording's.
func (r *Run) IsWaiting(page *browserfleet.Snapshot) bool {
	if IsLoading(page) {
		return true
	}
	if !r.following {
		return false
	}
	needs := r.nextNeeds()
	return needs.awaitsResponse(page) || r.strayLine(needs, page) != "" || r.rounds.resting && r.unlikeTheEnd(page) != ""
}

// EndRepeat tells a run that the page has had its time. It reports whether that
// has ended a repeated step, so that the flow goes on.
func (r *Run) EndRepeat(page *browserfleet.Snapshot) bool {
	if !r.following || !r.rounds.resting {
		return false
	}
	if why := r.unlikeTheEnd(page); why != "" {
		r.leave("step %d of the flow brings no more of the list, but %s", r.next+1, why)
		return false
	}
	r.weighLast(page)
	if r.stretch != nil && r.rounds.count > 0 {
		r.stretch.confirmedEnd = true
	}
	r.finishRepeat()
	return true
}

// unlikeTheEnd says how a page differs from the one that ended the recording's list, or returns "".
func (r *Run) unlikeTheEnd(page *browserfleet.Snapshot) string {
	step := r.flow.Steps[r.next]
	repeat := step.Repeat
	switch {
	case repeat.Until == UntilFound:
		return "the element of the next step has not appeared"
	case !step.Needs.MayLoad && IsLoading(page):
		return "the page says that it is still loading"
	case step.Writes && r.rounds.clicks == 0:
		return fmt.Sprintf("the page has no %s %q", step.Elements["ref"].Role, step.Elements["ref"].Name)
	case repeat.Until == UntilGone && r.findControl(step.Elements["ref"], r.rounds.clicks, repeat.List, page) != nil:
		return "its control can still be used, and at the end of the recording it could not"
	}
	recorded := parseMarks(repeat.EndLines)
	shown := r.linesAdded(&browserfleet.Snapshot{}, page)
	if len(recorded) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(recorded)), func(mark string) bool { return shown[mark] }) {
		return "the page lacks the line that marked the end in the recording"
	}
	for mark := range r.linesAdded(r.rounds.start, page) {
		if !recorded[mark] && !repeat.Turns {
			return "the page has a new line that the recording did not end with"
		}
	}
	return ""
}

func (r *Run) finishRepeat() {
	r.beforeReplayed = r.rounds.start
	r.rounds = rounds{}
	r.doubted = false
	r.next++
}

// endsInRepeat reports whether a flow's last step repeats to the end of a list.
func (f *Flow) endsInRepeat() bool {
	return len(f.Steps) > 0 && f.Steps[len(f.Steps)-1].Repeat != nil
}
