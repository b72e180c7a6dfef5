package agent

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// screenshotTimeout bounds the wait for a picture that nothing depends on.
const screenshotTimeout = 5 * time.Second

// An observation is the page as a step was decided on it.
type observation struct {
	text       string
	screenshot []byte
}

// screenshot returns a picture of the page, or nil if it gives none.
func (r *run) screenshot(ctx context.Context) []byte {
	ctx, cancel := context.WithTimeout(ctx, screenshotTimeout)
	defer cancel()
	picture, _ := r.Browser.ViewportScreenshot(ctx, *r.Job.ScreenshotQuality)
	return picture
}

// collectApprovals waits for a person who is being asked about what the last action set
// off, and adds to step what has been decided.
func (r *run) collectApprovals(ctx context.Context, step *tasks.Step) error {
	step.Approvals, r.pendingApprovals = append(step.Approvals, r.pendingApprovals...), nil
	for {
		events, err := r.Approver.Collect(ctx)
		step.Approvals = append(step.Approvals, events.Approvals...)
		r.refusedHosts = append(r.refusedHosts, events.Hosts...)
		r.wrote, r.sensitive, r.denial = r.wrote || events.Wrote, r.sensitive || events.Sensitive, cmp.Or(r.denial, events.Denial)
		r.notify(events.Notices...)
		if err != nil || !events.Waited {
			return err
		}
		if err := r.Browser.Settle(ctx); err != nil {
			return err
		}
	}
}

// log adds a finished step to the result and to the audit trail, and tells of it.
func (r *run) log(ctx context.Context, step tasks.Step, seen observation) error {
	for _, host := range slices.Concat(r.Denied(), r.refusedHosts) {
		if !slices.Contains(r.result.Denied, host) {
			step.Denied, r.result.Denied = append(step.Denied, host), append(r.result.Denied, host)
		}
	}
	r.Keys.All.Step(&step)
	r.result.Steps = append(r.result.Steps, step)
	event := tasks.Event{
		Type: tasks.EventAction, Step: step.Number, URL: step.URL,
		Action: step.Action, Reason: step.Reason, Message: step.Outcome,
	}
	if step.Failed {
		event.Type = tasks.EventError
	}
	r.Emit(event)

	// The last step of a run that was canceled or ran out of time belongs in the trail too.
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	traced := &tasks.TraceStep{Step: step, Seen: r.Keys.All.Text(seen.text), Screenshot: seen.screenshot}
	r.trail = append(r.trail, traced)
	return r.Trace(ctx, traced)
}

// remask goes over the trail again for a password, which a step may have named before it was typed.
func (r *run) remask(ctx context.Context) error {
	mask := &r.Keys.All
	for _, t := range r.trail {
		if mask.Finds(t.URL + "\n" + t.Reason + "\n" + t.Outcome + "\n" + string(t.Args) + "\n" + t.Seen) {
			mask.Step(&t.Step)
			mask.Each(&t.Seen)
			if err := r.Trace(ctx, t); err != nil {
				return err
			}
		}
	}
	return nil
}
