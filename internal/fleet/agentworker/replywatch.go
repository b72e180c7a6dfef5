package agentworker

import (
	"sync"
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// While replies are unusable, one task at a time is let through as a trial. Such a
	// model may charge for every reply, so the pause between trials grows, within these.
	shortestTrialPause, longestTrialPause = 2 * time.Second, 5 * time.Minute
	// maxTracked bounds the tasks that a replyWatch remembers.
	maxTracked = 10_000
)

// A replyWatch is what a worker knows of whether a model's replies to one job
// make sense. Each job has its own, so that one with an impossible schema holds up no other.
type replyWatch struct {
	mu         sync.Mutex
	knownGood  *knownGoodRequest      // the latest request with a usable reply, or nil
	suspects   map[string]bool        // the tasks that have failed since the model last made sense
	savedUsage map[string]tasks.Usage // what tasks had spent when they were postponed
	outage     *outage                // nil while the model is taken to make sense
	since      time.Time              // the start of the outage
	trialAt    time.Time
}

func (w *modelWatch) repliesTo(job string) *replyWatch {
	return w.replies.GetOrCreate(job, func() *replyWatch {
		return &replyWatch{suspects: map[string]bool{}, savedUsage: map[string]tasks.Usage{}}
	})
}

// suspect records that a task got an unusable reply, and reports whether it had before.
func (w *replyWatch) suspect(task string) (hadFailed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	hadFailed = w.suspects[task]
	if len(w.suspects) < maxTracked {
		w.suspects[task] = true
	}
	return hadFailed
}

// isAlone reports whether the model has failed one task, and nothing else is known of it.
func (w *replyWatch) isAlone() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.suspects) == 1 && w.knownGood == nil
}

// failedFromTheStart reports whether the model has failed several tasks, and served none.
func (w *replyWatch) failedFromTheStart() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.suspects) > 1 && w.knownGood == nil
}

func (w *replyWatch) latestKnownGood() *knownGoodRequest {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.knownGood
}

func (w *replyWatch) isDown() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.outage != nil
}

// fail records an outage, and reports whether it is a new one.
func (w *replyWatch) fail(o *outage) (hasChanged bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	hasChanged = w.outage == nil
	w.outage = o
	if hasChanged {
		w.since = time.Now()
		w.trialAt = w.since.Add(shortestTrialPause)
	}
	return hasChanged
}

// recover records that the model makes sense, and reports whether that ends an outage. usable may be nil.
func (w *replyWatch) recover(usable *knownGoodRequest) (hasChanged bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if usable != nil {
		w.knownGood = usable
	}
	clear(w.suspects)
	hasChanged = w.outage != nil
	w.outage = nil
	return hasChanged
}

// admit returns how long a task must wait for the model. If 0, the task either
// may go on, or gets the error that ends it.
func (w *replyWatch) admit(task string, timeout time.Duration) (time.Duration, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.outage == nil {
		return 0, nil
	}
	now := time.Now()
	if now.Sub(w.trialAt) > staleOutage {
		w.since = now
	}
	lasted := now.Sub(w.since)
	untilTrial := w.trialAt.Sub(now)
	if w.suspects[task] {
		untilTrial += shortestPause // a page that has not failed makes the better trial
	}

	switch {
	case untilTrial <= 0:
		w.trialAt = now.Add(min(max(lasted/2, shortestTrialPause), longestTrialPause))
		return 0, nil
	case lasted >= timeout:
		return 0, w.outage.giveUp(lasted)
	}
	// A task that comes during a trial must not sleep until the next, for this one may succeed.
	return min(untilTrial, timeout-lasted, max(lasted/8, shortestPause), longestPause), nil
}

// saveUsage keeps what a task has spent, which is otherwise lost when it is postponed.
func (w *replyWatch) saveUsage(task string, spent tasks.Usage) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if spent.Calls > 0 && len(w.savedUsage) < maxTracked {
		spent.Add(w.savedUsage[task])
		w.savedUsage[task] = spent
	}
}

// takeUsage returns and forgets what saveUsage has kept for a task.
func (w *replyWatch) takeUsage(task string) tasks.Usage {
	w.mu.Lock()
	defer w.mu.Unlock()
	spent := w.savedUsage[task]
	delete(w.savedUsage, task)
	return spent
}
