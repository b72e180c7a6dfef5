// Package agentworker owns the stages of a task that need a model or a browser:
// reading a page, rendering one, and running an agent. It takes the cheapest
// way that works.
package agentworker

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/crawl/polite"
	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/fleet/pipeline"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Config describes an agent worker.
type Config struct {
	Store    *store.Store
	Policy   *polite.Policy
	Browsers *browserfleet.Pool
	Recipes  *recipestore.Library
	Flows    *flow.Store
	Profiles *profile.Store

	// Allowances has the kinds of request that need no approval.
	Allowances *approval.Allowances

	// Model is nil if none is configured. The worker then only renders, applies recipes and replays flows.
	Model *llm.Client
	// StrongModel takes over from an agent that is going in circles. Default: none.
	StrongModel string

	// MinApprove binds a job that was accepted under a lower floor too. Default: none.
	MinApprove tasks.Approve
	// OutageTimeouts is for an outage of the model. Default: none.
	OutageTimeouts OutageTimeouts

	// Slots is the number of tasks run at once.
	Slots int

	// MaxWaiting is how many more may wait for a person, without a slot.
	MaxWaiting int
	// Unattended is set where nobody could answer, so that no task waits.
	Unattended bool
	// OffersWindows is set where a person sits at this machine, and may take a page over.
	OffersWindows bool

	// Grace is how long running tasks may go on once Run's context has ended.
	Grace time.Duration
	// Observer hears of each task. Default: none.
	Observer worker.Observer

	Logger *slog.Logger
}

// A Worker is the service.
type Worker struct {
	cfg    Config
	probed *lru.Cache[section, recipe.Render]
	models *lru.Cache[string, *modelWatch]
	tabs   tabPool
}

// New returns a Worker.
func New(cfg Config) *Worker {
	const maxSections, maxModels = 10_000, 1000
	probed, _ := lru.New[section, recipe.Render](maxSections) // it fails only for a size below 1
	models, _ := lru.New[string, *modelWatch](maxModels)
	return &Worker{cfg: cfg, probed: probed, models: models}
}

// Run works until ctx ends.
func (w *Worker) Run(ctx context.Context) error {
	defer w.tabs.close()
	return worker.Run(ctx, worker.Config{
		Store: w.cfg.Store, Role: message.AgentWorker, Handler: w.handle,
		Slots: w.cfg.Slots, MaxWaiting: w.cfg.MaxWaiting, Grace: w.cfg.Grace, Observer: w.cfg.Observer, Logger: w.cfg.Logger,
	})
}

// A task is one piece of work, with what its stages share.
type task struct {
	*pipeline.Visit
	cfg    *Config
	schema *dataschema.Schema
	memory tasks.Memory
	probed *lru.Cache[section, recipe.Render]
	models *lru.Cache[string, *modelWatch]
	tabs   *tabPool

	page     *page.Page   // that the result is made from
	rendered *page.Source // the same, if this stage has rendered it
	taught   bool

	gate    *approval.Approver // of an agent
	session *browserfleet.Session
}

func (w *Worker) handle(ctx context.Context, work *worker.Work) (err error) {
	if err := w.canRun(ctx, work); err != nil {
		return err
	}
	work.Spec = work.Spec.RaisedTo(w.cfg.MinApprove)
	t := &task{cfg: &w.cfg, probed: w.probed, models: w.models, tabs: &w.tabs}
	t.Visit, err = pipeline.Begin(ctx, w.cfg.Policy, work)
	if err != nil {
		return err
	}
	ctx, giveBack, err := t.AcquireProfile(ctx, w.cfg.Profiles)
	if err != nil {
		return err
	}
	defer giveBack(&err)
	t.schema, err = dataschema.Compile(work.Spec.Schema)
	if err != nil {
		return err
	}
	if work.Page != nil {
		work.Result.HTTPStatus = work.Page.Status
	}

	switch {
	case work.Spec.Kind == tasks.KindAgent:
		err = t.runAgent(ctx)
		defer func() { t.report(ctx, err) }()
	case work.Need == message.NeedBrowser:
		err = t.renderAndRead(ctx)
	default:
		err = t.readFetched(ctx)
	}
	t.reclaimUsage(err)
	r := t.Result
	denied := append(t.Pass.Denied(), r.Denied...)
	slices.Sort(denied)
	r.Denied = slices.Compact(denied)
	if r.Data != nil && r.Via == "" {
		r.Via = tasks.ViaModel
	}
	if errors.Is(err, errHandedOn) {
		return nil
	}
	return t.Settle(ctx, err)
}

// canRun lets a worker without a model go on with a job that has a flow or any recipe.
func (w *Worker) canRun(ctx context.Context, work *worker.Work) error {
	err := CheckModel(w.cfg.Model, work.Spec)
	if w.cfg.Model == nil && w.cfg.Flows.Has(ctx, work.Spec, work.URL) {
		return nil
	}
	if err == nil || w.cfg.Model != nil || !work.Spec.UsesRecipes() {
		return err
	}
	if book, _ := w.cfg.Recipes.Book(ctx, recipestore.SubjectOf(work.Spec, work.Target())); book != nil && recipestore.HasRecipe(book) {
		return nil
	}
	if elsewhere, _ := w.cfg.Recipes.CanRead(ctx, work.Spec, nil); elsewhere {
		return nil
	}
	return err
}

// readFetched reads the page that came with the task.
func (t *task) readFetched(ctx context.Context) error {
	if t.Page == nil {
		return errors.New("the page that the mapper fetched is missing from the log")
	}
	p, err := page.Parse(t.Page)
	if err != nil {
		return err
	}
	if err := t.Select(p.URL, p.Title); err != nil {
		return err
	}
	err = t.read(ctx, p)
	if errors.Is(err, errWantsRendering) {
		t.HandOff(message.NeedBrowser, p.URL, t.Page)
		return nil
	}
	return err
}

func (t *task) renderAndRead(ctx context.Context) error {
	p, err := t.render(ctx)
	// Rendering does nothing to a site, so unlike an agent's work it can be repeated.
	if errors.Is(err, browserfleet.ErrCrashed) {
		p, err = t.render(ctx)
	}
	if err != nil {
		return explainBrowser(err)
	}
	t.Page = t.rendered // which may be kept, if a recipe reads it
	return t.putOffCheaply(t.read(ctx, p))
}

// read puts p into the result, with the data that the job asks of it.
func (t *task) read(ctx context.Context, p *page.Page) error {
	t.page = p
	if t.Spec.NeedsModel() {
		recalled, err := t.Recall(ctx, p)
		if !recalled && err == nil {
			err = t.extract(ctx, p)
		}
		if err != nil {
			return err
		}
	}
	return t.Deliver(t.page)
}
