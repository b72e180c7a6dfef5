package store

import (
	"context"
	"encoding/json"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Cancel orders a job to stop. The order is stored, so it holds for workers and
// dispatchers that are away. The job's summary says when it has stopped.
func (j *Jobs) Cancel(ctx context.Context, job string) error {
	if summary, err := j.Status(ctx, job); err != nil || summary.Status != tasks.StatusRunning {
		return err
	}
	return j.haltAsCanceled(ctx, job)
}

// haltAsCanceled does not wait for room in a full store, since a caller is waiting.
func (j *Jobs) haltAsCanceled(ctx context.Context, id string) error {
	ctx, cancel := streams.FailWhenFull(ctx)
	defer cancel()
	return j.Halt(ctx, id, tasks.Errorf(tasks.CodeCanceled, "the job was canceled"))
}

// Halt stores an order to stop a job.
func (j *Jobs) Halt(ctx context.Context, job string, cause *tasks.Error) error {
	_, err := j.conn.Write(ctx, streams.TopicHalt.Subject(job), message.Halt{Cause: *cause})
	return err
}

// HaltOf returns the order to stop a job, or nil if there is none.
func (j *Jobs) HaltOf(ctx context.Context, job string) (*message.Halt, error) {
	return streams.Read[message.Halt](ctx, j.conn, streams.TopicHalt.Subject(job))
}

// OnHalt passes each the orders to stop that are published, until stop is called. It misses those of an outage.
func (j *Jobs) OnHalt(each func(job string, halt *message.Halt)) (stop func(), err error) {
	sub, err := j.conn.NATS.Subscribe(streams.TopicHalt.Subject("*"), func(msg *nats.Msg) {
		_, tokens := streams.SplitSubject(msg.Subject)
		var halt message.Halt
		if json.Unmarshal(msg.Data, &halt) == nil {
			each(tokens[0], &halt)
		}
	})
	return func() { _ = sub.Unsubscribe() }, err
}
