package pipeline

import (
	"context"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/page/chunk"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// fetchEarlierChunks completes the earlier result, if the job has chunks to compare with its own.
func (t *Task) fetchEarlierChunks(ctx context.Context) error {
	if t.earlier == nil || !t.Spec.Wants(tasks.FormatChunks) {
		return nil
	}
	return t.earlier.Fetch(ctx)
}

// deliverChunks puts the chunks of p into the result.
func (t *Task) deliverChunks(p *page.Page) (err error) {
	opts := chunk.Options{MaxTokens: t.Spec.ChunkLimit(), Page: t.Result.URL, Mask: t.Keys.All.Text}
	if t.reusable {
		opts.Earlier = t.earlier.Chunks
	}
	t.Result.Chunks, err = p.Chunks(*t.Spec.MainContent, opts)
	return err
}

// noteRemovedChunks lists the earlier job's chunks that the result does not have.
func (t *Task) noteRemovedChunks(ctx context.Context) error {
	if t.earlier == nil || !t.Spec.Wants(tasks.FormatChunks) {
		return nil
	}
	if err := t.earlier.Fetch(ctx); err != nil {
		return err
	}
	t.Result.NoteRemovedChunks(t.earlier.Chunks)
	return nil
}
