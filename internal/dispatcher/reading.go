package dispatcher

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxFields bounds the fields that a summary tells of. Data that uses ids as
// keys has no end of them.
const maxFields = 200

// readings is the account of how a job's pages were read.
type readings struct {
	via         map[tasks.Via]int
	fill        map[string]fill
	modelFields map[string]bool
	saved       int64

	byRecipe map[string][]use
	doubts   []tasks.Doubt
}

// A use is a result that a recipe gave.
type use struct {
	at       int64 // Unix milliseconds
	position int   // among the job's results, from 1
}

// readingOf returns the journal's record of how a result was read, or nil if it was not.
func readingOf(tally *queue.Tally, at time.Time) *reading {
	if tally.Via == "" && tally.Recipe == "" {
		return nil
	}
	r := &reading{Via: tally.Via, Recipe: tally.Recipe, Saved: tally.TokensSaved, ModelFields: tally.ModelFields, Fill: map[string]fill{}}
	if r.Recipe != "" {
		r.At = at.UnixMilli()
	}
	var data any
	if json.Unmarshal(tally.Data, &data) == nil {
		countFields(r.Fill, "", data)
	}
	return r
}

// countFields counts each member of each object in value, under its dotted name.
func countFields(counts map[string]fill, prefix string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			countFields(counts, prefix, item)
		}
	case map[string]any:
		for name, member := range value {
			f, known := counts[prefix+name]
			if !known && (len(counts) >= maxFields || len(prefix+name) > maxFields) {
				continue
			}
			if list, isList := member.([]any); member != nil && member != "" && (!isList || len(list) > 0) {
				f[0]++
			}
			f[1]++
			counts[prefix+name] = f
			countFields(counts, prefix+name+".", member)
		}
	}
}

func (a *readings) add(r *reading, position int) {
	if a.via == nil {
		a.via, a.fill, a.modelFields, a.byRecipe = map[tasks.Via]int{}, map[string]fill{}, map[string]bool{}, map[string][]use{}
	}
	if a.saved += r.Saved; r.Via != "" {
		a.via[r.Via]++
	}
	if r.Recipe != "" {
		a.byRecipe[r.Recipe] = append(a.byRecipe[r.Recipe], use{r.At, position})
	}
	for _, name := range r.ModelFields {
		a.modelFields[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(r.Fill)) {
		if f, known := a.fill[name]; known || len(a.fill) < maxFields {
			a.fill[name] = fill{f[0] + r.Fill[name][0], f[1] + r.Fill[name][1]}
		}
	}
}

func (a *readings) summarize(s *tasks.Summary) {
	s.ByVia, s.TokensSaved, s.ModelFields = a.via, a.saved, slices.Sorted(maps.Keys(a.modelFields))
	s.Fill = map[string]float64{}
	for name, f := range a.fill {
		s.Fill[name] = math.Round(1000*float64(f[0])/float64(f[1])) / 1000
	}
	// Results that were on their way when a recipe was retired are in doubt too.
	s.Doubts = slices.Clone(a.doubts)
	for i := range s.Doubts {
		d, uses := &s.Doubts[i], a.byRecipe[s.Doubts[i].Recipe]
		uses = uses[sort.Search(len(uses), func(i int) bool { return uses[i].at >= d.Since.UnixMilli() }):]
		if d.Results = len(uses); len(uses) > 0 {
			d.From, d.To = uses[0].position, uses[len(uses)-1].position
		}
	}
}
