package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A model may make several calls in one reply, such as one for each field of a form. Each is a step of its own, with
// all the checks. They were all decided on one view of the page, so they stop once that view may no longer hold.

// maxCallsInReply is how many calls of one reply are made.
const maxCallsInReply = 30

// noteReply keeps the rest of a model's reply for the next turns, unless the step that was just taken has ended it.
func (r *run) noteReply(t turn, step *tasks.Step, before *browserfleet.Snapshot) {
	r.openReply = nil
	if t.index+1 >= len(t.reply.Calls) {
		return
	}
	r.openReply = &t
	hasAsked := slices.ContainsFunc(step.Approvals, func(a tasks.Approval) bool { return a.Verdict != tasks.VerdictPreapproved })
	switch {
	case step.Failed:
		r.dropReply("an earlier call has failed")
	case hasAsked || step.Action == "ask_human":
		r.dropReply("an earlier call has needed a person")
	case r.page.URL != before.URL || r.page.Tab != before.Tab || !sharesElements(r.page, before):
		r.dropReply("an earlier call has led to another page")
	case len(r.pendingNotices) > 0 || len(newAlerts(r.page, before)) > 0:
		r.dropReply("the page has something to tell first")
	case t.index+1 == maxCallsInReply:
		r.dropReply(fmt.Sprintf("a reply may have %d calls", maxCallsInReply))
	}
}

// dropReply tells the model why the rest of its calls are not made.
func (r *run) dropReply(why string) {
	r.history.refuse(r.openReply.reply.Calls[r.openReply.index+1:], "Not run, since "+why+".")
	r.openReply = nil
}

// nextOfReply returns the turn for the next call of the model's last reply, or nil if there is none to make.
func (r *run) nextOfReply(ctx context.Context, blocker *humanStep) (*turn, error) {
	if r.openReply == nil {
		return nil, nil
	}
	next := *r.openReply
	next.index++
	if blocker == nil && isChoice(r.openReply.call().Name) && !isChoice(next.call().Name) {
		if err := r.awaitRest(ctx); err != nil {
			return nil, err
		}
	}
	switch name := next.call().Name; {
	case blocker != nil:
		r.dropReply("the page needs a person")
	case name == "done" || name == "give_up":
		r.dropReply("you must see the outcome first; call " + name + " by itself")
	case len(newAlerts(r.page, r.shown)) > 0:
		r.dropReply("the page has something to tell first")
	case r.meansAnother(next):
		r.dropReply("the element of the next call has changed")
	default:
		next.seen = observation{Describe(r.page), r.screenshot(ctx)}
		r.Approver.Show(next.seen.screenshot)
		return &next, nil
	}
	return nil, nil
}

func isChoice(tool string) bool { return tool == "type" || tool == "select" }

// awaitRest gives a page the time to take up a choice that it would have had while the model thought.
func (r *run) awaitRest(ctx context.Context) error {
	text, changed := flow.Text(r.page), r.clock.now()
	return r.await(ctx, replayTimeout, func() bool {
		if now := flow.Text(r.page); now != text {
			text, changed = now, r.clock.now()
		}
		return r.clock.now().Sub(changed) >= restTime
	})
}

// meansAnother reports whether a ref of a call now stands for something else than the model saw.
// A page may use one element for "Next" and then "Pay", or for one row after another.
func (r *run) meansAnother(t turn) bool {
	var arguments map[string]any
	_ = json.Unmarshal([]byte(t.call().Args), &arguments) // the call's own checks refuse what is not JSON
	for name, value := range arguments {
		ref, _ := value.(string)
		seen, now := r.shown.Element(ref), r.page.Element(ref)
		if !action.IsRef(name) || now == nil {
			continue
		}
		if seen == nil || seen.Role != now.Role || seen.Name != now.Name || seen.Twin && seen.Row != now.Row {
			return true
		}
	}
	return false
}

// sharesElements reports whether two snapshots are of one document. No ref outlives that.
func sharesElements(page, earlier *browserfleet.Snapshot) bool {
	refs := map[string]bool{}
	for _, e := range earlier.Elements() {
		refs[e.Ref] = true
	}
	return len(refs) == 0 || slices.ContainsFunc(page.Elements(), func(e *browserfleet.Element) bool { return refs[e.Ref] })
}
