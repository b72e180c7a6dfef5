package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

const keyTrace = "trace." // + job.task.attempt.step

var pictureName = regexp.MustCompile(`^out/([\w-]+)/[\w-]+/seen/\w+$`)

// keepPicture stores a screenshot, which may be nil, among the task's blobs.
func (w *Work) keepPicture(ctx context.Context, jpeg []byte) (object string, err error) {
	if jpeg == nil {
		return "", nil
	}
	return w.q.putBlob(ctx, topicOut.subject(w.Job, w.ID)+".seen", jpeg)
}

// Picture returns the screenshot of an ask or of a step. It is nil if object is "".
func (q *Queue) Picture(ctx context.Context, object string) ([]byte, error) {
	if object == "" {
		return nil, nil
	}
	jpeg, err := q.getBlob(ctx, object)
	if err != nil {
		return nil, fmt.Errorf("fetch a screenshot: %w", err)
	}
	return jpeg, nil
}

// PictureOf is Picture for a name that comes from outside. It is nil unless that is one of the job's screenshots.
func (q *Queue) PictureOf(ctx context.Context, job, object string) ([]byte, error) {
	if m := pictureName.FindStringSubmatch(object); m == nil || m[1] != job {
		return nil, nil
	}
	jpeg, err := q.getBlob(ctx, object)
	if errors.Is(err, errBlobLost) {
		return nil, nil
	}
	return jpeg, err
}

// Trace stores a step in the audit trail, in the place of any that has its
// number. It moves the step's screenshot to the object store.
func (w *Work) Trace(ctx context.Context, step *tasks.TraceStep) (err error) {
	step.Job, step.Task, step.Attempt = w.Job, w.ID, w.attemptID()
	if step.Screenshot != nil {
		if step.ScreenshotObject, err = w.keepPicture(ctx, step.Screenshot); err != nil {
			return err
		}
		step.Screenshot = nil
	}
	return w.q.put(ctx, fmt.Sprintf("%s%s.%s.%s.%d", keyTrace, w.Job, w.ID, step.Attempt, step.Number), step)
}

// Trace returns the stored steps of a task, in order and without their screenshots. task may be "*".
func (q *Queue) Trace(ctx context.Context, job, task string) ([]*tasks.TraceStep, error) {
	steps, err := loadAll[tasks.TraceStep](ctx, q, keyTrace+job+"."+task+".")
	slices.SortFunc(steps, func(a, b *tasks.TraceStep) int {
		return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Attempt, b.Attempt), a.Number-b.Number)
	})
	return steps, err
}
