// Package message owns the plain types that pass between the dispatcher and the
// workers. Their JSON is a stored format. It knows nothing of NATS.
package message

import (
	"slices"
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A JobRecord is an accepted job. Having one is what uses up an id.
type JobRecord struct {
	Spec      *tasks.Job `json:"spec"`    // resolved, and without its URLs, which the journal has
	Digest    string     `json:"digest"`  // the digest of the whole job, URLs included
	Receipt   uint64     `json:"receipt"` // the submission's place in the log
	Submitted time.Time  `json:"submitted"`
	// TraceParent is the submitter's span, if it named one.
	TraceParent string `json:"traceparent,omitempty"`
	// Since lists the jobs that this one is compared with, newest first. The
	// older ones speak for the pages that the newer did not reach.
	Since []string `json:"since,omitempty"`
	// Reading is the [CurrentReading] of the version that accepted the job.
	Reading int `json:"reading,omitempty"`
	// RetriedName is the name of the job that this one retries, perhaps through other retries.
	RetriedName string `json:"retried_name,omitempty"`
	// From is the job whose archive this one reads. It is empty for a WARC file.
	From string `json:"from,omitempty"`
	// HoldsSource is set if that archive came from a file or another store, and so is kept with this job.
	HoldsSource bool `json:"holds_source,omitempty"`
	// SourceGap says why that archive may lack pages that its own job set out to read.
	SourceGap string `json:"source_gap,omitempty"`

	// Rows counts the job's rows. URLColumn has their URLs, if no template gives those.
	Rows      int    `json:"rows,omitempty"`
	URLColumn string `json:"url_column,omitempty"`
	// Copied is set if the job ran in another store, and this one has only what a later job needs of it.
	Copied bool `json:"copied,omitempty"`
	// FirstURL is the first of the job's start URLs, by which it is listed.
	FirstURL string `json:"first_url,omitempty"`
	// Transient is set if the job's caller waits for its results. Only the latest of such jobs are kept.
	Transient bool `json:"transient,omitempty"`

	Layout
}

// SpecForWorkers gives a retry the name of the job that it retries, so that it may use the same secrets.
func (r *JobRecord) SpecForWorkers() *tasks.Job {
	if r.Spec.Name != "" || r.RetriedName == "" {
		return r.Spec
	}
	named := *r.Spec
	named.Name = r.RetriedName
	return &named
}

// AsBaseline returns the Since of the job next, which is compared with this one.
// It leaves out an expired job that had the same id as next.
func (r *JobRecord) AsBaseline(next string) []string {
	const maxJobs = 8
	jobs := append([]string{r.Spec.ID}, r.Since[:min(len(r.Since), maxJobs-1)]...)
	return slices.DeleteFunc(jobs, func(id string) bool { return id == next })
}

// BuildsOn lists the earlier jobs that this one reads while it runs. An entry may be empty.
func (r *JobRecord) BuildsOn() []string { return append(slices.Clone(r.Since), r.Spec.RetryOf, r.From) }

// Summary returns the summary of the job before anything has happened.
func (r *JobRecord) Summary() tasks.Summary {
	s := tasks.Summary{
		Type: tasks.TypeSummary, Job: r.Spec.ID, Name: r.Spec.Name, Kind: r.Spec.Kind, RetryOf: r.Spec.RetryOf, Submitted: r.Submitted,
		URL: r.FirstURL, Per: r.Spec.Per, Status: tasks.StatusRunning, Counts: map[tasks.Status]int{}, Rows: r.Rows,
		Archived: r.Spec.Archive, From: r.From,
	}
	if len(r.Since) > 0 {
		s.Since = r.Since[0]
	}
	return s
}

// CurrentReading numbers the rules by which data is taken from a page. It goes up when
// the data of an earlier version must no longer stand in for a page that has not changed.
const CurrentReading = 1

// A Verdict says what became of a submission.
type Verdict struct {
	// Job is the id under which the results or the refusal are stored.
	Job string `json:"job"`
	// Repeat is set when the same job had that id already.
	Repeat bool `json:"repeat,omitempty"`
}

// A Halt is an order to start no more of a job's tasks.
type Halt struct {
	// Cause has CodeCanceled, CodeBudget, or a code that ends the job.
	Cause tasks.Error `json:"cause"`
}

// Interrupts reports whether running tasks stop too. Otherwise they may finish,
// since their model calls are paid for.
func (h *Halt) Interrupts() bool { return h.Cause.Code == tasks.CodeCanceled }

// Refusal returns the summary of a job that was refused because of err.
func Refusal(id, requestedID string, err error) *tasks.Summary {
	const longestEcho = 128
	cause := tasks.AsError(err)
	return &tasks.Summary{
		Type: tasks.TypeSummary, Job: id, RequestedID: requestedID[:min(len(requestedID), longestEcho)],
		Status: tasks.StatusInvalid, Error: cause, Counts: map[tasks.Status]int{},
		Incomplete: &tasks.Incomplete{Code: cause.Code, Message: cause.Message},
	}
}
