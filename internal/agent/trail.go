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

// A sight is the page as a step was decided on it.
type sight struct {
	text    string
	picture []byte
}

// photograph returns a picture of the page, or nil if it gives none.
func (r *run) photograph(ctx context.Context) []byte {
	ctx, cancel := context.WithTimeout(ctx, screenshotTimeout)
	defer cancel()
	picture, _ := r.Browser.ViewportScreenshot(ctx, *r.Job.ScreenshotQuality)
	return picture
}

// collect waits for a person who is being asked about what the last action set
// off, and adds to step what has been decided.
func (r *run) collect(ctx context.Context, step *tasks.Step) error {
	for {
		news, err := r.Approver.Collect(ctx)
		step.Approvals, r.refusedHosts = append(step.Approvals, news.Approvals...), append(r.refusedHosts, news.Hosts...)
		r.wrote, r.sensitive, r.denial = r.wrote || news.Wrote, r.sensitive || news.Sensitive, cmp.Or(r.denial, news.Denial)
		r.notify(news.Notices...)
		if err != nil || !news.Waited {
			return err
		}
		if err := r.Browser.Settle(ctx); err != nil {
			return err
		}
	}
}

// log adds a finished step to the result and to the audit trail, and tells of it.
func (r *run) log(ctx context.Context, step tasks.Step, seen sight) error {
	for _, host := range slices.Concat(r.Denied(), r.refusedHosts) {
		if !slices.Contains(r.result.Denied, host) {
			step.Denied, r.result.Denied = append(step.Denied, host), append(r.result.Denied, host)
		}
	}
	r.Keys.All.Step(&step)
	r.result.Steps = append(r.result.Steps, step)
	event := tasks.Event{Type: tasks.EventAction, Step: step.Number, URL: step.URL, Action: step.Action, Reason: step.Reason, Message: step.Outcome}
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
	traced := &tasks.TraceStep{Step: step, Seen: r.Keys.All.Text(seen.text), Screenshot: seen.picture}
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
