package polite

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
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
	// maxBrokenPaths bounds what a service remembers of its requests that always fail.
	maxBrokenPaths = 1000
)

// A Render is a page as a browser has loaded it.
type Render struct {
	URL       string
	Resources []browserfleet.Resource
	// IsEmpty is set if the page is still a shell, or has not finished loading.
	IsEmpty bool
}

// A service is the part of an origin that serves some of the scripts or data of pages.
type service struct {
	*health // whose good page is the last resource that it has served

	brokenMu    sync.Mutex
	brokenPaths map[string]bool // those that have failed twice while it was up, without their numbers
}

func (p *Pass) serviceOf(u *url.URL) *service {
	segment, _, _ := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
	key := healthKey{p.job.ID, originOf(u) + "/" + segment}
	return obtain(&p.gate.mu, p.gate.services, key, func() *service {
		return &service{health: newHealth(originOf(u)), brokenPaths: map[string]bool{}}
	})
}

var digits = regexp.MustCompile(`\d+`)

func (s *service) isBroken(u *url.URL) bool {
	s.brokenMu.Lock()
	defer s.brokenMu.Unlock()
	return s.brokenPaths[digits.ReplaceAllString(u.Path, "")]
}

func (s *service) setBroken(u *url.URL, isBroken bool) {
	s.brokenMu.Lock()
	defer s.brokenMu.Unlock()
	path := digits.ReplaceAllString(u.Path, "")
	switch {
	case !isBroken:
		delete(s.brokenPaths, path)
	case len(s.brokenPaths) < maxBrokenPaths:
		s.brokenPaths[path] = true
	}
}

// A lack is a resource that a page has asked for in vain, and may need.
type lack struct {
	url      *url.URL
	cause    *tasks.Error
	isSilent bool
}

// lacksOf returns what a page lacks. A page that has content can do without other
// sites, which are mostly trackers, and without what is known to be broken.
func (p *Pass) lacksOf(r Render) []lack {
	at, err := weburl.Parse(r.URL)
	if err != nil {
		return nil
	}
	var lacks []lack
	for _, resource := range r.Resources {
		u, err := weburl.Parse(resource.URL)
		if err != nil {
			continue
		}
		cause := p.failureOf(resource, u)
		if cause == nil {
			// The page may have asked again by itself.
			lacks = slices.DeleteFunc(lacks, func(l lack) bool { return *l.url == *u && resource.Status != 0 })
			continue
		}
		isOwn := weburl.Domain(u.Hostname()) == weburl.Domain(at.Hostname())
		if r.IsEmpty || isOwn && !p.serviceOf(u).isBroken(u) {
			cause = tasks.Errorf(cause.Code, "the page needs %.300s: %v", originOf(u)+u.EscapedPath(), cause)
			lacks = append(lacks, lack{url: u, cause: cause, isSilent: resource.Unanswered > 0})
		}
	}
	return lacks
}

// failureOf returns why a request has failed as it would in an outage, or nil if it has not.
func (p *Pass) failureOf(resource browserfleet.Resource, u *url.URL) *tasks.Error {
	answer := &page.Source{Status: resource.Status}
	if resource.Unanswered >= silentAfter {
		return tasks.Errorf(tasks.CodeTimeout, "the site did not answer; raise nav_timeout to wait longer")
	}
	if resource.Failure == "" && !isFailing(answer) {
		return nil
	}
	switch proxyFailure := p.ProxyFailure(u.Hostname()); {
	case errors.As(proxyFailure, new(*fetch.Error)):
		return tasks.AsError(p.Explain(proxyFailure))
	case proxyFailure != nil:
		return nil //nolint:nilerr // the fence has refused it, which is no outage
	case isFailing(answer):
		return statusError(answer)
	case resource.Status >= http.StatusBadRequest:
		return nil // the site has had its say
	}
	return tasks.Errorf(tasks.CodeNetwork, "the request failed with %s", resource.Failure)
}

// CheckResources sees whether an outage is why a page lacks some of its scripts
// or data. The error is as from [Pass.CheckHost].
func (p *Pass) CheckResources(ctx context.Context, r Render) error {
	lacks := p.lacksOf(r)
	var checked []*service
	for _, l := range lacks {
		s := p.serviceOf(l.url)
		if len(checked) == maxServicesChecked || slices.Contains(checked, s) || p.hasServed(s, r) {
			continue
		}
		checked = append(checked, s)
		if err := p.checkService(ctx, s, l, r.IsEmpty); err != nil {
			return p.asOwnOutage(err)
		}
	}
	p.noteServed(r.Resources)
	return nil
}

// hasServed reports whether a service has itself answered another request of the page,
// and so is up. That is surer than a probe, which lacks what the page's scripts send.
func (p *Pass) hasServed(s *service, r Render) bool {
	return slices.ContainsFunc(r.Resources, func(resource browserfleet.Resource) bool {
		if !wasServed(resource) || resource.MayBeStored || isFromCache(resource.Header) {
			return false
		}
		u, err := weburl.Parse(resource.URL)
		return err == nil && p.serviceOf(u) == s
	})
}

func wasServed(resource browserfleet.Resource) bool {
	return resource.Failure == "" && resource.Status != 0 && resource.Status < http.StatusBadRequest
}

