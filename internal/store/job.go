package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A JobRecord is an accepted job. Having one is what uses up an id.
type JobRecord struct {
	Spec      *tasks.Job `json:"spec"`    // resolved, and without its URLs, which the journal has
	Digest    string     `json:"digest"`  // of the whole job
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
}

// specForWorkers gives a retry the name of the job that it retries, so that it may use the same secrets.
func (r *JobRecord) specForWorkers() *tasks.Job {
	if r.Spec.Name != "" || r.RetriedName == "" {
		return r.Spec
	}
	named := *r.Spec
	named.Name = r.RetriedName
	return &named
}

// CurrentReading numbers the rules by which data is taken from a page. It goes up when
// the data of an earlier version must no longer stand in for a page that has not changed.
const CurrentReading = 1

// AsBaseline returns the Since of a job that is compared with this one.
func (r *JobRecord) AsBaseline() []string {
	const maxJobs = 8
	return append([]string{r.Spec.ID}, r.Since[:min(len(r.Since), maxJobs-1)]...)
}

// Summary returns the summary of the job before anything has happened.
func (r *JobRecord) Summary() tasks.Summary {
	s := tasks.Summary{
		Type: tasks.TypeSummary, Job: r.Spec.ID, Name: r.Spec.Name, Kind: r.Spec.Kind, RetryOf: r.Spec.RetryOf, Submitted: r.Submitted,
		Status: tasks.StatusRunning, Counts: map[tasks.Status]int{},
	}
	if len(r.Since) > 0 {
		s.Since = r.Since[0]
	}
	return s
}

// PutJob records a job, unless its id has a record.
func (q *Queue) PutJob(ctx context.Context, record *JobRecord) error {
	_, err := q.writeOnce(ctx, topicJob.subject(record.Spec.ID), record)
	return err
}

// Job returns the record of a job, or nil if there is none.
func (q *Queue) Job(ctx context.Context, id string) (*JobRecord, error) {
	return read[JobRecord](ctx, q, topicJob.subject(id))
}

// JobIDs lists the accepted jobs, finished or not, in no order.
func (q *Queue) JobIDs(ctx context.Context) ([]string, error) {
	ids, err := q.subjects(ctx, logStream, topicJob.subject("*"))
	for i, subject := range ids {
		_, tokens := splitSubject(subject)
		ids[i] = tokens[0]
	}
	return ids, err
}

// A Verdict says what became of a submission.
type Verdict struct {
	// Job is the id under which the results or the refusal are stored.
	Job string `json:"job"`
	// Repeat is set when the same job had that id already.
	Repeat bool `json:"repeat,omitempty"`
}

// PutVerdict records the verdict on a submission, and reports whether it is news.
func (q *Queue) PutVerdict(ctx context.Context, receipt uint64, v Verdict) (first bool, err error) {
	return q.writeOnce(ctx, topicVerdict.subject(itoa(receipt)), v)
}

// A Halt is an order to start no more of a job's tasks.
type Halt struct {
	// Cause has CodeCanceled, CodeBudget, or a code that ends the job.
	Cause tasks.Error `json:"cause"`
}

// Interrupts reports whether running tasks stop too. Otherwise they may finish,
// since their model calls are paid for.
func (h *Halt) Interrupts() bool { return h.Cause.Code == tasks.CodeCanceled }

func (q *Queue) halt(ctx context.Context, job string, cause *tasks.Error) error {
	_, err := q.write(ctx, topicHalt.subject(job), Halt{*cause})
	return err
}

// PutResult stores a task's result unless it has one, and reports whether it did.
func (q *Queue) PutResult(ctx context.Context, r *tasks.Result) (first bool, err error) {
	return q.putResult(ctx, r, nil)
}

func (q *Queue) putResult(ctx context.Context, r *tasks.Result, standing *Standing) (first bool, err error) {
	msg, err := q.pack(ctx, topicOut.subject(r.Job, r.Task), r)
	if err != nil {
		return false, err
	}
	if standing != nil {
		header, _ := json.Marshal(standing) // strings and a number always encode
		msg.Header.Set(standingHeader, string(header))
	}
	if first, err = q.publishOnce(ctx, msg); first {
		q.cfg.Observer.Stored(r)
	}
	return first, err
}

// Abandon ends a task in the place of a worker that has gone silent with its ticket.
func (q *Queue) Abandon(ctx context.Context, t Ticket, cause error) (err error) {
	if t.Need == NeedSitemap {
		_, err = q.write(ctx, t.stepSubject(), Step{End: failedSitemap(t.URL, cause)})
		return err
	}
	if t.Audits != "" {
		_, err = q.write(ctx, t.stepSubject(), Step{Audit: &AuditEnd{Failure: tasks.AsError(cause)}})
		return err
	}
	begun, err := q.intentOf(ctx, &t)
	if err != nil {
		return err
	}
	result := NewResult(&t)
	if result.Committed = begun != nil; result.Committed {
		cause = begun.err()
	}
	result.Fail(cause)
	_, err = q.PutResult(ctx, result)
	return err
}

// PutSummary stores a job's summary unless it has one, and reports whether it did.
func (q *Queue) PutSummary(ctx context.Context, s *tasks.Summary) (first bool, err error) {
	record, _ := q.Job(ctx, s.Job) // only for the Observer
	if first, err = q.writeOnce(ctx, topicOut.subject(s.Job, tasks.SummaryToken), s); first {
		q.cfg.Observer.Ended(record, s)
	}
	return first, err
}

// Summary returns a job's summary as it is stored, or nil if it has none yet.
func (q *Queue) Summary(ctx context.Context, job string) (*tasks.Summary, error) {
	return read[tasks.Summary](ctx, q, topicOut.subject(job, tasks.SummaryToken))
}

// Announce repeats a stored summary on the live feed of the job id.
func (q *Queue) Announce(ctx context.Context, id string, s *tasks.Summary) error {
	if err := q.fillCompleteness(ctx, s); err != nil {
		return err
	}
	data, err := marshal(s)
	if err != nil {
		return err
	}
	return q.do(ctx, func() error { return q.conn.Publish(tasks.SummarySubject(id), data) })
}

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
