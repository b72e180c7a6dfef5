package warc

import (
	"context"
	"hash/maphash"
	"io"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/capture"
)

// WriteJob writes what a job has archived so far, each record in one call. It holds one response at a time.
func WriteJob(ctx context.Context, s *store.Store, id string, out io.Writer) error {
	job, err := s.Jobs.Status(ctx, id)
	if err != nil {
		return err
	}
	archive, seed := s.ArchiveOf(id), maphash.MakeSeed()
	gap, err := archive.Gap(ctx, job)
	if err != nil {
		return err
	}
	idOf := func(address string) uint64 { return maphash.String(seed, capture.PageKey(address)) } // which is far smaller
	isPage := map[uint64]bool{}
	err = archive.EachPage(ctx, func(p store.ArchivedPage) { isPage[idOf(p.URL)] = true })
	if err != nil {
		return err
	}
	file, err := NewWriter(out, job)
	if err != nil {
		return err
	}
	err = archive.Each(ctx, func(c *capture.Capture) error { return file.Write(c, isPage[idOf(c.URL)]) })
	if err != nil {
		return err
	}
	return file.End(gap)
}
