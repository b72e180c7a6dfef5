// Package docstore owns the documents that outlive a job, such as recipes. A fleet
// keeps them in NATS KV, and embedded runs share a [Dir] of files.
package docstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A Store holds documents under keys of letters, digits, hyphens and underscores.
// It is safe for concurrent use, by several processes too.
type Store interface {
	// Get returns a document, or nil if there is none.
	Get(ctx context.Context, key string) ([]byte, error)

	// Update replaces a document, which may be nil, with what change makes of
	// it. No other update comes in between, though change may be called again
	// to ensure that. If it returns nil, the document is removed.
	Update(ctx context.Context, key string, change func(old []byte) ([]byte, error)) error

	// Keys lists the documents, sorted.
	Keys(ctx context.Context) ([]string, error)
}

// A Dir is a [Store] with a JSON file for each document.
type Dir string

const ending = ".json"

// Get implements [Store].
func (d Dir) Get(_ context.Context, key string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(string(d), key+ending))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Update implements [Store].
func (d Dir) Update(ctx context.Context, key string, change func(old []byte) ([]byte, error)) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	path := filepath.Join(string(d), key+ending)
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()

	old, err := d.Get(ctx, key)
	if err != nil {
		return err
	}
	switch data, err := change(old); {
	case err != nil || string(data) == string(old):
		return err
	case data == nil:
		return os.Remove(path)
	default:
		return ReplaceFile(path, data)
	}
}

// Keys implements [Store].
func (d Dir) Keys(context.Context) (keys []string, err error) {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if key, ok := strings.CutSuffix(entry.Name(), ending); ok {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// ReplaceFile writes a file so that a reader sees the old content or the new, and never a part.
func ReplaceFile(path string, data []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	err = errors.Join(err, draft.Sync(), draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}
