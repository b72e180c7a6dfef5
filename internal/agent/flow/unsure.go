package flow

import (
	"fmt"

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
