package flow

import (
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A step that fails may have taken effect all the same: a click can time out while
// the page that it asked for still loads. A flow that lacked it would do another job.

// noteFailed records a step that has failed, unless it can have had no effect.
func (r *Run) noteFailed(t Taken) {
	switch {
	case t.Tool == "wait":
	case t.Wrote:
		r.addUnsure(t)
	case t.TimedOut:
		r.timedOut = &t
		if r.hasTakenEffect(t, t.After) {
			r.settleTimedOut(t.After, nil)
		}
	case hasChangedItsControl(t):
		r.settleMisfilled(t)
		r.misfilled = &t
	}
}

// hasChangedItsControl reports whether a type or a select has left its control with other values than it found.
func hasChangedItsControl(t Taken) bool {
	before, after := t.element("ref"), t.After.Element(fmt.Sprint(t.Args["ref"]))
	if t.Tool != "type" && t.Tool != "select" || before == nil || after == nil {
		return false
	}
	return !slices.Equal(t.Before.Lines[lineOf(before, t.Before)].Values, t.After.Lines[lineOf(after, t.After)].Values)
}

// settleMisfilled decides on a step that has left a control with a wrong value, now that next follows it.
// Unless that gives the control a whole new one, the model has let the value stand.
func (r *Run) settleMisfilled(next Taken) {
	t := r.misfilled
	if t == nil {
		return
	}
	r.misfilled = nil
	isWhole := next.Args["append"] != true && next.Args["replace"] == nil
	if next.Args["ref"] != t.Args["ref"] || next.Tool != "type" && next.Tool != "select" || !isWhole {
		r.addUnsure(*t)
	}
}

func (r *Run) hasTakenEffect(t Taken, now *browserfleet.Snapshot) bool {
	return len(t.Files) > r.files || t.Before.URL != now.URL || pageDigest(t.Before) != pageDigest(now)
}

// settleTimedOut decides on a step that has timed out, if one is open. next is the
// action that follows it, or nil.
func (r *Run) settleTimedOut(now *browserfleet.Snapshot, next *Move) {
	t := r.timedOut
	if t == nil {
		return
	}
	r.timedOut = nil
	switch {
	case r.hasTakenEffect(*t, now):
		t.After = now
		r.addStep(*t)
	case next == nil || fmt.Sprint(*next) != fmt.Sprint(t.Move): // a second try takes its place
		r.addUnsure(*t)
	}
}

// addUnsure adds a step whose effect is not known. The next run's model decides on it.
func (r *Run) addUnsure(t Taken) {
	r.addStep(t)
	r.taken[len(r.taken)-1].Replay = Never
	r.hasUnsureStep = true
}
