package export

import (
	"io"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An encoder writes results in one file format. Files and streams both use it.
type encoder interface {
	encode(w io.Writer, r *tasks.Result) error
	// finish writes what is left.
	finish(w io.Writer) error
}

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
