package export

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An encoder is one format of a single file.
type encoder interface {
	encode(w io.Writer, r *tasks.Result) error
	// finish writes what is left and releases the encoder, even if it fails.
	finish(w io.Writer) error
}

// A file is written under a temporary name, and renamed when it is complete.
type file struct {
	path    string
	scratch scratch
	temp    *os.File
	out     *bufio.Writer
	encoder encoder

	replaces bool // there was a file at path
	written  bool
	err      error // the first failure
}

func createFile(path string, newEncoder func(scratch) (encoder, error)) (Writer, error) {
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
	enc, err := newEncoder(scratch)
	if err != nil {
		discard(temp)
		return nil, err
	}
	return &file{path: path, scratch: scratch, temp: temp, out: bufio.NewWriterSize(temp, bufferBytes), encoder: enc, replaces: earlier != nil}, nil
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
		f.written = true
		if err := f.encoder.encode(f.out, r); err != nil {
			f.err = cannotWrite(f.path, withoutPath(err))
		}
	}
	return f.err
}

func (f *file) Close() error {
	if f.temp == nil {
		return f.err
	}
	temp := f.temp
	f.temp = nil
	defer discard(temp)

	err := f.encoder.finish(f.out)
	if f.err == nil && (f.written || !f.replaces) {
		if err = cmp.Or(err, f.out.Flush(), temp.Sync(), temp.Close()); err == nil {
			err = os.Rename(temp.Name(), f.path)
		}
		if err != nil {
			f.err = cannotWrite(f.path, withoutPath(err))
		}
	}
	if f.err == nil && f.written {
		f.scratch.sweep()
	}
	err, f.err = f.err, cannotWrite(f.path, fs.ErrClosed)
	return err
}

// withoutPath drops the name of a temporary file, which means nothing to the user.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
