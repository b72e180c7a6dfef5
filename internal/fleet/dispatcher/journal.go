package dispatcher

import (
	"time"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An entry is one write to a job's journal. The types in this file are a
// stored format.
type entry struct {
	Cursor  uint64   `json:"cursor"` // the last input that the changes account for; 0 while the job is being admitted
	Changes []change `json:"changes"`
}

// A change is one decision about a job. Exactly one field is set.
type change struct {
	Add          *added        `json:"add,omitempty"`
	Drop         *drop         `json:"drop,omitempty"`
	Move         *move         `json:"move,omitempty"`
	Done         *done         `json:"done,omitempty"`
	Halt         *halted       `json:"halt,omitempty"`
	Sitemaps     *sitemaps     `json:"sitemaps,omitempty"`
	Shift        *shift        `json:"shift,omitempty"`
	RaiseTrapCap *trapCapRaise `json:"pardon,omitempty"`
	Doubt        *tasks.Doubt  `json:"doubt,omitempty"`
	// Inherited counts the entries of the earlier job's journal that a retry has taken over.
	Inherited int `json:"inherited,omitempty"`
	// Rechecked says that the earlier job's pages have been looked through.
	Rechecked bool           `json:"rechecked,omitempty"`
	Session   *sessionChange `json:"session,omitempty"`
	// Wake ends the deferrals that wait for no open task.
	Wake bool `json:"wake,omitempty"`
	// Twin lets one more row share a task, and NoURL is the number of a row that has been skipped.
	Twin  *twin `json:"twin,omitempty"`
	NoURL int   `json:"no_url,omitempty"`
	// ResumeRows names a site whose rows a person has let go on after they had paused.
	ResumeRows string `json:"resume_rows,omitempty"`
	// Loan sets ids aside for another part of the job, and Granted has those that another has set aside for this one.
	Loan    *loan    `json:"loan,omitempty"`
	Granted []taskID `json:"granted,omitempty"`
}

// added creates tasks, or postpones links.
type added struct {
	Site  string    `json:"site"`
	Root  string    `json:"root,omitempty"`
	Depth int       `json:"depth,omitempty"`
	Class class     `json:"class,omitempty"`
	Tasks []newTask `json:"tasks"`
	// Recipe is the one that a task of classAudit audits.
	Recipe string `json:"recipe,omitempty"`
	// PageOf is the task whose kept page it reads, if any.
	PageOf taskID `json:"page_of,omitempty"`
	// Rows are those that its one task is for. The further tasks of a crawl have those of their site.
	Rows *rowGroup `json:"rows,omitempty"`
}

// A class says what a link is to a site. Each has a bound of its own.
type class string

const (
	classPage       class = ""          // it counts towards limit
	classPassing    class = "passing"   // it is outside include, and fetched for its links
	classPostponed  class = "postponed" // it may be a trap or a file, and waits for better links to run out
	classReserve    class = "reserve"   // it is over the limit, unless a page that counts turns out to be none
	classRefused    class = "refused"   // it counted towards limit until it turned out to be none
	classSitemap    class = "sitemap"
	classCorrection class = "correction" // its page is read again, since its result is in doubt
	classAudit      class = "audit"      // its page is read again, to audit the last unaudited results of a recipe
)

// A newTask is an id, a URL and its anchor text.
type newTask [3]string

func (e newTask) id() taskID     { return parseTaskID(e[0]) }
func (e newTask) url() string    { return e[1] }
func (e newTask) anchor() string { return e[2] }

// drop counts links that did not become tasks.
type drop struct {
	Site   string                   `json:"site"`
	Counts map[tasks.DropReason]int `json:"counts"`
}

// move notes where a task's URL redirects, hands the task on, or both.
type move struct {
	Task  taskID        `json:"task"`
	At    string        `json:"at,omitempty"`
	AtID  taskID        `json:"at_id,omitzero"` // no task is made for this id later
	Next  message.Need  `json:"next,omitempty"`
	Tries message.Tries `json:"tries,omitzero"`
	Widen bool          `json:"widen,omitempty"` // its scope becomes its whole site
	Pause pause         `json:"pause,omitzero"`

	ScopeAt  string            `json:"scope_at,omitempty"`
	Deferral *message.Deferral `json:"deferral,omitempty"`
}

// A pause keeps back a task, and with Domain the job's others on its domain.
type pause struct {
	Until  time.Time `json:"until"`
	Domain bool      `json:"domain,omitempty"`
}

// done closes a task.
type done struct {
	Task    taskID         `json:"task"`
	Status  tasks.Status   `json:"status,omitempty"`
	Change  tasks.Change   `json:"change,omitempty"`
	Usage   tasks.Usage    `json:"usage,omitzero"`
	NoPage  bool           `json:"no_page,omitempty"` // so that it does not count towards limit
	Reading *reading       `json:"reading,omitempty"`
	Trust   *message.Trust `json:"standing,omitempty"`
	Partial bool           `json:"partial,omitempty"`
	Pages   int            `json:"pages,omitempty"`   // those that were visited for a site's record
	Content string         `json:"content,omitempty"` // the digest of a crawl's page that was read, for a retry to compare its own with
	Repeats taskID         `json:"repeats,omitzero"`  // the task that first had the same page, under an unlike URL

	// A task without a result has one of these in place of all that.
	Sitemap *message.SitemapEnd `json:"sitemap,omitempty"`
	Audit   *message.AuditEnd   `json:"audit,omitempty"`
	// Suspects is set if that audit has put its recipe's last unaudited results in doubt.
	Suspects bool `json:"suspects,omitempty"`

	// A retry goes by these two.
	Code      tasks.Code `json:"code,omitempty"`
	Committed bool       `json:"committed,omitempty"`
	// Outage is that of the result's error. Reason is its message, kept only for the job's first loss with this code.
	Outage bool   `json:"outage,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Unarchived is set if the task was lost to a flaw of the archive that its job reads.
	Unarchived bool `json:"unarchived,omitempty"`
	// Yielded marks a task that has never run, since another part of the job has its page.
	Yielded bool `json:"yielded,omitempty"`
	// Earlier marks a task that the job inherited as closed, and does not count.
	Earlier bool `json:"earlier,omitempty"`
}

// A reading is how a result's data was got.
type reading struct {
	Via         tasks.Via       `json:"via,omitempty"`
	Saved       int64           `json:"saved,omitempty"`
	ModelFields []string        `json:"model_fields,omitempty"`
	ModelReason string          `json:"model_reason,omitempty"`
	Rejected    int             `json:"rejected,omitempty"`
	Ungrounded  int             `json:"ungrounded,omitempty"`
	Fill        map[string]fill `json:"fill,omitempty"`
}

// A fill is how many records have a value for a field, and how many have the field.
type fill [2]int

// halted stops a job.
type halted struct {
	message.Halt
	Time time.Time `json:"time"`
}

// sitemaps adds to a site's list of sitemaps to read.
type sitemaps struct {
	Site   string   `json:"site"`
	URLs   []string `json:"urls"`
	Search bool     `json:"search,omitempty"` // these are where the search for them begins
}

// shift takes entries off the front of a site's lists.
type shift struct {
	Site      string `json:"site"`
	Sitemaps  int    `json:"sitemaps,omitempty"`
	Reserve   int    `json:"reserve,omitempty"`
	Postponed int    `json:"postponed,omitempty"`
}

// sessionChange is news of a site's session. Besides Site, one field is set.
type sessionChange struct {
	Site      string           `json:"site"`
	Cookies   []message.Cookie `json:"cookies,omitempty"`
	Opened    bool             `json:"opened,omitempty"`     // the site has answered its first task
	SignedOut bool             `json:"signed_out,omitempty"` // the site has cleared the session's cookie
	Lost      bool             `json:"lost,omitempty"`       // the job that this one retries had cookies, which have gone with it
}

// trapCapRaise lets a calendar or a filter have one more page.
type trapCapRaise struct {
	Site   string `json:"site"`
	Family string `json:"family"`
}
