package export

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// maxFileBytes bounds what is read of a tree's file. Trawl writes no page's file that is larger.
const maxFileBytes = 512 << 20

// A directory reads and writes the files of a tree, by names with slashes.
type directory struct {
	// Names are safe already. The root also stops a symbolic link that leads out.
	root    *os.Root
	scratch scratch
}

func openDirectory(dir string) (*directory, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, withoutPath(err)
	}
	scratch := newScratch(dir, "")
	probe := scratch.name() // it is removed even if writing fails halfway
	if err := cmp.Or(root.WriteFile(probe, nil, 0o600), root.Remove(probe)); err != nil {
		root.Close()
		return nil, withoutPath(err)
	}
	return &directory{root, scratch}, nil
}

func (d *directory) close() error {
	d.scratch.sweep()
	return d.root.Close()
}

// pathOf returns the path by which the user knows a file.
func (d *directory) pathOf(name string) string {
	return filepath.Join(d.root.Name(), filepath.FromSlash(name))
}

// lacks reports whether there is surely nothing under name.
func (d *directory) lacks(name string) bool {
	_, err := d.root.Lstat(name)
	return errors.Is(err, fs.ErrNotExist)
}

// read returns no content for what cannot be a file that Trawl wrote: a link, a pipe, or one that is too large or unreadable.
func (d *directory) read(name string) (content []byte, exists bool) {
	info, err := d.root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return nil, !errors.Is(err, fs.ErrNotExist)
	}
	content, err = d.root.ReadFile(name)
	if err != nil {
		return nil, true
	}
	return content, true
}

// update is replace, unless the file has that content already.
func (d *directory) update(name string, content []byte) error {
	if earlier, _ := d.read(name); earlier != nil && bytes.Equal(earlier, content) {
		return nil
	}
	return d.replace(name, content)
}

// replace never leaves half a file under name.
func (d *directory) replace(name string, content []byte) error {
	temp := d.scratch.name()
	err := d.root.MkdirAll(path.Dir(name), 0o777)
	if err == nil {
		err = d.root.WriteFile(temp, content, 0o666)
	}
	if err == nil {
		err = d.root.Rename(temp, name)
	}
	if err != nil {
		_ = d.root.Remove(temp)
		return cannotWrite(d.pathOf(name), withoutPath(err))
	}
	return nil
}

// remove removes a file, and the directories that this leaves empty.
func (d *directory) remove(name string) error {
	if err := d.root.Remove(name); err != nil {
		return withoutPath(err)
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		info, err := d.root.Lstat(dir)
		isRemoved := err == nil && info.IsDir() && d.root.Remove(dir) == nil // Remove refuses one that is not empty
		if !isRemoved {
			break
		}
	}
	return nil
}
