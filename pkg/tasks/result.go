package tasks

import (
	"encoding/json"
	"time"
)

// A Status says how a task or a job ended.
type Status string

// The statuses of a result. A summary has StatusDone, StatusCanceled,
// StatusBudget or StatusInvalid, and StatusRunning until the job ends.
// StatusScheduled answers the submission of a job that has a schedule.
const (
	StatusDone       Status = "done"
	StatusSkipped    Status = "skipped"
	StatusBlocked    Status = "blocked"
	StatusNeedsHuman Status = "needs_human"
	StatusMaxSteps   Status = "max_steps"
	StatusBudget     Status = "budget"
	StatusTimeout    Status = "timeout"
	StatusCanceled   Status = "canceled"
	StatusError      Status = "error"

	StatusInvalid   Status = "invalid"
	StatusRunning   Status = "running"
	StatusScheduled Status = "scheduled"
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

// The sources of data.
const (
	ViaModel  Via = "model" // for all of it, or for the result's ModelFields
	ViaRecipe Via = "recipe"
	ViaFlow   Via = "flow"
	ViaPerson Via = "person" // who has pointed at it, in a job with record
)

// A Change says how a page compares with what the job named by since found.
type Change string

// The changes.
const (
	ChangeNew     Change = "new"
	ChangeChanged Change = "changed"
	ChangeSame    Change = "same"
	ChangeRemoved Change = "removed"
)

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

	// Row is the job's row that the result answers, counted from 1. It is 0 in a job without rows.
	Row int `json:"row,omitempty"`
	// Input is that row: a JSON object with its columns in their order.
	Input json.RawMessage `json:"input,omitempty"`

	// Corrects names the task whose result this one replaces. That page was read
	// again because its recipe was found to be wrong.
	Corrects string `json:"corrects,omitempty"`

	// DuplicateOf is the URL of the page that has the same content, if this one is skipped as a duplicate.
	DuplicateOf string `json:"duplicate_of,omitempty"`
	// Partial is set if the page is known or likely to hold more than was read.
	Partial *Partial `json:"partial,omitempty"`

	Status     Status  `json:"status"`
	Error      *Error  `json:"error,omitempty"` // set unless the status is done
	Tier       Tier    `json:"tier"`
	Via        Via     `json:"via,omitempty"`
	Recipe     string  `json:"recipe,omitempty"` // the name and version of the recipe that read or skipped the page
	HTTPStatus int     `json:"http_status,omitempty"`
	Title      string  `json:"title,omitempty"`
	Score      float64 `json:"score,omitempty"` // how well the page matches search

	// Published and Modified are the dates that the page gives for itself, as it writes them.
	Published string `json:"published,omitempty"`
	Modified  string `json:"modified,omitempty"`

	// A later job compares the page by these three, and gives its Change.
	ContentHash  string `json:"content_hash,omitempty"`
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"last_modified,omitempty"`
	Change       Change `json:"change,omitempty"`

	// Diff says how a changed result differs from the earlier one. For data it is an
	// object from JSON pointers to {"from":…,"to":…}. For a page it is a string
	// that holds a unified diff.
	Diff json.RawMessage `json:"diff,omitempty"`
	// Previous is the last data of a page that is removed.
	Previous json.RawMessage `json:"previous,omitempty"`
	// RemovedChunks has the ids of the earlier result's chunks that this one does not have.
	RemovedChunks []string `json:"removed_chunks,omitempty"`

	Data       json.RawMessage     `json:"data,omitempty"`
	Evidence   map[string]Evidence `json:"evidence,omitempty"`   // the key is a JSON pointer into Data
	Ungrounded []string            `json:"ungrounded,omitempty"` // pointers of values that were worked out, and that the page does not show

	// Rejected has the model's guesses that the page does not bear out, by JSON pointer. Data has null in their places.
	Rejected map[string]json.RawMessage `json:"rejected,omitempty"`

	// Conflicts has the other values that pages give for a field of a site's record, by JSON pointer.
	Conflicts map[string][]Conflict `json:"conflicts,omitempty"`
	// Pages lists the pages that were visited for a site's record, in order.
	Pages []SitePage `json:"pages,omitempty"`

	// ModelFields are the fields of Data that need judgment, and that no recipe can fill.
	ModelFields []string `json:"model_fields,omitempty"`
	// ModelReason says why the model had to judge the page, if that is because of what the prompt asks.
	ModelReason string `json:"model_reason,omitempty"`
	// TokensSaved is the mean that the model has spent on pages like one that it was spared.
	TokensSaved int64 `json:"tokens_saved,omitempty"`

	// A format is nil unless the job asked for it. An empty page gives "".
	Markdown   *string        `json:"markdown,omitempty"`
	Text       *string        `json:"text,omitempty"`
	Chunks     []Chunk        `json:"chunks,omitzero"`
	HTML       *string        `json:"html,omitempty"`
	RawHTML    *string        `json:"raw_html,omitempty"`
	CleanHTML  *string        `json:"clean_html,omitempty"`
	Summary    *string        `json:"summary,omitempty"`
	Links      []string       `json:"links,omitzero"`
	Images     []Image        `json:"images,omitzero"`
	Responses  []Response     `json:"responses,omitzero"`
	Metadata   map[string]any `json:"metadata,omitzero"`
	Screenshot []byte         `json:"screenshot,omitempty"` // a JPEG
	PDF        []byte         `json:"pdf,omitempty"`

	Steps  []Step   `json:"steps,omitempty"`
	Files  []File   `json:"files,omitempty"`  // downloads, and what the actions screenshot, html and pdf have saved
	Report string   `json:"report,omitempty"` // an agent's run, for people
	Denied []string `json:"denied,omitempty"` // hosts that were refused
	Memory *Memory  `json:"memory,omitempty"`
	// WouldSend is the write at which a dry run has stopped.
	WouldSend *Approval `json:"would_send,omitempty"`
	// Committed is set once the task has begun a write, which running the task again could repeat.
	Committed bool `json:"committed,omitempty"`

	// Blobs holds the fields that are binary or too large for a NATS message, by name.
	Blobs map[string]Blob `json:"blobs,omitempty"`

	// FetchedAt is when the page was asked for, or when the task ended if it was not.
	FetchedAt time.Time `json:"fetched_at,omitzero"`

	Usage      Usage `json:"usage"`
	DurationMS int64 `json:"duration_ms"`
}

// Fail records err as the reason that the task is not done.
func (r *Result) Fail(err error) {
	r.Error = AsError(err)
	r.Status = r.Error.Code.Status()
}

// Partial says why a result holds less than its page has.
type Partial struct {
	Reason  PartialReason `json:"reason"`
	Message string        `json:"message"`
}

// A PartialReason is a stable name for what cut a page short.
type PartialReason string

// The reasons for a partial result.
const (
	PartialMaxScrolls     PartialReason = "max_scrolls"     // a list was still growing at that limit
	PartialTimeout        PartialReason = "timeout"         // it was still growing when the task's time ran out
	PartialTooLarge       PartialReason = "too_large"       // it grew to the size limit of a page
	PartialNeedsBrowser   PartialReason = "needs_browser"   // only a browser could read the rest, and there was none
	PartialApprovalNeeded PartialReason = "approval_needed" // loading more would be a write in the user's name
	PartialConsent        PartialReason = "consent"         // a consent dialog could not be declined, and hides the content
	PartialLoadFailed     PartialReason = "load_failed"     // a request for more items, a frame or a file failed
	PartialScanned        PartialReason = "scanned"         // some pages of a PDF are pictures whose text was not recognised
	PartialPageLimit      PartialReason = "page_limit"      // a site's record lacks values, and limit has left likely pages unread
)

// An Image is a picture on a page.
type Image struct {
	URL string `json:"url"`
	Alt string `json:"alt,omitempty"`
}

// A Response is JSON that a page's script fetched.
type Response struct {
	Method string          `json:"method"`
	URL    string          `json:"url"`
	Status int             `json:"status"`
	Body   json.RawMessage `json:"body,omitempty"`
	// Omitted says why there is no Body.
	Omitted string `json:"omitted,omitempty"`
}

// Evidence is where a page shows a value.
type Evidence struct {
	Text     string `json:"text"`               // the value as the page writes it
	Selector string `json:"selector,omitempty"` // CSS, into the format html; empty for plain text, JSON and XML
	Page     int    `json:"page,omitempty"`     // of a PDF, counted from 1
	URL      string `json:"url,omitempty"`      // of the page, in a site's record
}

// A Step is one turn of an agent.
type Step struct {
	Number  int             `json:"number"`
	Time    time.Time       `json:"time"`
	URL     string          `json:"url"`    // the page on which it was decided
	Action  string          `json:"action"` // the tool's name
	Args    json.RawMessage `json:"args,omitempty"`
	Reason  string          `json:"reason,omitempty"` // why the model chose the action, in its own words
	Outcome string          `json:"outcome"`
	Value   json.RawMessage `json:"value,omitempty"` // what a script has returned
	Failed  bool            `json:"failed,omitempty"`

	Replayed bool `json:"replayed,omitempty"` // a flow decided it, and not the model
	Shown    bool `json:"shown,omitempty"`    // a person took it, in a job with record

	Approvals []Approval `json:"approvals,omitempty"`
	Denied    []string   `json:"denied,omitempty"` // hosts that were first refused in it
	Tokens    int64      `json:"tokens,omitempty"` // the cost of deciding on the action
}

// Memory is what was in use when a task ended, in bytes.
type Memory struct {
	WorkerBytes  int64 `json:"worker_bytes"`            // the worker's process, for all its tasks
	BrowserBytes int64 `json:"browser_bytes,omitempty"` // the browser's processes, for all its tasks
	PageBytes    int64 `json:"page_bytes,omitempty"`    // this page's JavaScript heap
}

// A Blob points to a field's value in the object store: the text itself for a
// string, the bytes of a screenshot or a PDF, and JSON for anything else.
type Blob struct {
	Object string `json:"object"`
	Size   int    `json:"size"`
	SHA256 string `json:"sha256"`
}

// Statuses returns the statuses that a result can have.
func Statuses() []Status {
	return []Status{
		StatusDone, StatusSkipped, StatusBlocked, StatusNeedsHuman, StatusMaxSteps,
		StatusBudget, StatusTimeout, StatusCanceled, StatusError,
	}
}
