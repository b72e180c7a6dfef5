// Package attachment owns the files that go with a job: reading them from the
// user's machine, and describing them.
package attachment

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Contents holds the content of a job's inputs, by their place in its list.
type Contents map[int][]byte

// Take reads the inputs that a job names by path, and leaves only their
// descriptions in it. open is like [os.Open]. The error is an [*tasks.Error].
func Take(j *tasks.Job, open func(path string) (*os.File, error)) (Contents, error) {
	read := Contents{}
	// The list may be the caller's. Inputs past the limit are not read, since Resolve refuses them.
	j.Inputs = slices.Clone(j.Inputs)
	for i, f := range j.Inputs[:min(len(j.Inputs), tasks.MaxInputs)] {
		if f.Path == "" {
			continue
		}
		data, err := Read(open, f.Path)
		if err != nil {
			return nil, tasks.Invalidf("inputs", "%v", err)
		}
		j.Inputs[i], read[i] = Describe(filepath.Base(f.Path), data), data
	}
	return read, nil
}

// Read reads a file of up to [tasks.MaxInputBytes].
func Read(open func(path string) (*os.File, error), path string) ([]byte, error) {
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, tasks.MaxInputBytes+1))
	if len(data) > tasks.MaxInputBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, tasks.MaxInputBytes>>20)
	}
	return data, err
}

// Describe returns what a job or a result says of a file.
func Describe(name string, data []byte) tasks.File {
	sum := sha256.Sum256(data)
	return tasks.File{Name: name, Size: len(data), SHA256: hex.EncodeToString(sum[:])}
}
