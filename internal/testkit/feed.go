package testkit

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Feed is a job's results and its summary.
type Feed struct {
	Results []*tasks.Result
	Summary *tasks.Summary
	// Replaced has the results that a later one in the feed has corrected.
	Replaced []*tasks.Result
}

// ParseFeed reads JSON lines, and checks what holds for every job: each task
// has one result, and one summary that counts them comes last.
func ParseFeed(t *testing.T, lines string) *Feed {
	t.Helper()
	f := &Feed{}
	seen := map[string]bool{}
	for line := range strings.Lines(lines) {
		var r tasks.Result
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatalf("%v in the line %.300q", err, line)
		}
		switch {
		case f.Summary != nil:
			t.Fatalf("a line follows the summary: %.300s", line)
		case r.Type == tasks.TypeSummary:
			Check(t, json.Unmarshal([]byte(line), &f.Summary))
		case seen[r.Task]:
			t.Fatalf("%s has two results", r.URL)
		case (r.Status == tasks.StatusDone) != (r.Error == nil):
			t.Fatalf("the status and the error disagree: %.300s", line)
		default:
			seen[r.Task] = true
			if seen[r.Corrects] {
				i := slices.IndexFunc(f.Results, func(old *tasks.Result) bool { return old.Task == r.Corrects })
				Equal(t, "the page of a result that is corrected", f.Results[i].URL, r.URL)
				f.Replaced = append(f.Replaced, f.Results[i])
				f.Results = slices.Delete(f.Results, i, i+1)
			}
			f.Results = append(f.Results, &r)
		}
	}
	if f.Summary == nil || f.Summary.Tasks != len(f.Results) {
		t.Fatalf("%d results, and the summary %+v", len(f.Results), f.Summary)
	}
	return f
}

// Outcomes returns the status of each result, or its error's code, by its URL without prefix.
func (f *Feed) Outcomes(prefix string) map[string]string {
	outcomes := map[string]string{}
	for _, r := range f.Results {
		outcome := string(r.Status)
		if r.Error != nil {
			outcome = string(r.Error.Code)
		}
		outcomes[strings.TrimPrefix(r.URL, prefix)] = outcome
	}
	return outcomes
}

// Result returns the result for a URL.
func (f *Feed) Result(t *testing.T, url string) *tasks.Result {
	t.Helper()
	for _, r := range f.Results {
		if r.URL == url {
			return r
		}
	}
	t.Fatalf("no result for %s among %v", url, f.Outcomes(""))
	return nil
}
