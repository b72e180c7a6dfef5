package main

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/bench/miniwob/solver"
)

// installPages returns the HTML directory of PyPI's miniwob, which it keeps in the cache. No code of the package is run.
func installPages(ctx context.Context) (fs.FS, error) {
	cache, err := harness.OpenCache()
	if err != nil {
		return nil, err
	}
	const script = "python3 -m venv venv; venv/bin/pip install --quiet --no-deps --target packages -r requirements.txt"
	dir, err := cache.Install(ctx, "miniwob", script, filepath.Join("bench", "miniwob", "requirements.txt"))
	if err != nil {
		return nil, err
	}
	return os.DirFS(filepath.Join(dir, "packages", "miniwob", "html")), nil
}

// installThesaurus returns Debian's English thesaurus, which it keeps in the cache.
func installThesaurus(ctx context.Context) (solver.Thesaurus, error) {
	cache, err := harness.OpenCache()
	if err != nil {
		return nil, err
	}
	dir, err := cache.Install(ctx, "mythes-en-us", "apt-get download mythes-en-us; dpkg-deb --extract *.deb .")
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(dir, "usr", "share", "mythes", "th_en_US_v2.dat"))
	return solver.ParseThesaurus(string(data)), err
}
