package store

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// What is in this file makes no consumer. One costs the server some 50 kB for ten
// seconds, which is too much for jobs that come by the hundred in a second.

// transientHeader marks a submission whose job is [message.JobRecord.Transient].
const transientHeader = "Trawl-Transient"

// Run submits a job that has an id, and waits for its summary or its refusal. Its results
// come after the returned place in the log. With an error, that is the receipt, if there is one.
// The id of a transient job must have been made up for it.
func (j *Jobs) Run(ctx context.Context, job *tasks.Job, isTransient bool) (_ *tasks.Summary, after uint64, err error) {
	announced := make(chan *nats.Msg, 1)
	subscription, err := j.conn.NATS.ChanSubscribe(tasks.SummarySubject(job.ID), announced)
	if err != nil {
		return nil, 0, fmt.Errorf("listen for the end of %s: %w", job.ID, err)
	}
	defer func() { _ = subscription.Unsubscribe() }()

	receipt, err := j.submit(ctx, job, isTransient)
	if err != nil {
		return nil, 0, err
	}
	// An announcement is lost in an outage, and a refusal for a used id has none.
	poll := time.NewTicker(time.Second)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil, receipt, context.Cause(ctx)
		case <-announced:
		case <-poll.C:
		}
		verdict, err := j.Verdict(ctx, receipt)
		if err != nil {
			return nil, receipt, err
		}
		summary, err := j.wholeSummary(ctx, verdict.Job)
		switch {
		case err != nil:
			return nil, receipt, err
		case summary != nil && verdict.Repeat:
			return summary, 0, nil
		case summary != nil:
			return summary, receipt, nil
		}
	}
}

// A Stored is a whole result, with its place in the record and about how many bytes it has.
type Stored struct {
	*tasks.Result
	Seq  uint64
	Size int
}

// After passes each the results that a job has so far after a place in its record, until it reports that it has had enough.
func (rs *Results) After(ctx context.Context, job string, seq uint64, each func(Stored) (enough bool, err error)) error {
	_, err := rs.scan(ctx, job, scan{after: seq, mode: readSingly}, func(m Mark) (bool, error) {
		r, err := rs.stored(ctx, job, m)
		if err != nil {
			return false, err
		}
		stored := Stored{Result: r, Seq: m.Seq, Size: m.size()}
		for _, blob := range r.Blobs {
			stored.Size += blob.Size
		}
		if err := rs.conn.RestoreFields(ctx, &r.Blobs, r); err != nil {
			return false, err
		}
		return each(stored)
	})
	return err
}
