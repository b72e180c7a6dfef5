package agentworker

import (
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func (t *task) sessionOptions(tb *tab) browserfleet.SessionOptions {
	opts := browserfleet.SessionOptions{
		Proxy: tb.proxy.URL(), Admit: tb.admit, DocumentHeaders: t.Access.TunnelMark,
		Timeout: time.Duration(t.Spec.NavTimeout), Conceal: &t.Keys.All,
		Locale: t.Spec.Locale, Timezone: t.Spec.Timezone, KeepResponses: t.Spec.Wants(tasks.FormatResponses),
	}
	switch {
	case t.approver != nil:
		opts.Interactive, opts.Vet, opts.Hold, opts.CutOff = true, t.approver.Vet, t.approver.Hold, tb.proxy.Close
	case t.gate != nil:
		opts.Interactive, opts.Vet, opts.Hold, opts.CutOff = true, t.gate.Vet, t.gate.Hold, tb.proxy.Close
	}
	if t.Spec.Device == tasks.DeviceMobile {
		opts.Viewport = browserfleet.PhoneViewport()
	}
	if width, height, ok := t.Spec.ViewportSize(); ok {
		opts.Viewport.Width, opts.Viewport.Height = width, height
	}
	if len(t.Spec.Headers) > 0 {
		opts.Headers = t.Access.Headers
	}
	opts.Fetched, opts.Cookies = t.fetchedState()
	return opts
}
