package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// replayTimeout is how long a flow waits for the page to be as it remembers.
	// When it was recorded, the page had the model's thinking time as well.
	replayTimeout = 3 * time.Second
	replayPoll    = 200 * time.Millisecond
	// restTime is how long a page's text must stay the same before a flow takes
	// a file or an answer from it. A timer gives no other sign.
	restTime = time.Second
)

// awaitMove returns the flow's next move once it is safe to make, or nil.
func (r *run) awaitMove(ctx context.Context) (*flow.Move, error) {
	for {
		move, err := r.watchPage(ctx)
		if err != nil {
			return nil, err
		}
		if move == nil {
			if r.Flow.EndRepeat(r.page) {
				continue
			}
			return nil, nil
		}
		if why := r.Flow.WhyNotWithoutModel(); why != "" && r.Complete == nil {
			r.Flow.Yield(why)
			return nil, nil
		}
		p := r.Flow.ProbeBeforeMove(r.page)
		if p == nil {
			return move, nil
		}
		foundMore, err := r.probe(ctx, p)
		if err != nil {
			return nil, err
		}
		r.Flow.Probed(foundMore)
		if err := r.observe(ctx); err != nil {
			return nil, err
		}
	}
}

// watchPage watches the page until it is ready for the flow's next move, or will not be.
func (r *run) watchPage(ctx context.Context) (*flow.Move, error) {
	began := r.clock.now()
	deadline, text, changed := began.Add(replayTimeout), flow.Text(r.page), began
	for {
		move, settled := r.nextMove(ctx)
		switch {
		case move == nil && (settled || r.clock.now().After(deadline)):
			return nil, nil
		case move != nil && time.Now().Before(r.Flow.NotBefore()):
			deadline = r.clock.now().Add(replayTimeout)
		case move != nil && (!r.Flow.Concludes() || r.clock.now().Sub(changed) >= restTime):
			return move, nil
		case move != nil && changed.After(deadline):
			r.Flow.Yield("the page keeps changing")
			return nil, nil
		}
		wasAtWork := r.Flow.IsWaiting(r.page)
		if err := r.lookAgain(ctx); err != nil {
			return nil, err
		}
		if wasAtWork && r.clock.now().Sub(began) < time.Duration(r.Job.MaxWait) {
			deadline = r.clock.now().Add(replayTimeout)
		}
		if now := flow.Text(r.page); now != text {
			text, changed = now, r.clock.now()
		}
	}
}

// handOverNote tells the model why a flow has left this turn to it. It is "" if there is nothing new to tell.
func (r *run) handOverNote() string {
	if !r.Flow.HasFlow() || r.Flow.Obstacle() == r.toldObstacle {
		return ""
	}
	isFirst := r.toldObstacle == ""
	r.toldObstacle = r.Flow.Obstacle()
	note := "You take over from the replay of an earlier run (the flow), because " + r.toldObstacle + "."
	if isFirst && r.Flow.HasPassedRecords(r.page) {
		note += " It has moved past earlier rows of this list, which you have not seen; go back for them if the task needs them."
	}
	return r.Keys.All.Text(note + " See that the whole task gets done, and not just a part.")
}

func (r *run) nextMove(ctx context.Context) (move *flow.Move, settled bool) {
	r.Flow.NoteFailures(r.Browser.FailedRequests())
	if r.Flow.AwaitsAnswer() {
		return r.Flow.Answer(r.flowEnding(ctx))
	}
	return r.Flow.Next(r.page)
}

// updateFlowsView shows the flow what the page has come to while the model thought.
func (r *run) updateFlowsView(ctx context.Context) {
	if !r.Flow.HasChosen() {
		return
	}
	if page, err := r.Browser.Snapshot(ctx); err == nil { // the action will meet the same fault
		maskPage(page, &r.Keys.Strict)
		r.Flow.UpdatePage(page)
	}
}

// record tells the flow what a step has done, once that has had time to show.
// Before it there were this page and so many files.
func (r *run) record(ctx context.Context, step *tasks.Step, call *toolCall, before *browserfleet.Snapshot, files int) error {
	if !flow.IsLoading(before) {
		if err := r.await(ctx, replayTimeout, func() bool { return !flow.IsLoading(r.page) }); err != nil {
			return err
		}
	}
	if step.Replayed && !step.Failed {
		if err := r.awaitEffect(ctx, before, files); err != nil {
			return err
		}
	}
	if step.Replayed && r.Flow.ClicksOutside() {
		r.Approver.ForgetInput()
	}
	r.Flow.Record(flow.Taken{
		Move:     flow.Move{Tool: step.Action, Args: call.fields()},
		Replayed: step.Replayed, Failed: step.Failed, TimedOut: call.timedOut,
		Selected: call.result.Selected, Scrolled: call.result.Scrolled, FoundRow: call.foundRow,
		Wrote: r.wrote, Approved: r.sensitive, Began: step.Time, Source: call.source,
		Before: before, After: r.page, Files: r.result.Files,
	})
	return nil
}

// awaitEffect waits for a replayed step to do what it once did. If it does not,
// what it has downloaded may be another run's file, and is not kept.
func (r *run) awaitEffect(ctx context.Context, before *browserfleet.Snapshot, known int) error {
	if r.Flow.ExpectsFile() {
		if err := r.await(ctx, time.Duration(r.Job.NavTimeout), func() bool { return len(r.result.Files) > known }); err != nil {
			return err
		}
	}
	if err := r.await(ctx, replayTimeout, func() bool { return r.Flow.HasSettled(before, r.page, r.result.Files) }); err != nil {
		return err
	}
	if !r.Flow.Holds(r.page, r.result.Files) {
		for _, f := range r.result.Files[known:] {
			r.notify(fmt.Sprintf("The download %q was not kept, since it may be the wrong one. If it is right, download it again.", f.Name))
		}
		r.result.Files = r.result.Files[:known]
	}
	return nil
}

// await observes the page again until holds returns true, or the timeout has passed.
func (r *run) await(ctx context.Context, timeout time.Duration, holds func() bool) error {
	for deadline := r.clock.now().Add(timeout); !holds() && r.clock.now().Before(deadline); {
		if err := r.lookAgain(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) lookAgain(ctx context.Context) error {
	if err := stopwatch.Sleep(ctx, replayPoll); err != nil {
		return err
	}
	defer r.clock.noteLook(time.Now())
	return r.observe(ctx)
}

// flowEnding returns where the run stands. Its Page is nil if that cannot be parsed.
func (r *run) flowEnding(ctx context.Context) flow.Ending {
	end := flow.Ending{Snapshot: r.page, Files: r.result.Files, ReadFile: r.hasReadFile}
	if src, err := r.pageSource(ctx); err == nil {
		end.Page, _ = page.Parse(src)
	}
	return end
}
