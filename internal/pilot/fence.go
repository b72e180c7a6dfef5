package pilot

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/guard"
)

// A fence puts a session's requests to the guard, and tells its own answers from a site's.
type fence struct {
	guard *guard.Guard

	mu       sync.Mutex
	failures []failure // the proxy's latest
}

type failure struct {
	time time.Time
	host string
	err  error
}

func (f *fence) check(ctx context.Context, u *url.URL) error {
	if err := f.guard.Check(ctx, u); err != nil {
		return err
	}
	_, err := f.guard.Resolve(ctx, u.Hostname())
	return err
}

// hold stands in for the proxy in the user's own browser, whose extensions have schemes of their own.
func (f *fence) hold(ctx context.Context, r *browserfleet.Request) error {
	if r.URL.Scheme != "http" && r.URL.Scheme != "https" {
		return nil
	}
	return f.check(ctx, r.URL)
}

func (f *fence) note(host string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failures = append(f.failures[max(len(f.failures)+1-browserfleet.MaxRecorded, 0):], failure{time.Now(), host, err})
}

// causeOf returns the proxy's reason for a request that looks as one does that the proxy has failed.
func (f *fence) causeOf(x browserfleet.Exchange) error {
	u, err := url.Parse(x.URL)
	if err != nil || x.Failure == "" && x.Status != http.StatusForbidden && x.Status != http.StatusBadGateway {
		return nil
	}
	// The browser's news of a request may come after the request itself.
	const lag = time.Second
	f.mu.Lock()
	defer f.mu.Unlock()
	i := slices.IndexFunc(f.failures, func(at failure) bool {
		return at.host == u.Hostname() && at.time.After(x.Time.Add(-lag)) && at.time.Before(x.Time.Add(pageTimeout+lag))
	})
	if i < 0 {
		return nil
	}
	return f.failures[i].err
}
