// Package testkit owns what tests share: real servers on loopback, a site that
// keeps a log, and a scripted model. No program imports it.
package testkit

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// Timeout is how long a test waits for what should happen. It is generous,
// because it is only ever used up by a test that fails.
const Timeout = 90 * time.Second

// Eventually waits until holds returns true.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Timeout); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// Receive waits for a value.
func Receive[T any](t *testing.T, what string, ch <-chan T) T {
	t.Helper()
	select {
	case v := <-ch:
		return v
	case <-time.After(Timeout):
		t.Fatalf("timed out waiting for %s", what)
		panic("unreachable")
	}
}

// Must returns v, and panics if err is not nil.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Check ends the test if err is not nil.
func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Missing skips a test that lacks a program, except in CI, where it fails.
func Missing(t *testing.T, err error) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(err)
	}
	t.Skipf("%v (`make test` installs it)", err)
}

// Browser returns the path of the browser to test with. Under -short it skips the test.
func Browser(t *testing.T) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs a browser")
	}
	if bin := os.Getenv("TRAWL_BROWSER_BIN"); bin != "" {
		return bin
	}
	bin, err := browserfleet.Find(false)
	if err != nil {
		Missing(t, err)
	}
	return bin
}

// A Buffer collects output that is written and read at the same time.
type Buffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

// Logger returns a logger whose lines are shown if the test fails, and the lines so far.
func Logger(t *testing.T) (*slog.Logger, *Buffer) {
	t.Helper()
	lines := &Buffer{}
	t.Cleanup(func() {
		if t.Failed() && lines.String() != "" {
			t.Log("\n" + lines.String())
		}
	})
	return slog.New(slog.NewTextHandler(lines, nil)), lines
}

// ReadTree returns the content of every file under dir, one after another.
func ReadTree(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			all.Write(data)
		}
		if errors.Is(err, fs.ErrNotExist) { // a server may be at work in it
			return nil
		}
		return err
	}))
	return all.String()
}
