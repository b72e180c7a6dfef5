package agentworker

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/trawlfleet/trawl/internal/agent"
	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/browser/memory"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// runAgent runs an agent: one look at the page as HTTP gave it, and the browser
// if that is not enough.
func (t *task) runAgent(ctx context.Context) error {
	if err := t.askToGoOn(ctx); err != nil {
		return err
	}
	request := flow.RequestOf(t.Spec, t.URL, time.Now())
	if t.Spec.Record {
		return t.record(ctx, flow.Begin(request, nil))
	}
	var known *flow.Flow
	if t.Spec.UsesFlows() && t.Spec.Render != tasks.RenderNever {
		var err error
		known, err = t.cfg.Flows.Find(ctx, request)
		if err != nil {
			t.Emit(tasks.Event{Type: tasks.EventError, Message: "Going on without a flow: " + err.Error()})
		}
	}
	if known == nil && t.cfg.Model != nil { // a browser would be opened in vain while the model is down
		if err := t.awaitModel(ctx, t.Spec.Model); err != nil {
			return err
		}
	}
	if t.Need == message.NeedModel && known == nil {
		if answered, err := t.tryReading(ctx); answered || err != nil {
			return err
		}
	}

	run := flow.Begin(request, known)
	err := t.act(ctx, run)
	t.Result.WouldSend = t.approver.WouldSend()
	if err != nil && t.Result.WouldSend == nil {
		return err
	}
	if learned := run.Learned(); learned != nil && t.Spec.UsesFlows() {
		// The work is done, and must not be reported as failed for this.
		if err := t.cfg.Flows.Save(ctx, learned); err != nil {
			t.Emit(tasks.Event{Type: tasks.EventError, Message: "The flow was not saved: " + err.Error()})
		}
	}
	return err
}

// record has a person do the job. The flow is what it is for, so the task fails unless that is saved.
func (t *task) record(ctx context.Context, run *flow.Run) error {
	if err := t.act(ctx, run); err != nil {
		return err
	}
	if err := t.cfg.Flows.Save(ctx, run.Learned()); err != nil {
		return tasks.Errorf(tasks.CodeNotRecorded, "the job was done, and its flow could not be saved: %v", err)
	}
	return nil
}

// tryReading answers from the page that the mapper fetched, if that can be enough.
// It is only where the model declares that the prompt needs no action.
func (t *task) tryReading(ctx context.Context) (answered bool, err error) {
	err = errors.New("the job asks for an action")
	if t.cfg.Model != nil && t.Spec.Verify == nil && len(t.Spec.Inputs)+len(t.Spec.Secrets) == 0 {
		err = t.readWhole(ctx)
		if err == nil {
			return true, nil
		}
		if code := tasks.AsError(err).Code; code != tasks.CodeNotFound && code != tasks.CodeSchemaMismatch && code != tasks.CodeTooLarge {
			return false, err
		}
	}
	if t.Spec.Render == tasks.RenderNever {
		return false, tasks.Errorf(tasks.CodeNeedsBrowser, "reading the page is not enough (%v), and render is never; set it to auto", err)
	}
	return false, nil
}

// readWhole reads the fetched page, or the rendered one if that has more. An agent's page has no recipe
// or probe, and so is never handed off.
func (t *task) readWhole(ctx context.Context) error {
	if t.Spec.Render == tasks.RenderNever {
		return t.Process(ctx, t.Page).Err
	}
	rendered, outcome := t.tryInBrowser(ctx)
	switch {
	case outcome.Kind != worker.Done:
		return outcome.Err
	case rendered == nil:
		return t.Process(ctx, t.Page).Err
	}
	return t.Read(ctx, t.rendered, rendered).Err
}

// act runs the agent in a browser.
func (t *task) act(ctx context.Context, run *flow.Run) error {
	t.Result.Partial = nil // which was said of the reading
	t.gate, t.approver = nil, t.newApprover(t.Spec)
	cfg := agent.Config{
		Job: t.Spec, Schema: t.schema, Start: t.Target(), StrongModel: t.cfg.StrongModel,
		KeepFile: t.KeepFile, ReadFile: t.cfg.Store.Files.Read, Flow: run,
		Keys: t.Keys, Approver: t.approver, TakeOver: t.takeOver, Denied: t.Access.Denied, Emit: t.Emit, Trace: t.Trace,
	}
	if t.cfg.Model != nil {
		cfg.Complete = t.complete
		cfg.TakesImages = func(model string) bool { return t.cfg.Model.TakesImages(cmp.Or(model, t.Spec.Model)) }
	}
	err := t.browse(ctx, func(session *browserfleet.Session) error {
		cfg.Browser = session
		session.OnDialog(func(d browserfleet.Dialog) bool { return t.approver.Confirm(ctx, d) })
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
		if err := t.Deliver(p); err != nil {
			return err
		}
		if err := t.keepResponses(ctx); err != nil {
			return err
		}
		return t.takePictures(ctx, session)
	})
	return t.approver.Conclude(ctx, explainBrowser(err))
}

// report adds to an agent's result what is known only at the end.
func (t *task) report(ctx context.Context, err error) {
	r := t.Result
	t.memory.WorkerBytes = memory.Bytes(context.WithoutCancel(ctx), os.Getpid())
	r.Memory = &t.memory
	if err != nil {
		r.Fail(cmp.Or(context.Cause(ctx), err))
	}
	t.Keys.All.Result(r) // before the report cuts its texts short
	r.Report = agent.Report(t.Spec.Prompt, r, t.Elapsed())
}
