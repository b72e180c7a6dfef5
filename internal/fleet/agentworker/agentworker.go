// Package agentworker owns the stages of a task that need a model or a browser. It gives
// the pipeline a model and rendered pages, runs agents, and waits out the model's outages.
package agentworker

import (
	"context"
	"log/slog"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/browser/trials"
	"github.com/trawlfleet/trawl/internal/crawl/access"
	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/fleet/mapper"
	"github.com/trawlfleet/trawl/internal/fleet/pipeline"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/lrumap"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Config describes an agent worker.
type Config struct {
	Store    *store.Store
	Policy   *access.Policy
	Browsers *browserfleet.Pool
	Recipes  *recipestore.Store
	Flows    *flow.Store
	Profiles *profile.Store
	Trials   *trials.Memory

	// Allowances has the kinds of request that need no approval.
	Allowances *approval.Allowances

	// Model is nil if none is configured. The worker then only renders, applies recipes and replays flows.
	Model *llm.Client
	// StrongModel takes over from an agent that is going in circles. Default: none.
	StrongModel string

	// MinApprove binds a job that was accepted under a lower floor too. Default: none.
	MinApprove tasks.Approve
	// AllowScripts lets a job's actions run its own JavaScript in pages.
	AllowScripts bool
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
	cfg      Config
	pipeline *pipeline.Pipeline
	models   lrumap.Map[string, *modelWatch]
	tabs     tabPool
}

// New returns a Worker.
func New(cfg Config) *Worker {
	const maxModels = 1000
	models := lrumap.New[string, *modelWatch](maxModels)
	pl := pipeline.New(cfg.Policy, cfg.Recipes, cfg.Profiles, cfg.Trials)
	pl.FetchVia(cfg.Browsers)
	return &Worker{cfg: cfg, pipeline: pl, models: models}
}

// Run works until ctx ends.
func (w *Worker) Run(ctx context.Context) error {
	defer w.tabs.close()
	return worker.Run(ctx, worker.Config{
		Store: w.cfg.Store, Role: message.AgentWorker, Handler: w.handle,
		Slots: w.cfg.Slots, MaxWaiting: w.cfg.MaxWaiting, Grace: w.cfg.Grace, Observer: w.cfg.Observer, Logger: w.cfg.Logger,
	})
}

// A task is the agent worker's side of a [pipeline.Task].
type task struct {
	pipeline.Task
	cfg    *Config
	models lrumap.Map[string, *modelWatch]
	tabs   *tabPool

	schema   *dataschema.Schema
	session  *browserfleet.Session
	rendered *page.Source // the page as this stage has rendered it

	// These are for a page that is read in a browser.
	gate         *gate // nil unless the page's writes may need approval or a record
	hasExpanded  bool
	hasInnerText bool // it has text from a shadow root or a frame
	unreadFrames int

	// These are for an agent.
	hasAgentRun bool
	approver    *approval.Approver
	memory      tasks.Memory
}

func (w *Worker) handle(ctx context.Context, work *worker.Work) worker.Outcome {
	if work.Need.Role() == message.Mapper {
		return mapper.Handle(ctx, w.pipeline, work)
	}
	if err := w.canRun(ctx, work); err != nil {
		return worker.OutcomeOf(err)
	}
	work.Spec = work.Spec.RaisedTo(w.cfg.MinApprove)
	t := &task{Task: pipeline.Task{Work: work}, cfg: &w.cfg, models: w.models, tabs: &w.tabs}
	outcome := w.pipeline.Run(ctx, &t.Task, t)
	if t.hasAgentRun {
		t.report(ctx, outcome.Err)
	}
	return outcome
}

// Capabilities implements [pipeline.Worker].
func (t *task) Capabilities() pipeline.Capabilities {
	if t.cfg.Model == nil {
		return pipeline.Capabilities{}
	}
	return pipeline.Capabilities{AskModel: t.readPage, Summarize: t.summarize, Render: t.renderUntilNewWords}
}

// RunStage implements [pipeline.Worker].
func (t *task) RunStage(ctx context.Context) (outcome worker.Outcome) {
	var err error
	t.schema, err = dataschema.Compile(t.Spec.Schema)
	switch {
	case err != nil:
		return worker.OutcomeOf(err)
	case t.Spec.Kind == tasks.KindAgent:
		t.hasAgentRun = true
		outcome = worker.OutcomeOf(t.runAgent(ctx))
	case t.Need == message.NeedBrowser:
		outcome = t.renderAndRead(ctx)
	default:
		outcome = t.Process(ctx, t.Page)
	}
	if err := t.archiveRendering(ctx, outcome); err != nil {
		outcome = worker.OutcomeOf(err)
	}
	if outcome.EndsTask() {
		t.reclaimUsage()
	}
	if t.Result.Data != nil && t.Result.Via == "" {
		t.Result.Via = tasks.ViaModel
	}
	return outcome
}

// canRun lets a worker without a model go on with a job that has a flow or any recipe.
func (w *Worker) canRun(ctx context.Context, work *worker.Work) error {
	if err := work.Spec.CheckScripts(w.cfg.AllowScripts); err != nil {
		return err
	}
	err := CheckModel(w.cfg.Model, work.Spec)
	if w.cfg.Model == nil && w.cfg.Flows.Has(ctx, work.Spec, work.URL) {
		return nil
	}
	if err == nil || w.cfg.Model != nil || !work.Spec.UsesRecipes() || work.Spec.Wants(tasks.FormatSummary) {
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
