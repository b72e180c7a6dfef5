package message

import "time"

// A Role is a kind of worker. Each has a consumer of its name on TRAWL_READY.
type Role string

// The roles.
const (
	Mapper      Role = "mapper"
	AgentWorker Role = "agent-worker"
)

// Roles lists the roles.
func Roles() []Role { return []Role{Mapper, AgentWorker} }

// A Need is what a task requires next.
type Need string

// Role returns the role that meets the need.
func (n Need) Role() Role {
	if n == NeedModel || n == NeedBrowser {
		return AgentWorker
	}
	return Mapper
}

// TakesPage reports whether a page comes with a hand-off to this need.
func (n Need) TakesPage() bool {
	return n == NeedReading || n == NeedComparing || n.Role() == AgentWorker
}

// The needs, cheapest first.
const (
	NeedListing   Need = "listing" // a result for a page that is not fetched
	NeedSitemap   Need = "sitemap" // the links in a sitemap, and no result
	NeedFetch     Need = "fetch"
	NeedReading   Need = "reading"   // of a page that came from another URL, unless the job has that already
	NeedComparing Need = "comparing" // of a page that has waited to see whether it is a duplicate
	NeedModel     Need = "model"
	NeedBrowser   Need = "browser"
)

// A Ticket releases one stage of a task to a worker.
type Ticket struct {
	Task
	Stage int  `json:"stage"` // how often the task has been handed on or put off
	Need  Need `json:"need"`
	// Receipt is its job's. An id may be used again once its job has expired.
	Receipt uint64 `json:"receipt"`
	// Shard has the task, and takes its outcome.
	Shard int `json:"shard,omitempty"`
	// Cursor is a place in that shard's log at which the task was still open.
	Cursor uint64 `json:"cursor,omitempty"`
	// Folding is set if some of the job's messages may have been folded out of that log.
	Folding bool `json:"folding,omitempty"`
	// Position is the task's among those of its job, in the order that they were made.
	Position int `json:"position,omitempty"`
	// Tries is passed on to the next stage as the handler leaves it.
	Tries Tries `json:"tries,omitzero"`
	Reread
	// Host is what the whole fleet has learned, in this job, of the host of the task's Target.
	Host Host `json:"host,omitzero"`

	// FailedRows is set if so many rows have failed one after another that the task must first ask a person.
	FailedRows int `json:"failed_rows,omitempty"`

	Session Session `json:"session,omitzero"`
}

// BelongsTo reports whether the ticket is of this job, and not of an earlier one with the same id. record may be nil.
func (t *Ticket) BelongsTo(record *JobRecord) bool {
	return record != nil && record.Receipt == t.Receipt
}

// A Reread says why a task reads a page that its job has read already. It is empty for any other task.
type Reread struct {
	// Audits is the recipe whose last unaudited results the page stands for. Such a task has no result.
	Audits string `json:"audits,omitempty"`
	// PageOf is the task whose kept page that audit reads. Without it, the page is fetched again.
	PageOf string `json:"page_of,omitempty"`
	// Corrects is the task whose result this one's replaces.
	Corrects string `json:"corrects,omitempty"`
	// ModelOnly is set if no recipe may read the page, since two have been in doubt on it.
	ModelOnly bool `json:"model_only,omitempty"`
}

// IsReread reports whether the task reads its page again.
func (r Reread) IsReread() bool { return r != Reread{} }

// A Host is how a host has treated a job. A worker may be new to both.
type Host struct {
	// GoodPage is the URL of the last page that it has served, if any.
	GoodPage string `json:"good_page,omitempty"`
	// DownFor is how long it has been down, if it is.
	DownFor time.Duration `json:"down_for,omitempty"`
}

// A TicketID identifies a ticket.
type TicketID struct {
	Job, Task string
	Stage     int
}
