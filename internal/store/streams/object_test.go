package streams

import (
	"bytes"
	"errors"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestObjectsAreInTheLibrarysFormat(t *testing.T) {
	t.Parallel()
	c, ctx := setup(t), t.Context()
	for _, size := range []int{0, 1, maxInline, 2*maxInline + 1} {
		data := bytes.Repeat([]byte("0123456"), size)[:size]
		testkit.Check(t, c.PutObject(ctx, "ours", data))
		testkit.Equal(t, "ours, read by the library", testkit.Must(c.Blobs.GetBytes(ctx, "ours")), data)
		testkit.Must(c.Blobs.PutBytes(ctx, "its", data))
		testkit.Equal(t, "the library's, read by us", testkit.Must(c.GetObject(ctx, "its")), data)
	}
	testkit.Check(t, c.Chunks.DeleteMsg(ctx, testkit.Must(c.Chunks.GetLastMsgForSubject(ctx, ChunkPrefix+testkit.Must(c.Blobs.GetInfo(ctx, "ours")).NUID)).Sequence))
	for _, name := range []string{"ours", "none", ""} {
		if _, err := c.GetObject(ctx, name); !errors.Is(err, ErrObjectLost) {
			t.Errorf("%q: got %v, want that it is lost", name, err)
		}
	}
}

func TestAChunkThatIsSentAgainIsStoredOnce(t *testing.T) {
	t.Parallel()
	c, ctx := setup(t), t.Context()
	first := testkit.Must(c.PutChunk(ctx, ChunkPrefix+"x", []byte("chunk"), 0))
	testkit.Equal(t, "its place", testkit.Must(c.PutChunk(ctx, ChunkPrefix+"x", []byte("chunk"), 0)), first)
}
