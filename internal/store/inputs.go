package store

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An Input is a message of the log that the dispatcher acts on.
type Input struct {
	Seq       uint64
	Time      time.Time
	Job, Task string
	Size      int // of its message
	// Body is a *Submission, *Start, *Step, *Tally, *Halt or *PeerNote. It is nil for a message that
	// only moves the cursor.
	Body any
}

// A Submission is what somebody sent to trawl.submit.
type Submission struct {
	Data []byte
	Err  error // set if the data was to come through the object store, and did not

	TraceParent string
	Transient   bool
}

// A Tally is the part of a result that the dispatcher counts.
type Tally struct {
	Status     tasks.Status   `json:"status"`
	Error      *tasks.Error   `json:"error"`
	HTTPStatus int            `json:"http_status"`
	Change     tasks.Change   `json:"change"`
	Usage      tasks.Usage    `json:"usage"`
	Committed  bool           `json:"committed"`
	Partial    *tasks.Partial `json:"partial"`
	Pages      []struct{}     `json:"pages"`

	Via         tasks.Via                  `json:"via"`
	Recipe      string                     `json:"recipe"`
	Data        json.RawMessage            `json:"data"`
	ModelFields []string                   `json:"model_fields"`
	ModelReason string                     `json:"model_reason"`
	TokensSaved int64                      `json:"tokens_saved"`
	Ungrounded  []string                   `json:"ungrounded"`
	Rejected    map[string]json.RawMessage `json:"rejected"`

	Trust  *message.Trust `json:"-"`
	Traits message.Traits `json:"-"`
}

// ReadInputs sends the inputs after cursor to out, in order, until ctx ends.
func (d *Dispatch) ReadInputs(ctx context.Context, cursor uint64, out chan<- Input) error {
	subjects := []string{
		tasks.SubmitSubject, streams.TopicStep.Subject(">"), streams.TopicOut.Subject(">"),
		streams.TopicHalt.Subject(">"), streams.TopicPeer.Subject(">"), streams.TopicCheckpoint.Subject(),
	}
	if d.conn.ShardNumber() != 0 {
		subjects[0] = streams.TopicJob.Subject("*")
	}
	return d.conn.Scan(ctx, subjects, cursor+1, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) (bool, error) {
		t, tokens := streams.SplitSubject(msg.Subject())
		in := Input{Seq: meta.Sequence.Stream, Time: meta.Timestamp, Job: tokens[0], Task: tokens[1], Size: len(msg.Data())}
		switch t {
		case streams.TopicSubmit:
			data, err := d.conn.Body(ctx, msg.Headers(), msg.Data())
			in.Body = &Submission{data, err, traceParent(msg.Headers()), msg.Headers().Get(transientHeader) != ""}
		case streams.TopicStep:
			stage, _ := strconv.Atoi(tokens[2])
			in.Body = d.decodeInput(ctx, msg, &message.Step{Stage: stage})
		case streams.TopicOut:
			in.Body = d.decodeInput(ctx, msg, &Tally{Trust: trustOf(msg.Headers()), Traits: traitsOf(msg.Headers())})
		case streams.TopicHalt:
			in.Body = d.decodeInput(ctx, msg, &message.Halt{})
		case streams.TopicJob:
			in.Body = d.decodeInput(ctx, msg, &message.Start{})
		case streams.TopicPeer:
			in.Body = d.decodeInput(ctx, msg, &message.PeerNote{})
		default:
		}
		if ctx.Err() != nil {
			return false, context.Cause(ctx) // the body may be incomplete
		}
		select {
		case out <- in:
			return false, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	})
}

// decodeInput returns body filled from msg, or nil: one unreadable message must
// not stop the fleet. Its task, if it has one, is released again.
func (d *Dispatch) decodeInput(ctx context.Context, msg jetstream.Msg, body any) any {
	err := d.conn.Unpack(ctx, msg.Headers(), msg.Data(), body)
	if err == nil {
		return body
	}
	if ctx.Err() == nil {
		d.conn.Logger.WarnContext(ctx, "skipped an unreadable message", "subject", msg.Subject(), "error", err)
	}
	return nil
}

// Checkpoint notes that every input up to cursor is in the journals. The note
// is an input itself: whoever reads the returned sequence number has caught up
// with the moment of the call.
func (d *Dispatch) Checkpoint(ctx context.Context, cursor uint64) (seq uint64, err error) {
	return d.conn.Write(ctx, streams.TopicCheckpoint.Subject(), cursor)
}

// LastCheckpoint returns the cursor of the last checkpoint, or 0.
func (d *Dispatch) LastCheckpoint(ctx context.Context) (uint64, error) {
	cursor, err := streams.Read[uint64](ctx, d.conn, streams.TopicCheckpoint.Subject())
	if cursor == nil {
		return 0, err
	}
	return *cursor, nil
}

// TrimCheckpoints removes all checkpoints but the last, in every shard.
func (d *Dispatch) TrimCheckpoints(ctx context.Context) error {
	shards, err := d.conn.CountShards(ctx)
	for shard := 0; shard < shards && err == nil; shard++ {
		err = d.conn.Shard(shard).Purge(ctx, streams.TopicCheckpoint.Subject(), jetstream.WithPurgeKeep(1))
	}
	return err
}
