package export

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// encoderFor returns what makes the encoder for a file's extension, or nil.
func encoderFor(extension string, opts Options) func(scratch) (encoder, error) {
	return map[string]func(scratch) (encoder, error){
		".jsonl": func(scratch) (encoder, error) { return jsonLines{}, nil },
		".json":  func(scratch) (encoder, error) { return &jsonArray{}, nil },
		".csv":   func(s scratch) (encoder, error) { return newTable(s, opts) },
	}[extension]
}

// A Stream writes results to a writer that cannot take them back.
type Stream struct {
	out     *bufio.Writer
	encoder encoder
}

// NewStream returns a Stream of the format jsonl, json or csv to w. CSV waits in a
// temporary file until Close, when its columns are known.
func NewStream(w io.Writer, format string, opts Options) (*Stream, error) {
	newEncoder := encoderFor("."+format, opts)
	if newEncoder == nil {
		return nil, fmt.Errorf("%.40q is not a format; use jsonl, json or csv", format)
	}
	enc, err := newEncoder(newScratch(os.TempDir(), "trawl"))
	return &Stream{bufio.NewWriterSize(w, bufferBytes), enc}, err
}

// Write writes one result, whose blobs must have been fetched.
func (s *Stream) Write(r *tasks.Result) error {
	return cmp.Or(s.encoder.encode(s.out, r), s.out.Flush())
}

// Close completes the output.
func (s *Stream) Close() error { return cmp.Or(s.encoder.finish(s.out), s.out.Flush()) }

// Abandon is Close without the ending, so that a part does not look like the whole.
func (s *Stream) Abandon() { _ = s.encoder.finish(io.Discard) } // which removes any temporary file
