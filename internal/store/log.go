package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	quickjson "github.com/segmentio/encoding/json"
)

// errConflict means that a conditional write found that its subject had moved on.
var errConflict = errors.New("another writer came first")

// marshal is json.Marshal without the escaping of HTML, which pages are full of.
func marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

// unmarshal is json.Unmarshal at several times the speed, which counts since
// every page and every link is read back at least once.
func unmarshal(data []byte, v any) error { return quickjson.Unmarshal(data, v) }

// write appends v to the log, through the object store if it is large.
func (q *Queue) write(ctx context.Context, subject string, v any) (seq uint64, err error) {
	msg, err := q.pack(ctx, subject, v)
	if err != nil {
		return 0, err
	}
	return q.publish(ctx, msg)
}

// writeOnce appends v unless the subject has a message, and reports whether it did.
func (q *Queue) writeOnce(ctx context.Context, subject string, v any) (first bool, err error) {
	msg, err := q.pack(ctx, subject, v)
	if err != nil {
		return false, err
	}
	return q.publishOnce(ctx, msg)
}

func (q *Queue) publishOnce(ctx context.Context, msg *nats.Msg) (first bool, err error) {
	if _, err = q.publishAfter(ctx, msg, 0); errors.Is(err, errConflict) {
		return false, nil
	}
	return err == nil, err
}

func (q *Queue) publish(ctx context.Context, msg *nats.Msg) (seq uint64, err error) {
	err = q.do(ctx, func() error {
		ack, err := q.js.PublishMsg(ctx, msg)
		if err == nil {
			seq = ack.Sequence
		}
		return err
	})
	return seq, err
}

// publishAfter appends msg if the last message on its subject has the sequence
// number previous, where 0 stands for none. Otherwise it returns errConflict.
func (q *Queue) publishAfter(ctx context.Context, msg *nats.Msg, previous uint64) (seq uint64, err error) {
	err = q.do(ctx, func() error {
		ack, err := q.js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequencePerSubject(previous))
		if err == nil {
			seq = ack.Sequence
			return nil
		}
		if !isConflict(err) {
			return err
		}
		// The rival may be a write still in flight, which could yet fail. Only
		// a message that can be read settles it.
		last, getErr := q.log.GetLastMsgForSubject(ctx, msg.Subject)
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
		err = errConflict
	}
	return seq, err
}

func isConflict(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
		api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// last returns the last message on a subject of the log, or nil.
func (q *Queue) last(ctx context.Context, subject string) (msg *jetstream.RawStreamMsg, err error) {
	err = q.do(ctx, func() (err error) {
		if msg, err = q.log.GetLastMsgForSubject(ctx, subject); errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return msg, err
}

// next returns the first message of a stream that matches filter, from the sequence number from on, or nil.
func (q *Queue) next(ctx context.Context, stream jetstream.Stream, filter string, from uint64) (msg *jetstream.RawStreamMsg, err error) {
	err = q.do(ctx, func() (err error) {
		if msg, err = stream.GetMsg(ctx, from, jetstream.WithGetMsgSubject(filter)); errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return msg, err
}

// read decodes the last message on a subject of the log. It returns nil if there is none.
func read[T any](ctx context.Context, q *Queue, subject string) (*T, error) {
	msg, err := q.last(ctx, subject)
	if msg == nil {
		return nil, err
	}
	v := new(T)
	if err := q.unpack(ctx, msg.Header, msg.Data, v); err != nil {
		return nil, fmt.Errorf("read %s: %w", subject, err)
	}
	return v, nil
}

// subjects lists the subjects of a stream that match filter and hold a message.
func (q *Queue) subjects(ctx context.Context, name, filter string) (subjects []string, err error) {
	err = q.do(ctx, func() error {
		stream, err := q.js.Stream(ctx, name) // a handle of its own, since Info writes to it
		if err != nil {
			return err
		}
		info, err := stream.Info(ctx, jetstream.WithSubjectFilter(filter))
		if err == nil {
			subjects = slices.Collect(maps.Keys(info.State.Subjects))
		}
		return err
	})
	return subjects, err
}

// A reader of the log is sent this much at a time. With a limit on bytes alone,
// the client would set aside room for a million messages.
const readAhead, readAheadBytes = 128, 8 << 20

// scan passes visit the messages on some subjects of the log, in order, from
// the sequence number first. It waits for new ones until visit reports done.
func (q *Queue) scan(ctx context.Context, subjects []string, first uint64, visit func(jetstream.Msg, *jetstream.MsgMetadata) (done bool, err error)) error {
	return q.consume(ctx, jetstream.OrderedConsumerConfig{FilterSubjects: subjects, OptStartSeq: first}, visit)
}

func (q *Queue) consume(ctx context.Context, cfg jetstream.OrderedConsumerConfig, visit func(jetstream.Msg, *jetstream.MsgMetadata) (done bool, err error)) error {
	first := cfg.OptStartSeq
	cfg.DeliverPolicy = jetstream.DeliverByStartSequencePolicy
	cfg.InactiveThreshold = 10 * time.Second // a server takes only so many consumers, and one that has gone is made again
	var messages jetstream.MessagesContext
	err := q.do(ctx, func() error {
		consumer, err := q.js.OrderedConsumer(ctx, logStream, cfg)
		if err == nil {
			messages, err = consumer.Messages(jetstream.PullMaxMessagesWithBytesLimit(readAhead, readAheadBytes), jetstream.PullExpiry(pullWait), jetstream.PullHeartbeat(2*time.Second))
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
