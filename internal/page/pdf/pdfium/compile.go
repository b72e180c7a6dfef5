package pdfium

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	gopdfium "github.com/klippa-app/go-pdfium"
	backend "github.com/klippa-app/go-pdfium/experimental/wazy"
	"github.com/samyfodil/wazy"
	"github.com/samyfodil/wazy/api"
)

const (
	maxMemory = 256 << 20 // for each file
	maxOpen   = 2         // files being read at once
)

// pool compiles PDFium when the first PDF comes. Each file still gets a sandbox of its own.
// The compiled code is run, so it is kept only in the user's own cache directory.
var pool = sync.OnceValues(func() (gopdfium.Pool, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return compile(wazy.NewCompilationCache())
	}
	return compileCached(filepath.Join(base, "trawl", "pdfium"))
})

// Compile makes PDFium ready. [Open] does so too, but a caller may not want that to count as the work on a file.
func Compile() error {
	if _, err := pool(); err != nil {
		return fmt.Errorf("start the PDF reader: %w", err)
	}
	return nil
}

// compileCached keeps the compiled code, which takes seconds to make, in dir for later processes.
// If dir cannot be written, or what it has is damaged, it is cleared and this process does without.
func compileCached(dir string) (gopdfium.Pool, error) {
	if cache, err := wazy.NewCompilationCacheWithDir(dir); err == nil {
		if instances, err := compile(cache); err == nil {
			return instances, nil
		}
	}
	_ = os.RemoveAll(dir) // if it stays, the next process does without too
	return compile(wazy.NewCompilationCache())
}

func compile(cache wazy.CompilationCache) (gopdfium.Pool, error) {
	const wasmPage = 64 << 10
	return backend.Init(backend.Config{
		MaxTotal: maxOpen,
		FSConfig: wazy.NewFSConfig(), // the default would mount the whole disk
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazy.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | api.CoreFeatureExceptionHandling).
			WithMemoryLimitPages(maxMemory / wasmPage).
			WithCompilationCache(cache),
	})
}
