package polite

import (
	"context"
	"net/url"

	"github.com/trawlfleet/trawl/internal/fetch"
	"github.com/trawlfleet/trawl/pkg/guard"
)

// AdmitNavigation is Admit for a browser, whose task is never put off from
// here on. It also checks the host's addresses, so that a refusal leaves the
// browser where it is and not on an error page. The proxy checks them again.
func (p *Pass) AdmitNavigation(ctx context.Context, u *url.URL) error {
	p.begun.Store(true)
	if err := p.Check(ctx, u); err != nil {
		return err
	}
	if _, err := p.guard.Resolve(ctx, u.Hostname()); err != nil {
		return p.Explain(err)
	}
	p.mu.Lock()
	delete(p.failures, u.Hostname())
	p.mu.Unlock()
	if err := p.Admit(ctx, u); err != nil {
		return p.Explain(err)
	}
	return nil
}

// StartProxy starts the proxy that fences a browser for this task.
func (p *Pass) StartProxy(ctx context.Context) (*guard.Proxy, error) {
	return p.guard.StartProxy(ctx, func(host string, err error) {
		_ = p.Explain(err) // for Denied
		p.mu.Lock()
		defer p.mu.Unlock()
		if len(p.failures) < maxHosts {
			p.failures[host] = fetch.DialFailure(err)
		}
	})
}

// ProxyFailure returns why the proxy has failed to reach host since the last
// navigation to it, if it has. The error is for Judge or Explain.
func (p *Pass) ProxyFailure(host string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[host]
}
