package warc

import (
	"fmt"
	"strconv"

	"github.com/nlnwa/gowarc/v3"
)

// An audit finds out whether a file has all that Trawl's jobs wrote into it. Of another tool's records it can tell nothing.
type audit struct {
	// Both are by the id of a job's warcinfo record.
	found    map[string]int // how many of its captures the file has
	expected map[string]int // how many its last record counts

	// These are from the last record of the latest job, which speaks for a file that joins several.
	date, gap string
}

func newAudit() *audit { return &audit{found: map[string]int{}, expected: map[string]int{}} }

func (a *audit) add(r *record) {
	job := r.fields.Get(gowarc.WarcWarcinfoID)
	if r.fields.Get(fieldPage) != "" {
		a.found[job]++
	}
	captures, err := strconv.Atoi(r.fields.Get(fieldCaptures))
	if err != nil {
		return
	}
	a.expected[job] = max(a.expected[job], captures)
	// A job that was interrupted and resumed has two files of one date.
	if date := r.fields.Get(gowarc.WarcDate); date > a.date || date == a.date && a.gap != "" {
		a.date, a.gap = date, r.fields.Get(fieldGap)
	}
}

// result says why the file may lack pages, or is "".
func (a *audit) result() string {
	for job, found := range a.found {
		if expected, hasEnd := a.expected[job]; !hasEnd || found < expected {
			return "the file is cut short, or is only a part of one"
		}
	}
	return fmt.Sprintf("%.400s", a.gap)
}
