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
	Via          map[tasks.Via]int `json:"via,omitempty"`
	Fill         map[string]fill   `json:"fill,omitempty"`
	ModelFields  map[string]bool   `json:"model_fields,omitempty"`
	ModelReasons map[string]int    `json:"model_reasons,omitempty"` // how many pages each has sent to the model
	Saved        int64             `json:"saved,omitempty"`
	Rejected     int               `json:"rejected,omitempty"`
	Ungrounded   int               `json:"ungrounded,omitempty"`

	Doubts []tasks.Doubt `json:"doubts,omitempty"`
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
	a.Via, a.Fill, a.ModelFields, a.ModelReasons = orEmpty(a.Via), orEmpty(a.Fill), orEmpty(a.ModelFields), orEmpty(a.ModelReasons)
	a.Saved += int64(sign) * r.Saved
	a.Rejected += sign * r.Rejected
	a.Ungrounded += sign * r.Ungrounded
	addCount(a.Via, r.Via, sign)
	addCount(a.ModelReasons, r.ModelReason, sign)
	for _, name := range r.ModelFields {
		a.ModelFields[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(r.Fill)) {
		if f, known := a.Fill[name]; known || len(a.Fill) < maxFields {
			a.Fill[name] = fill{f[0] + sign*r.Fill[name][0], f[1] + sign*r.Fill[name][1]}
		}
	}
}

// merge adds the account of another part of the job.
func (a *readings) merge(part *readings) {
	a.add(&reading{
		Saved: part.Saved, ModelFields: slices.Collect(maps.Keys(part.ModelFields)),
		Rejected: part.Rejected, Ungrounded: part.Ungrounded, Fill: part.Fill,
	}, +1)
	addAll(a.Via, part.Via)
	addAll(a.ModelReasons, part.ModelReasons)
	for _, doubt := range part.Doubts {
		a.addDoubt(doubt)
	}
}

// addDoubt keeps the first doubt of each recipe.
func (a *readings) addDoubt(doubt tasks.Doubt) {
	if !slices.ContainsFunc(a.Doubts, func(known tasks.Doubt) bool { return known.Recipe == doubt.Recipe }) {
		a.Doubts = append(a.Doubts, doubt)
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
	s.ByVia, s.TokensSaved, s.ModelFields = a.Via, a.Saved, slices.Sorted(maps.Keys(a.ModelFields))
	s.Rejected, s.Ungrounded = a.Rejected, a.Ungrounded
	s.Doubts = slices.Clone(a.Doubts)
	s.Fill = map[string]float64{}
	for name, f := range a.Fill {
		if f[1] > 0 {
			s.Fill[name] = math.Round(1000*float64(f[0])/float64(f[1])) / 1000
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(a.ModelReasons)) {
		if a.ModelReasons[reason] > a.ModelReasons[s.ModelReason] {
			s.ModelReason = reason
		}
	}
}
