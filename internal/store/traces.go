package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const keyTrace = "trace." // + job.task.attempt.step

// Put stores a step, in the place of any that has its number. It moves the step's screenshot to the object store.
func (ts *Traces) Put(ctx context.Context, step *tasks.TraceStep) error {
	if step.Screenshot != nil {
		object, err := ts.store.Files.putPicture(ctx, step.Job, step.Task, step.Screenshot)
		if err != nil {
			return err
		}
		step.ScreenshotObject, step.Screenshot = object, nil
	}
	return ts.conn.Put(ctx, fmt.Sprintf("%s%s.%s.%s.%d", keyTrace, step.Job, step.Task, step.Attempt, step.Number), step)
}

// List returns the stored steps of a task, in order and without their screenshots. task may be "*".
func (ts *Traces) List(ctx context.Context, job, task string) ([]*tasks.TraceStep, error) {
	steps, err := streams.LoadAll[tasks.TraceStep](ctx, ts.conn, keyTrace+job+"."+task+".")
	slices.SortFunc(steps, func(a, b *tasks.TraceStep) int {
		return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Attempt, b.Attempt), a.Number-b.Number)
	})
	return steps, err
}
