package store

import (
	"math/rand/v2"
	"net/http"
	"testing"

	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAnArchiveHasEachURLOnceAndGoesWithItsJob(t *testing.T) {
	t.Parallel()
	q, ctx := setup(t), t.Context()
	testkit.Check(t, q.Jobs.Put(ctx, &message.JobRecord{Spec: &tasks.Job{ID: "a"}}))
	large := make([]byte, 2*q.Conn.MaxInline())
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	const page, tracked = "https://a.example/p", "https://a.example/p?utm_source=mail"
	archive := q.ArchiveOf("a")
	for _, c := range []*capture.Capture{
		{URL: page, Status: http.StatusOK, Body: []byte("by a worker that died")},
		{URL: page, Status: http.StatusOK, Body: large},
		{URL: page, Status: http.StatusServiceUnavailable},
		{URL: tracked, Status: http.StatusFound, Header: http.Header{"Location": {"/p"}}},
	} {
		testkit.Check(t, archive.Put(ctx, c))
	}
	var sizes []int
	testkit.Check(t, archive.Each(ctx, func(c *capture.Capture) error {
		sizes = append(sizes, len(c.Body))
		return nil
	}))
	testkit.Equal(t, "the sizes of its bodies", sizes, []int{len(large), 0})
	testkit.Equal(t, "where the tracked URL leads", testkit.Must(archive.Response(ctx, tracked)).Location(), page)
	testkit.Equal(t, "the page, by another spelling", testkit.Must(archive.Response(ctx, page+"?utm_source=ad")).URL, page)

	testkit.Check(t, testkit.Must(q.Expiry.BeginPurge(ctx)).Clear(ctx, "a"))
	testkit.Equal(t, "the page, after its job", testkit.Must(archive.Response(ctx, page)), nil)
	testkit.Equal(t, "bytes in the object store", testkit.Must(q.Conn.StreamInfo(ctx, streams.BlobStream)).State.Bytes, 0)
}
