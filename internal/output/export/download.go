package export

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxNamesakes is the most files of one name that a directory takes.
const maxNamesakes = 10_000

// SaveDownload writes a file into dir under the name that a site gave it, made
// safe, and returns its path. It overwrites nothing: a different file of the
// same name makes it "name-2".
func SaveDownload(dir, name string, data []byte) (path string, err error) {
	root, err := os.OpenRoot(dir) // which no name and no link can lead out of
	if err != nil {
		return "", err
	}
	defer root.Close()

	stem, extension := downloadName(name)
	for n := 1; n <= maxNamesakes; n++ {
		name = stem + extension
		if n > 1 {
			name = fmt.Sprint(stem, "-", n, extension)
		}
		f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		switch {
		case err == nil:
			_, err = f.Write(data)
			return filepath.Join(dir, name), cmp.Or(err, f.Close())
		case !errors.Is(err, fs.ErrExist):
			return "", err
		case holds(root, name, data):
			return filepath.Join(dir, name), nil
		}
	}
	return "", fmt.Errorf("%s has %d files named like %s; use another directory", dir, maxNamesakes, name)
}

func holds(root *os.Root, name string, data []byte) bool {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(data)) {
		return false
	}
	old, err := root.ReadFile(name)
	return err == nil && bytes.Equal(old, data)
}

// downloadName returns a name that is no path, no hidden file and no device.
func downloadName(name string) (stem, extension string) {
	name = strings.Map(func(r rune) rune {
		if isNameRune(r) || strings.ContainsRune(" ()", r) {
			return r
		}
		return '_'
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	name = deviceName.ReplaceAllString(strings.Trim(name, ".- "), "${1}_${2}")
	const maxExtension = 10
	extension = filepath.Ext(name)
	if len(extension) > maxExtension {
		extension = ""
	}
	stem = strings.TrimSuffix(name, extension)
	return cmp.Or(strings.ToValidUTF8(stem[:min(len(stem), maxStem)], ""), "download"), extension
}
