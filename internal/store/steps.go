package store

import (
	"context"
	"strconv"
	"time"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func stepSubject(t *message.Ticket) string {
	return streams.TopicStep.Subject(t.Job, t.ID, strconv.Itoa(t.Stage))
}

// PutStep stores what a worker has to tell the dispatcher of a ticket.
func (ts *Tickets) PutStep(ctx context.Context, t *message.Ticket, step message.Step) error {
	_, err := ts.conn.Shard(t.Shard).Write(ctx, stepSubject(t), step)
	return err
}

// StepOf returns what a worker last told the dispatcher of this stage of a task, or nil if none has.
func (f *Finder) StepOf(ctx context.Context, t *message.Ticket) (*message.Step, error) {
	return find[message.Step](ctx, f, t.Job, stepSubject(t))
}

// PutPage keeps the page of a ticket's task.
func (ts *Tickets) PutPage(ctx context.Context, t *message.Ticket, kept KeptPage) error {
	_, err := ts.conn.Shard(t.Shard).Write(ctx, streams.TopicPage.Subject(t.Job, t.ID), kept)
	return err
}

// PageOf returns the kept page of a task, or nil if it has none.
func (f *Finder) PageOf(ctx context.Context, job, task string) (*KeptPage, error) {
	return find[KeptPage](ctx, f, job, streams.TopicPage.Subject(job, task))
}

// A KeptPage is a page on its way to an agent worker, or kept for an audit.
type KeptPage struct {
	Source   *page.Source   `json:"source"`
	Tier     tasks.Tier     `json:"tier"`
	Fetched  time.Time      `json:"fetched"`
	Received time.Time      `json:"received,omitzero"`
	Elapsed  time.Duration  `json:"elapsed"` // how long the task has run so far
	Traits   message.Traits `json:"traits,omitzero"`
	// Captured is when the site served the page, if it came from an archive.
	Captured time.Time `json:"captured,omitzero"`
	// Sealed has the cookies that came with the page, which Source then lacks.
	Sealed []byte `json:"sealed,omitempty"`
}

// Abandon ends a task in the place of a worker that has gone silent with its ticket.
func (ts *Tickets) Abandon(ctx context.Context, t message.Ticket, cause error) (err error) {
	if t.Need == message.NeedSitemap {
		return ts.PutStep(ctx, &t, message.Step{End: message.FailedSitemap(t.URL, cause)})
	}
	if t.Audits != "" {
		return ts.PutStep(ctx, &t, message.Step{Audit: &message.AuditEnd{Failure: tasks.AsError(cause)}})
	}
	begun, err := ts.store.Intents.Of(ctx, &t)
	if err != nil {
		return err
	}
	result := message.NewResult(&t)
	result.Usage = t.Tries.Site.Spent
	result.Committed = begun != nil
	if result.Committed {
		cause = begun.Err()
	}
	result.Fail(cause)
	_, err = ts.store.Results.Put(ctx, result, NotesFor(&t))
	return err
}
