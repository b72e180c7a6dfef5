package pipeline

import (
	"errors"
	"fmt"

	"github.com/trawlfleet/trawl/internal/job/condition"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// applyWhere leaves out the records that fail the job's where, with all that the
// result says of their values. It returns an error if none is left.
func (t *Task) applyWhere() error {
	r := t.Result
	if t.Spec.Where == "" || r.Data == nil {
		return nil
	}
	where, err := t.Where()
	if err != nil {
		return err
	}
	filtered, err := where.Filter(r.Data)
	r.Data = filtered.Data
	if r.Data == nil {
		r.Via = ""
	}
	r.Evidence = relocate(r.Evidence, filtered)
	r.Conflicts = relocate(r.Conflicts, filtered)
	if r.Data != nil { // otherwise they may be why no record is left
		r.Rejected = relocate(r.Rejected, filtered)
	}
	var ungrounded []string
	for _, pointer := range r.Ungrounded {
		if moved, kept := filtered.Locate(pointer); kept {
			ungrounded = append(ungrounded, moved)
		}
	}
	r.Ungrounded = ungrounded

	switch {
	case errors.Is(err, condition.ErrTooCostly):
		return tasks.Errorf(tasks.CodeTooLarge, "where: %v; make it simpler", err)
	case err != nil:
		return fmt.Errorf("where: %w", err)
	case r.Data == nil:
		return tasks.Errorf(tasks.CodeNoMatch, "no record on the page passes where")
	}
	return nil
}

func relocate[T any](byPointer map[string]T, filtered condition.Filtered) (moved map[string]T) {
	for pointer, value := range byPointer {
		if pointer, kept := filtered.Locate(pointer); kept {
			if moved == nil {
				moved = map[string]T{}
			}
			moved[pointer] = value
		}
	}
	return moved
}
