//go:build linux

package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// programs is where the peers' programs are, from the root of the repository.
const programs = "bench/peers/programs"

// A cache is a directory outside the tree, into which the peers are installed.
type cache struct{ dir string }

func openCache() (cache, error) {
	dir, err := os.UserCacheDir()
	return cache{filepath.Join(dir, "trawl-bench")}, err
}

// install runs script in a directory of the cache that has copies of files,
// unless it has done so before with the same ones. It returns the directory.
func (c cache) install(ctx context.Context, name, script string, files ...string) (string, error) {
	dir, digest, contents := filepath.Join(c.dir, name), sha256.New(), map[string][]byte{}
	fmt.Fprint(digest, script)
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return "", fmt.Errorf("%w; run this from the root of the repository", err)
		}
		contents[filepath.Base(file)] = content
		digest.Write(content)
	}
	stamp := filepath.Join(dir, fmt.Sprintf("installed-%.8x", digest.Sum(nil)))
	if _, err := os.Stat(stamp); err == nil {
		return dir, nil
	}

	fmt.Fprintf(os.Stderr, "installing %s into %s\n", name, dir)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	for file, content := range contents {
		if err := os.WriteFile(filepath.Join(dir, file), content, 0o644); err != nil {
			return "", err
		}
	}
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("install %s by `%s`: %w\n%s", name, script, err, out)
	}
	return dir, os.WriteFile(stamp, nil, 0o644)
}

// python returns the command that runs one of the programs with a peer from PyPI.
func (c cache) python(ctx context.Context, peer, program string) ([]string, error) {
	requirements := peer + ".txt"
	dir, err := c.install(ctx, peer, "python3 -m venv venv; venv/bin/pip install --quiet -r "+requirements,
		filepath.Join(programs, requirements))
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(programs, program))
	return []string{filepath.Join(dir, "venv", "bin", "python"), "-B", path}, err
}

// node returns the command that runs a file among the peers from npm.
func (c cache) node(ctx context.Context, file string) ([]string, error) {
	dir, err := c.install(ctx, "node", "npm ci --omit=dev --no-audit --no-fund",
		"tools/package.json", "tools/package-lock.json", programs+"/crawlee.mjs", programs+"/playwright.mjs")
	return []string{"node", filepath.Join(dir, file)}, err
}

// manual returns the directory of the pages in one of Debian's packages.
func (c cache) manual(ctx context.Context, name string) (string, error) {
	html := filepath.Join("usr", "share", "doc", name, "html")
	if _, err := os.Stat("/" + html); err == nil {
		return "/" + html, nil
	}
	dir, err := c.install(ctx, name, "apt-get download "+name+"; dpkg-deb --extract *.deb .")
	return filepath.Join(dir, html), err
}

// colly builds the plain colly program, and returns its command.
func (c cache) colly(ctx context.Context) ([]string, error) {
	path := filepath.Join(c.dir, "colly")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", path, "./"+programs+"/colly").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build colly: %w\n%s", err, out)
	}
	return []string{path}, nil
}
