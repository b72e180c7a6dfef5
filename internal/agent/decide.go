package agent

import (
	"cmp"
	"context"
	"sync"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// failuresBeforeScreenshot is how many steps must fail in a row before vision auto adds a screenshot.
const failuresBeforeScreenshot = 2

// A turn is one decision. A flow has made it if move is set, a person is needed if humanStep is, and otherwise the model has replied.
type turn struct {
	reply llm.Reply
	// index says which of the reply's calls this turn makes.
	index     int
	move      *flow.Move
	humanStep *humanStep
	// repeated is set if move is a further round of a flow's step.
	repeated bool
	seen     observation
}

func (t turn) call() llm.ToolCall { return t.reply.Calls[t.index] }

// decide takes the next turn. blocker is nil unless the page needs a person.
func (r *run) decide(ctx context.Context, blocker *humanStep) (t turn, err error) {
	if next, err := r.nextOfReply(ctx, blocker); next != nil || err != nil {
		return *cmp.Or(next, &turn{}), err
	}
	r.hasScreenshot = false
	r.consecutiveHumanSteps++
	if blocker != nil {
		t.humanStep = blocker
	} else {
		r.consecutiveHumanSteps = 0
		t.move, err = r.awaitMove(ctx)
		t.repeated = t.move != nil && r.Flow.IsRepeating()
	}
	switch {
	case err != nil:
	case t.move != nil || t.humanStep != nil:
		t.seen = observation{Describe(r.page), r.screenshot(ctx)}
	case r.Complete == nil:
		err = tasks.Errorf(tasks.CodeNoFlow, "%s, and no model is configured to take over; "+
			"set LLM_API_KEY, or LLM_BASE_URL for a local server", r.Flow.Obstacle())
	default:
		t, err = r.askModel(ctx)
	}
	r.Approver.Show(t.seen.screenshot)
	return t, err
}

// askModel has the model decide.
func (r *run) askModel(ctx context.Context) (t turn, err error) {
	var image []byte
	var screenshot sync.WaitGroup
	wantsImage := r.Job.Vision == tasks.VisionAlways ||
		r.Job.Vision == tasks.VisionAuto && r.consecutiveFailures >= failuresBeforeScreenshot
	r.hasScreenshot = wantsImage && r.TakesImages(r.model)
	if r.hasScreenshot {
		image, err = r.Browser.MarkedScreenshot(ctx, r.page, *r.Job.ScreenshotQuality)
		if err != nil {
			return t, err
		}
		t.seen.screenshot = image
	} else {
		screenshot.Go(func() { t.seen.screenshot = r.screenshot(ctx) }) // while the model thinks
	}
	description := r.Keys.All.Text(describe(r.page, r.shown, r.pendingNotices))
	request := llm.Request{
		Model:    r.model,
		Messages: r.history.nextMessages(r.Keys.All.Text(r.page.URL), r.handOverNote(), description, image),
	}
	r.shown, r.pendingNotices = r.page, nil
	for _, t := range r.tools() {
		request.Tools = append(request.Tools, t.definition())
	}
	reply, err := r.Complete(ctx, request)
	screenshot.Wait()
	if err != nil {
		return t, err
	}
	if reply.Refusal != "" {
		return t, tasks.Errorf(tasks.CodeModel, "the model declined: %s", reply.Refusal)
	}
	r.updateFlowsView(ctx)
	r.hasScreenshot = r.hasScreenshot && r.TakesImages(r.model) // the endpoint may have refused the picture
	t.reply, t.seen.text = *reply, description
	return t, nil
}
