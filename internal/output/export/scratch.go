package export

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A scratch names the temporary files of one output. A process that is killed
// leaves them behind, and the next to write that output clears them away.
type scratch struct {
	dir, prefix string
	began       time.Time
}

// newScratch is for the file of this name in dir, or for dir itself if name is empty.
func newScratch(dir, name string) scratch {
	sum := sha256.Sum256([]byte(name))
	return scratch{dir, fmt.Sprintf(".trawl-%x-", sum[:4]), time.Now()}
}

func (s scratch) name() string { return s.prefix + rand.Text()[:12] + ".tmp" }

func (s scratch) create(perm os.FileMode) (*os.File, error) {
	f, err := os.OpenFile(filepath.Join(s.dir, s.name()), os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	return f, withoutPath(err)
}

// sweep removes the files that nobody has written to since this output was begun.
func (s scratch) sweep() {
	entries, _ := os.ReadDir(s.dir) // they are only litter
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), s.prefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.ModTime().Before(s.began) {
			_ = os.Remove(filepath.Join(s.dir, entry.Name()))
		}
	}
}

// Discard closes and removes a temporary file.
func Discard(temp *os.File) {
	_ = temp.Close()
	_ = os.Remove(temp.Name())
}
