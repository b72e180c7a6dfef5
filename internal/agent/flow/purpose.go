package flow

import (
	"cmp"
	"fmt"
	"slices"
)

// Wants is what a task asks for.
type Wants string

// What a task may want.
const (
	WantsFile   Wants = "file"   // only downloads
	WantsAction Wants = "action" // only that something be done
	WantsAnswer Wants = "answer" // to be told something
)

// A Purpose is what the model declares of a task as it finishes. Code never reads
// that from the prompt's words. What the model has left out permits no shortcut.
type Purpose struct {
	Wants Wants `json:"wants,omitempty"`
	// Judged says whether the task takes choosing among things, or working something out.
	Judged *bool `json:"judged,omitempty"`
	// All says whether it is for every file or row of a kind, however many there are.
	All *bool `json:"all,omitempty"`
}

func (p Purpose) check() error {
	if all := []Wants{WantsFile, WantsAction, WantsAnswer}; p.Wants != "" && !slices.Contains(all, p.Wants) {
		return fmt.Errorf("wants must be one of %q, or left out", all)
	}
	return nil
}

func (p Purpose) isDeclared() bool { return p.Wants != "" }

func (p Purpose) mayJudge() bool { return p.Judged == nil || *p.Judged }

func (p Purpose) mayWantAll() bool { return p.All == nil || *p.All }

// merge adds a later declaration. Where the two differ, the one that permits less stands.
func (p Purpose) merge(later Purpose) Purpose {
	merged := Purpose{Wants: cmp.Or(later.Wants, p.Wants), Judged: either(p.Judged, later.Judged), All: either(p.All, later.All)}
	if p.Wants == WantsAnswer {
		merged.Wants = WantsAnswer
	}
	return merged
}

// either is true if a or b is, and nil if both are.
func either(a, b *bool) *bool {
	if b == nil || a != nil && *a {
		return a
	}
	return b
}

// purposeOf returns all that has been declared of the task, in this run and for its flow.
func (r *Run) purposeOf(end Ending) Purpose {
	if r.flow == nil {
		return end.Purpose
	}
	return r.flow.merge(end.Purpose)
}

// applyJudgment limits each step that picked one of several things to the page and the day on which it did.
func applyJudgment(steps []Step) {
	for i := range steps {
		if step := &steps[i]; step.pickedFrom != "" && step.Replay != Never {
			step.Replay = SameDay
			step.Needs.Page = step.pickedFrom
		}
	}
}
