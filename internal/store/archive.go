package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// An Archive is a set of captures. They are in the log beside a job's kept pages. So a
// power cut cannot keep a result and lose its page, and they expire with the job.
type Archive struct {
	part   // whose conn is that of the shard which it adds to
	finder *Finder
	job    string
	prefix string // of the last token of its subjects
}

// ArchiveOf returns what a job with archive has kept.
func (s *Store) ArchiveOf(job string) *Archive { return s.newFinder().ArchiveOf(job) }

// SourceOf returns the archive that a job with from reads.
func (s *Store) SourceOf(record *message.JobRecord) *Archive { return s.newFinder().SourceOf(record) }

// ArchiveOf is [Store.ArchiveOf].
func (f *Finder) ArchiveOf(job string) *Archive {
	a := &Archive{part{f.store, f.store.Conn}, f, job, "archive-"}
	if f.own != nil && f.own.job == job {
		a.conn = f.own.conn
	}
	return a
}

// SourceOf is [Store.SourceOf]. A job that holds its source is all in shard 0.
func (f *Finder) SourceOf(record *message.JobRecord) *Archive {
	if record.HoldsSource {
		return &Archive{part{f.store, f.store.Conn}, f, record.Spec.ID, "source-"}
	}
	return f.ArchiveOf(record.From)
}

func (a *Archive) subject(key string) string {
	sum := sha256.Sum256([]byte(key))
	return a.stem() + hex.EncodeToString(sum[:16])
}

// stem returns what all the archive's subjects begin with.
func (a *Archive) stem() string { return streams.TopicPage.Subject(a.job, a.prefix) }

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
	msg, err := a.finder.last(ctx, a.job, a.subject(key))
	if msg == nil {
		return nil, err
	}
	return a.decode(ctx, msg)
}

func (a *Archive) decode(ctx context.Context, msg *logged) (*capture.Capture, error) {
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

// Each passes each the captures so far, in the order in which they were stored. It passes
// over one that has been replaced, as when a worker died and its task ran again.
func (a *Archive) Each(ctx context.Context, each func(*capture.Capture) error) error {
	ends, err := a.ends(ctx)
	if err != nil {
		return err
	}
	seed, latest := maphash.MakeSeed(), map[uint64]uint64{} // by a subject's hash, which is far smaller
	err = a.scan(ctx, ends, readHeaders, func(msg *logged) error {
		latest[maphash.String(seed, msg.Subject)] = msg.Sequence
		return nil
	})
	if err != nil {
		return err
	}
	return a.scan(ctx, ends, readWhole, func(msg *logged) error {
		key := maphash.String(seed, msg.Subject)
		if latest[key] != msg.Sequence {
			return nil
		}
		delete(latest, key) // another shard may have one with the same number
		c, err := a.decode(ctx, msg)
		if err != nil {
			return err
		}
		return each(c)
	})
}

// CopyFrom adds the captures of an ended job's archive in another store, unless it has done so before.
func (a *Archive) CopyFrom(ctx context.Context, other *Archive) error {
	receipt := streams.TopicPage.Subject(a.job, "copied-"+a.prefix+other.job)
	if copied, err := a.finder.last(ctx, a.job, receipt); copied != nil || err != nil {
		return err
	}
	ends, err := other.ends(ctx)
	if err != nil {
		return err
	}
	err = other.scan(ctx, ends, readWhole, func(msg *logged) error {
		data, err := other.conn.Body(ctx, msg.Header, msg.Data)
		if err != nil {
			return err
		}
		return a.write(ctx, a.stem()+strings.TrimPrefix(msg.Subject, other.stem()), data)
	})
	if err != nil {
		return err
	}
	return a.write(ctx, receipt, nil)
}

// A logEnd is a place in a log that none of the captures so far comes after.
type logEnd struct {
	log *JobLog
	seq uint64
}

func (a *Archive) ends(ctx context.Context) (ends []logEnd, _ error) {
	logs, err := a.finder.logsOf(ctx, a.job)
	if err != nil {
		return nil, err
	}
	for _, log := range logs {
		seq, err := log.end(ctx, streams.TopicPage)
		if err != nil {
			return nil, err
		}
		ends = append(ends, logEnd{log, seq})
	}
	return ends, nil
}

// scan passes each the archive's messages up to some ends. It fails if the job expires meanwhile.
func (a *Archive) scan(ctx context.Context, ends []logEnd, mode readMode, each func(*logged) error) error {
	ctx, stop := a.store.Jobs.whileListed(ctx, a.job)
	defer stop()
	for _, end := range ends {
		err := end.log.each(ctx, streams.TopicPage, mode, 1, end.seq, func(msg *logged) (bool, error) {
			if !strings.HasPrefix(msg.Subject, a.stem()) {
				return false, nil
			}
			return false, each(msg)
		})
		if err != nil {
			return err
		}
	}
	return a.store.Jobs.checkListed(ctx, a.job)
}
