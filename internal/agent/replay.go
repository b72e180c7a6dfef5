package agent

import (
	"context"
	"encoding/json"
	"time"

	"github.com/trawlfleet/trawl/internal/flow"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/stopwatch"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// replayPatience is how long a flow waits for the page to be as it remembers.
	// When it was recorded, the page had the model's thinking time as well.
	replayPatience = 3 * time.Second
	replayPoll     = 200 * time.Millisecond
)

// replay returns the flow's next step as a model would have written it, or nil
// if this turn is the model's.
func (r *run) replay(ctx context.Context) (*llm.Reply, error) {
	var move *flow.Move
	err := r.await(ctx, replayPatience, func() (settled bool) {
		if r.Flow.AwaitsAnswer() {
			move, settled = r.Flow.Answer(r.ending(ctx))
		} else {
			move, settled = r.Flow.Next(r.page)
		}
		return settled
	})
	if move == nil || err != nil {
		return nil, err
	}
	arguments, err := json.Marshal(move.Args)
	return &llm.Reply{Calls: []llm.Call{{Name: move.Tool, Args: string(arguments)}}}, err
}

// record tells the flow what a step has done, once that has had time to show.
func (r *run) record(ctx context.Context, step *tasks.Step, a *args, before *browserfleet.Snapshot) error {
	if step.Replayed && !step.Failed {
		patience := replayPatience
		if r.Flow.ExpectsFile() {
			patience = max(patience, time.Duration(r.Job.NavTimeout))
		}
		if err := r.await(ctx, patience, func() bool { return r.Flow.Holds(r.page, r.result.Files) }); err != nil {
			return err
		}
	}
	r.Flow.Record(flow.Taken{
		Move:     flow.Move{Tool: step.Action, Args: a.fields()},
		Replayed: step.Replayed, Failed: step.Failed, Confirmed: r.dialogs.confirmed(),
		Before: before, After: r.page, Files: r.result.Files,
	})
	return nil
}

// await observes the page again until holds returns true, or patience runs out.
func (r *run) await(ctx context.Context, patience time.Duration, holds func() bool) error {
	for deadline := time.Now().Add(patience); !holds() && time.Now().Before(deadline); {
		if err := stopwatch.Sleep(ctx, replayPoll); err != nil {
			return err
		}
		if err := r.observe(ctx); err != nil {
			return err
		}
	}
	return nil
}

// ending returns where the run stands. Its Page is nil if that cannot be parsed.
func (r *run) ending(ctx context.Context) flow.Ending {
	end := flow.Ending{Snapshot: r.page, Files: r.result.Files, ReadFile: r.readFile}
	if src, err := r.source(ctx); err == nil {
		end.Page, _ = page.Parse(src)
	}
	return end
}
