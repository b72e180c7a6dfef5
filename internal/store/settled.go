package store

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/trawlfleet/trawl/internal/store/message"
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
	return rs.FollowSettled(ctx, job, message.Position{}, func(m Mark, _ message.Position) error { return each(m) })
}

// FollowSettled is WalkSettled to the end of a job, for a reader who may have to go on another day.
// It passes each the results that come after a position, with their own. The order is the same
// whether or not the job has ended.
func (rs *Results) FollowSettled(
	ctx context.Context, job string, after message.Position, each func(Mark, message.Position) error,
) (*tasks.Summary, error) {
	s := &settler{after: after, each: each, unaudited: map[int]*message.Unaudited[Mark]{}}
	if after.Seq > 0 {
		if err := rs.replay(ctx, job, s); err != nil {
			return nil, err
		}
	}
	summary, err := rs.Walk(ctx, job, Walk{After: s.lastRead, Follow: true}, func(m Mark) (bool, error) { return false, s.add(m) })
	if err != nil {
		return summary, err
	}
	for _, unaudited := range s.unaudited {
		for _, recipe := range unaudited.Recipes() {
			s.left = append(s.left, unaudited.Take(recipe)...)
		}
	}
	s.at = message.Position{Seq: endOfJob}
	return summary, passOnUncorrected(ctx, summary, s.left, s.passOn)
}

// replay has s work out which results were held at the position from which it goes on. Only headers are read.
func (rs *Results) replay(ctx context.Context, job string, s *settler) error {
	record, err := rs.store.Jobs.Record(ctx, job)
	if record == nil {
		return cmp.Or(err, ErrNoJob)
	}
	if !record.Spec.NeedsModel() && s.after.Seq != endOfJob {
		s.lastRead = s.after.Seq // without recipes, none is ever held
		return nil
	}
	_, err = rs.Walk(ctx, job, Walk{Skim: true}, func(m Mark) (bool, error) {
		if m.Seq >= s.after.Seq {
			return true, nil
		}
		return false, s.add(m)
	})
	return err
}

// endOfJob is the Seq in the position of a result that only the end of its job has made final.
const endOfJob = math.MaxInt64

// A settler takes a job's results in the order of the log, and passes them on as they become final.
type settler struct {
	after message.Position
	each  func(Mark, message.Position) error

	// unaudited is by shard, since each part's dispatcher sees only its own audits.
	unaudited map[int]*message.Unaudited[Mark]
	left      []Mark // those in doubt, which may yet be corrected
	heldBytes int
	lastRead  uint64
	at        message.Position
}

func (s *settler) add(m Mark) error {
	if m.trust != nil && s.heldBytes+m.size() > maxHeldBytes {
		m.msg = nil
	}
	s.heldBytes += m.size()
	s.lastRead, s.at = m.Seq, message.Position{Seq: m.Seq}
	shard := m.log.conn.ShardNumber()
	if s.unaudited[shard] == nil {
		s.unaudited[shard] = &message.Unaudited[Mark]{}
	}
	cleared, doubted := s.unaudited[shard].Add(m.trust, m)
	s.left = append(s.left, doubted...)
	for _, m := range cleared {
		s.heldBytes -= m.size()
		if err := s.passOn(m); err != nil {
			return err
		}
	}
	return nil
}

func (s *settler) passOn(m Mark) error {
	s.at.Index++
	if !s.at.IsAfter(s.after) {
		return nil
	}
	return s.each(m, s.at)
}

// passOnUncorrected passes each those marks of an ended job that its record still has.
func passOnUncorrected(ctx context.Context, summary *tasks.Summary, marks []Mark, each func(Mark) error) error {
	slices.SortFunc(marks, func(a, b Mark) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, m := range marks {
		if len(summary.Doubts) > 0 {
			next, err := m.reread(ctx)
			if err != nil {
				return err
			}
			if next == nil || next.Sequence != m.at {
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
	return len(m.msg.Data)
}
