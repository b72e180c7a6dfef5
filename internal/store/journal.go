package store

import (
	"context"
	"fmt"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/streams"
)

// An entry that is too large for one message is split, and not moved to the
// object store, so that it stays in the stream whose inputs it describes.
const (
	partHeader = "Trawl-Part" // the part's index
	moreHeader = "Trawl-More" // present on all parts but the last
)

// A Journal is the list of the dispatcher's decisions about one job.
type Journal struct {
	store   *Store
	subject string
	last    uint64
}

// OpenJournal passes each whole entry of a job's journal to replay, and returns
// the journal ready for more.
func (d *Dispatch) OpenJournal(ctx context.Context, job string, replay func(entry []byte) error) (*Journal, error) {
	j := &Journal{store: d.store, subject: streams.TopicJournal.Subject(job)}
	end, err := d.conn.Last(ctx, j.subject)
	if end == nil {
		return j, err
	}
	j.last = end.Sequence

	var entry []byte
	return j, d.conn.Scan(ctx, []string{j.subject}, 1, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) (done bool, err error) {
		if msg.Headers().Get(partHeader) == "0" {
			entry = entry[:0] // drops an entry that a crash cut short
		}
		entry = append(entry, msg.Data()...)
		if msg.Headers().Get(moreHeader) == "" {
			err = replay(entry)
		}
		return meta.Sequence.Stream >= j.last, err
	})
}

// Append adds an entry, whole or not at all. It fails if anyone else has
// written to the journal since it was opened, which fences off a second dispatcher.
func (j *Journal) Append(ctx context.Context, entry []byte) error {
	for part := 0; len(entry) > 0; part++ {
		msg := nats.NewMsg(j.subject)
		size := min(len(entry), j.store.Conn.MaxInline())
		msg.Data, entry = entry[:size], entry[size:]
		msg.Header.Set(partHeader, strconv.Itoa(part))
		if len(entry) > 0 {
			msg.Header.Set(moreHeader, "true")
		}
		seq, err := j.store.Conn.PublishAfter(ctx, msg, j.last)
		if err != nil {
			return fmt.Errorf("append to %s: %w", j.subject, err)
		}
		j.last = seq
	}
	return nil
}
