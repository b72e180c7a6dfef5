package agentworker

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// OutageTimeouts is how long model work waits for a model that is down, before it fails.
type OutageTimeouts struct {
	// Unproven is for a model that has never given this worker a usable reply, and Proven for one that has.
	Unproven, Proven time.Duration
}

// callModel makes a call, and waits out an outage. A request that keeps failing
// while the model answers others fails its task. The error may be a [*message.RetryAfter].
func (t *task) callModel(ctx context.Context, req llm.Request) (*llm.Reply, error) {
	watch := t.watchOf(req.Model)
	// A request gets one more try after it fails alone, in case an outage ended just before the probe.
	hasFailedAlone, hasStalledAlone := false, false
	for {
		if err := t.awaitModel(ctx, req.Model); err != nil {
			return nil, err
		}
		began := time.Now()
		reply, err := t.callInTime(ctx, req, watch, hasStalledAlone)
		failure, isFailure := errors.AsType[*llm.Error](err)
		switch {
		case errors.Is(err, errStalled) && hasStalledAlone:
			return nil, t.stallError(req.Model)
		case errors.Is(err, errStalled):
			othersWereAnswered := watch.silentFor() < time.Since(began)
			hasStalledAlone = othersWereAnswered || t.probe(ctx, req.Model)
			if !hasStalledAlone {
				t.noteOutage(ctx, req.Model, tasks.CodeTimeout, errSilent)
			}
		case !isFailure:
			return reply, err
		case failure.Kind != llm.KindUnavailable:
			return nil, t.classifyRefusal(ctx, req.Model, failure)
		case failure.IsRateLimit() || errors.Is(err, errSilent) || !t.probe(ctx, req.Model):
			t.noteOutage(ctx, req.Model, tasks.CodeModel, failure)
		case hasFailedAlone:
			return nil, err
		default:
			hasFailedAlone = true
		}
	}
}

// noteOutage makes work that needs a model wait for it.
func (t *task) noteOutage(ctx context.Context, model string, code tasks.Code, failure *llm.Error) {
	if ctx.Err() != nil {
		return // the probe was cut short, and shows nothing
	}
	name := t.cfg.Model.Model(model)
	o := &outage{
		code:        code,
		reason:      fmt.Sprintf("the model %q is unavailable: %v", name, failure),
		isRateLimit: failure.IsRateLimit(),
		askedPause:  failure.RetryAfter,
	}
	switch {
	case o.isRateLimit:
		o.advice = "Check the account's rate limits"
	case failure.Status >= http.StatusInternalServerError:
		o.advice = "Try again later"
	default:
		o.advice = "Check LLM_BASE_URL"
	}
	if t.watchOf(model).fail(o) {
		t.cfg.Logger.WarnContext(ctx, "the model is unavailable; work that needs it waits", "model", name, "error", failure)
	}
}

// wordWithDigit matches what differs between two of the same error, such as a request's id.
var wordWithDigit = regexp.MustCompile(`\S*\d\S*`)

func withoutIDs(message string) string { return wordWithDigit.ReplaceAllString(message, "") }

// classifyRefusal finds out whether a 400 or a 403 is about one request or about
// all of them. Providers use both statuses for both, in words that no list can
// keep up with. It returns the failure with the kind that fits.
func (t *task) classifyRefusal(ctx context.Context, model string, failure *llm.Error) error {
	isForbidden := failure.Status == http.StatusForbidden && !failure.IsBilling()
	if failure.Kind != llm.KindBadRequest && !isForbidden {
		return failure
	}
	pingFailure := t.ping(ctx, model)
	classified := *failure
	switch {
	case pingFailure != nil && pingFailure.Kind == llm.KindRejected:
		return pingFailure
	case pingFailure != nil && withoutIDs(pingFailure.Message) == withoutIDs(failure.Message):
		classified.Kind = llm.KindRejected
	default:
		classified.Kind = llm.KindBadRequest
	}
	return &classified
}

// probe reports whether the model takes calls just now.
func (t *task) probe(ctx context.Context, model string) bool {
	failure := t.ping(ctx, model)
	return failure == nil || failure.Kind != llm.KindUnavailable
}

// ping makes a tiny call, off the task's clock. A model that needs longer for it
// than the task has for everything counts as silent.
func (t *task) ping(ctx context.Context, model string) *llm.Error {
	const shortestLimit = 10 * time.Second
	defer stopwatch.Pause(ctx)()
	ctx, cancel := context.WithTimeout(ctx, max(time.Duration(t.Spec.Timeout), shortestLimit))
	defer cancel()
	return t.cfg.Model.Ping(ctx, model)
}

// awaitModel returns nil once the model is taken to be up. A task that has
// nothing to lose is postponed meanwhile, so that its slot serves other work.
func (t *task) awaitModel(ctx context.Context, model string) error {
	watch := t.watchOf(model)
	for {
		if watch.claimProbe() && t.probe(ctx, model) && watch.recover() {
			t.cfg.Logger.InfoContext(ctx, "the model is back", "model", t.cfg.Model.Model(model))
		}
		wait, err := watch.check(watch.outageTimeout(t.cfg.OutageTimeouts))
		if wait == 0 {
			return err
		}
		wait += rand.N(wait / 4)
		if t.Result.Usage.Calls == 0 && !t.hasActed() {
			return &message.RetryAfter{For: wait}
		}
		if err := t.waitInPlace(ctx, wait); err != nil {
			return err
		}
	}
}

// hasActed reports whether the task is an agent that cannot start afresh.
func (t *task) hasActed() bool { return len(t.Result.Steps) > 0 || t.Committed() }

// waitInPlace waits in place, off the task's clock. An agent gives up its slot, and keeps its page.
func (t *task) waitInPlace(ctx context.Context, wait time.Duration) error {
	defer stopwatch.Pause(ctx)()
	if t.Spec.Kind == tasks.KindAgent && t.session != nil {
		if err := t.ReleaseSlot(ctx, t.session.YieldSlot); err != nil {
			return err
		}
	}
	return stopwatch.Sleep(ctx, wait)
}
