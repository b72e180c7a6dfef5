package streams

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	quickjson "github.com/segmentio/encoding/json"
)

// ErrConflict means that a conditional write found that its subject had moved on.
var ErrConflict = errors.New("another writer came first")

// Unmarshal is json.Unmarshal at several times the speed, which counts since
// every page and every link is read back at least once.
func Unmarshal(data []byte, v any) error { return quickjson.Unmarshal(data, v) }

// Write appends v to the log, through the object store if it is large.
func (c *Conn) Write(ctx context.Context, subject string, v any) (seq uint64, err error) {
	msg, err := c.Pack(ctx, subject, v)
	if err != nil {
		return 0, err
	}
	return c.Publish(ctx, msg)
}

// WriteOnce appends v unless the subject has a message, and reports whether it did.
func (c *Conn) WriteOnce(ctx context.Context, subject string, v any) (first bool, err error) {
	msg, err := c.Pack(ctx, subject, v)
	if err != nil {
		return false, err
	}
	return c.PublishOnce(ctx, msg)
}

// PublishOnce appends msg unless its subject has a message, and reports whether it did.
func (c *Conn) PublishOnce(ctx context.Context, msg *nats.Msg) (first bool, err error) {
	_, err = c.PublishAfter(ctx, msg, 0)
	if errors.Is(err, ErrConflict) {
		return false, nil
	}
	return err == nil, err
}

// Publish appends msg, and returns its sequence number.
func (c *Conn) Publish(ctx context.Context, msg *nats.Msg) (seq uint64, err error) {
	msg.Subject = c.InShard(msg.Subject)
	err = c.Do(ctx, func() error {
		ack, err := c.JetStream.PublishMsg(ctx, msg)
		if err == nil {
			seq = ack.Sequence
		}
		return err
	})
	return seq, err
}

// PublishAfter appends msg if the last message on its subject has the sequence
// number previous, where 0 stands for none. Otherwise it returns ErrConflict.
func (c *Conn) PublishAfter(ctx context.Context, msg *nats.Msg, previous uint64) (seq uint64, err error) {
	msg.Subject = c.InShard(msg.Subject)
	err = c.Do(ctx, func() error {
		ack, err := c.JetStream.PublishMsg(ctx, msg, jetstream.WithExpectLastSequencePerSubject(previous))
		if err == nil {
			seq = ack.Sequence
			return nil
		}
		if !isConflict(err) {
			return err
		}
		// The rival may be a write still in flight, which could yet fail. Only
		// a message that can be read settles it.
		last, getErr := c.lastOnce(ctx, msg.Subject)
		switch {
		case errors.Is(getErr, jetstream.ErrMsgNotFound) && previous != 0:
			return nil // the server has lost what this write builds on
		case getErr != nil:
			return getErr
		case last.Sequence == previous:
			return err
		}
		return nil
	})
	if err == nil && seq == 0 {
		err = ErrConflict
	}
	return seq, err
}

