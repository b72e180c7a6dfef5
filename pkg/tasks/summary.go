package tasks

import "time"

// A Summary is how a job ended, or how far it has come.
type Summary struct {
	Type        string    `json:"type"`
	Job         string    `json:"job"`
	RequestedID string    `json:"requested_id,omitempty"` // the id that a refused or scheduled job asked for
	Name        string    `json:"name,omitempty"`
	Kind        Kind      `json:"kind,omitempty"`
	URL         string    `json:"url,omitempty"` // the first start URL
	Per         Per       `json:"per,omitempty"`
	RetryOf     string    `json:"retry_of,omitempty"`
	Submitted   time.Time `json:"submitted,omitzero"`
	// Archived is set if the job keeps an archive. From is the id of the job whose archive it reads, if it reads one.
	Archived bool   `json:"archived,omitempty"`
	From     string `json:"from,omitempty"`

	Status Status `json:"status"`
	Error  *Error `json:"error,omitempty"` // why the job was refused or stopped

	// Complete is set once the job has ended without losing work to anything but
	// the pages themselves. A job that ends otherwise has the reason in Incomplete.
	Complete   bool        `json:"complete"`
	Incomplete *Incomplete `json:"incomplete,omitempty"`
	// Waiting lists some of the hosts that are down, and that a running job waits for.
	Waiting []HostWait `json:"waiting,omitempty"`

	// Tasks counts the tasks that have a result, and Counts splits them by status.
	Tasks  int            `json:"tasks"`
	Counts map[Status]int `json:"counts"`
	// Rows counts the job's rows, if it has any.
	Rows int `json:"rows,omitempty"`
	// Partial counts the results that hold less than their page has.
	Partial int `json:"partial_results,omitempty"`
	// PagesVisited counts the pages behind the results of a job per site.
	PagesVisited int `json:"pages_visited,omitempty"`
	// Open counts the tasks that a running job has yet to finish.
	Open int `json:"open,omitempty"`
	// Unstarted counts the tasks that were left when the job was stopped.
	Unstarted int `json:"unstarted,omitempty"`

	// ByVia counts the results that have data by its source, and Fill gives for
	// each field the share of records in which it has a value.
	ByVia map[Via]int        `json:"by_via,omitempty"`
	Fill  map[string]float64 `json:"fill,omitempty"`
	// ModelFields and TokensSaved gather those of the results.
	ModelFields []string `json:"model_fields,omitempty"`
	TokensSaved int64    `json:"tokens_saved,omitempty"`
	// Rejected counts the values that were made null because their page does not
	// show them, and Ungrounded those that were kept because they were worked out.
	Rejected   int `json:"rejected_values,omitempty"`
	Ungrounded int `json:"ungrounded_values,omitempty"`
	// ModelReason is the commonest of those of the results.
	ModelReason string `json:"model_reason,omitempty"`
	// Doubts has an entry for each recipe that this job found to be wrong.
	Doubts []Doubt `json:"doubts,omitempty"`
	// Unaudited counts the results of recipes that no audit had vouched for when the job ended.
	Unaudited int `json:"unaudited,omitempty"`

	// Changes counts the results that have a change, and Since is the job that they were compared with.
	Changes map[Change]int `json:"changes,omitempty"`
	Since   string         `json:"since,omitempty"`

	// Sites has the counts for each start URL's host.
	Sites map[string]*SiteSummary `json:"sites,omitempty"`
	// Dropped counts the links that never became tasks, once for each page that has one.
	Dropped map[DropReason]int `json:"dropped,omitempty"`

	// Deliveries is not stored with the rest, since it changes after the job has ended.
	// `trawl status`, the API and the library fill it in.
	Deliveries []Delivery `json:"deliveries,omitempty"`
	// Schedule is set if the status is scheduled. It lists no runs.
	Schedule *Schedule `json:"schedule,omitempty"`

	// Blobs holds the fields that were too large for a NATS message, by name.
	Blobs map[string]Blob `json:"blobs,omitempty"`

	Usage      Usage `json:"usage"`
	DurationMS int64 `json:"duration_ms"`
}

// Incomplete says why a job that has ended is not complete.
type Incomplete struct {
	// Code and Message give what stopped the job, or else what lost it the most work.
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Tasks counts the tasks that were lost or never started.
	Tasks int `json:"tasks,omitempty"`
	// Sitemaps counts the sitemaps that were lost. What they list is not counted in Tasks.
	Sitemaps int `json:"sitemaps,omitempty"`
}

// NeedsRetry reports whether the job fell short in a way that a retry can mend. None can bring back what an archive has lost.
func (s *Summary) NeedsRetry() bool {
	return s.Incomplete != nil && s.Status != StatusInvalid && s.Incomplete.Code != CodeNotArchived
}

// AwaitsAudit reports whether the job fell short with unaudited results, which a retry then audits.
func (s *Summary) AwaitsAudit() bool { return s.Unaudited > 0 && !s.Complete }

// A HostWait tells of a host that is down.
type HostWait struct {
	Host   string    `json:"host"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"` // when the job gives it up
}

// A Doubt tells of a recipe that has been found wrong, and of its results from
// the last time that it was known to be right.
type Doubt struct {
	Recipe string    `json:"recipe"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since,omitzero"`
	// Results counts those of this job, whose pages are read again.
	Results int `json:"results"`
	// From and To are set only in a stored summary whose results in doubt were not
	// corrected. They are positions in its record, whose first result is 1.
	From int `json:"from,omitempty"`
	To   int `json:"to,omitempty"`
}

// A SiteSummary is one start site's part of a job.
type SiteSummary struct {
	Counts map[Status]int `json:"counts"`
	// LimitReached is set when the site has pages that limit left out.
	LimitReached bool `json:"limit_reached,omitempty"`
	// Sitemaps counts the sitemaps that were read, and SitemapErrors says why
	// the first few others could not be, or not to their end.
	Sitemaps      int      `json:"sitemaps,omitempty"`
	SitemapErrors []string `json:"sitemap_errors,omitempty"`
}

// A DropReason says why a link did not become a task.
type DropReason string

// The reasons for dropping a link.
const (
	DropOutOfScope DropReason = "out_of_scope"
	DropNotAllowed DropReason = "not_allowed" // by the job's allow or block
	DropExcluded   DropReason = "excluded"
	DropTrap       DropReason = "trap"   // a repeating path, or yet another page of a calendar or a filter
	DropLogout     DropReason = "logout" // it would end the session of the job's profile
	DropDepth      DropReason = "depth"
	DropLimit      DropReason = "limit"
)
