// Package mapper owns the first stage of a task: one fetch over HTTP. It gives
// the result if that is enough, and otherwise hands the page to an agent
// worker. It has no browser and no model key.
package mapper

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/trawlfleet/trawl/internal/fetch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/polite"
	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Config describes a mapper.
type Config struct {
	Queue *queue.Queue
	Gate  *polite.Gate

	// Slots is the number of tasks run at once.
	Slots int

	// Grace is how long running tasks may go on once Run's context has ended.
	Grace time.Duration
}

// A Mapper is the service.
type Mapper struct {
	cfg     Config
	fetcher *fetch.Fetcher
}

// New returns a Mapper.
func New(cfg Config) *Mapper {
	return &Mapper{cfg: cfg, fetcher: fetch.New(cfg.Gate.Guard.DialContext)}
}

// Run works until ctx ends.
func (m *Mapper) Run(ctx context.Context) error {
	defer m.fetcher.Close()
	return m.cfg.Queue.Serve(ctx, queue.ServeConfig{Role: queue.Mapper, Slots: m.cfg.Slots, Grace: m.cfg.Grace, Handler: m.handle})
}

func (m *Mapper) handle(ctx context.Context, w *queue.Work) error {
	w.Begin(tasks.TierHTTP)
	src, err := m.fetch(ctx, w)
	if errors.Is(err, errHandedBack) {
		return nil
	}
	if src != nil {
		w.Result.FinalURL, w.Result.HTTPStatus = src.URL, src.Status
	}
	if err != nil {
		return err
	}

	mayRender := w.Spec.Render != tasks.RenderNever
	isLogin := src.Status == http.StatusUnauthorized || src.Status == http.StatusForbidden
	if isLogin && mayRender && w.Spec.Kind == tasks.KindAgent {
		w.HandOff(queue.NeedBrowser, src.URL, src)
		return nil
	}
	if err := page.CheckStatus(src.Status); err != nil {
		return err
	}

	p, err := page.Parse(src)
	if err != nil {
		return err
	}
	w.Found(p)
	switch {
	case mayRender && w.Spec.Kind != tasks.KindAgent && p.IsShell():
		w.HandOff(queue.NeedBrowser, src.URL, src)
	case w.Spec.NeedsModel():
		w.HandOff(queue.NeedModel, src.URL, src)
	default:
		return p.Fill(w.Result, w.Spec)
	}
	return nil
}

var errHandedBack = errors.New("the redirect is for the dispatcher to follow")

func (m *Mapper) fetch(ctx context.Context, w *queue.Work) (*page.Source, error) {
	pass, err := m.cfg.Gate.Pass(w.Spec, &w.Task)
	if err != nil {
		return nil, err
	}
	src, err := m.fetcher.Get(ctx, fetch.Request{
		URL:      w.Target(),
		Patience: time.Duration(w.Spec.NavTimeout),
		Admit: func(ctx context.Context, hop fetch.Hop) error {
			if !mayBeKnown(w, hop) {
				return pass.Admit(ctx, hop.URL)
			}
			if err := pass.Check(ctx, hop.URL); err != nil {
				return err
			}
			w.HandOff(queue.NeedFetch, hop.URL.String(), nil)
			return errHandedBack
		},
	})
	if err != nil && !errors.Is(err, errHandedBack) {
		err = pass.Explain(err)
	}
	w.Result.Denied = pass.Denied()
	return src, err
}

// mayBeKnown reports whether a redirect leads to a page that the crawl may have
// already, which only the dispatcher can tell. A redirect that depends on a
// cookie, that leads back, or that ends a long chain is followed here instead.
func mayBeKnown(w *queue.Work, hop fetch.Hop) bool {
	const maxHandBacks = 3
	return w.Spec.Kind.FollowsLinks() && w.Depth > 0 && w.Stage < maxHandBacks &&
		hop.Redirects == 1 && !hop.Stateful && w.Spec.TaskID(hop.URL) != w.ID
}
