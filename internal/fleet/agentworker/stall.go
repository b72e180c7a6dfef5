package agentworker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// longSilence is how long a call goes unanswered before the model is probed.
	longSilence = 45 * time.Second
	// A call has stalled when it has also taken stallFactor times as long as the model's slowest answer.
	stallFactor = 5
	// windUpTime lets a task whose time ran out in a model call say so, before its own timeout ends it.
	windUpTime = 5 * time.Second
)

var (
	// errStalled means that one call got no answer in time.
	errStalled = errors.New("the call stalled")
	// errSilent means that the model hangs on every call.
	errSilent = &llm.Error{Kind: llm.KindUnavailable, Message: "it takes calls and answers none"}
)

// callInTime makes a call within the time that the task has left. If it stalls,
// the error is errStalled. If it will be tried again, the task gets the lost time back.
func (t *task) callInTime(ctx context.Context, req llm.Request, watch *modelWatch, isLastTry bool) (*llm.Reply, error) {
	limit := time.Duration(t.Spec.Timeout) - stopwatch.Running(ctx)
	if slowest := watch.slowestAnswer(); slowest > 0 && !isLastTry {
		limit = min(limit, max(longSilence, stallFactor*slowest))
	}

	stopwatch.Extend(ctx, windUpTime)
	began := stopwatch.Running(ctx)
	limited, cancel := stopwatch.WithTimeout(ctx, limit, errStalled)
	defer cancel()
	reply, err := t.callUnlessSilent(limited, req, watch)
	took := stopwatch.Running(ctx) - began

	if errors.Is(err, errStalled) && isLastTry {
		return nil, err // the task keeps its time to wind up
	}
	if errors.Is(err, errStalled) || errors.Is(err, errSilent) {
		stopwatch.Extend(ctx, took)
	}
	stopwatch.Extend(ctx, -windUpTime)
	if err == nil {
		watch.answer(took)
	}
	return reply, err
}

// callUnlessSilent gives a call up if the model turns out to hang on every one.
// Otherwise that outage would end each task with a timeout.
func (t *task) callUnlessSilent(ctx context.Context, req llm.Request, watch *modelWatch) (*llm.Reply, error) {
	ctx, end := context.WithCancelCause(ctx)
	var listener sync.WaitGroup
	defer listener.Wait()
	defer end(nil)
	listener.Go(func() {
		// This clock stands still while the client waits out a rate limit.
		silence, cancel := stopwatch.WithTimeout(ctx, longSilence, errStalled)
		defer cancel()
		<-silence.Done()
		if ctx.Err() == nil && watch.silentFor() >= longSilence && !t.probe(ctx, req.Model) {
			end(errSilent)
		}
	})
	return t.cfg.Model.Complete(ctx, req)
}

// stallError is the failure of a task whose time ran out while it waited for a model.
func (t *task) stallError(model string) *tasks.Error {
	return tasks.Errorf(tasks.CodeTimeout, "the model %q did not answer within the task's timeout of %s, even when asked again; "+
		"raise timeout to give it longer", t.cfg.Model.Model(model), t.Spec.Timeout)
}
