package agentworker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/access"
	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A page that has settled and still looks like a shell may be waiting on a timer.
const (
	shellTimeout = 3 * time.Second
	shellPoll    = 250 * time.Millisecond
)

// renderAndRead takes the task's page through a browser to its outcome.
func (t *task) renderAndRead(ctx context.Context) worker.Outcome {
	render := t.render
	if t.Page != nil && t.Page.IsOnTrial {
		render, t.Page.IsOnTrial = t.tryInBrowser, false
	}
	p, outcome := render(ctx)
	src := t.rendered
	switch {
	case outcome.Kind == worker.HandedOff:
		return outcome
	case outcome.Err != nil:
		return t.failInBrowser(outcome.Err)
	case p == nil:
		src, outcome = t.Page, t.Process(ctx, t.Page)
	default:
		outcome = t.Accept(ctx, src, p)
		if outcome.Kind == worker.Done {
			outcome = t.Read(ctx, src, p)
		}
	}
	if outcome.Kind == worker.Postponed {
		// A hand-off keeps the page, so that each try need not render it again.
		return worker.HandOff(message.NeedModel, src.URL, src)
	}
	return outcome
}

// failInBrowser returns the outcome of a page that could not be rendered. A task that has written cannot wait and try again.
func (t *task) failInBrowser(err error) worker.Outcome {
	t.rendered = nil
	if t.Committed() && errors.As(err, new(*message.RetryAfter)) {
		err = tasks.Errorf(tasks.CodeNetwork, "the page did not load in full after a write, which another try would repeat")
	}
	return worker.OutcomeOf(explainBrowser(err))
}

// render returns the task's page as a visitor would see it in the end, and puts into the result
// what only a browser can give. The outcome is Done if the page is to be read.
func (t *task) render(ctx context.Context) (p *page.Page, outcome worker.Outcome) {
	visit := func(session *browserfleet.Session) (err error) {
		p, err = t.awaitContent(ctx, session)
		if err != nil {
			return err
		}
		p, err = t.showAll(ctx, p)
		return err
	}
	t.gate = t.newGate()
	err := t.browse(ctx, visit)
	// Rendering does nothing to a site, so unlike an agent's work it can be repeated.
	if errors.Is(err, browserfleet.ErrCrashed) && !t.Committed() {
		t.gate, t.Result.Steps, t.Result.Files = t.newGate(), nil, nil
		err = t.browse(ctx, visit)
	}
	if load, ok := failedLoad(ctx, err); ok {
		err = t.Access.JudgeLoad(ctx, load.resources, tasks.AsError(explainBrowser(load.error)))
	}
	if err != nil {
		return nil, worker.OutcomeOf(err)
	}
	// A script may have gone to a page that the crawl has already. Where an action leads is part of this page.
	if t.IsAtOtherPage(p.URL) && len(t.Spec.Actions) == 0 {
		return nil, worker.HandOff(message.NeedReading, p.URL, t.rendered)
	}
	return p, worker.Outcome{Kind: worker.Done}
}

// awaitContent returns the page once it is more than a shell, or has had its time.
func (t *task) awaitContent(ctx context.Context, session *browserfleet.Session) (*page.Page, error) {
	if err := t.clearView(ctx); err != nil {
		return nil, err
	}
	for began := time.Now(); ; {
		src, err := t.capture(ctx, session)
		if err != nil {
			return nil, err
		}
		if err := t.Access.Judge(ctx, src, nil); err != nil {
			return nil, err
		}
		if err := t.CheckSession(src); err != nil {
			return nil, err
		}
		if err := t.CheckStatus(src.Status); err != nil {
			return nil, err
		}
		p, err := page.Parse(src)
		if err != nil {
			return nil, err
		}
		t.rendered = src
		render := access.Render{URL: p.URL, Resources: session.Resources(), IsEmpty: t.isStillShell(p)}
		if !render.IsEmpty || !t.mayYetFill(render, time.Since(began)) {
			return p, t.Access.JudgeRender(ctx, render)
		}
		if err := stopwatch.Sleep(ctx, shellPoll); err != nil {
			return nil, err
		}
	}
}

// isStillShell reports whether a rendered page lacks its content. One that may
// be a shell counts if its scripts have not changed the text that HTTP got.
func (t *task) isStillShell(rendered *page.Page) bool {
	if rendered.IsShell() {
		return true
	}
	if t.Page == nil || !rendered.MayBeShell() {
		return false
	}
	fetched, err := page.Parse(t.Page)
	if err != nil {
		return false
	}
	defer fetched.Release()
	return fetched.Text(false) == rendered.Text(false)
}

// mayYetFill reports whether a shell is worth more waiting. A request that it has open gets nav_timeout.
func (t *task) mayYetFill(shell access.Render, waited time.Duration) bool {
	limit := time.Duration(t.Spec.NavTimeout)
	isAwaited := func(r browserfleet.Resource) bool { return r.Open && r.Unanswered < limit }
	return waited < shellTimeout || waited < limit && slices.ContainsFunc(shell.Resources, isAwaited)
}

// timerTimeout is how long a page that has settled is watched for a value that a timer adds.
const timerTimeout = 2 * time.Second

// renderUntilNewWords renders a page until it has words that it lacked as it was fetched, or has had its time.
func (t *task) renderUntilNewWords(ctx context.Context, fetched *page.Page) (rendered *page.Page, grew bool, err error) {
	plain := extract.Readable(fetched)
	t.gate = t.newGate()
	err = t.browse(ctx, func(session *browserfleet.Session) error {
		for deadline := time.Now().Add(timerTimeout); ; {
			src, err := t.capture(ctx, session)
			if err != nil {
				return err
			}
			rendered, err = page.Parse(src)
			if err != nil {
				return err
			}
			grew = hasNewWords(extract.Readable(rendered), plain)
			if grew || time.Now().After(deadline) {
				t.rendered = src
				break
			}
			if err := stopwatch.Sleep(ctx, shellPoll); err != nil {
				return err
			}
		}
		err := t.Access.CheckResources(ctx, access.Render{URL: rendered.URL, Resources: session.Resources()})
		if err == nil && grew {
			rendered, err = t.showAll(ctx, rendered)
		}
		return err
	})
	if load, ok := failedLoad(ctx, err); ok {
		err = cmp.Or(t.Access.CheckLoad(ctx, load.resources), err)
	}
	return rendered, grew && err == nil, err
}

// hasNewWords spares the model a page to which scripts have added nothing.
func hasNewWords(after, before string) bool {
	known := map[string]bool{}
	for word := range strings.FieldsSeq(before) {
		known[word] = true
	}
	for word := range strings.FieldsSeq(after) {
		if !known[word] {
			return true
		}
	}
	return false
}
