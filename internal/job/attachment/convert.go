package attachment

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// ReadToConvert reads the file at an absolute path, and describes it as an input of a job that converts files.
// A file that cannot be read is described too, so that it gets a result. There is then no content.
func ReadToConvert(path string, maxBytes int) (f tasks.File, content []byte) {
	size, content, err := readRegular(path, maxBytes)
	if err == nil {
		f = Describe("", content)
	} else {
		f = tasks.File{Size: size, Unreadable: explain(err)}
		content = nil
	}
	f.Name, f.URL = filepath.Base(path), weburl.OfFile(path)
	return f, content
}

func readRegular(path string, maxBytes int) (size int, content []byte, err error) {
	info, err := os.Stat(path) // to open a pipe would wait for a writer
	switch {
	case err != nil:
		return 0, nil, err
	case info.IsDir():
		return 0, nil, errors.New("it is a directory; name the files in it, as in DIR/*.pdf")
	case !info.Mode().IsRegular():
		return 0, nil, errors.New("it is a pipe or a device; save its content as a file first")
	case info.Size() == 0:
		return 0, nil, errors.New("the file is empty; get or save it again")
	case info.Size() > int64(maxBytes):
		return int(info.Size()), nil, fmt.Errorf("the file is larger than the limit of %d MiB; split it", maxBytes>>20)
	}
	content, err = Read(os.Open, path)
	return len(content), content, err
}

// explain leaves out the path, which the result has.
func explain(err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return "there is no such file; check its path"
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "the file cannot be read: " + pathErr.Err.Error()
	}
	return err.Error()
}
