package httpapi

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// anyFailure stands in a filter for every status but done and skipped.
const anyFailure tasks.Status = "failed"

// A filter picks some of a job's results.
type filter struct {
	status  tasks.Status
	changes []tasks.Change
	text    string // in lower case
}

func (c *call) filter() (filter, error) {
	query := c.URL.Query()
	f := filter{status: tasks.Status(query.Get("status")), text: strings.ToLower(strings.TrimSpace(query.Get("q")))}
	if f.status != "" && f.status != anyFailure && !slices.Contains(tasks.Statuses(), f.status) {
		return f, badRequest("%.40q is no result's status; use one like done, skipped, blocked or error, or failed for any failure",
			f.status)
	}
	for name := range strings.FieldsFuncSeq(query.Get("change"), func(r rune) bool { return r == ',' }) {
		change := tasks.Change(strings.TrimSpace(name))
		if !slices.Contains([]tasks.Change{tasks.ChangeNew, tasks.ChangeChanged, tasks.ChangeSame, tasks.ChangeRemoved}, change) {
			return f, badRequest("%.40q is no change; use new, changed, same or removed", change)
		}
		f.changes = append(f.changes, change)
	}
	return f, nil
}

// needsResult reports whether a result's mark is not enough to go by.
func (f filter) needsResult() bool { return f.text != "" || len(f.changes) > 0 }

func (f filter) isSet() bool { return f.status != "" || f.needsResult() }

func (f filter) passes(m store.Mark) bool {
	if f.status == anyFailure {
		return m.Status != tasks.StatusDone && m.Status != tasks.StatusSkipped
	}
	return f.status == "" || m.Status == f.status
}

// matches looks at the values of data, since its JSON has escapes, and the same names in every result.
func (f filter) matches(r *tasks.Result) bool {
	if len(f.changes) > 0 && !slices.Contains(f.changes, r.Change) {
		return false
	}
	if f.text == "" {
		return true
	}
	texts := []string{r.URL, r.Title}
	if r.Error != nil {
		texts = append(texts, string(r.Error.Code), r.Error.Message)
	}
	for _, raw := range []json.RawMessage{r.Data, r.Previous} {
		data, _ := shape.Decode(raw) // it came in a JSON object, or is missing
		for leaf := range new(shape.Shape).Leaves(data) {
			texts = append(texts, fmt.Sprint(leaf.Value))
		}
	}
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), f.text) })
}
