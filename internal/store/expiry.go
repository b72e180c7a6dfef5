package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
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

// A Footprint is what is stored for a submission that has been dealt with to the end.
type Footprint struct {
	Receipt uint64
	// Summary has only what retention goes by. Its Job is empty for a submission
	// that only repeated a job.
	Summary *tasks.Summary
	// Objects are the blobs that it uses and that are not named after its job.
	Objects []string
	// Transient is as in the job's record.
	Transient bool
	// isTiny is set for a transient job of a few tasks.
	isTiny bool
}

const maxTinyTasks = 3

// Receipts lists the submissions that have a verdict, in no order.
func (e *Expiry) Receipts(ctx context.Context) ([]uint64, error) {
	subjects, err := e.conn.Subjects(ctx, streams.LogStream, streams.TopicVerdict.Subject("*"))
	var receipts []uint64
	for _, subject := range subjects {
		_, tokens := streams.SplitSubject(subject)
		if receipt, err := strconv.ParseUint(tokens[0], 10, 64); err == nil {
			receipts = append(receipts, receipt)
		}
	}
	return receipts, err
}

// Footprint returns what is stored for a submission, or nil while its job runs.
func (e *Expiry) Footprint(ctx context.Context, receipt uint64) (*Footprint, error) {
	msg, err := e.conn.Last(ctx, streams.TopicVerdict.Subject(streams.FormatReceipt(receipt)))
	if msg == nil {
		return nil, err
	}
	d := &Footprint{Receipt: receipt, Summary: &tasks.Summary{Submitted: msg.Time}}
	var verdict message.Verdict
	if e.conn.Unpack(ctx, msg.Header, msg.Data, &verdict) != nil || verdict.Repeat || !tasks.ValidID(verdict.Job) {
		d.Objects, err = e.SharedObjects(ctx, receipt, nil)
		return d, err
	}
	s, err := e.store.Jobs.Summary(ctx, verdict.Job)
	if err != nil {
		return nil, err
	}
	record, err := e.store.Jobs.Record(ctx, verdict.Job)
	switch {
	case err != nil:
		return nil, err
	case record == nil && s != nil: // it was refused, or its expiry was cut short
		d.Summary.Job = verdict.Job
	case record == nil || record.Receipt != receipt:
		record = nil
	case s == nil:
		return nil, nil
	case record.Copied: // which is no name's latest run here, and so has no name
		d.Summary = &tasks.Summary{Job: s.Job, Submitted: s.Submitted, DurationMS: s.DurationMS, Status: s.Status}
	default:
		d.Summary = &tasks.Summary{
			Job: s.Job, Name: s.Name, Submitted: s.Submitted, DurationMS: s.DurationMS, Status: s.Status, Counts: s.Counts,
		}
		d.Transient, d.isTiny = record.Transient, record.Transient && s.Tasks <= maxTinyTasks
	}
	d.Objects, err = e.SharedObjects(ctx, receipt, record)
	return d, err
}

// SharedObjects names the blobs that hold a submission, and its job's inputs if it has a record.
func (e *Expiry) SharedObjects(ctx context.Context, receipt uint64, record *message.JobRecord) (names []string, err error) {
	if record != nil {
		names = inputsOf(record)
	}
	msg, err := e.store.Jobs.submission(ctx, receipt)
	if msg != nil && msg.Header.Get(streams.BlobHeader) != "" {
		names = append(names, msg.Header.Get(streams.BlobHeader))
	}
	return names, err
}

func inputsOf(record *message.JobRecord) (names []string) {
	for _, f := range slices.Concat(record.Spec.Inputs, record.Spec.RowParts, record.Spec.FromParts) {
		names = append(names, inputObject(f))
	}
	return names
}

// A Purge removes things. It touches nothing that was stored after it began, so
// one that was held up does not harm a new job under an old id. It is safe for concurrent use.
type Purge struct {
	store   *Store
	logs    []*streams.Conn // of each shard
	streams map[string]jetstream.Stream
	ends    map[string]uint64                  // by stream, the first sequence number to spare
	byJob   map[string][]*jetstream.ObjectInfo // by the second part of their names
	shared  []*jetstream.ObjectInfo            // submissions and inputs
	strays  map[string][]string                // by the tag of their owner, the subjects of chunks that belong to no whole object

	listedAll bool
}

// BeginPurge takes stock of the stores.
func (e *Expiry) BeginPurge(ctx context.Context) (*Purge, error) {
	p := &Purge{
		store: e.store, streams: map[string]jetstream.Stream{}, ends: map[string]uint64{},
		byJob: map[string][]*jetstream.ObjectInfo{}, strays: map[string][]string{},
	}
	shards, err := e.conn.CountShards(ctx)
	if err != nil {
		return nil, err
	}
	names := []string{streams.StateStream, streams.BlobStream}
	for shard := range shards {
		p.logs = append(p.logs, e.conn.Shard(shard))
		names = append(names, p.logs[shard].LogName())
	}
	for _, name := range names {
		stream, err := streams.Find(ctx, e.conn, func() (jetstream.Stream, error) { return e.conn.JetStream.Stream(ctx, name) })
		if err != nil {
			return nil, err
		}
		p.streams[name], p.ends[name] = stream, stream.CachedInfo().State.LastSeq+1
	}
	return p, p.listObjects(ctx)
}

