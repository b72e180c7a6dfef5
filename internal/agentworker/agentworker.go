// Package agentworker owns the stages of a task that need a model or a browser:
// reading a page, rendering one, and running an agent. It takes the cheapest
// way that works.
package agentworker

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/trawlfleet/trawl/internal/agent"
	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/polite"
	"github.com/trawlfleet/trawl/internal/queue"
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
	*queue.Work
	cfg    *Config
	pass   *polite.Pass
	schema *tasks.Schema
	memory tasks.Memory
}

func (w *Worker) handle(ctx context.Context, work *queue.Work) (err error) {
	if err := CheckModel(w.cfg.Model, work.Spec); err != nil {
		return err
	}
	t := &task{Work: work, cfg: &w.cfg}
	if t.pass, err = w.cfg.Gate.Pass(work.Spec, &work.Task); err != nil {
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
	case work.Need == queue.NeedBrowser:
		err = t.renderAndRead(ctx)
	default:
		err = t.readFetched(ctx)
	}
	t.finish(ctx, err)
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
	t.Found(p)
	return t.read(ctx, p)
}

// read puts p into the result, with the data that the job asks of it.
func (t *task) read(ctx context.Context, p *page.Page) error {
	t.Result.FinalURL, t.Result.Title = p.URL, p.Title
	if t.Spec.NeedsModel() {
		question := extract.Question{Prompt: t.Spec.Prompt, Schema: t.schema, MayAct: t.Spec.Kind == tasks.KindAgent}
		answer, err := extract.Read(ctx, t.complete, p, question)
		if err != nil {
			return err
		}
		t.Result.Data, t.Result.Evidence, t.Result.Ungrounded = answer.Data, answer.Evidence, answer.Ungrounded
	}
	return p.Fill(t.Result, t.Spec)
}

// pursue runs an agent: one look at the page as HTTP gave it, and the browser
// if that is not enough.
func (t *task) pursue(ctx context.Context) error {
	if t.Need == queue.NeedModel {
		err := t.readFetched(ctx)
		if err == nil {
			return nil
		}
		code := tasks.AsError(err).Code
		if code != tasks.CodeNotFound && code != tasks.CodeSchemaMismatch && code != tasks.CodeTooLarge {
			return err
		}
		if t.Spec.Render == tasks.RenderNever {
			return tasks.Errorf(tasks.CodeNeedsBrowser, "reading the page was not enough (%v), and render is never; set it to auto", err)
		}
	}
	return explainBrowser(t.browse(ctx, func(session *browserfleet.Session) error {
		cfg := agent.Config{Job: t.Spec, Schema: t.schema, Browser: session, Start: t.Target(), Complete: t.complete, Emit: t.Emit}
		if err := agent.Run(ctx, cfg, t.Result); err != nil || len(t.Spec.Formats) == 0 {
			return err
		}
		p, err := t.capture(ctx, session)
		if err != nil {
			return err
		}
		return p.Fill(t.Result, t.Spec)
	}))
}

// finish adds to the result what is known only at the end.
func (t *task) finish(ctx context.Context, err error) {
	r := t.Result
	r.Denied = t.pass.Denied()
	if r.Data != nil {
		r.Via = tasks.ViaModel
	}
	if t.Spec.Kind != tasks.KindAgent {
		return
	}
	t.memory.WorkerBytes = browserfleet.ResidentBytes(context.WithoutCancel(ctx), os.Getpid())
	r.Memory = &t.memory
	if err != nil {
		r.Fail(cmp.Or(context.Cause(ctx), err))
	}
	r.Report = agent.Report(t.Spec.Prompt, r, t.Elapsed())
}
