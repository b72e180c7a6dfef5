// Package export owns saving a job's results: as JSON Lines, JSON, CSV, or a
// tree of Markdown files. Memory does not grow with the number of results.
package export

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Options says what the job's results will hold.
type Options struct {
	// Schema orders a CSV file's columns. Without it they come as first seen.
	Schema json.RawMessage
	// Formats each get a column of a CSV file.
	Formats []tasks.Format
}

// A Writer saves results. It is not safe for concurrent use.
type Writer interface {
	// Write saves one result, whose blobs must have been fetched.
	Write(*tasks.Result) error
	// Close completes the output, and only then replaces an earlier file. That
	// file stays if there was no result, or if a Write failed.
	Close() error
}

// Create returns the Writer that path asks for: by its extension, .jsonl, .json
// or .csv, or a Markdown tree if it is a directory or ends in a slash. It fails
// at once if path cannot be written.
func Create(path string, opts Options) (Writer, error) {
	w, err := create(path, opts)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	return w, nil
}

func create(path string, opts Options) (Writer, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() || path != "" && os.IsPathSeparator(path[len(path)-1]) {
		return createTree(path, opts)
	}
	if newEncoder := encoderFor(strings.ToLower(filepath.Ext(path)), opts); newEncoder != nil {
		return createFile(path, newEncoder)
	}
	return nil, errors.New("the name must end in .jsonl, .json or .csv, or in a slash for a directory of Markdown files")
}

func cannotWrite(path string, err error) error { return fmt.Errorf("cannot write %q: %w", path, err) }
