package message

import (
	"errors"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Step is what a worker tells the dispatcher besides a result, or in place of one.
type Step struct {
	Stage int `json:"-"` // the stage of the ticket that the step answers

	// Links are the pages that were found, and Sitemaps the further lists of pages.
	Links    []Link   `json:"links,omitempty"`
	Sitemaps []string `json:"sitemaps,omitempty"`
	// Listed is set if the links are a sitemap's, for which the site vouches.
	Listed bool `json:"listed,omitempty"`

	// At is where the task's URL redirects, if it does.
	At string `json:"at,omitempty"`
	// ScopeAt is the URL that sets the scope of a start URL's links, if that is not where it ends up.
	ScopeAt string `json:"scope_at,omitempty"`
	// Next hands the task on, with Tries as its new counts. Without it, a result follows.
	Next  Need  `json:"next,omitempty"`
	Tries Tries `json:"tries,omitzero"`
	Wait  Wait  `json:"wait,omitzero"`
	// Deferral holds the next stage back.
	Deferral *Deferral `json:"deferral,omitempty"`

	// WaitingForHuman says that the task waits for a person, and leaves its domain's window to others. It comes alone.
	WaitingForHuman bool `json:"aside,omitempty"`

	// ResumesRows says that a person wants the rows of the task's site to go on. It comes alone.
	ResumesRows bool `json:"resumes_rows,omitempty"`

	// Cookies are those that the site has set or removed, for the job's other tasks.
	Cookies []Cookie `json:"cookies,omitempty"`
	// SignedOut says that the site has cleared the session's cookie.
	SignedOut bool `json:"signed_out,omitempty"`

	// Doubt tells of a recipe that the task has found to be wrong.
	Doubt *tasks.Doubt `json:"doubt,omitempty"`

	// End closes a task for a sitemap, which has no result.
	End *SitemapEnd `json:"end,omitempty"`
	// Audit closes the audit of a recipe's last unaudited results, which has none either.
	Audit *AuditEnd `json:"audit,omitempty"`
}

// A Link is a URL, and what it is called where it was found.
type Link [2]string

// URL returns the link's target.
func (l Link) URL() string { return l[0] }

// Text returns the link's anchor text or title, which may be empty.
func (l Link) Text() string { return l[1] }

// A SitemapEnd says how reading a sitemap went.
type SitemapEnd struct {
	Read  bool   `json:"read,omitempty"`
	Error string `json:"error,omitempty"`
	// Lost is the code of that error, if the fault was not the sitemap's own.
	Lost tasks.Code `json:"lost,omitempty"`
}

// FailedSitemap returns the end of the sitemap at url, which could not be read because of err.
func FailedSitemap(url string, err error) *SitemapEnd {
	end := &SitemapEnd{Error: fmt.Sprintf("%.300s: %.300s", url, err.Error())}
	if cause, ok := errors.AsType[*tasks.Error](err); ok && cause.LosesWork() {
		end.Lost = cause.Code
	}
	return end
}

// Tries counts what a task has been through that has a limit.
type Tries struct {
	Failures  int `json:"failures,omitempty"`  // passing failures of the site or the network
	Refusals  int `json:"refusals,omitempty"`  // answers that asked us to slow down
	Reloads   int `json:"reloads,omitempty"`   // of a page that a browser did not get whole
	Waits     int `json:"waits,omitempty"`     // for others to learn a recipe or give up a profile; they only set the length of the next
	Redirects int `json:"redirects,omitempty"` // those that went through the dispatcher
	Deferrals int `json:"deferrals,omitempty"` // waits to see whether its page is a duplicate
	Lost      int `json:"lost,omitempty"`      // workers and browsers that died with it, since it last got anywhere

	// Downtime adds up its waits after finding its whole host down.
	Downtime time.Duration `json:"downtime,omitempty"`
	// ViaBrowser is set once it has met a reply that only a browser can read.
	ViaBrowser bool `json:"via_browser,omitempty"`

	// Site is set once a task of a job per site has gone past its start URL.
	Site SiteProgress `json:"site,omitzero"`
}

// A Wait is how long a task is put off.
type Wait struct {
	For time.Duration `json:"for"`
	// Domain is set if the job's other tasks on the domain would have to wait too.
	Domain bool `json:"domain,omitempty"`
	// Outage is set if the task waits for a host that is down. The job's other tasks on that host wait too.
	Outage *Outage `json:"outage,omitempty"`
}

// An Outage is a worker's report of a host that is down.
type Outage struct {
	Origin string `json:"origin"` // the scheme, host and port
	Reason string `json:"reason"`
	// Lasted is how long the host has been down, and Timeout how long it may be.
	// They are not points in time, since the fleet's clocks may differ.
	Lasted  time.Duration `json:"lasted"`
	Timeout time.Duration `json:"patience"`
}

// RetryAfter is the error with which a handler puts its task off. The task waits in
// the dispatcher, and so holds no slot; a nak would clog the ready stream.
type RetryAfter Wait

func (l *RetryAfter) Error() string { return fmt.Sprintf("the task must wait for %s", l.For) }

// IsEmpty reports whether the step has nothing to tell the dispatcher.
func (s *Step) IsEmpty() bool {
	return !s.IsFinal() && s.At == "" && s.Doubt == nil && !s.SignedOut && len(s.Links)+len(s.Sitemaps)+len(s.Cookies) == 0
}

// IsFinal reports whether the ticket has no outcome besides this step.
func (s *Step) IsFinal() bool { return s.Next != "" || s.End != nil || s.Audit != nil }

// RoleFor returns the role that meets a need of a task with these tries. A site that has been begun stays
// with the agent workers. It so counts as their backlog, and is finished before mappers begin many more.
func (t Tries) RoleFor(need Need) Role {
	if t.ViaBrowser || t.Site.Pages > 0 {
		return AgentWorker
	}
	return need.Role()
}

// SuspectLosses is how many workers may vanish with a task before it is kept apart from its like.
const SuspectLosses = 3

// Suspect reports whether the task may be what kills its workers. A worker's
// other tasks die with it as often, so the dispatcher releases suspects one at a
// time, and only the culprit goes on losing.
func (t Tries) Suspect() bool { return t.Lost >= SuspectLosses }

// An AuditEnd says how the audit of a recipe's last unaudited results went.
type AuditEnd struct {
	// Settled is set if no further audit is needed.
	Settled bool `json:"settled,omitempty"`
	// Retires is the recipe that the audit has put out of use, if any.
	Retires string `json:"retires,omitempty"`
	// Failure is why the page could not be fetched or read, if it could not.
	Failure *tasks.Error `json:"failure,omitempty"`
	Usage   tasks.Usage  `json:"usage,omitzero"`
}
