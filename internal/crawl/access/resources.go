package access

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/crawl/health"
	"github.com/trawlfleet/trawl/internal/crawl/pacing"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A site may serve its pages while the scripts or the data behind them are down.
// So each service has a health of its own. A service is an origin and the first
// segment of a path, such as https://shop.example/api.

const (
	// silentAfter is how long a request must have gone unanswered to count as failed.
	silentAfter = 2 * time.Second
	// maxServicesChecked bounds the probes for one page.
	maxServicesChecked = 4
)

// A Render is a page as a browser has loaded it.
type Render struct {
	URL       string
	Resources []browserfleet.Resource
	// IsEmpty is set if the page is still a shell, or has not finished loading.
	IsEmpty bool
}

func (c *Client) serviceOf(u *url.URL) *health.Service {
	segment, _, _ := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
	key := healthKey{c.job.ID, originOf(u) + "/" + segment}
	return c.policy.services.GetOrCreate(key, func() *health.Service {
		return health.NewService(originOf(u))
	})
}

// A failedResource is a resource that a page has asked for in vain, and may need.
type failedResource struct {
	url      *url.URL
	cause    *tasks.Error
	isSilent bool
}

// failedResources returns the resources that a page needs and did not get. A page that has content can do without other
// sites, which are mostly trackers, and without what is known to be broken.
func (c *Client) failedResources(r Render) []failedResource {
	at, err := weburl.Parse(r.URL)
	if err != nil {
		return nil
	}
	var failed []failedResource
	for _, resource := range r.Resources {
		u, err := weburl.Parse(resource.URL)
		if err != nil {
			continue
		}
		cause := c.failureOf(resource, u)
		if cause == nil {
			// The page may have asked again by itself.
			failed = slices.DeleteFunc(failed, func(missing failedResource) bool { return *missing.url == *u && resource.Status != 0 })
			continue
		}
		isOwn := weburl.Domain(u.Hostname()) == weburl.Domain(at.Hostname())
		if r.IsEmpty || isOwn && !c.serviceOf(u).IsBroken(u) {
			cause = tasks.Errorf(cause.Code, "the page needs %.300s: %v", originOf(u)+u.EscapedPath(), cause)
			failed = append(failed, failedResource{url: u, cause: cause, isSilent: resource.Unanswered > 0})
		}
	}
	return failed
}

// failureOf returns why a request has failed as it would in an outage, or nil if it has not.
func (c *Client) failureOf(resource browserfleet.Resource, u *url.URL) *tasks.Error {
	answer := &page.Source{Status: resource.Status}
	if resource.Unanswered >= silentAfter {
		return tasks.Errorf(tasks.CodeTimeout, "the site did not answer; raise nav_timeout to wait longer")
	}
	if resource.Failure == "" && !isFailing(answer) {
		return nil
	}
	switch proxyFailure := c.ProxyFailure(u.Hostname()); {
	case errors.As(proxyFailure, new(*fetch.Error)):
		return tasks.AsError(c.Explain(proxyFailure))
	case proxyFailure != nil:
		return nil //nolint:nilerr // the guard has refused it, which is no outage
	case isFailing(answer):
		return statusError(answer)
	case resource.Status >= http.StatusBadRequest:
		return nil // the site has given a final answer
	}
	return tasks.Errorf(tasks.CodeNetwork, "the request failed with %s", resource.Failure)
}

// CheckResources sees whether an outage is why a page lacks some of its scripts
// or data. The error is as from [Client.CheckHost].
func (c *Client) CheckResources(ctx context.Context, r Render) error {
	failed := c.failedResources(r)
	var checked []*health.Service
	for _, missing := range failed {
		s := c.serviceOf(missing.url)
		if len(checked) == maxServicesChecked || slices.Contains(checked, s) || c.hasServed(s, r) {
			continue
		}
		checked = append(checked, s)
		if err := c.checkService(ctx, s, missing, r.IsEmpty); err != nil {
			return c.asOwnOutage(err)
		}
	}
	c.noteServed(r.Resources)
	return nil
}

// hasServed reports whether a service has itself answered another request of the page,
// and so is up. That is surer than a probe, which lacks what the page's scripts send.
func (c *Client) hasServed(s *health.Service, r Render) bool {
	return slices.ContainsFunc(r.Resources, func(resource browserfleet.Resource) bool {
		if !wasServed(resource) || resource.MayBeStored || isFromCache(resource.Header) {
			return false
		}
		u, err := weburl.Parse(resource.URL)
		return err == nil && c.serviceOf(u) == s
	})
}

func wasServed(resource browserfleet.Resource) bool {
	return resource.Failure == "" && resource.Status != 0 && resource.Status < http.StatusBadRequest
}

// checkService asks a service again for what it has served. If there is no such thing, it goes by the service's host.
func (c *Client) checkService(ctx context.Context, s *health.Service, missing failedResource, isEmpty bool) error {
	served := s.LastGoodPage()
	mayBeLongPoll := missing.isSilent && !isEmpty && served == missing.url.String()
	switch {
	case served != "" && !mayBeLongPoll:
		return c.probeService(ctx, s, missing)
	case originOf(missing.url) == c.ownOrigin:
		return c.CheckHost(ctx, missing.url)
	case isEmpty:
		return c.checkOtherHost(ctx, missing)
	}
	return nil
}

