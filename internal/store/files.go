package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// inputObject names an input by its content, so that a job stays the same job
// when it is sent again, and can name no object but an input.
func inputObject(f tasks.File) string { return inputsDir + "/" + f.SHA256 }

const inputsDir = "inputs"

// SendInput stores the content of one of a job's inputs. Call it before Submit.
func (q *Queue) SendInput(ctx context.Context, f tasks.File, data []byte) error {
	ctx, cancel := unlessFull(ctx)
	defer cancel()
	info, err := q.blobs.GetInfo(ctx, inputObject(f))
	if err != nil {
		return q.putObject(ctx, inputObject(f), data)
	}
	return q.putMeta(ctx, info) // which restarts its retention
}

// SendInputs is SendInput for each that [attachment.Take] has read.
func (q *Queue) SendInputs(ctx context.Context, job *tasks.Job, inputs attachment.Contents) error {
	for i, data := range inputs {
		if err := q.SendInput(ctx, job.Inputs[i], data); err != nil {
			return fmt.Errorf("send %s: %w", job.Inputs[i].Name, err)
		}
	}
	return nil
}

// ReadFile returns the content of a download or an input.
func (q *Queue) ReadFile(ctx context.Context, f tasks.File) ([]byte, error) {
	data, err := q.getBlob(ctx, cmp.Or(f.Object, inputObject(f)))
	if errors.Is(err, errBlobLost) {
		return nil, fmt.Errorf("read %q: %w", f.Name, err)
	}
	return data, err
}

// KeepFile stores a download, and adds it to the task's result.
func (w *Work) KeepFile(ctx context.Context, name string, data []byte) (err error) {
	f := attachment.Describe(name, data)
	if f.Object, err = w.q.putBlob(ctx, topicOut.subject(w.Job, w.ID)+".files", data); err == nil {
		w.Result.Files = append(w.Result.Files, f)
	}
	return err
}
