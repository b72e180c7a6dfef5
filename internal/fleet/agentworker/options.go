package agentworker

import (
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

func (t *task) sessionOptions(tb *tab) browserfleet.SessionOptions {
	opts := browserfleet.SessionOptions{
		Proxy: tb.proxy.URL(), Admit: tb.admit, DocumentHeaders: t.Access.TunnelMark,
		Timeout: time.Duration(t.Spec.NavTimeout), Conceal: &t.Keys.All, Interactive: t.approver != nil,
	}
	if opts.Interactive {
		opts.Vet, opts.Hold, opts.CutOff = t.approver.Vet, t.approver.Hold, tb.proxy.Close
	}
	if len(t.Spec.Headers) > 0 {
		opts.Headers = t.Access.Headers
	}
	opts.Fetched, opts.Cookies = t.fetchedState()
	return opts
}
