// Package mapper owns the first stage of a task: one fetch over HTTP. It gives
// the result if that or a recipe is enough, and otherwise hands the page to an
// agent worker. It has no browser and no model key.
package mapper

import (
	"context"
	"log/slog"
	"net/url"
	"time"

	"github.com/trawlfleet/trawl/internal/browser/trials"
	"github.com/trawlfleet/trawl/internal/crawl/access"
	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/fleet/pipeline"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Config describes a mapper.
type Config struct {
	Store    *store.Store
	Policy   *access.Policy
	Recipes  *recipestore.Store
	Profiles *profile.Store
	Trials   *trials.Memory

	// Slots is the number of tasks run at once.
	Slots int

	// Grace is how long running tasks may go on once Run's context has ended.
	Grace time.Duration
	// Observer hears of each task. Default: none.
	Observer worker.Observer
	Logger   *slog.Logger
}

// A Mapper is the service.
type Mapper struct {
	cfg      Config
	pipeline *pipeline.Pipeline
}

// New returns a Mapper.
func New(cfg Config) *Mapper {
	return &Mapper{cfg, pipeline.New(cfg.Policy, cfg.Recipes, cfg.Profiles, cfg.Trials)}
}

// Run works until ctx ends.
func (m *Mapper) Run(ctx context.Context) error {
	return worker.Run(ctx, worker.Config{
		Store: m.cfg.Store, Role: message.Mapper, Handler: m.handle,
		Slots: m.cfg.Slots, Grace: m.cfg.Grace, Observer: m.cfg.Observer, Logger: m.cfg.Logger,
	})
}

// A task is the mapper's side of a [pipeline.Task].
type task struct {
	pipeline.Task
	lastHop *url.URL // the last URL that the page's redirects led to
}

func (m *Mapper) handle(ctx context.Context, w *worker.Work) worker.Outcome {
	return Handle(ctx, m.pipeline, w)
}

// Handle runs a mapper's stage of a task. An agent worker calls it for a site whose replies only a browser can read.
func Handle(ctx context.Context, pl *pipeline.Pipeline, w *worker.Work) worker.Outcome {
	if pipeline.StartsInBrowser(w.Spec) {
		return worker.HandOff(message.NeedBrowser, w.Target(), nil)
	}
	t := &task{Task: pipeline.Task{Work: w}}
	return pl.Run(ctx, &t.Task, t)
}

// Capabilities implements [pipeline.Worker].
func (t *task) Capabilities() pipeline.Capabilities {
	if t.Spec.ConvertsFiles() {
		return pipeline.Capabilities{HandsOffModelWork: true} // so a meta refresh is not followed
	}
	return pipeline.Capabilities{Fetch: t.fetch, HandsOffModelWork: true}
}

// RunStage implements [pipeline.Worker].
func (t *task) RunStage(ctx context.Context) worker.Outcome {
	switch t.Need {
	case message.NeedSitemap:
		return worker.OutcomeOf(t.readSitemap(ctx))
	case message.NeedListing:
		return worker.OutcomeOf(t.list(ctx))
	case message.NeedReading, message.NeedComparing:
		return t.Process(ctx, t.Page)
	default:
		t.EnterTier(tasks.TierHTTP)
		if t.Spec.ConvertsFiles() {
			return t.convert(ctx)
		}
		return t.fetch(ctx, t.Target(), nil)
	}
}

// list gives a result for a page without fetching it.
func (t *task) list(ctx context.Context) error {
	u, err := weburl.Parse(t.URL)
	if err != nil {
		return err
	}
	if _, err := t.Access.Permit(ctx, u); err != nil {
		return err
	}
	return t.Select(t.URL, "")
}
