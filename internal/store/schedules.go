package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const keySchedule = "schedule." // + a digest of its name

// ErrNoSchedule means that no schedule has the name that was asked for.
var ErrNoSchedule = errors.New("no such schedule")

func scheduleKey(name string) string {
	return fmt.Sprintf("%s%x", keySchedule, sha256.Sum256([]byte(name)))
}

// Get returns the schedule of a name, or [ErrNoSchedule].
func (s *Schedules) Get(ctx context.Context, name string) (*message.Schedule, error) {
	schedule, revision, err := streams.Load[message.Schedule](ctx, s.conn, scheduleKey(name))
	if revision == 0 || err != nil {
		return nil, cmp.Or(err, ErrNoSchedule)
	}
	return &schedule, nil
}

// List returns the schedules, by name.
func (s *Schedules) List(ctx context.Context) ([]*message.Schedule, error) {
	all, err := streams.LoadAll[message.Schedule](ctx, s.conn, keySchedule)
	slices.SortFunc(all, func(a, b *message.Schedule) int { return cmp.Compare(a.Name, b.Name) })
	return all, err
}

// Count returns how many schedules there are.
func (s *Schedules) Count(ctx context.Context) (int, error) {
	keys, err := s.conn.Bucket(s.conn.State, keySchedule).Keys(ctx)
	return len(keys), err
}

// Watch is [streams.Watch] for the schedules.
func (s *Schedules) Watch(ctx context.Context, out chan<- map[string]*message.Schedule) error {
	return streams.Watch(ctx, s.conn, keySchedule, out)
}

// Put applies change to the schedule of a name, which is empty if there is none, and returns the outcome.
// change may be called more than once.
func (s *Schedules) Put(ctx context.Context, name string, change func(*message.Schedule) error) (changed *message.Schedule, err error) {
	err = streams.Update(ctx, s.conn, scheduleKey(name), func(schedule *message.Schedule) error {
		changed = schedule
		return change(schedule)
	})
	if err != nil {
		return nil, err
	}
	return changed, nil
}

// Update is Put for a schedule that must be there.
func (s *Schedules) Update(ctx context.Context, name string, change func(*message.Schedule) error) (*message.Schedule, error) {
	return s.Put(ctx, name, func(schedule *message.Schedule) error {
		if schedule.Name == "" {
			return ErrNoSchedule
		}
		return change(schedule)
	})
}

// Remove forgets a schedule. A run that is going goes on, and the blobs are left to expire.
func (s *Schedules) Remove(ctx context.Context, name string) error {
	if _, err := s.Get(ctx, name); err != nil {
		return err
	}
	return s.conn.StateBucket().Update(ctx, scheduleKey(name), func([]byte) ([]byte, error) { return nil, nil })
}

// PutJob stores the submission of a schedule, and returns the name of its blob.
func (s *Schedules) PutJob(ctx context.Context, submission []byte) (object string, err error) {
	return s.conn.PutBlob(ctx, tasks.SubmitSubject, submission)
}

// Job returns a schedule's job as it was written.
func (s *Schedules) Job(ctx context.Context, schedule *message.Schedule) (tasks.Job, error) {
	data, err := s.conn.GetObject(ctx, schedule.JobObject)
	if err != nil {
		return tasks.Job{}, fmt.Errorf("read the job of the schedule %q: %w", schedule.Name, err)
	}
	return tasks.ParseJob(data)
}
