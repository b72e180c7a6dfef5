package dispatcher

import (
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxFields bounds the fields that a summary tells of. Data that uses ids as
// keys has no end of them.
const maxFields = 200

// readings is the account of how a job's pages were read.
type readings struct {
	via                  map[tasks.Via]int
	fill                 map[string]fill
	modelFields          map[string]bool
	modelReasons         map[string]int // how many pages each has sent to the model
	saved                int64
	rejected, ungrounded int

	doubts []tasks.Doubt
}

// readingOf returns the journal's record of how a result was read, or nil if it was not.
func readingOf(tally *store.Tally) *reading {
	if tally.Via == "" && tally.Recipe == "" && tally.ModelReason == "" && len(tally.Rejected) == 0 {
		return nil
	}
	r := &reading{
		Via: tally.Via, Saved: tally.TokensSaved, ModelFields: tally.ModelFields, ModelReason: tally.ModelReason,
		Rejected: len(tally.Rejected), Ungrounded: len(tally.Ungrounded), Fill: map[string]fill{},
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

// add counts a reading in, or with a sign of -1 takes it out again.
func (a *readings) add(r *reading, sign int) {
	if a.via == nil {
		a.via, a.fill, a.modelFields, a.modelReasons = map[tasks.Via]int{}, map[string]fill{}, map[string]bool{}, map[string]int{}
	}
	a.saved += int64(sign) * r.Saved
	a.rejected += sign * r.Rejected
	a.ungrounded += sign * r.Ungrounded
	addCount(a.via, r.Via, sign)
	addCount(a.modelReasons, r.ModelReason, sign)
	for _, name := range r.ModelFields {
		a.modelFields[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(r.Fill)) {
		if f, known := a.fill[name]; known || len(a.fill) < maxFields {
			a.fill[name] = fill{f[0] + sign*r.Fill[name][0], f[1] + sign*r.Fill[name][1]}
		}
	}
}

// addDoubt keeps the first doubt of each recipe.
func (a *readings) addDoubt(doubt tasks.Doubt) {
	if !slices.ContainsFunc(a.doubts, func(known tasks.Doubt) bool { return known.Recipe == doubt.Recipe }) {
		a.doubts = append(a.doubts, doubt)
	}
}

// addCount keeps no count of the empty key, and none of zero.
func addCount[K ~string](counts map[K]int, key K, n int) {
	counts[key] += n
	if key == "" || counts[key] == 0 {
		delete(counts, key)
	}
}

func (a *readings) summarize(s *tasks.Summary) {
	s.ByVia, s.TokensSaved, s.ModelFields = a.via, a.saved, slices.Sorted(maps.Keys(a.modelFields))
	s.Rejected, s.Ungrounded = a.rejected, a.ungrounded
	s.Doubts = slices.Clone(a.doubts)
	s.Fill = map[string]float64{}
	for name, f := range a.fill {
		if f[1] > 0 {
			s.Fill[name] = math.Round(1000*float64(f[0])/float64(f[1])) / 1000
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(a.modelReasons)) {
		if a.modelReasons[reason] > a.modelReasons[s.ModelReason] {
			s.ModelReason = reason
		}
	}
}
