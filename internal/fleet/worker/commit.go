package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

// attemptID tells this worker's turn at the task from any other's, and sorts by time.
func (w *Work) attemptID() string {
	w.attemptOnce.Do(func() { w.attempt = time.Now().UTC().Format("20060102T150405") + "-" + rand.Text()[:6] })
	return w.attempt
}

// Commit records that the task is about to do what must not be done twice. From
// then on no other worker runs it. It fails if another has got there first.
func (w *Work) Commit(ctx context.Context, action string) error {
	if err := w.store.Intents.Put(ctx, &w.Ticket, w.attemptID(), action); err != nil {
		return err
	}
	w.committed.Store(true)
	// A worker that was frozen may wake to a task that another has ended.
	hasEnded, err := w.finder.HasResult(ctx, w.Job, w.ID)
	if hasEnded {
		return errors.New("the task has ended elsewhere")
	}
	return err
}

// Committed reports whether Commit has succeeded. Such a task cannot be postponed or run again.
func (w *Work) Committed() bool { return w.committed.Load() }

// BeginLogin records that the task is about to send the job's password to a site.
// One task tries it first, and the others wait, so that a wrong one is sent once.
func (w *Work) BeginLogin(ctx context.Context, site string) error {
	return w.store.Intents.BeginLogin(ctx, &w.Ticket, site)
}

// EndLogin records whether a site has taken the password.
func (w *Work) EndLogin(ctx context.Context, site string, accepted bool) error {
	return w.store.Intents.EndLogin(ctx, &w.Ticket, site, accepted)
}
