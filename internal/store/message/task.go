package message

import (
	"cmp"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Task is the work on one URL of a job.
type Task struct {
	Job string `json:"job"`
	ID  string `json:"id"`
	URL string `json:"url"`

	// Site is the host and port of the start URL, as it was given.
	Site string `json:"site,omitempty"`
	// Root is the start URL that the task descends from, after its redirects. It sets the scope.
	Root string `json:"root"`
	// Depth counts the links followed from there.
	Depth int `json:"depth,omitempty"`
	// At is where the URL is known to redirect, and so where work continues.
	At string `json:"at,omitempty"`
	// Anchor is what the link or the sitemap that led here calls the page.
	Anchor string `json:"anchor,omitempty"`
	// Row is the row that the task is for, or the first of those that share it. It is nil in a job without rows.
	Row *tasks.Row `json:"row,omitempty"`
}

// Target returns the URL to open next.
func (t *Task) Target() string { return cmp.Or(t.At, t.URL) }

// NewResult returns the result of a ticket's task as it stands before anything has failed.
func NewResult(t *Ticket) *tasks.Result {
	result := &tasks.Result{
		Type: tasks.TypeResult, Job: t.Job, Task: t.ID, URL: t.URL, FinalURL: t.At, Depth: t.Depth, Corrects: t.Corrects,
		Status: tasks.StatusDone, Tier: tasks.TierHTTP, Title: t.Anchor,
	}
	t.NoteRow(result)
	return result
}

// NoteRow gives a result the task's row, if it has one.
func (t *Task) NoteRow(result *tasks.Result) {
	result.Row, result.Input = 0, nil
	if t.Row != nil {
		result.Row, result.Input = t.Row.Number, t.Row.Input
	}
}

// RowKey returns the key of the task's row, or "".
func (t *Task) RowKey() string {
	if t.Row == nil {
		return ""
	}
	return t.Row.Key
}
