package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/cespare/xxhash/v2"
	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/store/streams"
)

// An entry that is too large for one message is split, and not moved to the
// object store, so that it stays in the stream whose inputs it describes.
const (
	partHeader = "Trawl-Part" // the part's index
	moreHeader = "Trawl-More" // present on all parts but the last
)

// ErrOtherJournal means that a journal does not have the entry after which it was to be read.
var ErrOtherJournal = errors.New("the journal is not the one that was saved")

// A Journal is the list of the dispatcher's decisions about one part of a job.
type Journal struct {
	log     *JobLog
	subject string
	last    uint64 // the last message, which may be of an entry that a crash cut short
	place   Place
}

// A Place is the end of an entry. The zero Place is the start of a journal.
type Place struct {
	Seq uint64 `json:"seq"`
	// Sum tells the entry from another that has taken its place, after a server lost its last writes.
	Sum uint64 `json:"sum"`
}

// OpenJournal passes each whole entry after a place to replay, and returns the journal ready for more.
func (l *JobLog) OpenJournal(ctx context.Context, after Place, replay func(entry []byte, end Place) error) (*Journal, error) {
	j := &Journal{log: l, subject: l.filter(streams.TopicJournal), place: after}
	end, err := l.conn.Last(ctx, j.subject) // which is never folded
	if err != nil {
		return nil, err
	}
	if end != nil {
		j.last = end.Sequence
	}
	if j.last < after.Seq {
		return nil, ErrOtherJournal
	}

	var entry []byte
	isChecked := after == Place{}
	return j, l.each(ctx, streams.TopicJournal, readWhole, after.Seq, j.last, func(msg *logged) (bool, error) {
		place := Place{msg.Sequence, xxhash.Sum64(msg.Data)}
		switch {
		case !isChecked && place != after:
			return false, ErrOtherJournal
		case !isChecked:
			isChecked = true
			return false, nil
		case msg.Header.Get(partHeader) == "0":
			entry = entry[:0] // drops an entry that a crash cut short
		}
		entry = append(entry, msg.Data...)
		if msg.Header.Get(moreHeader) != "" {
			return false, nil
		}
		j.place = place
		return false, replay(entry, place)
	})
}

// Place returns the end of the last entry.
func (j *Journal) Place() Place { return j.place }

// Append adds an entry, whole or not at all. It fails if anyone else has
// written to the journal since it was opened, which fences off a second dispatcher.
func (j *Journal) Append(ctx context.Context, entry []byte) error {
	for part := 0; len(entry) > 0; part++ {
		msg := nats.NewMsg(j.subject)
		size := min(len(entry), j.log.conn.MaxInline())
		msg.Data, entry = entry[:size], entry[size:]
		msg.Header.Set(partHeader, strconv.Itoa(part))
		if len(entry) > 0 {
			msg.Header.Set(moreHeader, "true")
		}
		seq, err := j.log.conn.PublishAfter(ctx, msg, j.last)
		if err != nil {
			return fmt.Errorf("append to %s: %w", j.subject, err)
		}
		j.last = seq
		if len(entry) == 0 {
			j.place = Place{seq, xxhash.Sum64(msg.Data)}
		}
	}
	return nil
}