// checkService asks a service again for what it has served. If there is no such thing, it goes by the service's host.
func (p *Pass) checkService(ctx context.Context, s *service, l lack, isEmpty bool) error {
	served := s.lastGoodPage()
	mayBeLongPoll := l.isSilent && !isEmpty && served == l.url.String()
	switch {
	case served != "" && !mayBeLongPoll:
		return p.probeService(ctx, s, l)
	case originOf(l.url) == p.ownOrigin:
		return p.CheckHost(ctx, l.url)
	case isEmpty:
		return p.checkOtherHost(ctx, l)
	}
	return nil
}

func (p *Pass) probeService(ctx context.Context, s *service, l lack) error {
	defer stopwatch.Pause(ctx)()
	select {
	case s.probing <- struct{}{}:
		defer func() { <-s.probing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := s.check(false); err != nil {
		return err // another task's probe has just failed
	}
	src, tried, err := p.probe(ctx, s.lastGoodPage())
	switch {
	case isLater(err) || ctx.Err() != nil:
		return err
	case errors.As(err, new(*fetch.Error)):
		return p.outlastOn(s.health, l.url, setback{cause: l.cause, tried: tried})
	case src != nil && isFailing(src) && checkChallenge(src) == nil:
		return p.outlastOn(s.health, l.url, setback{cause: l.cause, tried: tried, answered: true, pause: retryAfter(src.Header)})
	}
	s.recover("")
	return nil
}

// checkOtherHost is CheckHost for a host that is not the page's, with an error that says what the page needs of it.
func (p *Pass) checkOtherHost(ctx context.Context, l lack) error {
	err := p.CheckHost(ctx, l.url)
	if later, ok := errors.AsType[*message.RetryAfter](err); ok && later.Outage != nil {
		later.Outage.Reason = l.cause.Message
	}
	if failure, ok := errors.AsType[*tasks.Error](err); ok {
		l.cause.Outage = failure.Outage
		return l.cause
	}
	return err
}

// asOwnOutage reports a wait under the page's own origin. The dispatcher then holds
// back the other pages that would fail alike, and sees when the outage ends.
func (p *Pass) asOwnOutage(err error) error {
	if later, ok := errors.AsType[*message.RetryAfter](err); ok && later.Outage != nil {
		later.Outage.Origin = p.ownOrigin
	}
	return err
}

// NoteHandedPage gives a probe a page to ask for, if it has none: one that another stage has fetched.
func (p *Pass) NoteHandedPage(src *page.Source) {
	if u, err := url.Parse(src.URL); err == nil {
		p.healthOf(u).hearOf(src.URL)
	}
}

// noteServed records what a probe may ask for again.
func (p *Pass) noteServed(resources []browserfleet.Resource) {
	for _, resource := range resources {
		u, err := weburl.Parse(resource.URL)
		if err != nil || !wasServed(resource) {
			continue
		}
		s := p.serviceOf(u)
		s.setBroken(u, false)
		if resource.Method == http.MethodGet {
			s.recover(resource.URL)
		}
		if originOf(u) != p.ownOrigin {
			p.healthOf(u).recover("")
		}
	}
}

// JudgeRender is CheckResources, and also deals with what a page lacks while its
// hosts are up. An empty page is tried again as after any passing failure, and
// then fails. One with content is loaded once more, and then taken as it is.
func (p *Pass) JudgeRender(ctx context.Context, r Render) error {
	lacks := p.lacksOf(r)
	if err := p.CheckResources(ctx, r); err != nil || len(lacks) == 0 {
		return err
	}
	if r.IsEmpty {
		return p.reload(lacks[0].cause)
	}
	mayPass := slices.ContainsFunc(lacks, func(l lack) bool { return !l.isSilent })
	if mayPass && p.ticket.Tries.Reloads == 0 {
		return p.reload(lacks[0].cause)
	}
	for _, l := range lacks {
		p.serviceOf(l.url).setBroken(l.url, true)
	}
	return nil
}

// CheckLoad is for a page that the browser has failed to load, or that has used up
// its task's time. It sees whether an outage is why. The error is as from [Pass.CheckHost].
func (p *Pass) CheckLoad(ctx context.Context, resources []browserfleet.Resource) error {
	u, err := url.Parse(p.ticket.Target())
	if err != nil {
		return p.Explain(err)
	}
	if ctx.Err() != nil {
		if tasks.AsError(context.Cause(ctx)).Code != tasks.CodeTimeout {
			return nil
		}
		var cancel context.CancelFunc
		ctx, cancel = p.timeToProbe(ctx)
		defer cancel()
	}
	if err := p.CheckHost(ctx, u); err != nil {
		return err
	}
	return p.CheckResources(ctx, Render{URL: u.String(), Resources: resources, IsEmpty: true})
}

// JudgeLoad is CheckLoad, and also has the page tried again if there is no outage. cause is why it has not loaded.
func (p *Pass) JudgeLoad(ctx context.Context, resources []browserfleet.Resource, cause *tasks.Error) error {
	if err := p.CheckLoad(ctx, resources); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return p.reload(cause)
}

// reload has the page loaded again, or returns cause if it has had its tries.
func (p *Pass) reload(cause *tasks.Error) error {
	most := maxRetries
	if cause.Code == tasks.CodeTimeout {
		most = 1 // each try takes all of nav_timeout
	}
	tries := &p.ticket.Tries
	if tries.Reloads >= most {
		return cause
	}
	tries.Reloads++
	return &message.RetryAfter{For: retryBackoff.Delay(tries.Reloads)}
}
