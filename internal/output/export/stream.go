package export

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/trawlfleet/trawl/internal/job/fileformat"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Stream writes results to a writer that cannot take them back.
type Stream struct {
	out     *bufio.Writer
	encoder encoder
}

// NewStream returns a Stream to w in the format of this name, such as jsonl. Call Release when done with it.
func NewStream(w io.Writer, format string, opts Options) (*Stream, error) {
	enc, err := encoderFor("."+format, opts)
	if errors.Is(err, errUnknownFormat) {
		return nil, fmt.Errorf("%.40q is not a format; use %s", format, fileformat.List(""))
	}
	if err != nil {
		return nil, err
	}
	return &Stream{bufio.NewWriterSize(w, bufferBytes), enc}, nil
}

// Write writes one result, whose blobs must have been fetched.
func (s *Stream) Write(r *tasks.Result) error {
	if err := s.encoder.encode(s.out, r); err != nil {
		return err
	}
	return s.out.Flush()
}

// Close completes the output. Leave it out after a failure, so that a part does not look like the whole.
func (s *Stream) Close() error {
	if err := s.encoder.finish(s.out); err != nil {
		return err
	}
	return s.out.Flush()
}

// Release removes the stream's temporary files.
func (s *Stream) Release() { release(s.encoder) }

// Table returns nil unless the stream is CSV or XLSX.
func (s *Stream) Table() *Table {
	table, _ := s.encoder.(*Table)
	return table
}
