package store

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestObjectsAreInTheLibrarysFormat(t *testing.T) {
	t.Parallel()
	q, ctx := setup(t, 0), t.Context()
	for _, size := range []int{0, 1, chunkBytes, 2*chunkBytes + 1} {
		data := bytes.Repeat([]byte("0123456"), size)[:size]
		testkit.Check(t, q.putObject(ctx, "ours", data))
		testkit.Equal(t, "ours, read by the library", testkit.Must(q.blobs.GetBytes(ctx, "ours")), data)
		testkit.Must(q.blobs.PutBytes(ctx, "its", data))
		testkit.Equal(t, "the library's, read by us", testkit.Must(q.getBlob(ctx, "its")), data)
	}
	testkit.Check(t, q.chunks.DeleteMsg(ctx, testkit.Must(q.next(ctx, q.chunks, chunkPrefix+testkit.Must(q.blobs.GetInfo(ctx, "ours")).NUID, 1)).Sequence))
	for _, name := range []string{"ours", "none", ""} {
		if _, err := q.getBlob(ctx, name); !errors.Is(err, errBlobLost) {
			t.Errorf("%q: got %v, want that it is lost", name, err)
		}
	}
}

func TestAChunkThatIsSentAgainIsStoredOnce(t *testing.T) {
	t.Parallel()
	q, ctx := setup(t, 0), t.Context()
	first := testkit.Must(q.putChunk(ctx, chunkPrefix+"x", []byte("chunk"), 0))
	testkit.Equal(t, "its place", testkit.Must(q.putChunk(ctx, chunkPrefix+"x", []byte("chunk"), 0)), first)
}

func TestOnlyStrayChunksAreRemoved(t *testing.T) {
	t.Parallel()
	q, ctx := setup(t, 0), t.Context()
	testkit.Check(t, q.putObject(ctx, "whole", []byte("data")))
	testkit.Must(q.putChunk(ctx, chunkPrefix+"stray", []byte("chunk"), 0))
	for _, c := range []struct {
		cutoff time.Duration
		left   int
	}{{-time.Hour, 2}, {time.Hour, 1}} {
		testkit.Check(t, testkit.Must(q.BeginPurge(ctx)).RemoveStrayChunks(ctx, time.Now().Add(c.cutoff)))
		testkit.Equal(t, "objects with chunks", len(testkit.Must(q.subjects(ctx, blobStream, chunkPrefix+"*"))), c.left)
	}
	testkit.Equal(t, "the whole one", string(testkit.Must(q.getBlob(ctx, "whole"))), "data")
}
