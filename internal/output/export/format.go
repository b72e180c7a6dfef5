package export

import (
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An encoder writes results in one file format. Files and streams both use it.
type encoder interface {
	encode(w io.Writer, r *tasks.Result) error
	// finish writes what is left.
	finish(w io.Writer) error
}

var errUnknownFormat = errors.New("there is no such format")

// extensionOf returns the ending that chooses a path's format.
func extensionOf(path string) string {
	for _, double := range []string{"." + ChunksFormat, "." + WARCFormat} {
		if start := len(path) - len(double); start >= 0 && strings.EqualFold(path[start:], double) {
			return path[start:]
		}
	}
	return filepath.Ext(path)
}

// encoderFor returns the encoder for a file's extension.
func encoderFor(extension string, opts Options) (encoder, error) {
	switch strings.ToLower(extension) {
	case ".csv":
		return newTable(opts, csvGrid{})
	case ".xlsx":
		return newTable(opts, newWorkbook())
	}
	if opts.Explode != "" {
		return nil, errExplodeNeedsTable
	}
	switch strings.ToLower(extension) {
	case "." + ChunksFormat:
		return newChunkLines(opts)
	case ".parquet":
		return newParquetFile(opts.job())
	case ".sqlite":
		return newSQLiteFile(opts.job())
	case "." + WARCFormat:
		return newWARCFile(opts)
	case ".jsonl":
		return jsonLines{}, nil
	case ".json":
		return &jsonArray{}, nil
	}
	return nil, errUnknownFormat
}

// release removes an encoder's temporary files.
func release(e encoder) {
	if holder, hasFiles := e.(interface{ release() }); hasFiles {
		holder.release()
	}
}
