package worker

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// waitingReportInterval is how often a waiting task says so again, for a dispatcher that has taken over.
const waitingReportInterval = 15 * time.Second

// Ask stores a question for a person, and waits for the answer for up to
// timeout. It returns nil if there is none by then. The wait does not count
// against the task's time. onRelease is called if the task has given up its slot.
func (w *Work) Ask(ctx context.Context, ask *tasks.Ask, timeout time.Duration, onRelease func()) (*tasks.Answer, error) {
	defer stopwatch.Pause(ctx)()
	ask.ID, ask.Job, ask.Task = strings.ToLower(rand.Text()[:10]), w.Job, w.ID
	ask.Expires = time.Now().Add(timeout).UTC()
	question, err := w.store.Asks.Post(ctx, &w.Ticket, ask)
	if err != nil {
		return nil, err
	}
	defer question.Withdraw(ctx)
	w.Emit(tasks.Event{Type: tasks.EventAsk, URL: ask.URL, Ask: ask.ID, Action: ask.Action, Message: ask.Message})

	for {
		if err := w.ReleaseSlot(ctx, onRelease); err != nil {
			return nil, err
		}
		answer, err := question.Wait(ctx, min(waitingReportInterval, time.Until(ask.Expires)))
		if answer != nil || err != nil || !time.Now().Before(ask.Expires) {
			return answer, err
		}
	}
}

// ReleaseSlot gives up the task's slot and its place in its domain's window, if the
// worker has room for one more that waits, and then calls onRelease. Repeat it during a long wait.
func (w *Work) ReleaseSlot(ctx context.Context, onRelease func()) error {
	if !w.server.releaseSlot(w) {
		return nil
	}
	onRelease()
	return w.store.Tickets.PutStep(ctx, &w.Ticket, message.Step{WaitingForHuman: true})
}
