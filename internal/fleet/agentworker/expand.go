package agentworker

import (
	"context"
	"errors"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An expansion has a page's lists load all that they have, under the job's rate and approvals.
type expansion struct {
	*task
	at *url.URL
	// approver is nil where the page is read as nobody in particular.
	approver *approval.Approver
	// withheld is set once a control's write has been refused for its words.
	withheld atomic.Pointer[browserfleet.Action]
}

// expand returns the page with all that its lists hold, or nil if they hold no more than it shows.
// beforeTrying is called before the page is first changed. A list that is cut short makes the result partial.
func (t *task) expand(ctx context.Context, address string, beforeTrying func() error) (*browserfleet.Document, error) {
	at, err := url.Parse(address)
	if err != nil || t.Spec.Expand == tasks.ExpandNever {
		return nil, err
	}
	e := &expansion{task: t, at: at}
	limited, cancel := stopwatch.WithTimeout(ctx, t.expansionTime(), browserfleet.ErrStopped)
	defer cancel()

	isAlways := t.Spec.Expand == tasks.ExpandAlways
	var hasBegun bool
	result, err := t.session.Expand(ctx, browserfleet.ExpandOptions{
		Always: isAlways, ExpectsMore: isAlways || t.Page != nil && t.Page.HasSigns,
		MaxScrolls: t.Spec.ScrollLimit(), MaxSize: page.MaxBytes, Stop: limited.Done(),
		Wants: func(list browserfleet.List) bool {
			return isAlways || t.IsWorthTrying(ctx, address, list.Template, list.Items)
		},
		Begin: func(ctx context.Context, isFollowUp bool) error {
			if !hasBegun {
				hasBegun = true
				if err := beforeTrying(); err != nil {
					return err
				}
				if err := e.start(ctx); err != nil {
					return err
				}
			}
			return e.beginMove(ctx, isFollowUp)
		},
		Await: e.awaitApprovals, Screen: e.screen,
	})
	if err != nil {
		return nil, e.explainFailure(ctx, err)
	}
	if control := e.withheld.Load(); control != nil {
		t.MarkPartial(tasks.PartialApprovalNeeded, "the control %.100q follows a list, and was not allowed to write, "+
			"since it may do more than load; to press it, give it in actions", control.Name)
	}
	if err := e.explainCut(ctx, result.Cut); err != nil {
		return nil, err
	}
	for _, list := range result.Lists {
		if list.Grew || t.Result.Partial == nil {
			t.RecordTrial(ctx, address, list.Template, list.Items, list.Grew)
		}
	}
	return result.Document, nil
}

// expansionTime returns the part of the task's time that expanding may take. The rest is for reading the page.
func (t *task) expansionTime() time.Duration {
	if t.Spec.NeedsModel() {
		return time.Duration(t.Spec.Timeout) / 2
	}
	return time.Duration(t.Spec.Timeout) * 3 / 4
}

// start puts the page's requests before an approver, if they would be in the user's name.
func (e *expansion) start(ctx context.Context) error {
	if e.gate == nil {
		return nil
	}
	e.approver = e.gate.expansion
	e.gate.turnTo(e.approver)
	shown, err := e.session.Snapshot(ctx)
	if err != nil {
		return err
	}
	return e.approver.See(ctx, shown)
}

// expandsAsUser reports whether the writes of loading more must obey the approval rules. Actions may have signed in.
func (t *task) expandsAsUser() bool {
	return t.Spec.CarriesLogin() || len(t.Spec.Actions) > 0 || t.cfg.MinApprove == tasks.ApproveWrites
}

// beginMove waits for the domain's turn if the last move has asked the site for something.
func (e *expansion) beginMove(ctx context.Context, isFollowUp bool) error {
	if isFollowUp {
		if err := e.Access.AdmitNavigation(ctx, e.at); err != nil {
			return err
		}
	}
	if e.approver == nil {
		return nil
	}
	return e.approver.Begin(ctx, "to load more of a list")
}

func (e *expansion) awaitApprovals(ctx context.Context) (waited bool, err error) {
	if e.approver == nil {
		return false, nil
	}
	events, err := e.approver.Collect(ctx)
	if len(events.Approvals) > 0 {
		outcome := "Asked for more of a list."
		e.logStep(tasks.Step{URL: e.at.String(), Action: "expand", Outcome: outcome, Approvals: events.Approvals})
	}
	if err == nil && events.Denial != nil {
		err = tasks.Errorf(tasks.CodeApprovalNeeded, "a person denied the request that would load more")
	}
	return events.Waited, err
}

func (e *expansion) screen(control *browserfleet.Action, r *browserfleet.Request) error {
	if err := approval.CheckLoad(r); err != nil {
		return err
	}
	if e.approver == nil && approval.MayHaveConsequence(control, r) {
		e.withheld.Store(control)
		return approval.ErrNotALoad
	}
	return nil
}

// explainCut marks the result partial for what has cut an expansion short. It returns an error that must end the stage instead.
func (e *expansion) explainCut(ctx context.Context, cut error) error {
	switch {
	case cut == nil:
	case errors.Is(cut, browserfleet.ErrMaxScrolls):
		e.MarkPartial(tasks.PartialMaxScrolls, "%v after %d scrolls; raise max_scrolls", cut, e.Spec.ScrollLimit())
	case errors.Is(cut, browserfleet.ErrStopped):
		e.MarkPartial(tasks.PartialTimeout, "%v, after %s; raise timeout", cut, e.expansionTime())
	case errors.Is(cut, browserfleet.ErrTooLarge):
		e.MarkPartial(tasks.PartialTooLarge, "the list was still growing as the page neared the limit of %d MiB", page.MaxBytes>>20)
	case errors.Is(cut, browserfleet.ErrNeedsForm):
		e.MarkPartial(tasks.PartialApprovalNeeded, "%v, which expanding never does; to press it, give it in actions", cut)
	case tasks.AsError(cut).Code == tasks.CodeApprovalNeeded:
		e.MarkPartial(tasks.PartialApprovalNeeded, "a list may have more: %v", cut)
	case errors.Is(cut, browserfleet.ErrLoadFailed):
		e.MarkPartial(tasks.PartialLoadFailed, "%v", cut)
	default:
		return e.explainFailure(ctx, cut)
	}
	return nil
}

// explainFailure keeps the page as it was before it was expanded, unless the stage cannot go on.
func (e *expansion) explainFailure(ctx context.Context, err error) error {
	mayRepeat := errors.As(err, new(*message.RetryAfter)) && !e.Committed()
	if ctx.Err() != nil || e.session.Err() != nil || mayRepeat {
		return err
	}
	e.MarkPartial(tasks.PartialLoadFailed, "its lists could not be loaded to their end: %v", explainBrowser(err))
	return nil
}
