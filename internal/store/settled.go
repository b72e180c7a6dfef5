package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxHeldBytes bounds the results that a follower keeps in memory while they may
// yet be corrected. It reads the others from the log again.
const maxHeldBytes = 8 << 20

// WalkSettled is Walk from the start of the record, for a reader who cannot take
// a result back. While it follows a running job, it holds a recipe's result until an
// audit has vouched for it or the job has ended, and passes over one that has been corrected.
func (rs *Results) WalkSettled(ctx context.Context, job string, follow bool, each func(Mark) error) (*tasks.Summary, error) {
	summary, err := rs.store.Jobs.Status(ctx, job)
	if err != nil {
		return nil, err
	}
	if !follow || summary.Status != tasks.StatusRunning {
		return rs.Walk(ctx, job, Walk{}, func(m Mark) (bool, error) { return false, each(m) })
	}

	var unaudited message.Unaudited[Mark]
	var left []Mark
	heldBytes := 0
	summary, err = rs.Walk(ctx, job, Walk{Follow: true}, func(m Mark) (bool, error) {
		if m.trust != nil && heldBytes+m.size() > maxHeldBytes {
			m.msg = nil
		}
		heldBytes += m.size()
		cleared, doubted := unaudited.Add(m.trust, m)
		left = append(left, doubted...)
		for _, m := range cleared {
			heldBytes -= m.size()
			if err := each(m); err != nil {
				return false, err
			}
		}
		return false, nil
	})
	if err != nil {
		return summary, err
	}
	for _, recipe := range unaudited.Recipes() {
		left = append(left, unaudited.Take(recipe)...)
	}
	return summary, rs.passOnUncorrected(ctx, summary, left, each)
}

// passOnUncorrected passes each those marks of an ended job that its record still has.
func (rs *Results) passOnUncorrected(ctx context.Context, summary *tasks.Summary, marks []Mark, each func(Mark) error) error {
	slices.SortFunc(marks, func(a, b Mark) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, m := range marks {
		if len(summary.Doubts) > 0 {
			next, err := rs.conn.Next(ctx, rs.conn.Log, streams.TopicOut.Subject(summary.Job, "*"), m.Seq)
			if err != nil {
				return err
			}
			if next == nil || next.Sequence != m.Seq {
				continue
			}
		}
		if err := each(m); err != nil {
			return err
		}
	}
	return nil
}

func (m Mark) size() int {
	if m.msg == nil {
		return 0
	}
	return len(m.msg.Data())
}
