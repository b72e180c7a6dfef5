package client

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// askPoll is how often a job's questions are looked at, since an event may be lost.
const askPoll = 2 * time.Second

// An AskWatcher brings the questions of one job to whoever answers them.
type AskWatcher struct {
	job      string
	notified chan struct{}
}

// NewAskWatcher returns an AskWatcher for a job.
func NewAskWatcher(job string) *AskWatcher { return &AskWatcher{job, make(chan struct{}, 1)} }

// Notify has the questions looked at now, as after an event. It does not block.
func (a *AskWatcher) Notify() {
	select {
	case a.notified <- struct{}{}:
	default:
	}
}

// Run calls put with each question, one at a time, until ctx ends. The context
// that put gets ends when its question no longer waits, since somebody else may
// answer first. A question that put has not settled comes again after a while.
func (a *AskWatcher) Run(ctx context.Context, q *store.Store, put func(waiting context.Context, ask *tasks.Ask) (settled bool)) {
	settled := map[string]bool{} // of those that have been put
	isNew := func(ask *tasks.Ask) bool {
		_, known := settled[ask.ID]
		return !known
	}
	for ctx.Err() == nil {
		asks, _ := q.Asks.List(ctx, a.job) // what fails here is left for the results to report
		if i := slices.IndexFunc(asks, isNew); i >= 0 {
			waiting, stop := a.whileWaiting(ctx, q, asks[i])
			settled[asks[i].ID] = put(waiting, asks[i])
			stop()
			continue
		}
		a.pause(ctx)
		maps.DeleteFunc(settled, func(_ string, done bool) bool { return !done })
	}
}

func (a *AskWatcher) whileWaiting(ctx context.Context, q *store.Store, ask *tasks.Ask) (_ context.Context, stop func()) {
	ctx, cancel := context.WithDeadline(ctx, ask.Expires)
	isThis := func(other *tasks.Ask) bool { return other.ID == ask.ID }
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for a.pause(ctx); ctx.Err() == nil; a.pause(ctx) {
			if asks, err := q.Asks.List(ctx, a.job); err == nil && !slices.ContainsFunc(asks, isThis) {
				cancel()
			}
		}
	})
	return ctx, func() {
		cancel()
		watcher.Wait()
	}
}

func (a *AskWatcher) pause(ctx context.Context) {
	select {
	case <-a.notified:
	case <-time.After(askPoll):
	case <-ctx.Done():
	}
}
