package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Claims are in the log beside the job's kept pages. So a power cut cannot keep a
// result and lose its claim, and they expire with the job.
func claimSubject(job, content string) string {
	return streams.TopicPage.Subject(job, "content-"+content)
}

// Claim stores own as the claim of a ticket's job to some content, unless there is one. It returns the claim that holds.
func (f *Finder) Claim(ctx context.Context, t *message.Ticket, content string, own message.Claim) (*message.Claim, error) {
	first, err := f.putFirst(ctx, t, claimSubject(t.Job, content), own)
	if first || err != nil {
		return &own, err
	}
	return f.UpdateClaim(ctx, content, func(*message.Claim) bool { return false })
}

// UpdateClaim changes a claim that exists, and returns it. change reports whether it has
// changed anything, and is called again if another writer gets in between.
func (f *Finder) UpdateClaim(ctx context.Context, content string, change func(*message.Claim) bool) (*message.Claim, error) {
	conn, subject := f.own.conn, claimSubject(f.own.job, content)
	for {
		claim, seq, err := f.loadClaim(ctx, subject)
		if err != nil || !change(claim) {
			return claim, err
		}
		msg, err := conn.Pack(ctx, subject, claim)
		if err != nil {
			return nil, err
		}
		if _, err := conn.PublishAfter(ctx, msg, seq); !errors.Is(err, streams.ErrConflict) {
			return claim, err
		}
	}
}

// loadClaim returns a claim with its place in the stream, which is 0 if only a segment has it.
func (f *Finder) loadClaim(ctx context.Context, subject string) (_ *message.Claim, seq uint64, _ error) {
	stored, err := f.own.conn.Last(ctx, subject)
	if stored != nil {
		seq = stored.Sequence
	} else if err == nil {
		stored, err = f.lastFolded(ctx, []*JobLog{f.own}, subject)
	}
	if stored == nil {
		return nil, 0, cmp.Or(err, fmt.Errorf("%s is missing from the log", subject))
	}
	claim, err := streams.Decode[message.Claim](ctx, f.own.conn, stored)
	return claim, seq, err
}

// An End is how a task has ended.
type End struct {
	Status tasks.Status
	message.Traits
}

// Holds reports whether the task has read a page with this content to the end, whether or not the job had a use for it.
func (e *End) Holds(content string) bool {
	return e.Content == content && (e.Status == tasks.StatusDone || e.Status == tasks.StatusSkipped)
}

// EndOf returns the end of a task, or of the one that has corrected its result. It is nil while there is no result.
func (f *Finder) EndOf(ctx context.Context, job, task string) (*End, error) {
	stored, err := f.latest(ctx, job, task, message.MaxCorrections)
	if stored == nil {
		return nil, err
	}
	var mark Mark
	mark.parse(stored.Header.Get(markHeader))
	return &End{mark.Status, traitsOf(stored.Header)}, nil
}