func isConflict(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
		api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// Last returns the last message on a subject of the log, or nil.
func (c *Conn) Last(ctx context.Context, subject string) (*jetstream.RawStreamMsg, error) {
	return Find(ctx, c, func() (*jetstream.RawStreamMsg, error) { return c.lastOnce(ctx, c.InShard(subject)) }, jetstream.ErrMsgNotFound)
}

func (c *Conn) lastOnce(ctx context.Context, subjectInShard string) (*jetstream.RawStreamMsg, error) {
	log, err := c.log(ctx)
	if err != nil {
		return nil, err
	}
	return withoutShard(log.GetLastMsgForSubject(ctx, subjectInShard))
}

// Next returns the first message of the log that matches filter, from the sequence number from on, or nil.
func (c *Conn) Next(ctx context.Context, filter string, from uint64) (*jetstream.RawStreamMsg, error) {
	return Find(ctx, c, func() (*jetstream.RawStreamMsg, error) {
		log, err := c.log(ctx)
		if err != nil {
			return nil, err
		}
		return withoutShard(log.GetMsg(ctx, from, jetstream.WithGetMsgSubject(c.InShard(filter))))
	}, jetstream.ErrMsgNotFound)
}

func withoutShard(msg *jetstream.RawStreamMsg, err error) (*jetstream.RawStreamMsg, error) {
	if err == nil {
		msg.Subject = WithoutShard(msg.Subject)
	}
	return msg, err
}

// Read decodes the last message on a subject of the log. It returns nil if there is none.
func Read[T any](ctx context.Context, c *Conn, subject string) (*T, error) {
	msg, err := c.Last(ctx, subject)
	if msg == nil {
		return nil, err
	}
	return Decode[T](ctx, c, msg)
}

// Decode returns what a message of the log carries.
func Decode[T any](ctx context.Context, c *Conn, msg *jetstream.RawStreamMsg) (*T, error) {
	v := new(T)
	if err := c.Unpack(ctx, msg.Header, msg.Data, v); err != nil {
		return nil, fmt.Errorf("read %s: %w", msg.Subject, err)
	}
	return v, nil
}

// Subjects lists the subjects of a stream that match filter and hold a message.
func (c *Conn) Subjects(ctx context.Context, name, filter string) ([]string, error) {
	counts, err := c.CountBySubject(ctx, name, filter)
	return slices.Collect(maps.Keys(counts)), err
}

// CountBySubject is Subjects with the number of messages on each.
func (c *Conn) CountBySubject(ctx context.Context, name, filter string) (counts map[string]uint64, err error) {
	err = c.Do(ctx, func() error {
		stream, err := c.JetStream.Stream(ctx, name) // a handle of its own, since Info writes to it
		if err != nil {
			return err
		}
		info, err := stream.Info(ctx, jetstream.WithSubjectFilter(c.InShard(filter)))
		if err == nil {
			counts = info.State.Subjects
		}
		return err
	})
	return counts, err
}

// A reader of the log is sent this much at a time. With a limit on bytes alone,
// the client would set aside room for a million messages.
const readAhead, readAheadBytes = 128, 8 << 20

// Scan passes visit the messages on some subjects of the log, in order, from
// the sequence number first. It waits for new ones until visit reports done.
func (c *Conn) Scan(ctx context.Context, subjects []string, first uint64, visit Visitor) error {
	return c.Consume(ctx, jetstream.OrderedConsumerConfig{FilterSubjects: subjects, OptStartSeq: first}, visit)
}

// A Visitor is given each message of a scan, and reports when it wants no more.
type Visitor func(jetstream.Msg, *jetstream.MsgMetadata) (done bool, err error)

// Consume is Scan with a consumer's settings of the caller's choice.
func (c *Conn) Consume(ctx context.Context, cfg jetstream.OrderedConsumerConfig, visit Visitor) error {
	first := cfg.OptStartSeq
	cfg.FilterSubjects = slices.Clone(cfg.FilterSubjects)
	for i, filter := range cfg.FilterSubjects {
		cfg.FilterSubjects[i] = c.InShard(filter)
	}
	cfg.DeliverPolicy = jetstream.DeliverByStartSequencePolicy
	cfg.InactiveThreshold = 10 * time.Second // a server takes only so many consumers, and one that has gone is made again
	var messages jetstream.MessagesContext
	err := c.Do(ctx, func() error {
		consumer, err := c.JetStream.OrderedConsumer(ctx, c.LogName(), cfg)
		if err == nil {
			messages, err = consumer.Messages(
				jetstream.PullMaxMessagesWithBytesLimit(readAhead, readAheadBytes),
				jetstream.PullExpiry(PullWait),
				jetstream.PullHeartbeat(2*time.Second),
			)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	for {
		msg, err := messages.Next()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return err
		}
		meta, err := msg.Metadata()
		if err != nil {
			return err
		}
		if meta.Sequence.Stream < first {
			continue // from a replica that had not come so far when the consumer was made
		}
		first = meta.Sequence.Stream + 1
		if done, err := visit(msg, meta); done || err != nil {
			return err
		}
	}
}

// PullWait is how long a request for messages waits at the server.
const PullWait = 5 * time.Second

// Purge removes the messages of the log that match filter. opts may spare some.
func (c *Conn) Purge(ctx context.Context, filter string, opts ...jetstream.StreamPurgeOpt) error {
	opts = append(opts, jetstream.WithPurgeSubject(c.InShard(filter)))
	return c.Do(ctx, func() error {
		log, err := c.log(ctx)
		if err != nil {
			return err
		}
		return log.Purge(ctx, opts...)
	})
}
