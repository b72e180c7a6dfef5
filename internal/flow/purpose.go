package flow

import "github.com/trawlfleet/trawl/internal/intent"

// Wants is what a task asks for.
type Wants string

// What a task may want.
const (
	WantsFile   Wants = "file"   // only downloads
	WantsAction Wants = "action" // only that something be done
	WantsAnswer Wants = "answer" // to be told something
)

// A Purpose is what the model says of a task as it finishes. It understands a
// prompt in any language. The wording that package intent knows can still rule a short cut out.
type Purpose struct {
	// Wants is "" if the model has not said.
	Wants Wants
	// Judged is set if the task took choosing among things, or working something out.
	Judged bool
}

// asks reports whether the task may want to be told something.
func (p Purpose) asks(prompt string) bool { return p.Wants == WantsAnswer || intent.Asks(prompt) }

// wantsOnlyFiles reports whether the downloads are all that the task asks for.
func (p Purpose) wantsOnlyFiles(prompt string) bool {
	return !p.asks(prompt) && (p.Wants == WantsFile || p.Wants == "" && intent.Downloads(prompt))
}

// wantsOnlyAction reports whether the task asks for nothing but an action.
func (p Purpose) wantsOnlyAction(prompt string) bool {
	return !p.asks(prompt) && (p.Wants == WantsAction || p.Wants == "" && intent.Acts(prompt))
}

// needsFile reports whether the task cannot have been carried out without a download.
func (p Purpose) needsFile(prompt string) bool {
	return p.Wants == WantsFile || intent.NeedsFile(prompt)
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
