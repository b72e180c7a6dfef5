package agentworker

import (
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/store/lrumap"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// The pause between probes of a model that is down grows with the outage, within these.
	shortestPause, longestPause = time.Second, 30 * time.Second
	// longestAskedPause bounds a pause that the provider has asked for.
	longestAskedPause = 5 * time.Minute
	// An outage that no task has looked at for staleOutage counts afresh, since it may have ended in between.
	staleOutage = 10 * time.Minute
)

// An outage is the reason why a model is taken to be down.
type outage struct {
	code   tasks.Code // the error code of tasks that give up waiting
	reason string
	advice string

	isRateLimit bool
	askedPause  time.Duration // how long the provider asked to be left alone
}

// giveUp returns the failure of a task that waits no longer.
func (o *outage) giveUp(lasted time.Duration) *tasks.Error {
	err := tasks.Errorf(o.code, "%s; it has been so for %s. %s, or raise LLM_PATIENCE to wait longer",
		o.reason, lasted.Round(time.Second), o.advice)
	err.Outage = true
	return err
}

// A modelWatch is what a worker knows of whether one model is up.
type modelWatch struct {
	// replies has what is known of its replies, by job.
	replies lrumap.Map[string, *replyWatch]

	mu        sync.Mutex
	answered  time.Time     // when a call was last answered
	slowest   time.Duration // the longest that a recent answer took
	wasUsable bool          // it has given a reply that a task could use
	outage    *outage       // nil while the model is taken to be up
	since     time.Time     // the start of the outage
	probeAt   time.Time
}

func (t *task) watchOf(model string) *modelWatch {
	return t.models.GetOrCreate(t.cfg.Model.Model(model), func() *modelWatch {
		const maxJobs = 100
		return &modelWatch{replies: lrumap.New[string, *replyWatch](maxJobs)}
	})
}

// answer records that a call was answered, which ends any outage.
func (w *modelWatch) answer(took time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.answered = time.Now()
	w.slowest = max(took, w.slowest-w.slowest/20)
	w.outage = nil
	w.since = time.Time{}
}

func (w *modelWatch) slowestAnswer() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.slowest
}

func (w *modelWatch) silentFor() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Since(w.answered)
}

func (w *modelWatch) markUsable() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.wasUsable = true
}

// outageTimeout returns the one of p that applies to the model.
func (w *modelWatch) outageTimeout(p OutageTimeouts) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.wasUsable {
		return p.Proven
	}
	return p.Unproven
}

// fail records an outage, and reports whether it is a new one.
func (w *modelWatch) fail(o *outage) (hasChanged bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	hasChanged = w.outage == nil
	w.outage = o
	if hasChanged {
		w.schedule()
	}
	return hasChanged
}

// schedule sets the time of the next probe.
func (w *modelWatch) schedule() {
	now := time.Now()
	if w.since.IsZero() || now.Sub(w.probeAt) > staleOutage {
		w.since = now
	}
	pause := min(max(now.Sub(w.since)/4, shortestPause), longestPause)
	w.probeAt = now.Add(max(pause, min(w.outage.askedPause, longestAskedPause)))
}

// claimProbe reports whether the caller is to see if an outage has ended.
func (w *modelWatch) claimProbe() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	isDue := w.outage != nil && !time.Now().Before(w.probeAt)
	if isDue {
		w.schedule()
	}
	return isDue
}

// recover lets calls through again, and reports whether they had been held back. A tiny
// call may pass a limit on tokens, so only a real one ends such an outage.
func (w *modelWatch) recover() (hasChanged bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	hasChanged = w.outage != nil
	if hasChanged && !w.outage.isRateLimit {
		w.since = time.Time{}
	}
	w.outage = nil
	return hasChanged
}

// check returns how long to wait for the model, or else 0 and why not to.
func (w *modelWatch) check(timeout time.Duration) (time.Duration, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	lasted := time.Since(w.since)
	switch {
	case w.outage == nil:
		return 0, nil
	case lasted >= timeout:
		return 0, w.outage.giveUp(lasted)
	}
	return max(min(time.Until(w.probeAt), timeout-lasted, longestPause), shortestPause), nil
}
