package export

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// sentences is text that grows by those that apply.
type sentences struct{ strings.Builder }

func (s *sentences) addIf(applies bool, format string, args ...any) {
	if applies {
		fmt.Fprintf(s, format, args...)
	}
}

// DescribeSummary returns a summary in sentences.
func DescribeSummary(s *tasks.Summary) string {
	if s.Status == tasks.StatusInvalid && s.Error.Code == tasks.CodeStoreFull {
		return "The job is refused: " + s.Error.Message
	}
	if s.Status == tasks.StatusInvalid {
		return "The job is invalid: " + s.Error.Message
	}
	var out sentences
	took := (time.Duration(s.DurationMS) * time.Millisecond).Round(10 * time.Millisecond)
	out.addIf(true, "Job %s: %s after %s. Results: %s.", s.Job, s.Status, took, DescribeCounts(s.Counts))
	out.addIf(s.Open > 0, " Open: %d.", s.Open)
	out.addIf(s.Unstarted > 0, " Unstarted: %d.", s.Unstarted)
	out.addIf(s.Usage.Calls > 0, " Usage: %s.", s.Usage)
	describeReading(&out, s)
	out.addIf(len(s.Changes) > 0, "\nSince %s: %s.", cmp.Or(s.Since, "no earlier run"), DescribeCounts(s.Changes))
	for _, name := range slices.Sorted(maps.Keys(s.Sites)) {
		for _, problem := range s.Sites[name].SitemapErrors {
			out.addIf(true, "\nA sitemap was not read to its end: %s", problem)
		}
	}
	out.addIf(len(s.Dropped) > 0, "\nLinks not followed: %s.", DescribeCounts(s.Dropped))
	out.addIf(s.Dropped[tasks.DropLimit] > 0, " Raise --limit for more pages; 0 is no limit.")
	out.addIf(s.Error != nil && s.Error.Code != tasks.CodeCanceled, "\nStopped early: %v", s.Error)
	return out.String()
}

// describeReading adds what is worth knowing about a job's data.
func describeReading(out *sentences, s *tasks.Summary) {
	out.addIf(s.ByVia[tasks.ViaRecipe] > 0 || s.TokensSaved > 0, "\nRead by: %s.", DescribeCounts(s.ByVia))
	out.addIf(s.TokensSaved > 0, " Recipes saved about %d tokens.", s.TokensSaved)
	var fills []string
	for _, name := range slices.Sorted(maps.Keys(s.Fill)) {
		fills = append(fills, fmt.Sprintf("%s %.4g%%", name, 100*s.Fill[name]))
	}
	out.addIf(len(fills) > 0 && s.Tasks > 1, "\nFilled: %s.", strings.Join(fills, ", "))
	out.addIf(len(s.ModelFields) > 0, "\nThese fields need judgment, so they stay with the model: %s.", strings.Join(s.ModelFields, ", "))
	for _, d := range s.Doubts {
		out.addIf(true, "\nThe recipe %s was retired: %s.", d.Recipe, d.Reason)
		out.addIf(d.Results > 0, " In doubt: the %d that name it, from result %d to result %d.", d.Results, d.From, d.To)
	}
}

// DescribeCounts returns a list like "2 done, 1 error".
func DescribeCounts[K ~string](counts map[K]int) string {
	if len(counts) == 0 {
		return "none"
	}
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[key], key))
	}
	return strings.Join(parts, ", ")
}
