package firecrawl

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/output/firecrawldoc"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

type scrapeRequest struct {
	URL string `json:"url"`
	scrapeOptions
}

func (s *server) scrape(c *call) (any, error) {
	var req scrapeRequest
	if err := c.decode(&req, maxBody); err != nil {
		return nil, err
	}
	job := tasks.Job{Kind: tasks.KindScrape, URL: req.URL}
	if err := req.applyTo(&job); err != nil {
		return nil, err
	}
	req.nameForChanges(c, &job)
	forbidWaiting(&job)
	defer c.waitAtMost(req.Timeout)()

	key := cacheKey(c, job)
	r, err := s.cache.get(c, key, req.MaxAge)
	isHit := r != nil
	if !isHit && err == nil {
		asked := time.Now()
		r, err = s.runOne(c, job)
		if err == nil && !isFalse(req.StoreInCache) {
			s.cache.put(key, r, asked)
		}
	}
	if err != nil {
		return nil, err
	}
	doc, err := c.document(r)
	if err != nil {
		return nil, err
	}
	doc.Metadata["sourceURL"], doc.Metadata["cacheState"] = req.URL, "miss"
	if isHit {
		doc.Metadata["cacheState"], doc.Metadata["cachedAt"] = "hit", r.FetchedAt
	}
	return success{true, doc}, nil
}

// forbidWaiting has a job fail at once where it would wait for a site that is down, or for a person, since its caller is waiting too.
func forbidWaiting(job *tasks.Job) {
	job.SitePatience = new(tasks.Duration(0))
	if len(job.Actions) > 0 {
		job.AskTimeout = new(tasks.Duration(0))
	}
}

// waitAtMost ends the call after a timeout in milliseconds, or after defaultWait if that is 0.
func (c *call) waitAtMost(timeout int) (stop func()) {
	limit := cmp.Or(milliseconds(timeout), defaultWait)
	late := failf(http.StatusRequestTimeout, tasks.CodeTimeout,
		"there was no answer within %s, which includes the wait for a turn at the site; "+
			"raise timeout, or use /v2/batch/scrape", limit)
	ctx, stop := context.WithTimeoutCause(c.Context(), limit, late)
	c.Request = c.WithContext(ctx)
	return stop
}

// run is [client.Runner.RunFor] within the call's time.
func (s *server) run(c *call, job tasks.Job, limit time.Duration) (*client.Answer, error) {
	answer, err := s.Runner.RunFor(c.Context(), c.Store, job, limit)
	if err != nil {
		return nil, cmp.Or(context.Cause(c.Context()), err)
	}
	return answer, nil
}

// runOne returns the result of a job of one page. A site's own error, such as a 404, is a result too.
func (s *server) runOne(c *call, job tasks.Job) (*tasks.Result, error) {
	answer, err := s.run(c, job, 0)
	if err != nil {
		return nil, err
	}
	if len(answer.Results) == 0 {
		return nil, cmp.Or(answer.Summary.Error, tasks.Errorf(tasks.CodeInternal, "the job %s has no result", answer.Summary.Job))
	}
	r := answer.Results[0]
	if !firecrawldoc.IsDocument(r) && r.Error.Code != tasks.CodeHTTPStatus {
		return nil, r.Error
	}
	return r, nil
}

// document returns a whole result as a document, with the parts that are elsewhere in the store.
func (c *call) document(r *tasks.Result) (_ *firecrawldoc.Document, err error) {
	doc := firecrawldoc.Of(r)
	doc.Actions, err = firecrawldoc.ActionsOf(r, func(f tasks.File) ([]byte, error) { return c.Files.Read(c.Context(), f) })
	if err != nil || doc.ChangeTracking == nil || r.Change == tasks.ChangeNew {
		return doc, err
	}
	record, err := c.Jobs.Record(c.Context(), r.Job)
	if record == nil {
		return doc, err
	}
	previous, err := c.Results.Previous(c.Context(), record.Spec, record.Since, r.Task)
	if previous == nil { // it may have expired since
		return doc, err
	}
	if err := previous.Fetch(c.Context()); err != nil {
		return nil, err
	}
	doc.ChangeTracking.Compare(previous.Result, r)
	return doc, nil
}
