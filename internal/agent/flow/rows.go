package flow

import (
	"maps"
	"slices"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxVariants is how many flows of one job with rows are kept.
const maxVariants = 8

// Generalize puts {{name}} wherever text has one of some values word for word.
func Generalize(text string, named tasks.Pairs) string {
	return values(named).generalize(text, exactly)
}

// rowsStartOf returns what stands for the start of every row of a job, or "" if it has no rows. Taken
// from one row's URL, that would be a guess: the 1 in /orders/1 may be the column id or the column quantity.
func rowsStartOf(job *tasks.Job) string {
	switch {
	case job.Batch == nil:
		return ""
	case job.Batch.URL == "":
		return "{{the row's URL}}"
	case hasPlaceholder(job.Batch.URL):
		return job.Batch.URL
	}
	return ""
}

// variantOf returns a digest of the values that f does not use word for word. Such a value decides
// which steps there are, as "yes" in a column ticks a box, so each gets a flow of its own.
func (f *Flow) variantOf(digests map[string]string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(f.Vars)) {
		if !f.uses(name) {
			parts = append(parts, name, digests[name])
		}
	}
	if parts == nil {
		return ""
	}
	return digest(parts...)
}

// suits reports whether f was recorded for the request's own variant.
func (f *Flow) suits(r *Request) bool {
	digests := map[string]string{}
	for name, value := range r.vars {
		digests[name] = digest(value)
	}
	return f.variantOf(digests) == f.variantOf(f.Vars)
}

// withRoomFor drops the oldest variant of f from a site's flows, if they have too many.
func withRoomFor(f *Flow, flows []*Flow) []*Flow {
	var variants []int
	for i, other := range flows {
		if other.Variant != "" && other.Start == f.Start && other.Prompt == f.Prompt {
			variants = append(variants, i)
		}
	}
	if f.Variant == "" || len(variants) < maxVariants {
		return flows
	}
	return slices.Delete(flows, variants[0], variants[0]+1)
}

// FinishDryRun tells a row's run that it has stopped at the step t, which would have written.
// The flow that it leaves ends there, and only dry runs replay it.
func (r *Run) FinishDryRun(t Taken) {
	if !r.request.isRow || t.Replayed && !r.modelHelped {
		return
	}
	r.Record(t)
	r.Finish(Ending{Snapshot: t.After, Files: t.Files}, false)
	if r.learned != nil {
		r.learned.DryRun, r.learned.Answer = true, Answer{From: FromModel}
	}
}
