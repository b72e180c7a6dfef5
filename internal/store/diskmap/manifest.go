package diskmap

import (
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// maxManifestBytes is small, so that Pebble soon writes a new manifest in the place of a torn one.
const maxManifestBytes = 4 << 10

// A forgivingFS keeps from Pebble that it could not write its manifest, which lists its tables. It would end the
// process for that. Pebble reads the manifest only to open a Map, and then finds an earlier state or an error.
type forgivingFS struct {
	vfs.FS
	dir string
	// manifest is the one that is being written.
	manifest atomic.Pointer[forgivingFile]
}

func (fs *forgivingFS) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(path, category)
	dir, name := filepath.Split(path)
	isManifest, isMarker := strings.HasPrefix(name, "MANIFEST"), strings.HasPrefix(name, "marker.manifest.")
	if !isManifest && !isMarker || filepath.Clean(dir) != filepath.Clean(fs.dir) {
		return file, err
	}
	if err != nil {
		file = vfs.NewMemFile(nil)
	}
	forgiving := &forgivingFile{File: file}
	forgiving.note(err)
	if isManifest {
		fs.manifest.Store(forgiving)
	}
	return forgiving, nil
}

// A forgivingFile drops all that is written after its first failure, so only its end is torn.
type forgivingFile struct {
	vfs.File
	failure atomic.Pointer[error]
}

// err returns why the file lacks some of what was written to it, or nil.
func (f *forgivingFile) err() error {
	if failure := f.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (f *forgivingFile) note(err error) {
	if err != nil {
		f.failure.CompareAndSwap(nil, &err)
	}
}

func (f *forgivingFile) Write(data []byte) (int, error) {
	if f.err() == nil {
		_, err := f.File.Write(data)
		f.note(err)
	}
	return len(data), nil
}

func (f *forgivingFile) Sync() error {
	f.note(f.File.Sync())
	return nil
}

func (f *forgivingFile) Close() error {
	f.note(f.File.Close())
	return nil
}
