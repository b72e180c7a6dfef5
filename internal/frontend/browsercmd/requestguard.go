package browsercmd

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/guard"
)

// A requestGuard puts a session's requests to the guard, and tells its own answers from a site's.
type requestGuard struct {
	guard *guard.Guard

	mu       sync.Mutex
	failures []failure // the proxy's latest
}

type failure struct {
	time time.Time
	host string
	err  error
}

func (g *requestGuard) check(ctx context.Context, u *url.URL) error {
	if err := g.guard.Check(ctx, u); err != nil {
		return err
	}
	return g.guard.CheckAddress(ctx, u)
}

// hold stands in for the proxy in the user's own browser, whose extensions have schemes of their own.
func (g *requestGuard) hold(ctx context.Context, r *browserfleet.Request) error {
	if r.URL.Scheme != "http" && r.URL.Scheme != "https" {
		return nil
	}
	return g.check(ctx, r.URL)
}

func (g *requestGuard) note(host string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.failures = append(g.failures[max(len(g.failures)+1-browserfleet.MaxRecorded, 0):], failure{time.Now(), host, err})
}

// causeOf returns the proxy's reason for a request that looks as one does that the proxy has failed.
func (g *requestGuard) causeOf(x browserfleet.Exchange) error {
	u, err := url.Parse(x.URL)
	if err != nil || x.Failure == "" && x.Status != http.StatusForbidden && x.Status != http.StatusBadGateway {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.IndexFunc(g.failures, func(at failure) bool {
		return at.host == u.Hostname() && at.explains(x, u.Port())
	})
	if i < 0 {
		return nil
	}
	return g.failures[i].err
}

// explains keeps a site's own answer from being put down to a failure at the same host.
func (at failure) explains(x browserfleet.Exchange, port string) bool {
	// The browser's event for a request comes after the request itself, and long after from a page
	// that floods its console. A refusal holds for that long; a server that was down may be back.
	lag, status := time.Second, http.StatusBadGateway
	if errors.As(at.err, new(*guard.Refusal)) {
		lag, status = pageTimeout, http.StatusForbidden
	}
	// A developer has several servers on one host, and the proxy names only the host.
	if op, ok := at.err.(*net.OpError); ok && port != "" { //nolint:errorlint // a wrapped one has the port of an upstream proxy
		if to, ok := op.Addr.(*net.TCPAddr); ok && strconv.Itoa(to.Port) != port {
			return false
		}
	}
	return (x.Status == 0 || x.Status == status) && at.time.After(x.Time.Add(-lag)) && at.time.Before(x.Time.Add(pageTimeout+lag))
}
