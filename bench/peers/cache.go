//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/trawlfleet/trawl/bench/internal/harness"
)

// A cache installs the peers and the manuals.
type cache struct{ harness.Cache }

// node returns the command that runs a file among the peers from npm.
func (c cache) node(ctx context.Context, file string) ([]string, error) {
	dir, err := c.Install(ctx, "node", "npm ci --omit=dev --no-audit --no-fund",
		"tools/package.json", "tools/package-lock.json", harness.Programs+"/crawlee.mjs", harness.Programs+"/playwright.mjs")
	return []string{"node", filepath.Join(dir, file)}, err
}

// manual returns the directory of the pages in one of Debian's packages.
func (c cache) manual(ctx context.Context, name string) (string, error) {
	html := filepath.Join("usr", "share", "doc", name, "html")
	if _, err := os.Stat("/" + html); err == nil {
		return "/" + html, nil
	}
	dir, err := c.Install(ctx, name, "apt-get download "+name+"; dpkg-deb --extract *.deb .")
	return filepath.Join(dir, html), err
}

// colly builds the plain colly program, and returns its command.
func (c cache) colly(ctx context.Context) ([]string, error) {
	path := filepath.Join(c.Dir, "colly")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", path, "./"+harness.Programs+"/colly").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build colly: %w\n%s", err, out)
	}
	return []string{path}, nil
}

// spider builds the Rust crawler's program, and returns its command. It is compiled with no
// network, since one of its crates would otherwise ask Google for a list of Chrome's versions.
func (c cache) spider(ctx context.Context) ([]string, error) {
	const source = harness.Programs + "/spider/"
	dir, err := c.Install(ctx, "spider", "cargo fetch --locked; unshare --map-root-user --net cargo build --release --frozen",
		source+"Cargo.toml", source+"Cargo.lock", source+"main.rs")
	return []string{filepath.Join(dir, "target", "release", "spider-links")}, err
}

// crawlee returns the command of the Crawlee program.
func (c cache) crawlee(ctx context.Context) ([]string, error) { return c.node(ctx, "crawlee.mjs") }

// python returns the installer of one of the programs that need a peer from PyPI.
func (c cache) python(peer, program string) installer {
	return func(ctx context.Context) ([]string, error) { return c.Python(ctx, peer, program) }
}
