package tasks

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Inputs holds the content of a job's inputs, by their place in its list.
type Inputs map[int][]byte

// ReadInputs reads the inputs that the job names by path, and leaves only their
// descriptions in it. open is like [os.Open]. The error is an [*Error].
func (j *Job) ReadInputs(open func(path string) (*os.File, error)) (Inputs, error) {
	read := Inputs{}
	for i, f := range j.Inputs[:min(len(j.Inputs), MaxInputs)] { // Resolve refuses more
		if f.Path == "" {
			continue
		}
		data, err := ReadInput(open, f.Path)
		if err != nil {
			return nil, invalid("inputs", "%v", err)
		}
		j.Inputs[i], read[i] = NewFile(filepath.Base(f.Path), data), data
	}
	return read, nil
}

// ReadInput reads a file of up to [MaxInputBytes].
func ReadInput(open func(path string) (*os.File, error), path string) ([]byte, error) {
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxInputBytes+1))
	if len(data) > MaxInputBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, MaxInputBytes>>20)
	}
	return data, err
}