func (c *Client) probeService(ctx context.Context, s *health.Service, missing failedResource) error {
	defer stopwatch.Pause(ctx)()
	end, err := s.BeginProbe(ctx)
	if err != nil {
		return err
	}
	defer end()
	src, tried, err := c.probe(ctx, s.LastGoodPage())
	switch {
	case isRetryAfter(err) || ctx.Err() != nil:
		return err
	case errors.As(err, new(*fetch.Error)):
		return c.awaitRecovery(s.Tracker, missing.url, health.Failure{Cause: missing.cause, Tried: tried})
	case src != nil && isFailing(src) && checkChallenge(src) == nil:
		failure := health.Failure{Cause: missing.cause, Tried: tried, Answered: true, Pause: pacing.AskedPause(src.Header)}
		return c.awaitRecovery(s.Tracker, missing.url, failure)
	}
	s.MarkUp("")
	return nil
}

// checkOtherHost probes a host that is not the page's. Its error says what the page needs of it.
func (c *Client) checkOtherHost(ctx context.Context, missing failedResource) error {
	err := c.CheckHost(ctx, missing.url)
	if retry, ok := errors.AsType[*message.RetryAfter](err); ok && retry.Outage != nil {
		retry.Outage.Reason = missing.cause.Message
	}
	if failure, ok := errors.AsType[*tasks.Error](err); ok {
		missing.cause.Outage = failure.Outage
		return missing.cause
	}
	return err
}

// asOwnOutage reports a wait under the page's own origin. The dispatcher then holds
// back the other pages that would fail alike, and sees when the outage ends.
func (c *Client) asOwnOutage(err error) error {
	if retry, ok := errors.AsType[*message.RetryAfter](err); ok && retry.Outage != nil {
		retry.Outage.Origin = c.ownOrigin
	}
	return err
}

// NoteHandedPage gives a probe a page to ask for, if it has none: one that another stage has fetched.
func (c *Client) NoteHandedPage(src *page.Source) {
	if u, err := url.Parse(src.URL); err == nil {
		c.healthOf(u).NoteGoodPage(src.URL)
	}
}

// noteServed records what a probe may ask for again.
func (c *Client) noteServed(resources []browserfleet.Resource) {
	for _, resource := range resources {
		u, err := weburl.Parse(resource.URL)
		if err != nil || !wasServed(resource) {
			continue
		}
		s := c.serviceOf(u)
		s.SetBroken(u, false)
		if resource.Method == http.MethodGet {
			s.MarkUp(resource.URL)
		}
		if originOf(u) != c.ownOrigin {
			c.healthOf(u).MarkUp("")
		}
	}
}

// JudgeRender decides what follows for a page that lacks scripts or data. It waits out an
// outage. While the hosts are up, it reloads. An empty page is tried again as after any passing failure, and
// then fails. One with content is loaded once more, and then taken as it is.
func (c *Client) JudgeRender(ctx context.Context, r Render) error {
	failed := c.failedResources(r)
	if err := c.CheckResources(ctx, r); err != nil || len(failed) == 0 {
		return err
	}
	if r.IsEmpty {
		return c.reload(failed[0].cause)
	}
	mayPass := slices.ContainsFunc(failed, func(missing failedResource) bool { return !missing.isSilent })
	if mayPass && c.ticket.Tries.Reloads == 0 {
		return c.reload(failed[0].cause)
	}
	for _, missing := range failed {
		c.serviceOf(missing.url).SetBroken(missing.url, true)
	}
	return nil
}

// CheckLoad sees whether an outage is why the browser has failed to load a page, or
// has used up the task's time. The error is as from [Client.CheckHost].
func (c *Client) CheckLoad(ctx context.Context, resources []browserfleet.Resource) error {
	u, err := url.Parse(c.ticket.Target())
	if err != nil {
		return c.Explain(err)
	}
	if ctx.Err() != nil {
		if tasks.AsError(context.Cause(ctx)).Code != tasks.CodeTimeout {
			return nil
		}
		var cancel context.CancelFunc
		ctx, cancel = c.probeContext(ctx)
		defer cancel()
	}
	if err := c.CheckHost(ctx, u); err != nil {
		return err
	}
	return c.CheckResources(ctx, Render{URL: u.String(), Resources: resources, IsEmpty: true})
}

// JudgeLoad decides what follows for a page that has not loaded because of cause.
// It waits out an outage, and otherwise has the page tried again.
func (c *Client) JudgeLoad(ctx context.Context, resources []browserfleet.Resource, cause *tasks.Error) error {
	if err := c.CheckLoad(ctx, resources); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return c.reload(cause)
}

// reload has the page loaded again, or returns cause if it has had its tries.
func (c *Client) reload(cause *tasks.Error) error {
	maxTries := maxRetries
	if cause.Code == tasks.CodeTimeout {
		maxTries = 1 // each try takes all of nav_timeout
	}
	tries := &c.ticket.Tries
	if tries.Reloads >= maxTries {
		return cause
	}
	tries.Reloads++
	return &message.RetryAfter{For: pacing.RetryDelay(tries.Reloads)}
}
