package agent

import (
	"crypto/sha256"
	"fmt"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A run is going in circles when one action leads nowhere new this often within so many steps.
const (
	circleRepeats = 3
	circleWindow  = 9
)

// loopDetector notices a run that makes no progress.
type loopDetector struct {
	states  map[[sha256.Size]byte]bool // that the page has been in
	recent  []string                   // each step's signature, or "" if it made progress
	strikes int
}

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
func (c *loopDetector) visit(page *browserfleet.Snapshot, files int) (isNew bool) {
	hash := sha256.New()
	fmt.Fprintln(hash, page.URL, files)
	for _, line := range page.Lines {
		fmt.Fprintln(hash, flow.Timeless(line.Text), int(line.Box.Top), int(line.Box.Left))
	}
	state := [sha256.Size]byte(hash.Sum(nil))
	if c.states == nil {
		c.states = map[[sha256.Size]byte]bool{}
	}
	isNew, c.states[state] = !c.states[state], true
	return isNew
}

// note takes a step and the page after it. If the step closes a circle, it
// returns how many the run has closed, and otherwise 0.
func (c *loopDetector) note(signature string, page *browserfleet.Snapshot, files int) (strikes int) {
	if c.visit(page, files) {
		signature = ""
	}
	c.recent = append(c.recent[max(len(c.recent)+1-circleWindow, 0):], signature)
	repeats := 0
	for _, earlier := range c.recent {
		if earlier == signature && signature != "" {
			repeats++
		}
	}
	if repeats < circleRepeats {
		return 0
	}
	c.strikes++
	return c.strikes
}

// escalate answers a circle: with a warning, then with the strong model, then by stopping.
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
	r.notify(fmt.Sprintf("Warning: you have repeated the same %s %d times with no progress. Try another way, or give_up.", tool, circleRepeats))
	return nil
}
