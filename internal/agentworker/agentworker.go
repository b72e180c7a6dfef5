// Package agentworker owns the stages of a task that need a model or a browser:
// reading a page, rendering one, and running an agent. It takes the cheapest
// way that works.
package agentworker

import (
	"context"
	"errors"
	"time"

	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/polite"
	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/internal/visit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Config describes an agent worker.
type Config struct {
	Queue    *queue.Queue
	Gate     *polite.Gate
	Browsers *browserfleet.Pool

	// Model is nil if none is configured. The worker then only renders.
	Model *llm.Client

	// Slots is the number of tasks run at once.
	Slots int

	// Grace is how long running tasks may go on once Run's context has ended.
	Grace time.Duration
}

// A Worker is the service.
type Worker struct{ cfg Config }

// New returns a Worker.
func New(cfg Config) *Worker { return &Worker{cfg} }

// Run works until ctx ends.
func (w *Worker) Run(ctx context.Context) error {
	return w.cfg.Queue.Serve(ctx, queue.ServeConfig{Role: queue.AgentWorker, Slots: w.cfg.Slots, Grace: w.cfg.Grace, Handler: w.handle})
}

// A task is one piece of work, with what its stages share.
type task struct {
	*visit.Visit
	cfg    *Config
	schema *tasks.Schema
	memory tasks.Memory
}

func (w *Worker) handle(ctx context.Context, work *queue.Work) (err error) {
	if err := CheckModel(w.cfg.Model, work.Spec); err != nil {
		return err
	}
	t := &task{cfg: &w.cfg}
	if t.Visit, err = visit.Begin(ctx, w.cfg.Gate, work); err != nil {
		return err
	}
	if t.schema, err = tasks.CompileSchema(work.Spec.Schema); err != nil {
		return err
	}
	if work.Page != nil {
		work.Result.HTTPStatus = work.Page.Status
	}

	switch {
	case work.Spec.Kind == tasks.KindAgent:
		err = t.pursue(ctx)
		defer t.report(ctx, err)
	case work.Need == queue.NeedBrowser:
		err = t.renderAndRead(ctx)
	default:
		err = t.readFetched(ctx)
	}
	r := t.Result
	if r.Denied = t.Pass.Denied(); r.Data != nil && r.Via == "" {
		r.Via = tasks.ViaModel
	}
	return err
}

// readFetched reads the page as HTTP gave it.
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
	return t.read(ctx, p)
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
	return t.read(ctx, p)
}

// read puts p into the result, with the data that the job asks of it.
func (t *task) read(ctx context.Context, p *page.Page) error {
	if !t.Spec.NeedsModel() {
		return t.Deliver(p)
	}
	recalled, err := t.Recall(ctx, p)
	if !recalled && err == nil {
		question := extract.Question{Prompt: t.Spec.Prompt, Schema: t.schema, MayAct: t.Spec.Kind == tasks.KindAgent}
		t.Result.Data, err = extract.Read(ctx, t.complete, p, question)
	}
	if err != nil {
		return err
	}
	return t.Deliver(p)
}
