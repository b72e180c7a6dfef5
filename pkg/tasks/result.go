package tasks

import (
	"encoding/json"
	"time"
)

// A Status says how a task or a job ended.
type Status string

// The statuses of a result. A summary has StatusDone, StatusCanceled,
// StatusBudget or StatusInvalid, and StatusRunning until the job ends.
const (
	StatusDone     Status = "done"
	StatusSkipped  Status = "skipped"
	StatusBlocked  Status = "blocked"
	StatusMaxSteps Status = "max_steps"
	StatusBudget   Status = "budget"
	StatusTimeout  Status = "timeout"
	StatusCanceled Status = "canceled"
	StatusError    Status = "error"

	StatusInvalid Status = "invalid"
	StatusRunning Status = "running"
)

// A Tier is the means by which a page was read.
type Tier string

// The tiers, cheapest first.
const (
	TierHTTP    Tier = "http"
	TierBrowser Tier = "browser"
)

// Via says where a result's data came from.
type Via string

// ViaModel marks data that a model read from the page.
const ViaModel Via = "model"

// The values of the type field, which tells results from summaries in a feed.
const (
	TypeResult  = "result"
	TypeSummary = "summary"
)

// A Result is how one task ended.
type Result struct {
	Type     string `json:"type"`
	Job      string `json:"job"`
	Task     string `json:"task"`
	URL      string `json:"url"`
	FinalURL string `json:"final_url,omitempty"`
	Depth    int    `json:"depth"` // 0 for a start URL

	Status     Status `json:"status"`
	Error      *Error `json:"error,omitempty"` // set unless the status is done
	Tier       Tier   `json:"tier"`
	Via        Via    `json:"via,omitempty"`
	HTTPStatus int    `json:"http_status,omitempty"`
	Title      string `json:"title,omitempty"`

	Data       json.RawMessage     `json:"data,omitempty"`
	Evidence   map[string]Evidence `json:"evidence,omitempty"`   // by JSON pointer into Data
	Ungrounded []string            `json:"ungrounded,omitempty"` // pointers of values that the page does not show

	// A format is nil unless the job asked for it. An empty page gives "".
	Markdown *string  `json:"markdown,omitempty"`
	Text     *string  `json:"text,omitempty"`
	HTML     *string  `json:"html,omitempty"`
	Links    []string `json:"links,omitzero"`

	Steps  []Step   `json:"steps,omitempty"`
	Report string   `json:"report,omitempty"` // an agent's run, for people
	Denied []string `json:"denied,omitempty"` // hosts that were refused
	Memory *Memory  `json:"memory,omitempty"`

	// Blobs holds the fields that were too large for a NATS message, by name.
	Blobs map[string]Blob `json:"blobs,omitempty"`

	Usage      Usage `json:"usage"`
	DurationMS int64 `json:"duration_ms"`
}

// NewResult returns the result of t as it stands before anything has failed.
func NewResult(t *Task) *Result {
	return &Result{
		Type: TypeResult, Job: t.Job, Task: t.ID, URL: t.URL, FinalURL: t.At, Depth: t.Depth,
		Status: StatusDone, Tier: TierHTTP,
	}
}

// Fail records err as the reason that the task is not done.
func (r *Result) Fail(err error) {
	r.Error = AsError(err)
	r.Status = r.Error.Code.Status()
}

// Evidence is where a page shows a value.
type Evidence struct {
	Text     string `json:"text"`               // as the page writes it
	Selector string `json:"selector,omitempty"` // CSS; empty for a page that is not HTML
}

// A Step is one turn of an agent.
type Step struct {
	Number  int             `json:"number"`
	Time    time.Time       `json:"time"`
	URL     string          `json:"url"`    // the page on which it was decided
	Action  string          `json:"action"` // the tool's name
	Args    json.RawMessage `json:"args,omitempty"`
	Reason  string          `json:"reason,omitempty"` // in the model's words
	Outcome string          `json:"outcome"`
	Failed  bool            `json:"failed,omitempty"`
}

// Memory is what was in use when a task ended, in bytes.
type Memory struct {
	WorkerBytes  int64 `json:"worker_bytes"`            // the worker's process, for all its tasks
	BrowserBytes int64 `json:"browser_bytes,omitempty"` // the browser's processes, for all its tasks
	PageBytes    int64 `json:"page_bytes,omitempty"`    // this page's JavaScript heap
}

// A Blob points to a field's value in the object store: the text itself for a
// string, and JSON for anything else.
type Blob struct {
	Object string `json:"object"`
	Size   int    `json:"size"`
	SHA256 string `json:"sha256"`
}
