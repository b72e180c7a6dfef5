package agentworker

import (
	"cmp"
	"context"
	"os"

	"github.com/trawlfleet/trawl/internal/agent"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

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
		src, err := t.capture(ctx, session)
		if err != nil {
			return err
		}
		p, err := page.Parse(src)
		if err != nil {
			return err
		}
		return cmp.Or(t.Deliver(p), t.takePictures(ctx, session))
	}))
}

// report adds to an agent's result what is known only at the end.
func (t *task) report(ctx context.Context, err error) {
	r := t.Result
	t.memory.WorkerBytes = browserfleet.ResidentBytes(context.WithoutCancel(ctx), os.Getpid())
	r.Memory = &t.memory
	if err != nil {
		r.Fail(cmp.Or(context.Cause(ctx), err))
	}
	r.Report = agent.Report(t.Spec.Prompt, r, t.Elapsed())
}
