package flow

import (
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A Scene is what the recording saw at a point where acting on a part of a list
// would pass for the whole job: before a write, a download or the answer.
type Scene struct {
	// Controls has a digest of each control that could be used.
	Controls string `json:"controls,omitempty"`
	// Counts has the sets of counts that agreed with each other.
	Counts []string `json:"counts,omitempty"`
	// Partial is set if the page said that it showed only a part of its list.
	Partial bool `json:"partial,omitempty"`
	// Rows is the size of the page's main list. A longer one may have been cut short.
	Rows int `json:"rows,omitempty"`
	// UnusedControl is set if that list was followed by a control which the
	// recording did not use. It may be what loads the rest of a longer list.
	UnusedControl bool `json:"unused_control,omitempty"`
}

// A scope says how much of a page bears on the next move.
type scope int

const (
	// forValue is for reading single values, on which no count bears.
	forValue scope = iota
	// forAction is for a write, a download, or the line that confirms a write.
	forAction
	// forList is for reading a list, which may go on behind any new link.
	forList
)

func (r *Run) sceneOf(page *browserfleet.Snapshot, all counts) *Scene {
	return &Scene{Controls: r.marksOf(page).String(), Counts: all.agreements(), Partial: statesAPart(page) != "", Rows: mainRows(page)}
}

// isOutgrown reports whether a page's main list is longer than it was in the scene.
func (s *Scene) isOutgrown(page *browserfleet.Snapshot) bool {
	return mainRows(page) > s.Rows
}

// hasUnusedControl reports whether a control that may load more follows the main list, and no step has used it.
func (r *Run) hasUnusedControl(page *browserfleet.Snapshot) bool {
	e := controlAfter(page)
	if e == nil {
		return false
	}
	return !slices.ContainsFunc(r.taken, func(s Step) bool { return s.stretch != nil && s.stretch.key == keyOf(e) && s.stretch.ended })
}

// sceneBefore returns the scene of a step. A control that arrived while the model thought belongs to it.
func (r *Run) sceneBefore(t Taken) *Scene {
	scene := r.sceneOf(t.Before, r.countsOf(t.Before))
	scene.Controls = r.marksOf(t.Before, r.latestPage).String()
	if checkedRecords(t.Before) >= fewestRows && controlAfter(t.Before) != t.element("ref") {
		scene.UnusedControl = r.hasUnusedControl(t.Before)
	}
	return scene
}

// differs says how a page departs from a scene, or returns "". all has the page's counts.
func (r *Run) differs(scene *Scene, page *browserfleet.Snapshot, all counts, s scope) string {
	if scene == nil {
		return ""
	}
	for _, c := range r.unknownControls(page, parseMarks(scene.Controls)) {
		if !leadsAway(c, page) || s == forList && mayContinueList(c) {
			return fmt.Sprintf("the page has the %s %.100q, which the recording did not see there", c.Role, c.Name)
		}
	}
	if s == forValue {
		return ""
	}
	if why := all.disagreement(scene.Counts); why != "" {
		return why
	}
	if line := statesAPart(page); line != "" && !scene.Partial && !r.hasPassedRecords() {
		return fmt.Sprintf("the page says %.100q, and so shows only a part of its list", line)
	}
	if e := controlAfter(page); e != nil && scene.UnusedControl && scene.isOutgrown(page) {
		return fmt.Sprintf("the list is longer than in the recording, and the %s %.100q after it may lead to more", e.Role, e.Name)
	}
	return ""
}

// surprise says what the page has that the recording cannot account for, or returns "".
func (r *Run) surprise(scene *Scene, page *browserfleet.Snapshot, all counts, s scope) string {
	if e := r.broughtUp(page); e != nil {
		return fmt.Sprintf("the last step brought up the %s %.100q, which the recording never saw", e.Role, e.Name)
	}
	return r.differs(scene, page, all, s)
}

// surpriseBefore is [Run.surprise] for the next step.
func (r *Run) surpriseBefore(step Step, page *browserfleet.Snapshot) string {
	if step.SignIn {
		return ""
	}
	if why := r.surprise(step.Needs.Scene, page, r.countsOf(page), forAction); why != "" {
		return why
	}
	return r.unrecordedBefore(step, page)
}

// doubt leaves the rest of the run to the model, unless a later look at the page clears the doubt.
// The flow must not take over again: the model may mean to deal with the surprise in a later step.
func (r *Run) doubt(format string, args ...any) {
	r.doubted = true
	r.obstacle = fmt.Sprintf(format, args...)
}

// dropNeedlessScenes keeps a scene only for the steps that take effect: those
// that write, that download, that act on ticked rows, or that a confirmation follows.
func dropNeedlessScenes(f *Flow) {
	last := -1
	for i, step := range f.Steps {
		if step.Tool != "wait" && step.Tool != "scroll" {
			last = i
		}
	}
	for i := range f.Steps {
		step := &f.Steps[i]
		if i == last && f.Answer.From == FromConfirmation {
			step.Writes = true // perhaps by a way that the approver does not see
		}
		takesEffect := step.Writes || step.Needs.Rest || step.onTickedRows
		if !takesEffect || step.SignIn || step.Repeat != nil {
			step.Needs.Scene = nil
		}
	}
}

// WhyNotWithoutModel says why the flow's next move must not be made when there is no
// model, or returns "". That is so if it writes, and a later part of the flow needs the model.
func (r *Run) WhyNotWithoutModel() string {
	if r.next == len(r.flow.Steps) || !r.mayWrite(r.flow.Steps[r.next]) {
		return ""
	}
	for i := r.next + 1; i < len(r.flow.Steps); i++ {
		if r.needsModel(r.flow.Steps[i]) {
			return fmt.Sprintf("step %d of the flow may change something, and step %d is one that a model must work out", r.next+1, i+1)
		}
	}
	if r.flow.Answer.From == FromModel {
		return fmt.Sprintf("step %d of the flow may change something, and the flow's answer is one that a model must work out", r.next+1)
	}
	return ""
}
