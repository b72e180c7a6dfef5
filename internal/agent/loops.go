package agent

import (
	"crypto/sha256"
	"fmt"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A run is in a loop when one action leads nowhere new this often within so many steps.
const (
	loopRepeats = 3
	loopWindow  = 9
)

// loopDetector notices a run that makes no progress.
type loopDetector struct {
	states  map[[sha256.Size]byte]bool // a digest of each state that the page has been in
	recent  []string                   // each step's signature, or "" if it made progress
	strikes int
}

func newLoopDetector() loopDetector { return loopDetector{states: map[[sha256.Size]byte]bool{}} }

// signature is the same for two actions that do the same, even once the page has been drawn afresh.
func signature(tool string, call *toolCall, page *browserfleet.Snapshot) string {
	fields := call.fields()
	for name := range fields {
		if e := page.Element(call.text(name)); action.IsRef(name) && e != nil && (!e.Twin || e.Row != "") {
			fields[name] = e.String() + e.Row
		}
	}
	return fmt.Sprint(tool, fields)
}

// visit reports whether the page is in a state that it has not been in before.
func (d *loopDetector) visit(page *browserfleet.Snapshot, files int) (isNew bool) {
	hash := sha256.New()
	fmt.Fprintln(hash, page.URL, files)
	for _, line := range page.Lines {
		fmt.Fprintln(hash, flow.Timeless(line.Text), int(line.Box.Top), int(line.Box.Left))
	}
	state := [sha256.Size]byte(hash.Sum(nil))
	isNew, d.states[state] = !d.states[state], true
	return isNew
}

// note takes a step and the page after it. If the step completes a loop, it
// returns how many loops the run has had, and otherwise 0.
func (d *loopDetector) note(signature string, page *browserfleet.Snapshot, files int) (strikes int) {
	if d.visit(page, files) {
		signature = ""
	}
	d.recent = append(d.recent[max(len(d.recent)+1-loopWindow, 0):], signature)
	repeats := 0
	for _, earlier := range d.recent {
		if earlier == signature && signature != "" {
			repeats++
		}
	}
	if repeats < loopRepeats {
		return 0
	}
	d.strikes++
	return d.strikes
}

// escalate answers a loop: with a warning, then with the strong model, then by stopping.
func (r *run) escalate(strikes int, tool string) *ending {
	switch {
	case strikes == 2 && r.StrongModel != "":
		r.model = r.StrongModel
	case strikes > 2 && r.failingRequests() != nil:
		return &ending{r.failingRequests()}
	case strikes > 2:
		return &ending{tasks.Errorf(tasks.CodeStuck, "the agent kept repeating %s with no progress, even after a warning; "+
			"say more in the prompt about how to go on, or set a better model in LLM_STRONG_MODEL", tool)}
	}
	r.notify(fmt.Sprintf("Warning: you have repeated the same %s %d times with no progress. Try another way, or give_up.",
		tool, loopRepeats))
	return nil
}
