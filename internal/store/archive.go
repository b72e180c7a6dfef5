package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// An Archive is a set of captures. They are in the log beside a job's kept pages. So a
// power cut cannot keep a result and lose its page, and they expire with the job.
type Archive struct {
	part
	job    string
	prefix string // of the last token of its subjects
}

// ArchiveOf returns what a job with archive has kept.
func (s *Store) ArchiveOf(job string) *Archive { return &Archive{part{s, s.Conn}, job, "archive-"} }

// SourceOf returns the archive that a job with from reads.
func (s *Store) SourceOf(record *message.JobRecord) *Archive {
	if record.HoldsSource {
		return &Archive{part{s, s.Conn}, record.Spec.ID, "source-"}
	}
	return s.ArchiveOf(record.From)
}

func (a *Archive) subject(key string) string {
	sum := sha256.Sum256([]byte(key))
	return streams.TopicPage.Subject(a.job, a.prefix+hex.EncodeToString(sum[:16]))
}

// Put stores c in the place of any capture with its key, unless c is flawed and that one is not.
func (a *Archive) Put(ctx context.Context, c *capture.Capture) error {
	if c.IsFlawed() {
		if kept, err := a.get(ctx, c.Key()); err != nil || kept != nil && !kept.IsFlawed() {
			return err
		}
	}
	head, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return a.write(ctx, a.subject(c.Key()), bytes.Join([][]byte{head, s2.Encode(nil, c.Body)}, []byte("\n")))
}

func (a *Archive) write(ctx context.Context, subject string, data []byte) error {
	msg, err := a.conn.PackBytes(ctx, subject, data)
	if err == nil {
		_, err = a.conn.Publish(ctx, msg)
	}
	return err
}

// Response returns the response for a URL, or nil.
func (a *Archive) Response(ctx context.Context, address string) (*capture.Capture, error) {
	c, err := a.get(ctx, capture.ResponseKey(address))
	if err != nil || c != nil && c.URL == address {
		return c, err
	}
	detour, err := a.get(ctx, capture.DetourKey(address))
	return cmp.Or(detour, c), err
}

// Rendering returns the rendered page at a URL, or nil. task is as in a [capture.Rendering].
func (a *Archive) Rendering(ctx context.Context, address, task string) (*capture.Capture, error) {
	return a.get(ctx, capture.RenderingKey(address, task))
}

func (a *Archive) get(ctx context.Context, key string) (*capture.Capture, error) {
	msg, err := a.conn.Last(ctx, a.subject(key))
	if msg == nil {
		return nil, err
	}
	return a.decode(ctx, msg)
}

func (a *Archive) decode(ctx context.Context, msg *jetstream.RawStreamMsg) (*capture.Capture, error) {
	data, err := a.conn.Body(ctx, msg.Header, msg.Data)
	head, body, _ := bytes.Cut(data, []byte("\n"))
	c := &capture.Capture{}
	if err == nil {
		err = streams.Unmarshal(head, c)
	}
	if err == nil {
		c.Body, err = s2.Decode(nil, body)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", msg.Subject, err)
	}
	return c, nil
}

// Each passes each the captures so far, in the order in which they were stored.
func (a *Archive) Each(ctx context.Context, each func(*capture.Capture) error) error {
	err := a.eachMessage(ctx, func(msg *jetstream.RawStreamMsg) error {
		c, err := a.decode(ctx, msg)
		if err != nil {
			return err
		}
		return each(c)
	})
	return cmp.Or(err, a.store.Jobs.checkListed(ctx, a.job)) // or some have expired meanwhile
}

// eachMessage passes over a capture that was replaced, as when a worker died and its task ran again.
func (a *Archive) eachMessage(ctx context.Context, each func(*jetstream.RawStreamMsg) error) error {
	filter, prefix := streams.TopicPage.Subject(a.job, "*"), streams.TopicPage.Subject(a.job, a.prefix)
	end, err := a.conn.Last(ctx, filter)
	if end == nil {
		return err
	}
	ctx, stop := a.store.Jobs.whileListed(ctx, a.job)
	defer stop()
	headers := jetstream.OrderedConsumerConfig{FilterSubjects: []string{filter}, OptStartSeq: 1, HeadersOnly: true}
	return a.conn.Consume(ctx, headers, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) (done bool, err error) {
		done = meta.Sequence.Stream >= end.Sequence
		if !strings.HasPrefix(msg.Subject(), prefix) {
			return done, nil
		}
		latest, err := a.conn.Last(ctx, msg.Subject())
		if latest == nil || latest.Sequence != meta.Sequence.Stream && latest.Sequence <= end.Sequence {
			return done, err
		}
		return done, each(latest)
	})
}

// CopyFrom adds the captures of an archive in another store, but for those whose keys it has. It can be repeated.
func (a *Archive) CopyFrom(ctx context.Context, other *Archive) error {
	return other.eachMessage(ctx, func(stored *jetstream.RawStreamMsg) error {
		_, tokens := streams.SplitSubject(stored.Subject)
		subject := streams.TopicPage.Subject(a.job, a.prefix+strings.TrimPrefix(tokens[1], other.prefix))
		if copied, err := a.conn.Last(ctx, subject); copied != nil || err != nil {
			return err
		}
		data, err := other.conn.Body(ctx, stored.Header, stored.Data)
		if err != nil {
			return err
		}
		return a.write(ctx, subject, data)
	})
}