func (p *Purge) listObjects(ctx context.Context) error {
	conn := p.store.Conn
	subjects, err := conn.Subjects(ctx, streams.BlobStream, ">")
	if err != nil {
		return err
	}
	objects, err := conn.ListObjects(ctx)
	listed := map[string]bool{}
	for _, object := range objects {
		listed[streams.ChunkPrefix+object.NUID], listed[streams.MetaSubject(object.Name)] = true, true
		kind, _, _ := strings.Cut(object.Name, "/")
		if job := streams.OwnerOf(object.Name); kind == string(streams.TopicSubmit) || kind == inputsDir {
			p.shared = append(p.shared, object)
		} else {
			p.byJob[job] = append(p.byJob[job], object)
		}
	}
	p.listedAll = true
	for _, subject := range subjects {
		switch id, isChunk := strings.CutPrefix(subject, streams.ChunkPrefix); {
		case listed[subject]:
		case isChunk:
			tag, _, _ := strings.Cut(id, "-")
			p.strays[tag] = append(p.strays[tag], subject)
		default:
			p.listedAll = false
		}
	}
	return err
}

// Unlist is the first step of an expiry, and is quick.
func (p *Purge) Unlist(ctx context.Context, d *Footprint) error {
	q, id := p.store, d.Summary.Job
	err := q.Conn.Do(ctx, func() error {
		_, err := q.Conn.Log.GetMsg(ctx, d.Receipt)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		return q.Conn.Log.DeleteMsg(ctx, d.Receipt)
	})
	if err != nil || id == "" {
		return err
	}
	record, err := q.Jobs.Record(ctx, id)
	if err != nil {
		return err
	}
	if record != nil && record.Receipt != d.Receipt {
		d.Summary.Job = "" // the id has been cleared and used again
		return nil
	}
	if err := p.purge(ctx, streams.LogStream, streams.TopicJob.Subject(id), p.ends[streams.LogStream]); err != nil {
		return err
	}
	q.Jobs.listing.drop(id, p.ends[streams.LogStream]-1)
	return nil
}

// Remove is the rest of an expiry.
func (p *Purge) Remove(ctx context.Context, d *Footprint) error {
	var err error
	switch {
	case d.Summary.Job == "":
	case d.isTiny:
		err = p.clearTiny(ctx, d.Summary.Job)
	default:
		err = p.Clear(ctx, d.Summary.Job)
	}
	if err == nil && !d.isTiny {
		withdrawal := streams.TopicHalt.Subject(tasks.ReceiptID(d.Receipt))
		err = p.purge(ctx, streams.LogStream, withdrawal, p.ends[streams.LogStream])
	}
	if err != nil {
		return err
	}
	return p.purge(ctx, streams.LogStream, streams.TopicVerdict.Subject(streams.FormatReceipt(d.Receipt)), p.ends[streams.LogStream])
}

// Clear removes all that is left under the id of a job that has been unlisted.
func (p *Purge) Clear(ctx context.Context, id string) error {
	// Not "*."+id, which would take a profile that has the same name.
	if err := p.clearBesideSubjects(ctx, id, keySpend+id, keyProgress+id, "*."+id+".>"); err != nil {
		return err
	}
	// The summary is the last of its job's results in shard 0.
	for _, log := range slices.Backward(p.logs) {
		filters := []string{
			streams.TopicFold.Subject(id, ">"), streams.TopicPart.Subject(id, ">"), streams.TopicPeer.Subject(id),
			streams.TopicJournal.Subject(id), streams.TopicHalt.Subject(id),
			streams.TopicPage.Subject(id, ">"), streams.TopicStep.Subject(id, ">"), streams.TopicOut.Subject(id, ">"),
		}
		if log.ShardNumber() != 0 {
			filters = append(filters, streams.TopicJob.Subject(id))
		}
		for _, filter := range filters {
			if err := p.purgeInSlices(ctx, log, filter); err != nil {
				return err
			}
		}
	}
	return nil
}

