package harness

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Programs is where the peers' programs are, from the root of the repository.
const Programs = "bench/peers/programs"

// A Cache is a directory outside the tree, into which the peers are installed.
type Cache struct{ Dir string }

// OpenCache returns the cache in the user's cache directory.
func OpenCache() (Cache, error) {
	dir, err := os.UserCacheDir()
	return Cache{filepath.Join(dir, "trawl-bench")}, err
}

// Install runs script in a directory of the cache that has copies of files,
// unless it has done so before with the same ones. It returns the directory.
func (c Cache) Install(ctx context.Context, name, script string, files ...string) (string, error) {
	dir, digest, contents := filepath.Join(c.Dir, name), sha256.New(), map[string][]byte{}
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

// Python returns the command that runs one of the programs with a peer from PyPI.
func (c Cache) Python(ctx context.Context, peer, program string) ([]string, error) {
	requirements := peer + ".txt"
	dir, err := c.Install(ctx, peer, "python3 -m venv venv; venv/bin/pip install --quiet -r "+requirements,
		filepath.Join(Programs, requirements))
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(Programs, program))
	return []string{filepath.Join(dir, "venv", "bin", "python"), "-B", path}, err
}
