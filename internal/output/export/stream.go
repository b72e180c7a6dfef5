package export

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// encoderFor returns the encoder for a file's extension, or nil.
func encoderFor(extension string, opts Options) encoder {
	switch extension {
	case ".jsonl":
		return jsonLines{}
	case ".json":
		return &jsonArray{}
	case ".csv":
		return newTable(opts)
	}
	return nil
}

// A Stream writes results to a writer that cannot take them back.
type Stream struct {
	out     *bufio.Writer
	encoder encoder
}

// NewStream returns a Stream of the format jsonl, json or csv to w.
func NewStream(w io.Writer, format string, opts Options) (*Stream, error) {
	enc := encoderFor("."+format, opts)
	if enc == nil {
		return nil, fmt.Errorf("%.40q is not a format; use jsonl, json or csv", format)
	}
	return &Stream{bufio.NewWriterSize(w, bufferBytes), enc}, nil
}

// Write writes one result, whose blobs must have been fetched.
func (s *Stream) Write(r *tasks.Result) error {
	return cmp.Or(s.encoder.encode(s.out, r), s.out.Flush())
}

// Close completes the output. Leave it out after a failure, so that a part does not look like the whole.
func (s *Stream) Close() error { return cmp.Or(s.encoder.finish(s.out), s.out.Flush()) }
