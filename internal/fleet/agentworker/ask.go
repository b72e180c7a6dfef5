package agentworker

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// newApprover returns an approver for the task. job has the rules that it goes by.
func (t *task) newApprover(job *tasks.Job) *approval.Approver {
	return approval.New(approval.Config{
		Job: job, Keys: t.Keys, Ledger: ledger{t.Work}, Allowances: t.cfg.Allowances, Ask: t.askPerson, Screenshot: t.screenshotForPerson,
		StartURL: t.URL, InScope: t.Access.InScope, Floor: t.cfg.MinApprove, Batch: t.batch(),
		Warn: func(message string) { t.Emit(tasks.Event{Type: tasks.EventError, Message: message}) },
	})
}

// newGate returns the gate for reading the task's page, or nil if nothing that is done to it needs approval or a record.
func (t *task) newGate() *gate {
	if !t.expandsAsUser() || t.Spec.Expand == tasks.ExpandNever && len(t.Spec.Actions) == 0 {
		return nil
	}
	approverAt := func(usual tasks.Approve) *approval.Approver {
		rules := &tasks.Job{Kind: tasks.KindAgent, Approve: cmp.Or(t.Spec.Approve, usual), Preapprove: t.Spec.Preapprove}
		return t.newApprover(rules.RaisedTo(t.cfg.MinApprove))
	}
	return &gate{actions: approverAt(tasks.ApproveNone), expansion: approverAt(tasks.ApproveSensitive)}
}

// A ledger records a task's writes.
type ledger struct{ *worker.Work }

// Commit refuses a write to a task that reads a page again, since the first reading has done it.
func (l ledger) Commit(ctx context.Context, action string) error {
	if l.IsReread() || l.Audits != "" {
		return tasks.Errorf(tasks.CodeActionFailed, "the page must be read again, and that would repeat a write: %.300s", action)
	}
	return l.Work.Commit(ctx, action)
}

// askTimeout returns how long the task waits for a person. Unless the job says otherwise, one that
// only reads waits only at a terminal, since a crawl could have a question for every page.
func (t *task) askTimeout() time.Duration {
	switch {
	case t.Spec.AskTimeout != nil:
		return time.Duration(*t.Spec.AskTimeout)
	case t.cfg.OffersWindows:
		return 10 * time.Minute
	}
	return 0
}

// askPerson waits for a person, where there may be one.
func (t *task) askPerson(ctx context.Context, ask *tasks.Ask) (*tasks.Answer, error) {
	timeout := t.askTimeout()
	if t.cfg.Unattended || timeout == 0 {
		t.Emit(tasks.Event{Type: tasks.EventAsk, URL: ask.URL, Action: ask.Action, Message: ask.Message})
		if timeout == 0 {
			return nil, approval.Unanswered("ask_timeout is 0")
		}
		return nil, approval.Unanswered("an embedded run with no terminal waits for nobody")
	}
	ask.CanTakeOver = ask.Kind != tasks.AskApproval && t.cfg.OffersWindows && t.cfg.Browsers.CheckWindow() == nil
	yieldSlot := func() {}
	if t.session != nil {
		yieldSlot = t.session.YieldSlot
	}
	ask.Row = t.Result.Row
	answer, err := t.Ask(ctx, ask, timeout, yieldSlot)
	if answer == nil && err == nil {
		err = approval.Unanswered(fmt.Sprintf("nobody answered within %s", timeout))
	}
	return answer, err
}

// screenshotForPerson returns a picture for a question, or nil if the page gives none at once.
func (t *task) screenshotForPerson(ctx context.Context) []byte {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	picture, _ := t.session.ViewportScreenshot(ctx, *t.Spec.ScreenshotQuality)
	return picture
}
