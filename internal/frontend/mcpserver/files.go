package mcpserver

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

var errNoFiles = errors.New("no file may be named, unless the user starts `trawl mcp` with --files DIR")

// openFile opens a file of the one directory, by a path that is absolute or starts there.
func (s *server) openFile(path string, flag int, perm os.FileMode) (*os.File, error) {
	if s.Files == nil {
		return nil, errNoFiles
	}
	if within, err := filepath.Rel(s.Files.Name(), path); err == nil {
		path = within
	}
	file, err := s.Files.OpenFile(path, flag, perm)
	if err != nil {
		return nil, fmt.Errorf("%w; files must be in %s", err, s.Files.Name())
	}
	return file, nil
}
