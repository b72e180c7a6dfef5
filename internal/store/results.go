package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Put stores a task's result unless it has one, and reports whether it did.
func (rs *Results) Put(ctx context.Context, r *tasks.Result) (first bool, err error) {
	return rs.PutWith(ctx, r, nil, message.Traits{})
}

// PutWith is Put for a result that may have to do with a recipe, or with other pages.
func (rs *Results) PutWith(ctx context.Context, r *tasks.Result, trust *message.Trust, traits message.Traits) (first bool, err error) {
	if r.FetchedAt.IsZero() {
		r.FetchedAt = time.Now()
	}
	r.FetchedAt = r.FetchedAt.UTC().Truncate(time.Second)
	msg, err := rs.conn.Pack(ctx, streams.TopicOut.Subject(r.Job, r.Task), r)
	if err != nil {
		return false, err
	}
	msg.Header.Set(markHeader, markOf(r))
	if trust != nil {
		header, _ := json.Marshal(trust) // strings and a number always encode
		msg.Header.Set(trustHeader, string(header))
	}
	setTraits(msg.Header, traits)
	first, err = rs.conn.PublishOnce(ctx, msg)
	if first {
		rs.store.observer.Stored(r)
	}
	return first, err
}

// trustHeader holds a result's [message.Trust] as JSON.
const trustHeader = "Trawl-Standing"

// trustOf returns nil for a result that has nothing to do with any recipe.
func trustOf(header nats.Header) (s *message.Trust) {
	if text := header.Get(trustHeader); text == "" || json.Unmarshal([]byte(text), &s) != nil {
		return nil
	}
	return s
}

// traitsHeader holds a result's [message.Traits] as JSON.
const traitsHeader = "Trawl-Traits"

func setTraits(header nats.Header, traits message.Traits) {
	if traits != (message.Traits{}) {
		text, _ := json.Marshal(traits) // strings and booleans always encode
		header.Set(traitsHeader, string(text))
	}
}

// traitsOf returns the zero Traits for a result that was stored without any.
func traitsOf(header nats.Header) (traits message.Traits) {
	if text := header.Get(traitsHeader); text == "" || streams.Unmarshal([]byte(text), &traits) != nil {
		return message.Traits{}
	}
	return traits
}

// Get returns a task's result, whole, or nil if it has none.
func (rs *Results) Get(ctx context.Context, job, task string) (*tasks.Result, error) {
	if !tasks.ValidID(job) || !tasks.ValidID(task) || task == tasks.SummaryToken {
		return nil, nil
	}
	r, err := streams.Read[tasks.Result](ctx, rs.conn, streams.TopicOut.Subject(job, task))
	if r == nil {
		return nil, err
	}
	return r, rs.conn.RestoreFields(ctx, &r.Blobs, r)
}

// Each passes a job's stored results to each, whole and in the order of
// [Results.WalkSettled], and returns its summary. With follow it waits for the job to end.
func (rs *Results) Each(ctx context.Context, job string, follow bool, each func(*tasks.Result) error) (*tasks.Summary, error) {
	return rs.WalkSettled(ctx, job, follow, func(m Mark) error {
		r, err := rs.Read(ctx, job, m)
		if err != nil {
			return err
		}
		return each(r)
	})
}

// Has reports whether a task has a result, or had one that was corrected.
func (rs *Results) Has(ctx context.Context, job, task string) (bool, error) {
	stored, err := rs.latest(ctx, job, task, message.MaxCorrections)
	return stored != nil, err
}

// latest returns a task's stored result, or else the one that has replaced it
// within so many corrections. It is nil if there is none.
func (rs *Results) latest(ctx context.Context, job, task string, corrections int) (*jetstream.RawStreamMsg, error) {
	for range corrections + 1 {
		stored, err := rs.conn.Last(ctx, streams.TopicOut.Subject(job, task))
		if stored != nil || err != nil {
			return stored, err
		}
		task = message.CorrectionID(task)
	}
	return nil, nil
}

// Remove takes a result that has been corrected out of its job's record.
func (rs *Results) Remove(ctx context.Context, job, task string) error {
	return rs.conn.Purge(ctx, streams.TopicOut.Subject(job, task))
}
