package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/output/warc"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// warcPartBytes is the size of the parts in which a WARC file travels, so that only one is in memory.
const warcPartBytes = 16 << 20

// A warcFile is the file that a job's from has named.
type warcFile struct {
	path string
	open func(path string) (*os.File, error)
}

// takeWARC replaces a from that names a file with the description of its parts. It returns nil if from names a job.
func takeWARC(job *tasks.Job, open func(path string) (*os.File, error)) (*warcFile, error) {
	if job.From == "" || tasks.ValidID(job.From) || len(job.FromParts) > 0 {
		return nil, nil
	}
	f := &warcFile{job.From, open}
	if !tasks.IsWARCName(job.From) && !f.exists() {
		return nil, nil
	}
	var parts []tasks.File
	err := f.eachPart(func(part tasks.File, _ []byte) error {
		parts = append(parts, part)
		return nil
	})
	if err != nil {
		return nil, tasks.Invalidf("from", "%s cannot be read: %v", f.path, err)
	}
	job.From, job.FromParts = "", parts
	return f, nil
}

func (f *warcFile) exists() bool {
	file, err := f.open(f.path)
	if err == nil {
		_ = file.Close() // it has only been opened
	}
	return err == nil
}

// eachPart reads the file, and passes each its parts in order.
func (f *warcFile) eachPart(each func(tasks.File, []byte) error) error {
	file, err := f.open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is a directory, a pipe or a device; name one WARC file, or join several with cat")
	case info.Size() > tasks.MaxWARCBytes:
		return fmt.Errorf("it is larger than the limit of %d GiB; split it", tasks.MaxWARCBytes>>30)
	}
	if err := warc.CheckStart(io.NewSectionReader(file, 0, info.Size())); err != nil {
		return err
	}
	buffer := make([]byte, min(info.Size(), warcPartBytes))
	for left := info.Size(); left > 0; left -= warcPartBytes {
		data := buffer[:min(left, warcPartBytes)]
		if _, err := io.ReadFull(file, data); err != nil {
			return err
		}
		if err := each(attachment.Describe(filepath.Base(f.path), data), data); err != nil {
			return err
		}
	}
	return nil
}

// send stores the file's parts, which must be as the job describes them. f may be nil.
func (f *warcFile) send(ctx context.Context, fleet *Fleet, parts []tasks.File) error {
	if f == nil {
		return nil
	}
	err := f.eachPart(func(part tasks.File, data []byte) error {
		if len(parts) == 0 || part != parts[0] {
			return errors.New("it has changed while it was read; wait until it is written")
		}
		parts = parts[1:]
		return fleet.Files.SendInput(ctx, part, data)
	})
	if err != nil {
		return fmt.Errorf("send %s: %w", f.path, err)
	}
	return nil
}
