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

// DescribeSummary returns a summary in sentences. If the job is incomplete, the last line says why.
func DescribeSummary(s *tasks.Summary) string {
	return strings.TrimSuffix(DescribeResults(s)+"\n"+DescribeIncomplete(s), "\n")
}

// DescribeStatus returns a job's status, or "incomplete" for one that is done and has lost work.
func DescribeStatus(s *tasks.Summary) string {
	if s.Status == tasks.StatusDone && s.Incomplete != nil {
		return "incomplete"
	}
	return string(s.Status)
}

// DescribeIncomplete returns one line that says why a job is incomplete, and ends
// in the command that finishes it, if one can. It returns "" if there is nothing to finish.
func DescribeIncomplete(s *tasks.Summary) string {
	why := s.Incomplete
	if why == nil || s.Status == tasks.StatusInvalid {
		return ""
	}
	var out sentences
	out.addIf(s.Error == nil, "Incomplete: ")
	out.addIf(s.Error != nil, "Stopped early, and incomplete: ")
	out.addIf(true, "%s.", strings.TrimSuffix(strings.Join(strings.Fields(why.Message), " "), "."))
	out.addIf(why.Tasks > 0, " Tasks left: %d.", why.Tasks)
	out.addIf(why.Sitemaps > 0, " Sitemaps left: %d.", why.Sitemaps)
	out.addIf(s.NeedsRetry(), " To get the rest, run: trawl retry %s", s.Job)
	return out.String()
}

// DescribeWait says in one line that a job waits for a host.
func DescribeWait(w tasks.HostWait) string {
	reason := strings.Join(strings.Fields(w.Reason), " ")
	return fmt.Sprintf("Waiting for %s, for up to %s: %s", w.Host, w.Until.Sub(w.Since).Round(time.Second), reason)
}

// DescribeResults is DescribeSummary without the line of DescribeIncomplete.
func DescribeResults(s *tasks.Summary) string {
	if s.Status == tasks.StatusInvalid && s.Error.Code == tasks.CodeStoreFull {
		return "The job is refused: " + s.Error.Message
	}
	if s.Status == tasks.StatusInvalid {
		return "The job is invalid: " + s.Error.Message
	}
	if s.Status == tasks.StatusScheduled {
		return DescribeSchedule(s.Schedule)
	}
	var out sentences
	took := (time.Duration(s.DurationMS) * time.Millisecond).Round(10 * time.Millisecond)
	out.addIf(true, "Job %s: %s after %s. Results: %s.", s.Job, DescribeStatus(s), took, DescribeCounts(s.Counts))
	out.addIf(s.PagesVisited > 0, " Pages visited: %d.", s.PagesVisited)
	out.addIf(s.Open > 0, " Open: %d.", s.Open)
	out.addIf(s.Unstarted > 0, " Unstarted: %d.", s.Unstarted)
	out.addIf(s.Usage.Calls > 0, " Usage: %s.", s.Usage)
	out.addIf(s.Partial > 0, "\nPartial results, whose pages have more than was read: %d.", s.Partial)
	describeReading(&out, s)
	out.addIf(len(s.Changes) > 0, "\nSince %s: %s.", cmp.Or(s.Since, "no earlier run"), DescribeCounts(s.Changes))
	for _, name := range slices.Sorted(maps.Keys(s.Sites)) {
		for _, problem := range s.Sites[name].SitemapErrors {
			out.addIf(true, "\nA sitemap was not read to its end: %s", problem)
		}
	}
	out.addIf(len(s.Dropped) > 0, "\nLinks not followed: %s.", DescribeCounts(s.Dropped))
	out.addIf(s.Dropped[tasks.DropLimit] > 0, " Raise --limit for more pages; 0 is no limit.")
	for _, wait := range s.Waiting {
		out.addIf(true, "\n%s", DescribeWait(wait))
	}
	for _, delivery := range s.Deliveries {
		out.addIf(true, "\n%s", DescribeDelivery(delivery))
	}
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
	out.addIf(s.Rejected > 0, "\nValues rejected and left empty, since their pages do not show them: %d.", s.Rejected)
	out.addIf(s.Ungrounded > 0, "\nValues ungrounded, which the model worked out from their pages: %d.", s.Ungrounded)
	out.addIf(s.ModelReason != "", "\nWhy the model judged pages: %s.", strings.TrimSuffix(s.ModelReason, "."))
	out.addIf(len(s.ModelFields) > 0, "\nThese fields need judgment, so they stay with the model: %s.", strings.Join(s.ModelFields, ", "))
	out.addIf(s.AwaitsAudit(), "\nResults of recipes that no audit has vouched for: %d.", s.Unaudited)
	for _, d := range s.Doubts {
		out.addIf(true, "\nThe recipe %s was retired: %s.", d.Recipe, d.Reason)
		wereCorrected := d.To == 0 // a summary from before corrections has their positions
		out.addIf(d.Results > 0 && wereCorrected, " Its results that were read again: %d.", d.Results)
		out.addIf(d.Results > 0 && !wereCorrected, " Its results that were left in doubt: %d.", d.Results)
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
