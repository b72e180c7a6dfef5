package store

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A job expires in three steps, none of which needs room in the store:
//
//  1. Its submission and its record go. It is no longer listed or read.
//  2. Its results and all else go, and last of these its summary.
//  3. The verdict on its submission goes.
//
// So what a crash leaves is found by the verdict, and an id that has a summary
// and no record is one that must be cleared before it is used again.

// purgeSlice bounds the messages of one purge, which holds up every write to its stream.
const purgeSlice = 10_000

// A Deposit is what is stored for a submission that has been dealt with to the end.
type Deposit struct {
	Receipt uint64
	// Summary has only what retention goes by. Its Job is empty for a submission
	// that only repeated a job.
	Summary *tasks.Summary
	// Objects are the blobs that it uses and that are not named after its job.
	Objects []string
}

// Receipts lists the submissions that have a verdict, in no order.
func (q *Queue) Receipts(ctx context.Context) ([]uint64, error) {
	subjects, err := q.subjects(ctx, logStream, topicVerdict.subject("*"))
	var receipts []uint64
	for _, subject := range subjects {
		_, tokens := splitSubject(subject)
		if receipt, err := strconv.ParseUint(tokens[0], 10, 64); err == nil {
			receipts = append(receipts, receipt)
		}
	}
	return receipts, err
}

// Deposit returns what is stored for a submission, or nil while its job runs.
func (q *Queue) Deposit(ctx context.Context, receipt uint64) (*Deposit, error) {
	msg, err := q.last(ctx, topicVerdict.subject(itoa(receipt)))
	if msg == nil {
		return nil, err
	}
	d := &Deposit{Receipt: receipt, Summary: &tasks.Summary{Submitted: msg.Time}}
	var verdict Verdict
	if q.unpack(ctx, msg.Header, msg.Data, &verdict) != nil || verdict.Repeat || !tasks.ValidID(verdict.Job) {
		d.Objects, err = q.SharedObjects(ctx, receipt, nil)
		return d, err
	}
	s, err := q.Summary(ctx, verdict.Job)
	if err != nil {
		return nil, err
	}
	record, err := q.Job(ctx, verdict.Job)
	switch {
	case err != nil:
		return nil, err
	case record == nil && s != nil: // it was refused, or its expiry was cut short
		d.Summary.Job = verdict.Job
	case record == nil || record.Receipt != receipt:
		record = nil
	case s == nil:
		return nil, nil
	default:
		d.Summary = &tasks.Summary{Job: s.Job, Name: s.Name, Submitted: s.Submitted, DurationMS: s.DurationMS, Status: s.Status, Counts: s.Counts}
	}
	d.Objects, err = q.SharedObjects(ctx, receipt, record)
	return d, err
}

// SharedObjects names the blobs that hold a submission, and its job's inputs if it has a record.
func (q *Queue) SharedObjects(ctx context.Context, receipt uint64, record *JobRecord) (names []string, err error) {
	if record != nil {
		for _, f := range record.Spec.Inputs {
			names = append(names, inputObject(f))
		}
	}
	msg, err := q.submission(ctx, receipt)
	if msg != nil && msg.Header.Get(blobHeader) != "" {
		names = append(names, msg.Header.Get(blobHeader))
	}
	return names, err
}

