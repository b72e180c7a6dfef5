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
	isStored := map[string]bool{}
	for _, object := range cmp.Or(old, &Snapshot{}).Files {
		isStored[object] = true
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	snapshot := &Snapshot{Work: work, Files: map[string]string{}}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		object := l.snapshotObject(data)
		if err == nil && !isStored[object] {
			err = l.conn.PutObject(ctx, object, data)
		}
		if err != nil {
			return err
		}
		snapshot.Files[entry.Name()], isStored[object] = object, true
	}
	if _, err := l.conn.Write(ctx, l.snapshotSubject(), snapshot); err != nil {
		return err
	}
	if err := l.conn.Purge(ctx, l.snapshotSubject(), jetstream.WithPurgeKeep(1)); err != nil {
		return err
	}
	for object := range maps.Values(snapshot.Files) {
		delete(isStored, object)
	}
	return l.deleteObjects(ctx, slices.Collect(maps.Keys(isStored)))
}

// FetchSnapshot writes a snapshot's files into a new directory.
func (l *JobLog) FetchSnapshot(ctx context.Context, snapshot *Snapshot, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, object := range snapshot.Files {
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
	return l.deleteObjects(ctx, slices.Collect(maps.Values(snapshot.Files)))
}

func (l *JobLog) deleteObjects(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := l.conn.DeleteObject(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
