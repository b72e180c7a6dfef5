// Package corpora finds the public test data, which is kept outside the
// repository because it belongs to others.
package corpora

import (
	"os"
	"path/filepath"
	"testing"
)

// Dir returns the directory of the named corpus: under $TRAWL_CORPORA, or else
// under ../shared/corpora from the repository's root. It skips the test when
// the corpus is absent.
func Dir(tb testing.TB, name string) string {
	tb.Helper()
	base := os.Getenv("TRAWL_CORPORA")
	if base == "" {
		base = filepath.Join(repositoryRoot(tb), "..", "shared", "corpora")
	}
	dir := filepath.Join(base, name)
	if _, err := os.Stat(dir); err != nil {
		tb.Skipf("the %s corpus is absent (%v); set TRAWL_CORPORA to the directory that holds it", name, err)
	}
	return dir
}

// repositoryRoot climbs from the package's directory, in which a test runs.
func repositoryRoot(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}
