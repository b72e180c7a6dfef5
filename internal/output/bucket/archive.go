package bucket

import (
	"context"

	"github.com/trawlfleet/trawl/internal/job/fileformat"
)

// takesArchive reports whether the parts are those of the job's archive. That is written
// at the job's end, since it has responses that belong to no result.
func (s *Sink) takesArchive() bool { return s.format == fileformat.WARC() }

// writeArchive ends each part between two records, so that each is a WARC file, and so are all of them joined.
func (s *Sink) writeArchive(ctx context.Context) error {
	return s.cfg.WriteWARC(recordWriter(func(record []byte) error {
		if err := s.beginPart(); err != nil {
			return err
		}
		if _, err := s.open.file.Write(record); err != nil {
			return err
		}
		s.open.results++
		s.open.bytes += len(record)
		if s.open.bytes < partBytes {
			return nil
		}
		return s.storePart(ctx)
	}))
}

// A recordWriter is an [io.Writer] that is given one whole record at a time.
type recordWriter func(record []byte) error

func (write recordWriter) Write(record []byte) (int, error) {
	if err := write(record); err != nil {
		return 0, err
	}
	return len(record), nil
}
