package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxHeldBytes bounds the results that a follower keeps in memory while they may
// yet be corrected. It reads the others from the log again.
const maxHeldBytes = 8 << 20

// WalkSettled is Walk from the start of the record, for a reader who cannot take
// a result back. While it follows a running job, it holds a recipe's result until an
// audit has vouched for it or the job has ended, and passes over one that has been corrected.
func (q *Queue) WalkSettled(ctx context.Context, job string, follow bool, each func(Mark) error) (*tasks.Summary, error) {
	summary, err := q.Status(ctx, job)
	if err != nil {
		return nil, err
	}
	if !follow || summary.Status != tasks.StatusRunning {
		return q.Walk(ctx, job, Walk{}, func(m Mark) (bool, error) { return false, each(m) })
	}

	var stretches Stretches[Mark]
	var left []Mark
	heldBytes := 0
	summary, err = q.Walk(ctx, job, Walk{Follow: true}, func(m Mark) (bool, error) {
		if m.standing != nil && heldBytes+m.size() > maxHeldBytes {
			m.msg = nil
		}
		heldBytes += m.size()
		cleared, doubted := stretches.Add(m.standing, m)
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
	for _, recipe := range stretches.Recipes() {
		left = append(left, stretches.Take(recipe)...)
	}
	return summary, q.passOnUncorrected(ctx, summary, left, each)
}

// passOnUncorrected passes each those marks of an ended job that its record still has.
func (q *Queue) passOnUncorrected(ctx context.Context, summary *tasks.Summary, marks []Mark, each func(Mark) error) error {
	slices.SortFunc(marks, func(a, b Mark) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, m := range marks {
		if len(summary.Doubts) > 0 {
			next, err := q.next(ctx, q.log, topicOut.subject(summary.Job, "*"), m.Seq)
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
