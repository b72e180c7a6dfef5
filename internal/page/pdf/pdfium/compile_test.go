//go:build !race

// Compiling PDFium takes a minute under the race detector.

package pdfium

import (
	"os"
	"path/filepath"
	"testing"
)

func TestADamagedCacheIsCleared(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	start := func() []string {
		instances, err := compileCached(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer instances.Close()
		files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
		return files
	}
	files := start()
	if len(files) == 0 {
		t.Fatal("nothing was cached")
	}
	for _, file := range files {
		if err := os.Truncate(file, 1000); err != nil {
			t.Fatal(err)
		}
	}
	if files := start(); len(files) > 0 {
		t.Errorf("the damaged files %q are still there", files)
	}
}
