package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// inputObject names an input by its content, so that a job stays the same job
// when it is sent again, and can name no object but an input.
func inputObject(f tasks.File) string { return inputsDir + "/" + f.SHA256 }

const inputsDir = "inputs"

// SendInput stores the content of one of a job's inputs. Call it before Submit.
func (fs *Files) SendInput(ctx context.Context, f tasks.File, data []byte) error {
	ctx, cancel := streams.FailWhenFull(ctx)
	defer cancel()
	info, err := fs.conn.Blobs.GetInfo(ctx, inputObject(f))
	if err != nil {
		return fs.conn.PutObject(ctx, inputObject(f), data)
	}
	return fs.conn.PutMeta(ctx, info) // which restarts its retention
}

// SendInputs is SendInput for each that [attachment.Take] has read.
func (fs *Files) SendInputs(ctx context.Context, job *tasks.Job, inputs attachment.Contents) error {
	for i, data := range inputs {
		if err := fs.SendInput(ctx, job.Inputs[i], data); err != nil {
			return fmt.Errorf("send %s: %w", job.Inputs[i].Name, err)
		}
	}
	return nil
}

// Read returns the content of a download or an input.
func (fs *Files) Read(ctx context.Context, f tasks.File) ([]byte, error) {
	data, err := fs.conn.GetObject(ctx, cmp.Or(f.Object, inputObject(f)))
	if errors.Is(err, streams.ErrObjectLost) {
		return nil, fmt.Errorf("read %q: %w", f.Name, err)
	}
	return data, err
}

// Join returns a reader of some inputs as one file. It holds one of them at a time.
func (fs *Files) Join(ctx context.Context, parts []tasks.File) io.Reader {
	return &joined{parts: parts, read: func(f tasks.File) ([]byte, error) { return fs.Read(ctx, f) }}
}

type joined struct {
	parts []tasks.File // those yet to be read
	read  func(tasks.File) ([]byte, error)
	rest  []byte
}

func (j *joined) Read(p []byte) (n int, err error) {
	for len(j.rest) == 0 {
		if len(j.parts) == 0 {
			return 0, io.EOF
		}
		j.rest, err = j.read(j.parts[0])
		if err != nil {
			return 0, err
		}
		j.parts = j.parts[1:]
	}
	n = copy(p, j.rest)
	j.rest = j.rest[n:]
	return n, nil
}

// PutDownload stores a file that a ticket's task has downloaded.
func (fs *Files) PutDownload(ctx context.Context, t *message.Ticket, name string, data []byte) (f tasks.File, err error) {
	f = attachment.Describe(name, data)
	f.Object, err = fs.conn.PutBlob(ctx, streams.TopicOut.Subject(t.Job, t.ID)+".files", data)
	return f, err
}

var pictureName = regexp.MustCompile(`^out/([\w-]+)/[\w-]+/seen/\w+$`)

// putPicture stores a screenshot, which may be nil, among a task's blobs.
func (fs *Files) putPicture(ctx context.Context, job, task string, jpeg []byte) (object string, err error) {
	if jpeg == nil {
		return "", nil
	}
	return fs.conn.PutBlob(ctx, streams.TopicOut.Subject(job, task)+".seen", jpeg)
}

// Picture returns the screenshot of an ask or of a step. It is nil if object is "".
func (fs *Files) Picture(ctx context.Context, object string) ([]byte, error) {
	if object == "" {
		return nil, nil
	}
	jpeg, err := fs.conn.GetObject(ctx, object)
	if err != nil {
		return nil, fmt.Errorf("fetch a screenshot: %w", err)
	}
	return jpeg, nil
}

// PictureOf is Picture for a name that comes from outside. It is nil unless that is one of the job's screenshots.
func (fs *Files) PictureOf(ctx context.Context, job, object string) ([]byte, error) {
	if m := pictureName.FindStringSubmatch(object); m == nil || m[1] != job {
		return nil, nil
	}
	jpeg, err := fs.conn.GetObject(ctx, object)
	if errors.Is(err, streams.ErrObjectLost) {
		return nil, nil
	}
	return jpeg, err
}
