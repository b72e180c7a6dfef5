package store

import (
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestOnlyStrayChunksAreRemoved(t *testing.T) {
	t.Parallel()
	q, ctx := setup(t), t.Context()
	testkit.Check(t, q.Conn.PutObject(ctx, "whole", []byte("data")))
	testkit.Must(q.Conn.PutChunk(ctx, streams.ChunkPrefix+"stray", []byte("chunk"), 0))
	for _, c := range []struct {
		cutoff time.Duration
		left   int
	}{{-time.Hour, 2}, {time.Hour, 1}} {
		testkit.Check(t, testkit.Must(q.Expiry.BeginPurge(ctx)).RemoveStrayChunks(ctx, time.Now().Add(c.cutoff)))
		testkit.Equal(t, "objects with chunks", len(testkit.Must(q.Conn.Subjects(ctx, streams.BlobStream, streams.ChunkPrefix+"*"))), c.left)
	}
	testkit.Equal(t, "the whole one", string(testkit.Must(q.Conn.GetObject(ctx, "whole"))), "data")
}
