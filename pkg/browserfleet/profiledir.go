package browserfleet

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// A profileDir is the directory that this process shares with a browser. That may
// run as another user, so no link in it is followed to a file outside.
type profileDir struct {
	*os.Root
	isNobodys bool // whether what is made in it must be given to the user nobody
}

func newProfileDir(confinement Confinement) (*profileDir, error) {
	path, err := os.MkdirTemp("", "trawl-browser-")
	if err != nil {
		return nil, fmt.Errorf("make the browser's profile: %w", err)
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	dir := &profileDir{root, confinement.Unprivileged}
	if err := dir.handOver("."); err != nil {
		dir.remove()
		return nil, err
	}
	return dir, nil
}

func (d *profileDir) handOver(name string) error {
	if !d.isNobodys {
		return nil
	}
	if err := d.Lchown(name, nobody, nobody); err != nil {
		return fmt.Errorf("%w: %w", errNoOtherUser, err)
	}
	return nil
}

// addDir makes a directory that the browser can write to.
func (d *profileDir) addDir(name string) error {
	if err := d.Mkdir(name, 0o700); err != nil {
		return err
	}
	return d.handOver(name)
}

// addFile makes a file that the browser can read.
func (d *profileDir) addFile(name string, data []byte) error {
	if err := d.WriteFile(name, data, 0o600); err != nil {
		return err
	}
	return d.handOver(name)
}

func (d *profileDir) remove() {
	_ = d.Close()
	// A dying process may still add a file.
	for try := 0; os.RemoveAll(d.Name()) != nil && try < 20; try++ {
		time.Sleep(50 * time.Millisecond)
	}
}
