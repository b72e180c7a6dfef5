package polite

import (
	"context"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// AdmitNavigation is Permit for a browser, and then waits for a turn. From here
// on a task is put off only for an outage, and an agent not even for that.
// It also checks the host's addresses, so that a refusal leaves the browser
// where it is and not on an error page. The proxy checks them again.
func (p *Pass) AdmitNavigation(ctx context.Context, u *url.URL) error {
	p.begun.Store(true)
	if err := p.Check(ctx, u); err != nil {
		return err
	}
	if err := p.guard.CheckAddress(ctx, u); err != nil {
		return p.Explain(err)
	}
	p.mu.Lock()
	delete(p.failures, u.Hostname())
	p.mu.Unlock()
	repeatable := p.job.Kind != tasks.KindAgent
	err := p.admit(ctx, u, repeatable)
	if err == nil || repeatable && isLater(err) {
		return err
	}
	return p.Explain(err)
}

// TunnelMark is [guard.Guard.TunnelMark], which is the same for every task of a job.
func (p *Pass) TunnelMark(ctx context.Context, u *url.URL) http.Header {
	return p.guard.TunnelMark(ctx, u)
}

// A Proxy fences a browser for the tasks of one job, one at a time.
type Proxy struct {
	*guard.Proxy
	pass atomic.Pointer[Pass]
}

// StartProxy starts a Proxy for this task.
func (p *Pass) StartProxy(ctx context.Context) (_ *Proxy, err error) {
	proxy := &Proxy{}
	proxy.ReportTo(p)
	proxy.Proxy, err = p.guard.StartProxy(ctx, func(host string, err error) { proxy.pass.Load().noteFailure(host, err) })
	if err != nil {
		return nil, err
	}
	return proxy, nil
}

// ReportTo has what the proxy refuses or fails to reach from now on count for another task.
func (p *Proxy) ReportTo(pass *Pass) { p.pass.Store(pass) }

func (p *Pass) noteFailure(host string, err error) {
	_ = p.Explain(err) // for Denied
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.failures) < maxHosts {
		p.failures[host] = fetch.DialFailure(err)
	}
}

// ProxyFailure returns why the proxy has failed to reach host since the last
// navigation to it, if it has. The error is for Judge or Explain.
func (p *Pass) ProxyFailure(host string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[host]
}
