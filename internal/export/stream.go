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

// Stream returns a Writer of the format jsonl, json or csv to w. CSV waits in a
// temporary file until Close, when its columns are known.
func Stream(w io.Writer, format string, opts Options) (Writer, error) {
	newEncoder := encoderFor("."+format, opts)
	if newEncoder == nil {
		return nil, fmt.Errorf("%.40q is not a format; use jsonl, json or csv", format)
	}
	enc, err := newEncoder(newScratch(os.TempDir(), "trawl"))
	return &stream{bufio.NewWriterSize(w, bufferBytes), enc}, err
}

type stream struct {
	out     *bufio.Writer
	encoder encoder
}

func (s *stream) Write(r *tasks.Result) error {
	return cmp.Or(s.encoder.encode(s.out, r), s.out.Flush())
}
func (s *stream) Close() error { return cmp.Or(s.encoder.finish(s.out), s.out.Flush()) }
