package worker

import (
	"context"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// fillInRow makes Spec the job as it is for the task's row, if it has one.
func (w *Work) fillInRow() error {
	if w.Row == nil {
		return nil
	}
	filled, err := w.Spec.ForRow(w.Row)
	if err == nil {
		w.Spec = filled
	}
	return err
}

// ResumeRows tells the dispatcher that a person wants the job's rows to go on.
func (w *Work) ResumeRows(ctx context.Context) error {
	return w.store.Tickets.PutStep(ctx, &w.Ticket, message.Step{ResumesRows: true})
}

// markUnknownRow has the result of an agent's row say so if it was cut short after a write.
// Under the cause's own code, it would look like a row that can safely be entered again.
func (w *Work) markUnknownRow() {
	r := w.Result
	if w.Row == nil || w.Spec.Kind != tasks.KindAgent || !r.Committed || r.Error == nil {
		return
	}
	switch r.Error.Code {
	case tasks.CodeOutcomeUnknown, tasks.CodeGaveUp, tasks.CodeDenied, tasks.CodeNoMatch: // the agent has seen how the write went
	default:
		r.Fail(tasks.Errorf(tasks.CodeOutcomeUnknown, "a write was sent for this row, so look at the site before you enter it again; "+
			"it then ended with %s: %s", r.Error.Code, r.Error.Message))
	}
}