// clearTiny is Clear for the jobs that come by the thousand. It purges one message at a time, since after a purge
// of more the server counts every reader's backlog again, which takes milliseconds. Its filters take in all
// topics and keys, which is safe since the id was made up, and so is no receipt and no profile's name.
func (p *Purge) clearTiny(ctx context.Context, id string) error {
	if err := p.clearBesideSubjects(ctx, id, "*."+id, "*."+id+".>"); err != nil {
		return err
	}
	summary := streams.TopicOut.Subject(id, tasks.SummaryToken)
	for _, log := range p.logs {
		for _, filter := range []string{streams.AnyTopic.Subject(id), streams.AnyTopic.Subject(id, ">")} {
			counts, err := log.CountBySubject(ctx, log.LogName(), filter)
			if err != nil {
				return err
			}
			delete(counts, summary) // which goes last
			for subject, count := range counts {
				if err := p.purgeSingly(ctx, log, streams.WithoutShard(subject), count); err != nil {
					return err
				}
			}
		}
	}
	return p.purge(ctx, streams.LogStream, summary, p.ends[streams.LogStream])
}

// purgeSingly removes the count messages that a log has on a subject, one by one.
func (p *Purge) purgeSingly(ctx context.Context, log *streams.Conn, subject string, count uint64) error {
	for keep := count - 1; keep > 0; keep-- {
		if err := log.Purge(ctx, subject, jetstream.WithPurgeKeep(keep)); err != nil {
			return err
		}
	}
	return log.Purge(ctx, subject, jetstream.WithPurgeSequence(p.ends[log.LogName()]))
}

// clearBesideSubjects removes a job's blobs, the keys of the state that match some filters, and the key of its cookies.
func (p *Purge) clearBesideSubjects(ctx context.Context, id string, filters ...string) error {
	for _, object := range p.byJob[id] {
		if err := p.removeObject(ctx, object); err != nil {
			return err
		}
	}
	for _, subject := range p.strays[streams.OwnerTag(id)] {
		if err := p.purge(ctx, streams.BlobStream, subject, p.ends[streams.BlobStream]); err != nil {
			return err
		}
	}
	for _, keys := range filters {
		if err := p.purge(ctx, streams.StateStream, "$KV."+streams.StateBucketName+"."+keys, p.ends[streams.StateStream]); err != nil {
			return err
		}
	}
	return p.purgeInSlices(ctx, p.logs[0], keySubject(id))
}

// RemoveStrayChunks removes what writers that died before cutoff have left of their objects.
func (p *Purge) RemoveStrayChunks(ctx context.Context, cutoff time.Time) error {
	// The list may have come from a replica that lags, and whole objects would then look stray.
	if !p.listedAll {
		return nil
	}
	for _, subject := range slices.Concat(slices.Collect(maps.Values(p.strays))...) {
		last, err := p.store.Conn.Chunks.GetLastMsgForSubject(ctx, subject)
		if err == nil && last.Time.Before(cutoff) {
			err = p.purge(ctx, streams.BlobStream, subject, p.ends[streams.BlobStream])
		}
		if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) { // it may have gone with its job
			return err
		}
	}
	return nil
}

// RemoveShared removes the submissions and inputs that unused approves of, by
// their names and when they were last sent.
func (p *Purge) RemoveShared(ctx context.Context, unused func(name string, sent time.Time) bool) error {
	for _, object := range p.shared {
		if !unused(object.Name, object.ModTime) {
			continue
		}
		// An input may have been sent again since.
		if now, err := p.store.Conn.Blobs.GetInfo(ctx, object.Name); err != nil || !unused(now.Name, now.ModTime) {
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
	if err := p.purge(ctx, streams.BlobStream, streams.ChunkPrefix+object.NUID, p.ends[streams.BlobStream]); err != nil {
		return err
	}
	return p.purge(ctx, streams.BlobStream, streams.MetaSubject(object.Name), p.ends[streams.BlobStream])
}

func (p *Purge) purgeInSlices(ctx context.Context, log *streams.Conn, filter string) error {
	spared := p.ends[log.LogName()]
	for end := uint64(0); end < spared; {
		first, err := log.Next(ctx, filter, max(end, 1))
		if first == nil {
			return err
		}
		end = min(first.Sequence+purgeSlice, spared)
		if err := log.Purge(ctx, filter, jetstream.WithPurgeSequence(end)); err != nil {
			return err
		}
	}
	return nil
}

// purge removes the messages of a stream that match filter and come before end.
func (p *Purge) purge(ctx context.Context, name, filter string, end uint64) error {
	return p.store.Conn.Do(ctx, func() error {
		return p.streams[name].Purge(ctx, jetstream.WithPurgeSubject(filter), jetstream.WithPurgeSequence(end))
	})
}

// FreeID finishes the expiry, if there is one, of the job that had an id which has no record.
func (e *Expiry) FreeID(ctx context.Context, id string) error {
	if summary, err := e.conn.Last(ctx, streams.TopicOut.Subject(id, tasks.SummaryToken)); summary == nil {
		return err
	}
	purge, err := e.BeginPurge(ctx)
	if err != nil {
		return err
	}
	return purge.Clear(ctx, id)
}
