package export

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A file is written under a temporary name, and renamed when it is complete.
type file struct {
	path    string // symbolic links have been followed
	partial string // the path for results that are not whole
	scratch scratch
	temp    *os.File
	out     *bufio.Writer
	encoder encoder
	err     error // the first failure
}

func createFile(path string, enc encoder) (Writer, error) {
	partial := Variant(path, "partial")
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	earlier, err := checkReplaceable(path)
	if err != nil {
		return nil, err
	}
	scratch := newScratch(dir, filepath.Base(path))
	temp, err := scratch.create(0o666)
	if err != nil {
		return nil, err
	}
	if earlier != nil {
		_ = temp.Chmod(earlier.Mode().Perm()) // some file systems have no modes
	}
	return &file{path: path, partial: partial, scratch: scratch, temp: temp, out: bufio.NewWriterSize(temp, bufferBytes), encoder: enc}, nil
}

const bufferBytes = 64 << 10

// checkReplaceable returns the file at path, if there is one. A rename would
// replace a file that is read-only, and fail late on one that Excel has locked.
func checkReplaceable(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, withoutPath(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file; use --json to feed a pipe")
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, withoutPath(err)
	}
	return info, f.Close()
}

func (f *file) Write(r *tasks.Result) error {
	if f.err == nil {
		if err := f.encoder.encode(f.out, r); err != nil {
			f.err = cannotWrite(f.path, withoutPath(err))
		}
	}
	return f.err
}

func (f *file) Close() error { return f.saveAs(f.path) }

func (f *file) ClosePartial() (string, error) {
	// A rename cannot cross file systems, as a symbolic link can.
	beside := filepath.Join(filepath.Dir(f.path), filepath.Base(f.partial))
	if !isSameDirectory(filepath.Dir(f.path), filepath.Dir(f.partial)) {
		f.partial = beside
	}
	return f.partial, f.saveAs(f.partial)
}

func isSameDirectory(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (f *file) saveAs(path string) error {
	defer f.Discard()
	if f.err != nil {
		return f.err
	}
	if err := f.finishAndRename(path); err != nil {
		return cannotWrite(path, withoutPath(err))
	}
	f.scratch.sweep()
	return nil
}

func (f *file) finishAndRename(path string) error {
	if err := (&Stream{f.out, f.encoder}).Close(); err != nil {
		return err
	}
	if err := f.temp.Sync(); err != nil {
		return err
	}
	if err := f.temp.Close(); err != nil {
		return err
	}
	return os.Rename(f.temp.Name(), path)
}

func (f *file) Discard() {
	Discard(f.temp)
	release(f.encoder)
	f.err = cannotWrite(f.path, fs.ErrClosed)
}

// withoutPath drops the name of a temporary file, which means nothing to the user.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
