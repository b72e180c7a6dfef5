// Package fileformat owns the list of the formats in which results can be saved. Package export writes them.
package fileformat

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Format is known by its Name, which ends a file's name after a dot.
type Format struct {
	Name      string
	MediaType string
}

// Chunks is the name of the format that has a chunk on each line.
const Chunks = "chunks.jsonl"

// ErrNoChunks refuses that format for a job that has none.
var ErrNoChunks = errors.New("the job does not ask for chunks; add chunks to its formats, or use jsonl")

// All returns the formats.
func All() []Format {
	return []Format{
		{"jsonl", "application/x-ndjson"},
		{"json", "application/json"},
		{"csv", "text/csv; charset=utf-8"},
		{"xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
		{"parquet", "application/vnd.apache.parquet"},
		{"sqlite", "application/vnd.sqlite3"},
		{Chunks, "application/x-ndjson"},
	}
}

// WARC returns the format of a job's archive. It is not among [All], which hold results.
func WARC() Format { return Format{"warc.gz", "application/gzip"} }

// IsWARC reports whether path ends in that format.
func IsWARC(path string) bool { return strings.HasSuffix(strings.ToLower(path), "."+WARC().Name) }

// Named returns the format of this name, or the zero Format.
func Named(name string) Format {
	all := All()
	if i := slices.IndexFunc(all, func(f Format) bool { return f.Name == name }); i >= 0 {
		return all[i]
	}
	return Format{}
}

// Of returns the format with the longest name that path ends in, or the zero Format.
func Of(path string) (found Format) {
	for _, f := range All() {
		if strings.HasSuffix(strings.ToLower(path), "."+f.Name) && len(f.Name) > len(found.Name) {
			found = f
		}
	}
	return found
}

// List names the formats in a sentence, each after prefix.
func List(prefix string) string {
	var names []string
	for _, f := range All() {
		names = append(names, prefix+f.Name)
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// Check returns an error unless path ends in a format that a job can be saved in.
func Check(path string, hasChunks bool) error {
	switch f := Of(path); {
	case f.Name == "":
		return fmt.Errorf("the name must end in %s", List("."))
	case f.Name == Chunks && !hasChunks:
		return ErrNoChunks
	}
	return nil
}
