package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/streams"
)

// A Snapshot is a copy of what a dispatcher has on disk for one part of a job. It spares
// another dispatcher most of the journal, which has all that it takes without one.
type Snapshot struct {
	// Work says how much of the journal it accounts for, in the dispatcher's own measure.
	Work int `json:"work"`
	// Files has the object for each file's name.
	Files map[string]string `json:"files"`
}

// objects lists a snapshot's objects, oldest first, which is the order of their files' names.
func (s *Snapshot) objects() []string {
	var objects []string
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		objects = append(objects, s.Files[name])
	}
	return objects
}

func (l *JobLog) snapshotSubject() string { return streams.TopicFold.Subject(l.job, "snapshot") }

// snapshotObject names a file by its content, so one that has not changed is not sent again.
func (l *JobLog) snapshotObject(data []byte) string {
	return fmt.Sprintf("snapshots/%s/%d-%x", l.job, l.conn.ShardNumber(), sha256.Sum256(data))
}

// Snapshot returns the latest, or nil.
func (l *JobLog) Snapshot(ctx context.Context) (*Snapshot, error) {
	return streams.Read[Snapshot](ctx, l.conn, l.snapshotSubject())
}

// PutSnapshot stores the files of a directory in the place of the earlier snapshot.
func (l *JobLog) PutSnapshot(ctx context.Context, dir string, work int) error {
	old, err := l.Snapshot(ctx)
	if err != nil {
		return err
	}
	earlier, isStored := cmp.Or(old, &Snapshot{}).objects(), map[string]bool{}
	for _, object := range earlier {
		isStored[object] = true
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	snapshot, isUsed := &Snapshot{Work: work, Files: map[string]string{}}, map[string]bool{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		object := l.snapshotObject(data)
		if err == nil && !isStored[object] {
			err = l.conn.PutObject(ctx, object, data)
		}
		if err != nil {
			return err
		}
		snapshot.Files[entry.Name()], isStored[object], isUsed[object] = object, true, true
	}
	if _, err := l.conn.Write(ctx, l.snapshotSubject(), snapshot); err != nil {
		return err
	}
	if err := l.conn.Purge(ctx, l.snapshotSubject(), jetstream.WithPurgeKeep(1)); err != nil {
		return err
	}
	return l.deleteObjects(ctx, slices.DeleteFunc(earlier, func(object string) bool { return isUsed[object] }))
}

// FetchSnapshot writes a snapshot's files into a new directory.
func (l *JobLog) FetchSnapshot(ctx context.Context, snapshot *Snapshot, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(snapshot.Files)) { // so NATS reads each of its blocks once
		object := snapshot.Files[name]
		data, err := l.conn.GetObject(ctx, object)
		if err != nil {
			return fmt.Errorf("fetch %s: %w", name, err)
		}
		if !filepath.IsLocal(name) || l.snapshotObject(data) != object {
			return fmt.Errorf("the snapshot's file %.100q is damaged", name)
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// RemoveSnapshot frees the room that a snapshot takes, once its job needs none.
func (l *JobLog) RemoveSnapshot(ctx context.Context) error {
	snapshot, err := l.Snapshot(ctx)
	if snapshot == nil {
		return err
	}
	if err := l.conn.Purge(ctx, l.snapshotSubject()); err != nil {
		return err
	}
	return l.deleteObjects(ctx, snapshot.objects())
}

// deleteObjects must be given the oldest first. NATS reads a block into memory to delete from it, and frees it
// at once only when that leaves it empty. In any other order, its memory grows with the size of the snapshot.
func (l *JobLog) deleteObjects(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := l.conn.DeleteObject(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
