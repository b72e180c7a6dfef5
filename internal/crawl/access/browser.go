package access

import (
	"context"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// AdmitNavigation checks that a browser may go to u, and waits for a turn. From here
// on a task is postponed only for an outage, and an agent not even for that.
// It also checks the host's addresses, so that a refusal leaves the browser
// where it is and not on an error page. The proxy checks them again.
func (c *Client) AdmitNavigation(ctx context.Context, u *url.URL) error {
	c.begun.Store(true)
	if err := c.Check(ctx, u); err != nil {
		return err
	}
	if err := c.guard.CheckAddress(ctx, u); err != nil {
		return c.Explain(err)
	}
	c.forgetProxyFailure(u.Hostname())
	repeatable := c.job.Kind != tasks.KindAgent
	err := c.admit(ctx, u, repeatable)
	if err == nil || repeatable && isRetryAfter(err) {
		return err
	}
	return c.Explain(err)
}

// TunnelMark returns the headers of [guard.Guard.TunnelMark]. They are the same for every task of a job.
func (c *Client) TunnelMark(ctx context.Context, u *url.URL) http.Header {
	return c.guard.TunnelMark(ctx, u)
}

// A Proxy applies the guard to a browser, for the tasks of one job, one at a time.
type Proxy struct {
	*guard.Proxy
	client atomic.Pointer[Client]
}

// StartProxy starts a Proxy for this task.
func (c *Client) StartProxy(ctx context.Context) (_ *Proxy, err error) {
	proxy := &Proxy{}
	proxy.ReportTo(c)
	proxy.Proxy, err = c.guard.StartProxy(ctx, func(host string, err error) { proxy.client.Load().noteProxyFailure(host, err) })
	if err != nil {
		return nil, err
	}
	return proxy, nil
}

// ReportTo has what the proxy refuses or fails to reach from now on count for another task.
func (c *Proxy) ReportTo(client *Client) { c.client.Store(client) }

func (c *Client) noteProxyFailure(host string, err error) {
	_ = c.Explain(err) // this records a refused host for Denied
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.failures) < maxHosts {
		c.failures[host] = fetch.DialFailure(err)
	}
}

func (c *Client) forgetProxyFailure(host string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.failures, host)
}

// ProxyFailure returns why the proxy has failed to reach host since the last
// navigation to it, if it has. The error is for Judge or Explain.
func (c *Client) ProxyFailure(host string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failures[host]
}
