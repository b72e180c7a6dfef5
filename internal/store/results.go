package store

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Notes are what is stored with a result, besides what users read. The zero Notes are for shard 0.
type Notes struct {
	Shard int
	// Cursor is a place in that shard's log at which the task had no result yet.
	Cursor uint64
	Trust  *message.Trust
	Traits message.Traits
}

// NotesFor returns those of a result for a ticket that has nothing to do with a recipe or with other pages.
func NotesFor(t *message.Ticket) Notes { return Notes{Shard: t.Shard, Cursor: t.Cursor} }

// Put stores a task's result unless it has one, and reports whether it did.
func (rs *Results) Put(ctx context.Context, r *tasks.Result, notes Notes) (first bool, err error) {
	if r.FetchedAt.IsZero() {
		r.FetchedAt = time.Now()
	}
	r.FetchedAt = r.FetchedAt.UTC().Truncate(time.Second)
	msg, err := rs.conn.Pack(ctx, streams.TopicOut.Subject(r.Job, r.Task), r)
	if err != nil {
		return false, err
	}
	msg.Header.Set(markHeader, markOf(r))
	if notes.Trust != nil {
		header, _ := json.Marshal(notes.Trust) // strings and a number always encode
		msg.Header.Set(trustHeader, string(header))
	}
	if notes.Cursor != 0 {
		msg.Header.Set(cursorHeader, strconv.FormatUint(notes.Cursor, 10))
	}
	setTraits(msg.Header, notes.Traits)
	first, err = rs.conn.Shard(notes.Shard).PublishOnce(ctx, msg)
	if first {
		rs.store.observer.Stored(r)
	}
	return first, err
}

// cursorHeader holds the Cursor of a result's [Notes].
const cursorHeader = "Trawl-Cursor"

// cursorOf returns 0 for a message that has none.
func cursorOf(header nats.Header) uint64 {
	text := header.Get(cursorHeader)
	if text == "" {
		return 0
	}
	cursor, _ := strconv.ParseUint(text, 10, 64)
	return cursor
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
	return rs.store.newFinder().Result(ctx, job, task)
}

// Result is [Results.Get].
func (f *Finder) Result(ctx context.Context, job, task string) (*tasks.Result, error) {
	if !tasks.ValidID(job) || !tasks.ValidID(task) || task == tasks.SummaryToken {
		return nil, nil
	}
	r, err := find[tasks.Result](ctx, f, job, streams.TopicOut.Subject(job, task))
	if r == nil {
		return nil, err
	}
	return r, f.store.Conn.RestoreFields(ctx, &r.Blobs, r)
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

// HasResult reports whether a task has a result, or had one that was corrected.
func (f *Finder) HasResult(ctx context.Context, job, task string) (bool, error) {
	stored, err := f.latest(ctx, job, task, message.MaxCorrections)
	return stored != nil, err
}

// latest returns a task's stored result, or else the one that has replaced it
// within so many corrections. It is nil if there is none.
func (f *Finder) latest(ctx context.Context, job, task string, corrections int) (*logged, error) {
	for range corrections + 1 {
		stored, err := f.last(ctx, job, streams.TopicOut.Subject(job, task))
		if stored != nil || err != nil {
			return stored, err
		}
		task = message.CorrectionID(task)
	}
	return nil, nil
}
