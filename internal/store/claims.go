package store

import (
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

// Claim stores own as the job's claim to some content, unless there is one. It returns the claim that holds.
func (rs *Results) Claim(ctx context.Context, job, content string, own message.Claim) (*message.Claim, error) {
	first, err := rs.conn.WriteOnce(ctx, claimSubject(job, content), own)
	if first || err != nil {
		return &own, err
	}
	return rs.UpdateClaim(ctx, job, content, func(*message.Claim) bool { return false })
}

// UpdateClaim changes a claim that exists, and returns it. change reports whether it has
// changed anything, and is called again if another writer gets in between.
func (rs *Results) UpdateClaim(ctx context.Context, job, content string, change func(*message.Claim) bool) (*message.Claim, error) {
	subject := claimSubject(job, content)
	for {
		stored, err := rs.conn.Last(ctx, subject)
		if err != nil {
			return nil, err
		}
		if stored == nil {
			return nil, fmt.Errorf("%s is missing from the log", subject)
		}
		claim := &message.Claim{}
		if err := rs.conn.Unpack(ctx, stored.Header, stored.Data, claim); err != nil {
			return nil, fmt.Errorf("read %s: %w", subject, err)
		}
		if !change(claim) {
			return claim, nil
		}
		msg, err := rs.conn.Pack(ctx, subject, claim)
		if err != nil {
			return nil, err
		}
		if _, err := rs.conn.PublishAfter(ctx, msg, stored.Sequence); !errors.Is(err, streams.ErrConflict) {
			return claim, err
		}
	}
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
func (rs *Results) EndOf(ctx context.Context, job, task string) (*End, error) {
	stored, err := rs.latest(ctx, job, task, message.MaxCorrections)
	if stored == nil {
		return nil, err
	}
	var mark Mark
	mark.parse(stored.Header.Get(markHeader))
	return &End{mark.Status, traitsOf(stored.Header)}, nil
}
