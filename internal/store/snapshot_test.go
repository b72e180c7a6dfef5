package store

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestASnapshotsUnusedFilesAreDeletedOldestFirst(t *testing.T) {
	t.Parallel()
	f, dir := setupFolded(t), t.TempDir()
	path := func(i int) string { return filepath.Join(dir, fmt.Sprintf("%06d.sst", i)) }
	const files = 30
	for i := range files {
		testkit.Check(t, os.WriteFile(path(i), fmt.Append(nil, "table ", i), 0o600))
	}
	testkit.Check(t, f.log.PutSnapshot(t.Context(), dir, 1))
	purges := testkit.Must(f.Conn.NATS.SubscribeSync("$JS.API.STREAM.PURGE." + streams.BlobStream))

	var unused, kept []string
	for i := range files {
		meta := streams.MetaSubject(f.log.snapshotObject(fmt.Append(nil, "table ", i)))
		if i%3 == 0 {
			kept = append(kept, meta)
			continue
		}
		unused = append(unused, meta)
		testkit.Check(t, os.Remove(path(i)))
	}
	testkit.Check(t, f.log.PutSnapshot(t.Context(), dir, 2))
	testkit.Check(t, f.log.RemoveSnapshot(t.Context()))

	var deleted []string
	for range files {
		testkit.Must(purges.NextMsg(testkit.Timeout)) // of the object's chunks
		var request jetstream.StreamPurgeRequest
		testkit.Check(t, json.Unmarshal(testkit.Must(purges.NextMsg(testkit.Timeout)).Data, &request))
		deleted = append(deleted, request.Subject)
	}
	testkit.Equal(t, "the order", deleted, append(unused, kept...))
}

func TestObjectsAreListedWhileTheLastIsDeleted(t *testing.T) {
	t.Parallel()
	conn := setup(t).Conn
	ctx, cancel := context.WithTimeout(t.Context(), 4*testkit.Timeout)
	defer cancel()
	for range 30 {
		testkit.Check(t, conn.PutObject(ctx, "snapshots/f/0", []byte("table")))
		var deleting sync.WaitGroup
		deleting.Go(func() { _ = conn.DeleteObject(ctx, "snapshots/f/0") }) // the last list shows whether it has
		_, err := conn.ListObjects(ctx)
		deleting.Wait()
		testkit.Check(t, err)
	}
	testkit.Equal(t, "objects", len(testkit.Must(conn.ListObjects(ctx))), 0)
}
