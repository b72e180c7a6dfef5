package store

import (
	"context"
	"strconv"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// Shard returns the Dispatch of another shard.
func (d *Dispatch) Shard(shard int) *Dispatch { return &Dispatch{part{d.store, d.conn.Shard(shard)}} }

// JobIDs lists the jobs that the shard has been told of, finished or not. For shard 0 that is all.
func (d *Dispatch) JobIDs(ctx context.Context) ([]string, error) { return jobIDs(ctx, d.conn) }

// PutStart orders the shard to begin its part of a job. It can be repeated.
func (d *Dispatch) PutStart(ctx context.Context, job string, start message.Start) error {
	_, err := d.conn.WriteOnce(ctx, streams.TopicJob.Subject(job), start)
	return err
}

// PutHalt passes an order to stop on to the shard.
func (d *Dispatch) PutHalt(ctx context.Context, job string, halt *message.Halt) error {
	_, err := d.conn.Write(ctx, streams.TopicHalt.Subject(job), halt)
	return err
}

// PutPeerNote sends a note to the shard's part of a job.
func (d *Dispatch) PutPeerNote(ctx context.Context, job string, note message.PeerNote) error {
	_, err := d.conn.Write(ctx, streams.TopicPeer.Subject(job), note)
	return err
}

// Each part of a split job keeps its own counts. The dispatcher decides on their form.

func partProgressKey(job string, shard int) string {
	return keyProgress + job + "." + strconv.Itoa(shard)
}

func partEndSubject(job string, shard int) string {
	return streams.TopicPart.Subject(job, "counts", strconv.Itoa(shard))
}

// SetPartProgress publishes the counts so far of one part of a job.
func (j *Jobs) SetPartProgress(ctx context.Context, job string, shard int, counts any) error {
	return j.conn.Put(ctx, partProgressKey(job, shard), counts)
}

// PartProgress returns what [Jobs.SetPartProgress] has last published, or nil.
func PartProgress[T any](ctx context.Context, s *Store, job string, shard int) (*T, error) {
	counts, _, err := streams.Load[*T](ctx, s.Conn, partProgressKey(job, shard))
	return counts, err
}

// PutPartEnd stores the final counts of one part of a job, unless it has them.
func (j *Jobs) PutPartEnd(ctx context.Context, job string, shard int, counts any) error {
	_, err := j.conn.WriteOnce(ctx, partEndSubject(job, shard), counts)
	return err
}

// PartEnds returns the final counts of all a job's parts, or nil while one is running.
func PartEnds[T any](ctx context.Context, s *Store, record *message.JobRecord) (all []*T, _ error) {
	var stored []*logged
	for _, shard := range record.AllParts() {
		msg, err := s.Conn.Last(ctx, partEndSubject(record.Spec.ID, shard))
		if msg == nil {
			return nil, err
		}
		stored = append(stored, msg)
	}
	for _, msg := range stored {
		counts, err := streams.Decode[T](ctx, s.Conn, msg)
		if err != nil {
			return nil, err
		}
		all = append(all, counts)
	}
	return all, nil
}
