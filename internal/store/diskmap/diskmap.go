// Package diskmap owns a sorted map on the local disk, in Pebble. It holds only
// what can be made again from the store, so a map that is lost costs time and no work.
package diskmap

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// cacheBytes is the memory in which a Map keeps what it has read lately.
const cacheBytes = 12 << 20

// A Map takes no file and no memory until it is first written. It is safe for concurrent use, until it is closed.
type Map struct {
	files *forgivingFS
	log   *slog.Logger

	writing sync.Mutex
	options *pebble.Options
	db      atomic.Pointer[pebble.DB] // nil while the Map has no files
}

// New returns an empty Map, which is to have its files in dir.
func New(dir string, log *slog.Logger) *Map {
	return &Map{files: &forgivingFS{FS: vfs.Default, dir: dir}, log: log}
}

// Open returns the Map that has its files in dir.
func Open(dir string, log *slog.Logger) (*Map, error) {
	m := New(dir, log)
	return m, m.open()
}

func (m *Map) open() error {
	options := &pebble.Options{
		CacheSize: cacheBytes, LBaseMaxBytes: 16 << 20, MaxOpenFiles: 4096, FormatMajorVersion: pebble.FormatMinSupported,
		FS: m.files, MaxManifestFileSize: maxManifestBytes,
		DisableWAL: true, // every write is a whole file
		Logger:     logger{m.log},
		// The read that has met the damage fails. By default the process would end too.
		EventListener: &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}},
	}
	// The last level has most of the keys. A filter for it would not fit the cache, and to read one costs more than it saves.
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	options.Levels[len(options.Levels)-1].FilterPolicy = pebble.NoFilterPolicy
	for level := range options.TargetFileSizes {
		options.TargetFileSizes[level] = 4 << 20
	}
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	options.EnsureDefaults()
	if err := os.MkdirAll(m.Dir(), 0o700); err != nil {
		return err
	}
	db, err := openPebble(m.Dir(), options)
	if err != nil {
		return fmt.Errorf("open %s: %w", m.Dir(), err)
	}
	m.options = options
	m.db.Store(db)
	return nil
}

// openPebble makes an error of a full disk, which Pebble takes for fatal. It has let go of all by then.
func openPebble(dir string, options *pebble.Options) (_ *pebble.DB, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case fatalError:
			err = failure
		default:
			panic(failure)
		}
	}()
	return pebble.Open(dir, options)
}

// Remove deletes the files of a Map, unless a process has it open.
func Remove(dir string) error {
	lock, err := pebble.LockDirectory(dir, vfs.Default)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(lock.Close(), os.RemoveAll(dir))
}

// Dir returns where the Map has its files, once it has any.
func (m *Map) Dir() string { return m.files.dir }

// Close keeps the files.
func (m *Map) Close() {
	if db := m.db.Swap(nil); db != nil {
		_ = db.Close() // nothing is unwritten
	}
}

// IsEmpty reports whether nothing has ever been written.
func (m *Map) IsEmpty() bool { return m.db.Load() == nil }

// Get returns the value of a key, which may be empty.
func (m *Map) Get(key []byte) (value []byte, found bool, err error) {
	db := m.db.Load()
	if db == nil {
		return nil, false, nil
	}
	value, closer, err := db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	return bytes.Clone(value), true, closer.Close()
}

// First returns the first entry with a key from one on, and before end. Its key is nil if there is none.
func (m *Map) First(from, end []byte) (key, value []byte, err error) {
	db := m.db.Load()
	if db == nil {
		return nil, nil, nil
	}
	entries, err := db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: end})
	if err != nil {
		return nil, nil, err
	}
	if entries.First() {
		key, value = bytes.Clone(entries.Key()), bytes.Clone(entries.Value())
	}
	return key, value, entries.Close()
}

// Apply makes all of a batch's changes, or none. It writes them as one table, which Pebble
// then adopts. So a full disk is a plain error, where a write through Pebble's log would end the process.
func (m *Map) Apply(ctx context.Context, b *Batch) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	if m.IsEmpty() {
		if err := m.open(); err != nil {
			return err
		}
	}
	path := filepath.Join(m.Dir(), "incoming")
	defer func() { _ = os.Remove(path) }() // it is gone if all went well
	if err := m.writeTable(path, b); err != nil {
		return fmt.Errorf("write to %s: %w", m.Dir(), err)
	}
	return m.db.Load().Ingest(ctx, []string{path})
}

func (m *Map) writeTable(path string, b *Batch) error {
	file, err := vfs.Default.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	table := sstable.NewWriter(objstorageprovider.NewFileWritable(file), m.options.MakeWriterOptions(0, m.db.Load().TableFormat()))
	for c := range b.sorted() {
		if c.isDeletion {
			err = table.Delete(b.key(c))
		} else {
			err = table.Set(b.key(c), b.value(c))
		}
		if err != nil {
			break
		}
	}
	return errors.Join(err, table.Close())
}

// Freeze passes use a directory with the files of the Map as it is now. [Open] reads a copy of them.
func (m *Map) Freeze(use func(dir string) error) error {
	dir := filepath.Join(m.Dir(), "frozen")
	_ = os.RemoveAll(dir)                    // that of a process that was killed
	defer func() { _ = os.RemoveAll(dir) }() // or the next call does
	manifest := m.files.manifest.Load()      // a compaction may replace it meanwhile
	err := m.db.Load().Checkpoint(dir)
	if err := cmp.Or(manifest.err(), m.files.manifest.Load().err(), err); err != nil {
		return err
	}
	return use(dir)
}

// logger passes on what Pebble has to say.
type logger struct{ log *slog.Logger }

func (logger) Infof(string, ...any) {}

// Errorf hears of compactions that have failed. Pebble tries those again at once, and a write reports the cause.
func (l logger) Errorf(format string, args ...any) {
	l.log.Debug("the disk has failed", "error", fmt.Sprintf(format, args...))
}

// Fatalf must not return. If that ends the process, the dispatcher that takes over has lost nothing.
func (logger) Fatalf(format string, args ...any) { panic(fatalError(fmt.Sprintf(format, args...))) }

type fatalError string

func (e fatalError) Error() string { return string(e) }
