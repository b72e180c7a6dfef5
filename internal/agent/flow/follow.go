package flow

import (
	"fmt"
	"maps"
	"slices"

	"github.com/trawlfleet/trawl/internal/browser/action"
)

// follow moves through the flow by a step that has been taken.
func (r *Run) follow(t Taken) {
	r.yielded, r.probed = false, false
	r.beforeReplayed = nil
	if t.Replayed {
		r.beforeReplayed = t.Before
	}
	switch {
	case !r.following:
	case r.doubted && !t.Replayed:
		r.following = false
	case r.next == len(r.flow.Steps):
		r.leave("the flow's answer was not accepted")
	case r.flow.Steps[r.next].Repeat != nil:
		r.followRound(t)
	case !t.Replayed:
		r.rejoin(t)
	case t.Failed && t.Tool == "wait":
		r.leave("step %d of the flow waited in vain", r.next+1)
	case t.Failed && (t.TimedOut || t.Wrote): // the flow must not take it a second time
		r.leave("step %d of the flow failed, and may have taken effect all the same", r.next+1)
	case t.Failed:
		r.yielded, r.obstacle = true, fmt.Sprintf("step %d of the flow failed", r.next+1)
		r.detour()
	case !r.Holds(t.After, t.Files):
		r.leave("step %d of the flow did not lead where it once did", r.next+1)
	case !r.isSpentAsRecorded(t.Before, t.After):
		r.leave("after step %d of the flow its control can still be used, "+
			"and in the recording there was nothing left to use it on", r.next+1)
	case t.Tool == "select" && r.selectedAnother(t):
		r.leave("step %d of the flow found no option with just its value", r.next+1)
	case hasNewAlert(t.Before, t.After) && !r.expectation().Alert:
		r.leave("after step %d of the flow, the page showed an alert that it did not before", r.next+1)
	default:
		r.next++
	}
}

// followRound is follow for a step that repeats.
func (r *Run) followRound(t Taken) {
	switch {
	case !t.Replayed:
		r.following = false
	case t.Failed:
		r.leave("step %d of the flow failed before the list had ended", r.next+1)
	case t.Approved:
		r.leave("step %d of the flow needed approval, which it did not in the recording", r.next+1)
	default:
		r.noteRound(t)
	}
}

func (r *Run) detour() {
	r.detours++
	if r.detours > maxDetours {
		r.following = false
	}
}

// rejoin takes up the flow again if the model's step was one of the flow's own.
func (r *Run) rejoin(t Taken) {
	step := r.flow.Steps[r.next]
	switch {
	case t.Failed && t.Tool != "wait" && (t.TimedOut || t.Wrote): // it may have been the flow's own step
		r.following = false
	case t.Failed || t.Tool != step.Tool && slices.Contains([]string{"read", "wait", "scroll"}, t.Tool):
		r.yielded = true
	case r.signsInAside(t):
	case r.needsModel(step) || r.isOutdated(step, t.Before):
		// Only a value can be decided by itself. What follows from another click is anyone's guess.
		if t.Tool != "type" && t.Tool != "select" || !r.isOn(step, t) || r.unexplained > 1 {
			r.following = false
			return
		}
		if !r.hasArgs(step, t) {
			r.unexplained, r.stale, r.following = 0, true, !r.leavesADate(t)
		}
		r.next, r.detours = r.next+1, 0
	case r.replaces(step, t):
		r.next, r.detours = r.next+1, 0
	default:
		for i, later := range r.flow.Steps[r.next:min(r.next+maxSkipped+1, len(r.flow.Steps))] {
			if later.Repeat != nil {
				break // one round is not the whole step
			}
			if r.isOn(later, t) && r.hasArgs(later, t) {
				r.next, r.detours = r.next+i+1, 0
				return
			}
			if later.Tool != "click" || later.Replay != Always || later.isChoice() || later.Expect.File != "" {
				break // the outcome may depend on it
			}
		}
		r.detour()
	}
}

// isOn reports whether the model has used a step's tool on that step's elements.
func (r *Run) isOn(step Step, t Taken) bool {
	for name, locator := range step.Elements {
		if !locator.finds(t.element(name), t.Before, r.values) {
			return false
		}
	}
	return step.Tool == t.Tool
}

func (r *Run) hasArgs(step Step, t Taken) bool {
	given := maps.Clone(t.Args)
	maps.DeleteFunc(given, func(name string, _ any) bool { return action.IsRef(name) })
	return fmt.Sprint(given) == fmt.Sprint(r.argsOf(step))
}

// replaces reports whether the model has done a step on an element that has
// been renamed: one in the old one's place, or with its effect.
func (r *Run) replaces(step Step, t Taken) bool {
	old, e := step.Elements["ref"], t.element("ref")
	if old == nil || e == nil || step.Tool != t.Tool || step.isChoice() || len(old.find(t.Before, r.values)) > 0 ||
		!r.hasArgs(step, t) || !r.Holds(t.After, t.Files) {
		return false
	}
	after, before := neighbours(e, t.Before)
	hasOldNeighbour := after != "" && after == old.After || before != "" && before == old.Before
	inPlace := e.Role == old.Role && (hasOldNeighbour || old.Key != "" && e.Key == old.Key)
	isNext := r.next+1 < len(r.flow.Steps) && r.isOn(r.flow.Steps[r.next+1], t)
	return !isNext && (inPlace || step.Expect.Path != "" || step.Expect.File != "")
}
