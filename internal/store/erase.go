package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// ErrInUse means that a job cannot be erased yet.
var ErrInUse = errors.New("the job is in use")

// Erase removes a job that has ended, as its expiry would, with the inputs that no other job or schedule has.
// It only purges, so it works in a full store. If it is cut short, a second call finishes it.
func (e *Expiry) Erase(ctx context.Context, id string) error {
	if !tasks.ValidID(id) {
		return ErrNoJob
	}
	if err := e.checkUnused(ctx, id); err != nil {
		return err
	}
	footprints, err := e.footprintsOf(ctx, id)
	if err != nil {
		return err
	}
	if len(footprints) == 0 {
		return ErrNoJob
	}
	purge, err := e.BeginPurge(ctx)
	if err != nil {
		return err
	}
	var shared []string
	var lastSent time.Time
	for _, d := range footprints {
		if err := purge.Unlist(ctx, d); err != nil {
			return err
		}
		shared = append(shared, d.Objects...)
		lastSent = slices.MaxFunc([]time.Time{lastSent, d.Summary.Submitted}, time.Time.Compare)
	}
	if err := e.eraseShared(ctx, purge, shared, lastSent); err != nil {
		return err
	}
	for _, d := range footprints {
		if err := purge.Remove(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

func (e *Expiry) checkUnused(ctx context.Context, id string) error {
	running, err := e.store.Jobs.Running(ctx)
	if err != nil {
		return err
	}
	for _, other := range running {
		record, err := e.store.Jobs.Record(ctx, other)
		switch {
		case err != nil:
			return err
		case other == id:
			return fmt.Errorf("%w, since it is running; cancel it first", ErrInUse)
		case record != nil && slices.Contains(record.BuildsOn(), id):
			return fmt.Errorf("%w, since the running job %s builds on it; wait for that, or cancel it", ErrInUse, other)
		}
	}
	summary := &tasks.Summary{Job: id}
	if err := e.store.Deliveries.Report(ctx, summary); err != nil {
		return err
	}
	if summary.HasPendingDelivery() {
		return fmt.Errorf("%w, since a destination waits for its results; wait for that, or cancel the delivery", ErrInUse)
	}
	return nil
}

// footprintsOf returns that of the submission which started the job id, and those of any that repeated it.
func (e *Expiry) footprintsOf(ctx context.Context, id string) (footprints []*Footprint, err error) {
	var receipts []uint64
	err = eachOf(ctx, e.conn, streams.TopicVerdict, func(receipt string, v *message.Verdict) {
		if number, err := strconv.ParseUint(receipt, 10, 64); err == nil && v.Job == id {
			receipts = append(receipts, number)
		}
	})
	if err != nil {
		return nil, err
	}
	for _, receipt := range receipts {
		d, err := e.Footprint(ctx, receipt)
		if err != nil {
			return nil, err
		}
		if d == nil {
			return nil, fmt.Errorf("%w, since it is running; cancel it first", ErrInUse)
		}
		footprints = append(footprints, d)
	}
	return footprints, nil
}

// eraseShared spares an input that has been sent again since lastSent, for a job that may be yet to come.
func (e *Expiry) eraseShared(ctx context.Context, purge *Purge, names []string, lastSent time.Time) error {
	if len(names) == 0 {
		return nil
	}
	schedules, err := e.store.Schedules.List(ctx)
	if err != nil {
		return err
	}
	unused := map[string]bool{}
	for _, name := range names {
		unused[name] = !slices.ContainsFunc(schedules, func(s *message.Schedule) bool { return slices.Contains(s.Inputs, name) })
	}
	err = eachOf(ctx, e.conn, streams.TopicJob, func(_ string, other *message.JobRecord) {
		for _, name := range inputsOf(other) {
			delete(unused, name)
		}
	})
	if err != nil {
		return err
	}
	return purge.RemoveShared(ctx, func(name string, sent time.Time) bool { return unused[name] && !sent.After(lastSent) })
}

// eachOf passes each the messages that the log has on a topic with one token, and that token. It leaves out those that cannot be read.
func eachOf[T any](ctx context.Context, conn *streams.Conn, topic streams.Topic, each func(token string, v *T)) error {
	end, err := conn.Last(ctx, topic.Subject("*"))
	if end == nil {
		return err
	}
	return conn.Scan(ctx, []string{topic.Subject("*")}, 1, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) (bool, error) {
		_, tokens := streams.SplitSubject(msg.Subject())
		if v := new(T); conn.Unpack(ctx, msg.Headers(), msg.Data(), v) == nil {
			each(tokens[0], v)
		}
		return meta.Sequence.Stream >= end.Sequence || meta.NumPending == 0, ctx.Err()
	})
}
