package agentworker

import (
	"context"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func (t *task) newApprover() *approval.Approver {
	return approval.New(approval.Config{
		Job: t.Spec, Keys: t.Keys, Ledger: t.Work, Allowances: t.cfg.Allowances, Ask: t.askPerson, Screenshot: t.screenshotForPerson,
		StartURL: t.URL, InScope: t.Access.InScope, Floor: t.cfg.MinApprove,
		Warn: func(message string) { t.Emit(tasks.Event{Type: tasks.EventError, Message: message}) },
	})
}

// askPerson waits for a person, where there may be one.
func (t *task) askPerson(ctx context.Context, ask *tasks.Ask) (*tasks.Answer, error) {
	timeout := time.Duration(*t.Spec.AskTimeout)
	if t.cfg.Unattended || timeout == 0 {
		t.Emit(tasks.Event{Type: tasks.EventAsk, URL: ask.URL, Action: ask.Action, Message: ask.Message})
		if timeout == 0 {
			return nil, approval.Unanswered("ask_timeout is 0")
		}
		return nil, approval.Unanswered("an embedded run with no terminal waits for nobody")
	}
	ask.CanTakeOver = ask.Kind != tasks.AskApproval && t.cfg.OffersWindows && t.cfg.Browsers.CheckWindow() == nil
	answer, err := t.Ask(ctx, ask, timeout, t.session.YieldSlot)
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
