package worker

import (
	"context"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
)

// ClaimContent claims the content in the task's traits, unless another task has. It returns the claim that holds.
func (w *Work) ClaimContent(ctx context.Context) (*message.Claim, error) {
	return w.finder.Claim(ctx, &w.Ticket, w.Traits.Content, message.Claim{Task: w.ID, URL: w.URL})
}

// UpdateClaim changes the claim that ClaimContent has returned, as [store.Finder.UpdateClaim] does.
func (w *Work) UpdateClaim(ctx context.Context, change func(*message.Claim) bool) (*message.Claim, error) {
	return w.finder.UpdateClaim(ctx, w.Traits.Content, change)
}

// EndOf returns how another task of the job has ended, or nil if it has not.
func (w *Work) EndOf(ctx context.Context, task string) (*store.End, error) {
	return w.finder.EndOf(ctx, w.Job, task)
}

// HasBaseline reports whether there is an earlier job to compare this one with.
func (w *Work) HasBaseline() bool { return len(w.job.record.Since) > 0 }

// KeepScope has a start URL's links keep the scope of the page at url, wherever the task goes from there.
func (w *Work) KeepScope(url string) { w.step.ScopeAt = url }
