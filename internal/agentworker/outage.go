package agentworker

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/internal/stopwatch"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// The pause between probes of a model that is down grows with the outage, within these.
	shortestPause, longestPause = time.Second, 30 * time.Second
	// longSilence is how long a call goes unanswered before the model is probed.
	longSilence = 45 * time.Second
)

// Patience is how long model work waits for a model that is down, before it fails.
type Patience struct {
	// Stranger is for a model that has never answered this worker, and Known for one that has.
	Stranger, Known time.Duration
}

// A modelWatch is what a worker knows of whether one model is up.
type modelWatch struct {
	mu       sync.Mutex
	answered time.Time  // when a call last was
	cause    *llm.Error // nil while the model is taken to be up
	since    time.Time  // the start of the outage
	probeAt  time.Time
}

func (t *task) watchOf(model string) *modelWatch {
	fresh := &modelWatch{}
	if known, ok, _ := t.models.PeekOrAdd(t.cfg.Model.Model(model), fresh); ok {
		return known
	}
	return fresh
}

// callModel makes a call, and sits out an outage. A request that keeps failing
// while the model answers others fails its task. The error may be a [*queue.Later].
func (t *task) callModel(ctx context.Context, req llm.Request) (*llm.Reply, error) {
	watch := t.watchOf(req.Model)
	for failedAlone := false; ; {
		if err := t.awaitModel(ctx, req.Model); err != nil {
			return nil, err
		}
		reply, err := t.callUnlessSilent(ctx, req, watch)
		failure, ok := errors.AsType[*llm.Error](err)
		switch {
		case err == nil:
			watch.answer()
			return reply, nil
		case !ok || failure.Kind != llm.KindUnavailable:
			return nil, err
		case failure.Status == http.StatusTooManyRequests || errors.Is(err, errSilent) || !t.probe(ctx, req.Model):
			if ctx.Err() == nil && watch.fail(failure) {
				t.cfg.Logger.WarnContext(ctx, "the model is unavailable; work that needs it waits", "model", t.cfg.Model.Model(req.Model), "error", failure)
			}
		case failedAlone:
			return nil, err
		default:
			failedAlone = true // or an outage has just ended
		}
	}
}

var errSilent = &llm.Error{Kind: llm.KindUnavailable, Message: "it takes calls and answers none"}

// callUnlessSilent gives a call up if the model turns out to hang on every one.
// Otherwise that outage would end each task with a timeout.
func (t *task) callUnlessSilent(ctx context.Context, req llm.Request, watch *modelWatch) (*llm.Reply, error) {
	ctx, end := context.WithCancelCause(ctx)
	var listener sync.WaitGroup
	defer listener.Wait()
	defer end(nil)
	listener.Go(func() {
		if stopwatch.Sleep(ctx, longSilence) == nil && watch.silentFor() >= longSilence && !t.probe(ctx, req.Model) {
			end(errSilent)
		}
	})
	return t.cfg.Model.Complete(ctx, req)
}

func (t *task) probe(ctx context.Context, model string) bool {
	defer stopwatch.Pause(ctx)()
	return t.cfg.Model.Available(ctx, model)
}

// awaitModel returns nil once the model is taken to be up. A task that has
// nothing to lose is put off meanwhile, so that its slot serves other work.
func (t *task) awaitModel(ctx context.Context, model string) error {
	watch := t.watchOf(model)
	defer stopwatch.Pause(ctx)()
	for {
		if watch.claimProbe() && t.probe(ctx, model) && watch.recover() {
			t.cfg.Logger.InfoContext(ctx, "the model is back", "model", t.cfg.Model.Model(model))
		}
		wait, err := watch.check(t.cfg.Patience)
		if wait == 0 {
			return err
		}
		if wait += rand.N(wait / 4); t.Result.Usage.Calls == 0 && len(t.Result.Steps) == 0 && !t.Committed() {
			return &queue.Later{For: wait}
		}
		if t.Spec.Kind == tasks.KindAgent && t.session != nil {
			if err := t.StepAside(ctx, t.session.YieldSlot); err != nil {
				return err
			}
		}
		if err := stopwatch.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// putOffCheaply keeps a page that was rendered, if its task is put off, so that
// each try need not render it again.
func (t *task) putOffCheaply(err error) error {
	if errors.As(err, new(*queue.Later)) && t.rendered != nil && t.Result.Screenshot == nil && t.Result.PDF == nil {
		t.HandOff(queue.NeedModel, t.rendered.URL, t.rendered)
		return errHandedOn
	}
	return err
}

func (w *modelWatch) answer() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.answered, w.cause, w.since = time.Now(), nil, time.Time{}
}

func (w *modelWatch) silentFor() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Since(w.answered)
}

// fail records an outage, and reports whether it is news.
func (w *modelWatch) fail(cause *llm.Error) (news bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if news = w.cause == nil; news {
		w.schedule()
	}
	w.cause = cause
	return news
}

// schedule sets the time of the next probe. An outage that no task has looked
// at for long counts afresh, since it may have ended in between.
func (w *modelWatch) schedule() {
	now := time.Now()
	if w.since.IsZero() || now.Sub(w.probeAt) > 10*time.Minute {
		w.since = now
	}
	w.probeAt = now.Add(min(max(now.Sub(w.since)/4, shortestPause), longestPause))
}

// claimProbe reports whether the caller is to see if an outage has ended.
func (w *modelWatch) claimProbe() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	due := w.cause != nil && !time.Now().Before(w.probeAt)
	if due {
		w.schedule()
	}
	return due
}

// recover lets calls through again, and reports whether that is news. A tiny
// call may pass a limit on tokens, so only a real one ends such an outage.
func (w *modelWatch) recover() (news bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if news = w.cause != nil; news && w.cause.Status != http.StatusTooManyRequests {
		w.since = time.Time{}
	}
	w.cause = nil
	return news
}

// check returns how long to wait for the model, or else 0 and why not to.
func (w *modelWatch) check(p Patience) (time.Duration, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	patience := p.Known
	if w.answered.IsZero() {
		patience = p.Stranger
	}
	switch down := time.Since(w.since); {
	case w.cause == nil:
		return 0, nil
	case down >= patience:
		return 0, tasks.Errorf(tasks.CodeModel, "%v; it has been down for %s. Check LLM_BASE_URL, or raise LLM_PATIENCE to wait longer", w.cause, down.Round(time.Second))
	}
	return max(time.Until(w.probeAt), shortestPause), nil
}
