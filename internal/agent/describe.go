package agent

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

var refLike = regexp.MustCompile(`(?i)\[ref=`)

// escapeRefs keeps text that is not a snapshot's from posing as an element.
func escapeRefs(text string) string { return refLike.ReplaceAllString(text, "[ref =") }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// quoteForModel makes a text of ours that quotes a page fit for a model: one line, that
// can pose as no element, with what it quotes between markers.
func quoteForModel(text string) string { return page.QuoteWithin(escapeRefs(oneLine(text))) }

// Describe returns a page as a model first sees it.
func Describe(s *browserfleet.Snapshot) string { return describe(s, nil, nil) }

// describe returns the page, and what has changed since earlier, which may be nil.
// It is never just the changes: a model must not need an older message for a ref.
func describe(s, earlier *browserfleet.Snapshot, notices []string) string {
	var out strings.Builder
	if s.Status >= http.StatusBadRequest {
		fmt.Fprintf(&out, "The site answered %d %s.\n", s.Status, http.StatusText(s.Status))
	}
	if earlier != nil {
		var changes []string
		s, changes = compare(s, earlier)
		notices = append(changes, notices...)
	}
	if len(s.Tabs) > 1 {
		var tabs []string
		for i, url := range s.Tabs {
			tabs = append(tabs, fmt.Sprintf("(%d) %.100s", i+1, url))
		}
		notices = append(notices, fmt.Sprintf("This is tab %d of: %s", s.Tab, strings.Join(tabs, " ")))
	}
	for _, notice := range notices {
		out.WriteString(quoteForModel(notice) + "\n")
	}

	view := s.View()
	out.WriteString(page.Quote(fmt.Sprintf("Title: %.200s\n%s", escapeRefs(s.Title), cmp.Or(view.Text, "(nothing is visible)"))))
	if view.Above > 0 {
		fmt.Fprintf(&out, "\n%d lines above are not shown; scroll up, or read.", view.Above)
	}
	if view.Below > 0 {
		fmt.Fprintf(&out, "\n%d more lines are not shown; scroll down by %d, or read.", view.Below, view.ScrollBy)
	}
	return out.String()
}

// compare returns s with its new elements marked, and an account of what has changed.
func compare(s, earlier *browserfleet.Snapshot) (_ *browserfleet.Snapshot, changes []string) {
	const maxAlerts = 3
	texts, refs := map[string]bool{}, map[string]bool{}
	for _, line := range earlier.Lines {
		texts[line.Text] = true
		if line.Element != nil {
			refs[line.Element.Ref] = true
		}
	}
	marked := *s
	marked.Lines = slices.Clone(s.Lines)
	kept, added, differs := 0, 0, len(s.Lines) != len(earlier.Lines)
	for i, line := range s.Lines {
		differs = differs || !texts[line.Text] || line.Box != earlier.Lines[i].Box
		switch {
		case line.Element != nil && refs[line.Element.Ref]:
			kept++
		case line.Element != nil:
			added++
			marked.Lines[i].Text += " new"
		}
	}
	alerts := newAlerts(s, earlier)
	for _, alert := range alerts[:min(len(alerts), maxAlerts)] {
		changes = append(changes, fmt.Sprintf("New alert on the page: %.300q", alert))
	}
	switch gone := len(refs) - kept; {
	case s.URL != earlier.URL:
		changes = append(changes, "The URL has changed.")
	case added > 0 || gone > 0:
		changes = append(changes, fmt.Sprintf("Elements: %d new, %d gone.", added, gone))
	case !differs && len(s.StyleChanges(earlier)) == 0:
		changes = append(changes, "The page looks the same as before.")
	}
	if kept == 0 { // it is another page, and marks would tell nothing
		return s, changes
	}
	return &marked, changes
}

// newAlerts returns the texts that a page announces, and did not show earlier.
func newAlerts(s, earlier *browserfleet.Snapshot) (alerts []string) {
	for _, line := range s.Lines {
		isSame := func(old browserfleet.Line) bool { return old.Text == line.Text }
		if line.Alert && line.Element == nil && !slices.ContainsFunc(earlier.Lines, isSame) {
			alerts = append(alerts, line.Text)
		}
	}
	return alerts
}

// describeEffects returns the sentences that follow a step's outcome: on the elements that it has changed, and on its downloads.
func describeEffects(call *toolCall, before, after *browserfleet.Snapshot, downloads []tasks.File) (effects string) {
	const maxChanges = 4
	var changes []string
	switch call.tool {
	case "type", "select": // whose own outcome says what the control holds
		changes = after.StateChanges(before, call.text("ref"))
	case "click", "press", "drag":
		changes = after.StateChanges(before, "")
		if len(changes) == 0 && flow.Text(before) == flow.Text(after) && len(before.Lines) == len(after.Lines) {
			changes = after.StyleChanges(before)
		}
	}
	if more := len(changes) - maxChanges; more > 0 {
		changes = append(changes[:maxChanges], fmt.Sprintf("%d more have changed", more))
	}
	if len(changes) > 0 {
		effects = " Now " + strings.Join(changes, "; ") + "."
	}
	for _, f := range downloads {
		effects += fmt.Sprintf(" Downloaded %q (%d bytes).", f.Name, f.Size)
	}
	return effects
}
