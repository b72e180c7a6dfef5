package agent

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Report tells, for people, how an agent's task went.
func Report(prompt string, r *tasks.Result, took time.Duration) string {
	var out strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&out, "%-8s%s\n", label, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n        "))
	}

	line("Task", "%s", prompt)
	line("Start", "%s", r.URL)
	for _, step := range r.Steps {
		text := step.Action
		if step.Args != nil {
			text += fmt.Sprintf(" %.300s", step.Args)
		}
		if step.Replayed {
			text += " (replayed)"
		}
		if step.Reason != "" {
			text += "\nWhy: " + step.Reason
		}
		line(fmt.Sprintf("%4d.", step.Number), "%s\n%s", text, step.Outcome)
		for _, a := range step.Approvals {
			line("", "Approval (%s): %.300s", a.Verdict, a.Action)
		}
	}
	if r.FinalURL != "" && r.FinalURL != r.URL {
		line("End", "%s", r.FinalURL)
	}
	for _, f := range r.Files {
		line("File", "%q, %d bytes", f.Name, f.Size)
	}
	if len(r.Denied) > 0 {
		line("Denied", "%s", strings.Join(r.Denied, ", "))
	}
	line("Status", "%s, on the %s tier, in %s", r.Status, r.Tier, took.Round(time.Millisecond))
	if r.Error != nil {
		line("Cause", "%s", r.Error.Message)
	}
	line("Usage", "%s", r.Usage)
	if m := r.Memory; m != nil {
		line("Memory", "worker %d MiB, browser %d MiB", m.WorkerBytes>>20, m.BrowserBytes>>20)
	}
	if r.Data != nil {
		answer := string(r.Data)
		_ = json.Unmarshal(r.Data, &answer) // a string is shown without its quotes
		line("Answer", "%s", answer)
	}
	return out.String()
}
