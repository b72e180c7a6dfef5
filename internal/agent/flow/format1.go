package flow

import (
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A flow of the first format holds no scenes, and no sign of where a list ended.
// It is replayed up to the first point at which the length of a list could matter.
// The model does the rest, and the run is saved in the current format.

const firstFormat = 1

const unrecorded = "the flow is in format 1, which does not record how much of a list the job covers"

// knownControls returns the controls that the recording saw anywhere. A flow of
// the first format names only those that it used, and their neighbours.
func (r *Run) knownControls() marks {
	known := parseMarks(r.flow.Seen)
	if r.flow.Format != firstFormat {
		return known
	}
	for _, step := range r.flow.Steps {
		for _, l := range step.Elements {
			for _, name := range []string{l.Name, l.After, l.Before} {
				for _, role := range []string{l.Role, "button", "link"} {
					known[r.nameMark(&browserfleet.Element{Role: role, Name: r.values.fill(name)})] = true
				}
			}
		}
	}
	return known
}

// mayWrite reports whether a step may change something on the site.
func (r *Run) mayWrite(step Step) bool {
	if r.flow.Format != firstFormat {
		return step.Writes && !step.SignIn
	}
	activates := step.Tool == "click" || step.Tool == "press" || step.Tool == "drag" || step.Args["submit"] == true
	return activates && !step.SignIn
}

// weighSoFar brings what is known of the last steps up to date, without waiting for the next one.
func (r *Run) weighSoFar(page *browserfleet.Snapshot) {
	if r.pending != nil && advanceOf(r.pending.Before, page).added > 0 {
		r.weighLast(page)
	}
	r.closeStretch(page, nil)
}

// unrecordedBefore says why a flow of the first format may not take a step, or returns "".
func (r *Run) unrecordedBefore(step Step, page *browserfleet.Snapshot) string {
	if r.flow.Format != firstFormat {
		return ""
	}
	if why := r.unrecordedEnd(); why != "" {
		return why
	}
	if checkedRecords(page) > 1 && r.beforeLast != nil && checkedRecords(page) > checkedRecords(r.beforeLast) {
		return "several rows are ticked, and " + unrecorded
	}
	if l := step.Elements["ref"]; l != nil {
		if found := l.find(page, r.values); len(found) == 1 && isData(found[0], page) && !r.isNamed(l) && !isField(found[0]) {
			return "the step picks one row of a list, and " + unrecorded
		}
	}
	if step.Expect.File != "" {
		return r.unrecordedPager(page)
	}
	isReading := r.flow.Answer.From == FromRules || r.flow.Answer.From == FromFiles
	isLink := step.Elements["ref"] != nil && step.Elements["ref"].Href != ""
	if mainRows(page) > 1 && r.mayWrite(step) && !isLink && !isReading {
		return "the step may act on a list, and " + unrecorded
	}
	return ""
}

// unrecordedEnd says that the steps so far have moved through a list, which may now be longer, or returns "".
func (r *Run) unrecordedEnd() string {
	if slices.ContainsFunc(r.taken, func(s Step) bool { return s.stretch != nil && s.stretch.movesThroughList() }) {
		return "the steps have moved through a list, and " + unrecorded
	}
	return ""
}

// unrecordedPager says that a list has more pages, which a download may leave out, or returns "".
func (r *Run) unrecordedPager(page *browserfleet.Snapshot) string {
	if line := statesAPart(page); line != "" {
		return fmt.Sprintf("the page says %.100q, and %s", line, unrecorded)
	}
	follower := controlAfter(page)
	for _, c := range r.unknownControls(page, r.knownControls()) {
		if c.Element == follower || c.RelNext || isNumber(c.Name) && !c.isData || paging.MatchString(c.Name) {
			return fmt.Sprintf("the %s %.100q may lead to more of a list, and %s", c.Role, c.Name, unrecorded)
		}
	}
	return ""
}

// unrecordedAnswer says why a flow of the first format may not give its answer, or returns "".
func (r *Run) unrecordedAnswer() string {
	if r.flow.Format != firstFormat {
		return ""
	}
	if r.flow.Answer.From == FromRules && r.wantsList() {
		return "the answer is a list, and " + unrecorded
	}
	return r.unrecordedEnd()
}