// submission returns the message with this receipt, or nil.
func (q *Queue) submission(ctx context.Context, receipt uint64) (msg *jetstream.RawStreamMsg, err error) {
	err = q.do(ctx, func() (err error) {
		if msg, err = q.log.GetMsg(ctx, receipt); errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	if msg != nil && msg.Subject != tasks.SubmitSubject {
		return nil, nil
	}
	return msg, err
}

// A Purge removes things. It touches nothing that was stored after it began, so
// one that was held up does not harm a new job under an old id.
type Purge struct {
	q      *Queue
	ends   map[string]uint64                  // by stream, the first sequence number to spare
	byJob  map[string][]*jetstream.ObjectInfo // by the second part of their names
	shared []*jetstream.ObjectInfo            // submissions and inputs
	whole  map[string]bool                    // the ids of the objects' chunks

	listedAll bool
}

// BeginPurge takes stock of the stores.
func (q *Queue) BeginPurge(ctx context.Context) (*Purge, error) {
	p := &Purge{q: q, ends: map[string]uint64{}, byJob: map[string][]*jetstream.ObjectInfo{}, whole: map[string]bool{}}
	for _, name := range []string{logStream, stateStream, blobStream} {
		info, err := q.streamInfo(ctx, name)
		if err != nil {
			return nil, err
		}
		p.ends[name] = info.State.LastSeq + 1
	}
	described, err := q.subjects(ctx, blobStream, "$O."+blobBucket+".M.*")
	if err != nil {
		return nil, err
	}
	var objects []*jetstream.ObjectInfo
	err = q.do(ctx, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
		defer cancel()
		if objects, err = q.blobs.List(ctx, jetstream.ListObjectsShowDeleted()); errors.Is(err, jetstream.ErrNoObjectsFound) {
			return nil
		}
		return err
	})
	listed := map[string]bool{}
	for _, object := range objects {
		p.whole[object.NUID], listed[metaSubject(object.Name)] = true, true
		kind, rest, _ := strings.Cut(object.Name, "/")
		if job, _, _ := strings.Cut(rest, "/"); kind == string(topicSubmit) || kind == inputsDir {
			p.shared = append(p.shared, object)
		} else {
			p.byJob[job] = append(p.byJob[job], object)
		}
	}
	p.listedAll = !slices.ContainsFunc(described, func(subject string) bool { return !listed[subject] })
	return p, err
}

// Unlist is the first step of an expiry, and is quick.
func (p *Purge) Unlist(ctx context.Context, d *Deposit) error {
	q, id := p.q, d.Summary.Job
	err := q.do(ctx, func() error {
		_, err := q.log.GetMsg(ctx, d.Receipt)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		return q.log.DeleteMsg(ctx, d.Receipt)
	})
	if err != nil || id == "" {
		return err
	}
	record, err := q.Job(ctx, id)
	if err != nil {
		return err
	}
	if record != nil && record.Receipt != d.Receipt {
		d.Summary.Job = "" // the id has been cleared and used again
		return nil
	}
	return p.purge(ctx, logStream, topicJob.subject(id), p.ends[logStream])
}

// Remove is the rest of an expiry.
func (p *Purge) Remove(ctx context.Context, d *Deposit) error {
	if d.Summary.Job != "" {
		if err := p.Clear(ctx, d.Summary.Job); err != nil {
			return err
		}
	}
	return p.purge(ctx, logStream, topicVerdict.subject(itoa(d.Receipt)), p.ends[logStream])
}

// Clear removes all that is left under the id of a job that has been unlisted.
func (p *Purge) Clear(ctx context.Context, id string) error {
	for _, object := range p.byJob[id] {
		if err := p.removeObject(ctx, object); err != nil {
			return err
		}
	}
	// Not "*."+id, which would take a profile that has the same name.
	for _, keys := range []string{keySpend + id, keyProgress + id, "*." + id + ".>"} {
		if err := p.purge(ctx, stateStream, "$KV."+stateBucket+"."+keys, p.ends[stateStream]); err != nil {
			return err
		}
	}
	// The summary is the last of its job's results in the log.
	for _, filter := range []string{
		topicJournal.subject(id), topicHalt.subject(id), topicPage.subject(id, ">"), topicStep.subject(id, ">"), topicOut.subject(id, ">"),
	} {
		if err := p.purgeInSlices(ctx, filter); err != nil {
			return err
		}
	}
	return nil
}

// RemoveStrayChunks removes what writers that died before cutoff have left of their objects.
func (p *Purge) RemoveStrayChunks(ctx context.Context, cutoff time.Time) error {
	// The list may have come from a replica that lags, and whole objects would then look stray.
	if !p.listedAll {
		return nil
	}
	subjects, err := p.q.subjects(ctx, blobStream, chunkPrefix+"*")
	for _, subject := range subjects {
		if p.whole[strings.TrimPrefix(subject, chunkPrefix)] {
			continue
		}
		last, err := p.q.chunks.GetLastMsgForSubject(ctx, subject)
		if err == nil && last.Time.Before(cutoff) {
			err = p.purge(ctx, blobStream, subject, p.ends[blobStream])
		}
		if err != nil {
			return err
		}
	}
	return err
}

// RemoveShared removes the submissions and inputs that unused approves of, by
// their names and when they were last sent.
func (p *Purge) RemoveShared(ctx context.Context, unused func(name string, sent time.Time) bool) error {
	for _, object := range p.shared {
		if !unused(object.Name, object.ModTime) {
			continue
		}
		// An input may have been sent again since.
		if now, err := p.q.blobs.GetInfo(ctx, object.Name); err != nil || !unused(now.Name, now.ModTime) {
			continue
		}
		if err := p.removeObject(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// removeObject does without the library's Delete, which writes a marker that stays.
func (p *Purge) removeObject(ctx context.Context, object *jetstream.ObjectInfo) error {
	if err := p.purge(ctx, blobStream, chunkPrefix+object.NUID, p.ends[blobStream]); err != nil {
		return err
	}
	return p.purge(ctx, blobStream, metaSubject(object.Name), p.ends[blobStream])
}

func (p *Purge) purgeInSlices(ctx context.Context, filter string) error {
	for end := uint64(0); end < p.ends[logStream]; {
		first, err := p.q.next(ctx, p.q.log, filter, max(end, 1))
		if first == nil {
			return err
		}
		end = min(first.Sequence+purgeSlice, p.ends[logStream])
		if err := p.purge(ctx, logStream, filter, end); err != nil {
			return err
		}
	}
	return nil
}

// purge removes the messages of a stream that match filter and come before end.
func (p *Purge) purge(ctx context.Context, name, filter string, end uint64) error {
	return p.q.do(ctx, func() error {
		stream, err := p.q.js.Stream(ctx, name)
		if err != nil {
			return err
		}
		return stream.Purge(ctx, jetstream.WithPurgeSubject(filter), jetstream.WithPurgeSequence(end))
	})
}

// FreeID finishes the expiry, if there is one, of the job that had an id which has no record.
func (q *Queue) FreeID(ctx context.Context, id string) error {
	if summary, err := q.last(ctx, topicOut.subject(id, tasks.SummaryToken)); summary == nil {
		return err
	}
	purge, err := q.BeginPurge(ctx)
	if err != nil {
		return err
	}
	return purge.Clear(ctx, id)
}

// TrimCheckpoints removes all checkpoints but the last.
func (q *Queue) TrimCheckpoints(ctx context.Context) error {
	return q.do(ctx, func() error {
		return q.log.Purge(ctx, jetstream.WithPurgeSubject(topicCheckpoint.subject()), jetstream.WithPurgeKeep(1))
	})
}
