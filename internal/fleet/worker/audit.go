package worker

import (
	"context"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// ReadBy reports that a recipe has read or skipped the task's page.
func (w *Work) ReadBy(recipe string) { w.trust.ReadBy = recipe }

// keptPages is how many of a job's first pages are kept if a recipe reads them.
// A small job's last audit then costs its site no request.
const keptPages = 50

// keepsPage reports whether the task's page is to be stored for an audit.
func (w *Work) keepsPage() bool {
	return w.trust.ReadBy != "" && w.Position < keptPages && w.Page != nil && w.step.Next == ""
}

// Vouch reports that a recipe has passed an audit on the task's page.
func (w *Work) Vouch(recipe string) {
	// A job that is reading pages again has doubts that a later audit must not lift.
	if !w.IsReread() {
		w.trust.Vouches = recipe
	}
}

// Retire reports a recipe that has gone out of use. The pages that it has read
// since its last passed audit are read again, and so are any that it yet reads.
func (w *Work) Retire(d tasks.Doubt) {
	w.step.Doubt, w.trust.Retires = &d, d.Recipe
}

// Suspect ends an audit with a doubt of a recipe that is still in use. The pages
// that it has read since its last passed audit are read again.
func (w *Work) Suspect(d tasks.Doubt) { w.step.Doubt = &d }

// EndAudit ends an audit after which no other is needed.
func (w *Work) EndAudit() { w.trust.Vouches = w.Audits }

// finalTrust returns what the task's result says about a recipe, or nil if it says nothing.
func (w *Work) finalTrust() *message.Trust {
	trust := w.trust
	if trust == (message.Trust{}) {
		return nil
	}
	trust.Fetched = w.Fetched.UnixMilli()
	if trust.ReadBy != "" {
		trust.Fetched = w.servedBy().UnixMilli()
		trust.Kept = w.keepsPage()
	}
	return &trust
}

// Doubted returns the result that the task is to replace. It is nil in a retry, since the earlier job has it.
func (w *Work) Doubted(ctx context.Context) (*tasks.Result, error) {
	return w.finder.Result(ctx, w.Job, w.Corrects)
}
