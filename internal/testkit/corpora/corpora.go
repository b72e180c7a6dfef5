// Package corpora finds the public test data, which is kept outside the
// repository because it belongs to others.
package corpora

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// Root returns the directory that holds the corpora: $TRAWL_CORPORA, or else
// ../shared/corpora from the repository's root. It may not exist.
func Root() string {
	return cmp.Or(os.Getenv("TRAWL_CORPORA"), filepath.Join(repositoryRoot(), "..", "shared", "corpora"))
}

// Dir returns the directory of the named corpus. It skips the test when the corpus is absent.
func Dir(tb testing.TB, name string) string {
	tb.Helper()
	dir := filepath.Join(Root(), name)
	if _, err := os.Stat(dir); err != nil {
		tb.Skipf("the %s corpus is absent (%v); set TRAWL_CORPORA to the directory that holds it", name, err)
	}
	return dir
}

// Files returns the files of the named corpus that match a pattern. It skips the
// test when the corpus is absent, and fails it when the corpus has no such file.
func Files(tb testing.TB, name, pattern string) []string {
	tb.Helper()
	files, _ := filepath.Glob(filepath.Join(Dir(tb, name), pattern)) // a bad pattern matches nothing
	if len(files) == 0 {
		tb.Fatalf("the %s corpus has no %s", name, pattern)
	}
	return files
}

// ReadFile returns a file's content, decompressed if its name ends in .gz.
func ReadFile(name string) ([]byte, error) {
	data, err := os.ReadFile(name)
	if err != nil || filepath.Ext(name) != ".gz" {
		return data, err
	}
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return io.ReadAll(r)
}

// repositoryRoot climbs from the working directory, which for a test is its package's.
func repositoryRoot() string {
	dir, _ := os.Getwd() // without one, the result is relative
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}
