package mcpserver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxPictures is how many of a job's screenshots the client is shown.
const maxPictures = 4

var errFull = errors.New("the output is full")

// An account gathers a job's results for a model to read.
type account struct {
	kind tasks.Kind
	id   string

	entries   []entry
	size      int
	pictures  []mcp.Content
	hasDryRun bool // a task has stopped at its first write
	unshown   bool // there are files, PDFs or screenshots that it does not hold
}

type entry struct {
	score float64
	text  string
}

func (a *account) add(r *tasks.Result) error {
	text := a.describe(r)
	a.size += len(text)
	if a.size > maxOutputBytes {
		return errFull
	}
	a.entries = append(a.entries, entry{r.Score, text})
	if shown := picture(r.Screenshot); shown != nil && len(a.pictures) < maxPictures {
		a.pictures = append(a.pictures, shown)
	} else if r.Screenshot != nil {
		a.unshown = true
	}
	a.hasDryRun = a.hasDryRun || r.WouldSend != nil
	a.unshown = a.unshown || r.PDF != nil || r.Files != nil
	return nil
}

func (a *account) describe(r *tasks.Result) string {
	heading := strings.TrimSpace(cmp.Or(r.FinalURL, r.URL) + " " + string(r.Change))
	if r.Row > 0 {
		heading = strings.TrimSpace(fmt.Sprintf("row %d %s", r.Row, heading))
	}
	switch {
	case r.Status == tasks.StatusSkipped && r.Depth > 0 && r.Change == "" && len(r.Rejected) == 0:
		return ""
	case r.Error != nil && r.Report == "":
		return fmt.Sprintf("%s: %s: %s\n%s", r.Status, heading, r.Error.Message, remarks(r))
	case a.kind == tasks.KindMap:
		return heading + "\t" + r.Title + "\n" + remarks(r)
	}
	return fmt.Sprintf("==> %s <==\n%s\n%s\n", heading, export.Describe(r), remarks(r))
}

// remarks returns the lines that say what there is to know about a result's data.
func remarks(r *tasks.Result) string {
	var out strings.Builder
	if r.Partial != nil {
		fmt.Fprintf(&out, "Partial: %s\n", r.Partial.Message)
	}
	if text := export.DescribeRejected(r); text != "" {
		fmt.Fprintf(&out, "Rejected: %s\n", text)
	}
	if text := export.DescribeUngrounded(r); text != "" {
		fmt.Fprintf(&out, "Ungrounded: %s\n", text)
	}
	if text := export.DescribeConflicts(r); text != "" {
		fmt.Fprintf(&out, "Conflicts: %s\n", text)
	}
	if text := export.DescribeChange(r); text != "" {
		fmt.Fprintf(&out, "Since the earlier job:\n%s\n", text)
	}
	return out.String()
}

func (a *account) output(summary *tasks.Summary) output {
	out := output{head: export.DescribeSummary(summary), fromPage: true}
	if summary.NeedsRetry() {
		out.head += fmt.Sprintf("\nWhat follows is not the whole. "+
			"For the rest, call this tool again with the same arguments, but with retry_of %q and no id or name.", a.id)
	}
	if a.size > maxOutputBytes {
		out.head += fmt.Sprintf("\nOnly the first %d MiB follow; `trawl results %s` has them all.", maxOutputBytes>>20, a.id)
	}
	if a.unshown {
		out.head += fmt.Sprintf("\nThe job has files that are not shown. "+
			"`trawl results %s` saves downloads with --files DIR, and screenshots and PDFs with -o DIR/.", a.id)
	}
	slices.SortStableFunc(a.entries, func(x, y entry) int { return cmp.Compare(y.score, x.score) })
	var text strings.Builder
	for _, e := range a.entries {
		text.WriteString(e.text)
	}
	out.text = strings.TrimRight(text.String(), "\n")
	return out
}
