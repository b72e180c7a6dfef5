package firecrawl

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/output/firecrawldoc"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A page of a job's status ends at the first of these limits.
const (
	maxPageDocuments = 500
	maxPageBytes     = 10 << 20
)

// A progress is the status of a crawl or a batch, with some of its documents.
type progress struct {
	Success     bool                     `json:"success"`
	Status      firecrawldoc.Status      `json:"status"`
	Total       int                      `json:"total"`
	Completed   int                      `json:"completed"`
	CreditsUsed int                      `json:"creditsUsed"`
	ExpiresAt   time.Time                `json:"expiresAt,omitzero"`
	Next        *string                  `json:"next"`
	Data        []*firecrawldoc.Document `json:"data"`
	Error       string                   `json:"error,omitempty"`
	Warning     string                   `json:"warning,omitempty"`
}

func (s *server) progressOf(summary *tasks.Summary) *progress {
	done := summary.Counts[tasks.StatusDone]
	p := &progress{Success: true, Completed: done, CreditsUsed: done, ExpiresAt: s.expiryOf(summary), Data: []*firecrawldoc.Document{}}
	p.Status, p.Error = firecrawldoc.StatusOf(summary)
	p.Warning = p.Error // which is all that some clients show
	p.Total = summary.Tasks + summary.Open + summary.Unstarted
	if summary.Kind == tasks.KindCrawl {
		p.Total -= summary.Counts[tasks.StatusSkipped] // duplicates, and pages that were only passed through
	}
	return p
}

// expiryOf returns the earliest time at which a job may expire, or zero if it never does.
func (s *server) expiryOf(summary *tasks.Summary) time.Time {
	if s.Retention == 0 {
		return time.Time{}
	}
	return summary.Submitted.Add(time.Duration(summary.DurationMS)*time.Millisecond + s.Retention).Truncate(time.Second)
}

func (s *server) statusOrWatch(c *call, kind tasks.Kind) (any, error) {
	summary, err := c.job(kind) // before the results, so that a job that has ended has them all
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(c.Header.Get("Upgrade"), "websocket") {
		return nil, s.watch(c, summary)
	}
	return withTimeout(func(c *call) (any, error) { return s.status(c, summary) })(c)
}

// A position says which documents a request for a status wants.
type position struct {
	after       uint64 // a place in the log, as next gives it
	skip, limit uint64
}

func positionOf(c *call) (at position, err error) {
	at.limit = maxPageDocuments
	numbers := map[string]*uint64{"after": &at.after, "skip": &at.skip, "limit": &at.limit}
	for name, values := range c.URL.Query() {
		if numbers[name] == nil {
			return at, badRequest("%.40s: this route has only the parameters skip, limit and after", name)
		}
		*numbers[name], err = strconv.ParseUint(values[0], 10, 63)
		if err != nil {
			return at, badRequest("%s: must be a whole number, not %.40q", name, values[0])
		}
	}
	at.limit = min(max(at.limit, 1), maxPageDocuments)
	return at, nil
}

func (s *server) status(c *call, summary *tasks.Summary) (any, error) {
	at, err := positionOf(c)
	if err != nil {
		return nil, err
	}
	p, size := s.progressOf(summary), 0
	err = c.Results.After(c.Context(), summary.Job, at.after, func(r store.Stored) (enough bool, err error) {
		switch {
		case !firecrawldoc.IsDocument(r.Result):
			return false, nil
		case at.skip > 0:
			at.skip--
			return false, nil
		case uint64(len(p.Data)) == at.limit || size >= maxPageBytes:
			p.Next = new(c.absolute(fmt.Sprintf("%s?after=%d&limit=%d", c.URL.Path, r.Seq-1, at.limit)))
			return true, nil
		}
		doc, err := c.document(r.Result)
		p.Data, size = append(p.Data, doc), size+r.Size
		for _, file := range r.Files {
			size += file.Size
		}
		return false, err
	})
	return p, err
}

// A pageError says why a page is not among a job's documents.
type pageError struct {
	ID        string     `json:"id"`
	Timestamp time.Time  `json:"timestamp"`
	URL       string     `json:"url"`
	Code      tasks.Code `json:"code"`
	Error     string     `json:"error"`
}

type errorList struct {
	Success       bool        `json:"success"`
	Errors        []pageError `json:"errors"`
	RobotsBlocked []string    `json:"robotsBlocked"`
}

func listErrors(c *call, kind tasks.Kind) (any, error) {
	summary, err := c.job(kind)
	if err != nil {
		return nil, err
	}
	list := &errorList{Success: true, Errors: []pageError{}, RobotsBlocked: []string{}}
	_, err = c.Results.Walk(c.Context(), summary.Job, store.Walk{Skim: true}, func(m store.Mark) (bool, error) {
		if m.Status == tasks.StatusDone {
			return false, nil
		}
		r, err := c.Results.Peek(c.Context(), summary.Job, m)
		if err == nil {
			list.add(r)
		}
		return false, err
	})
	return list, err
}

func (list *errorList) add(r *tasks.Result) {
	switch {
	case !firecrawldoc.IsError(r):
	case r.Error.Code == tasks.CodeRobots:
		list.RobotsBlocked = append(list.RobotsBlocked, r.URL)
	default:
		list.Errors = append(list.Errors, pageError{r.Job + "." + r.Task, r.FetchedAt, r.URL, r.Error.Code, r.Error.Message})
	}
}

// cancel answers with the status that the job then has. Its success says whether it has been canceled, and had not ended before.
func cancel(c *call, kind tasks.Kind) (any, error) {
	summary, err := c.job(kind)
	if errors.Is(err, store.ErrNoJob) {
		_, err = c.Jobs.Withdraw(c.Context(), c.PathValue("id"))
		return map[string]any{"success": true, "status": firecrawldoc.Canceled}, err
	}
	if err != nil {
		return nil, err
	}
	if err := c.Jobs.Cancel(c.Context(), summary.Job); err != nil {
		return nil, err
	}
	status := firecrawldoc.Canceled
	switch summary, err := client.Stop(c.Context(), c.Store, summary.Job); {
	case err == nil:
		status, _ = firecrawldoc.StatusOf(summary)
	case !errors.Is(err, context.DeadlineExceeded): // or the order is stored, and some task is slow to stop
		return nil, err
	}
	return map[string]any{"success": status == firecrawldoc.Canceled, "status": status}, nil
}

func listActive(c *call) (any, error) {
	jobs, _, err := c.Jobs.Search(c.Context(), store.JobFilter{Kind: tasks.KindCrawl, Status: tasks.StatusRunning, Limit: math.MaxInt})
	crawls := []map[string]any{}
	for _, job := range jobs {
		crawls = append(crawls, map[string]any{"id": job.Job, "teamId": "trawl", "url": job.URL, "created_at": job.Submitted})
	}
	return map[string]any{"success": true, "crawls": crawls}, err
}
