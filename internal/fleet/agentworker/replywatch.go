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
	mu        sync.Mutex
	precedent *knownGoodRequest      // the latest; nil until a reply has been usable
	suspects  map[string]bool        // the tasks that have failed since the model last made sense
	deposits  map[string]tasks.Usage // what tasks had spent when they were put off
	outage    *outage                // nil while the model is taken to make sense
	since     time.Time              // the start of the outage
	trialAt   time.Time
}

func (w *modelWatch) repliesTo(job string) *replyWatch {
	if known, ok := w.replies.Get(job); ok {
		return known
	}
	fresh := &replyWatch{suspects: map[string]bool{}, deposits: map[string]tasks.Usage{}}
	if known, ok, _ := w.replies.PeekOrAdd(job, fresh); ok {
		return known
	}
	return fresh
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
	return len(w.suspects) == 1 && w.precedent == nil
}

// failedFromTheStart reports whether the model has failed several tasks, and served none.
func (w *replyWatch) failedFromTheStart() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.suspects) > 1 && w.precedent == nil
}

func (w *replyWatch) latestPrecedent() *knownGoodRequest {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.precedent
}

func (w *replyWatch) isDown() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.outage != nil
}

// fail records an outage, and reports whether it is news.
func (w *replyWatch) fail(o *outage) (isNews bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	isNews = w.outage == nil
	w.outage = o
	if isNews {
		w.since = time.Now()
		w.trialAt = w.since.Add(shortestTrialPause)
	}
	return isNews
}

// recover records that the model makes sense, and reports whether that ends an outage. usable may be nil.
func (w *replyWatch) recover(usable *knownGoodRequest) (isNews bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if usable != nil {
		w.precedent = usable
	}
	clear(w.suspects)
	isNews = w.outage != nil
	w.outage = nil
	return isNews
}

// admit returns how long a task must wait for the model. If 0, the task either
// may go on, or gets the error that ends it.
func (w *replyWatch) admit(task string, patience time.Duration) (time.Duration, error) {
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
	case lasted >= patience:
		return 0, w.outage.giveUp(lasted)
	}
	// A task that comes during a trial must not sleep until the next, for this one may succeed.
	return min(untilTrial, patience-lasted, max(lasted/8, shortestPause), longestPause), nil
}

// deposit keeps what a task has spent, which is otherwise lost when it is put off.
func (w *replyWatch) deposit(task string, spent tasks.Usage) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if spent.Calls > 0 && len(w.deposits) < maxTracked {
		spent.Add(w.deposits[task])
		w.deposits[task] = spent
	}
}

// withdraw returns a task's deposit, if it has one.
func (w *replyWatch) withdraw(task string) tasks.Usage {
	w.mu.Lock()
	defer w.mu.Unlock()
	spent := w.deposits[task]
	delete(w.deposits, task)
	return spent
}
