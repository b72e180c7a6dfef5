package agent

import (
	"context"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// probe tries to get more of a list than the page shows, and reports whether there was any.
func (r *run) probe(ctx context.Context, p *flow.Probe) (foundMore bool, err error) {
	if err := r.Approver.Begin(ctx, "to learn whether the list has ended"); err != nil {
		return false, err
	}
	if p.Click != "" {
		if err := r.Browser.ClickWith(ctx, p.Click, browserfleet.ClickOptions{}); err != nil {
			return false, err
		}
		return r.awaitMore(ctx, p)
	}

	// What loads more stands just after the last record. A tall footer would hide it from a jump to the bottom.
	toLastRecord, err := r.Browser.Scroll(ctx, p.Area, "down", max(p.Distance, 1))
	if err != nil {
		return false, err
	}
	toBottom, err := r.Browser.Scroll(ctx, p.Area, "bottom", 0)
	if err != nil || toLastRecord+toBottom == 0 {
		return false, err
	}
	foundMore, err = r.awaitMore(ctx, p)
	if err != nil {
		return false, err
	}
	_, err = r.Browser.Scroll(ctx, p.Area, "up", toLastRecord+toBottom)
	return foundMore, err
}

func (r *run) awaitMore(ctx context.Context, p *flow.Probe) (bool, error) {
	_, foundMore, err := r.Browser.Await(ctx, replayTimeout, func(page *browserfleet.Snapshot) bool {
		maskPage(page, &r.Keys.Strict)
		return p.FoundMore(page)
	})
	return foundMore, err
}

// probeBeforeFinish learns whether the model has stopped at the end of a list,
// which decides what a flow may repeat. It returns what the audit trail must say of that.
func (r *run) probeBeforeFinish(ctx context.Context) (note string) {
	p := r.Flow.ProbeBeforeFinish(r.page)
	if p == nil {
		return ""
	}
	if p.Click != "" {
		note = " Clicked " + r.describeElement(p.Click) + " once more, to learn whether the list had ended."
	}
	// The work is done, so a probe that fails only leaves the end unknown.
	foundMore, err := r.probe(ctx, p)
	r.Flow.ProbedBeforeFinish(p, foundMore || err != nil)
	return note
}
