package agentworker

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A job's first failure waits between these times for its other pages to show who is at fault.
const shortestLoneWait, longestLoneWait = time.Second, 20 * time.Second

// A knownGoodRequest is a request that the model has answered well.
type knownGoodRequest struct {
	request llm.Request
	isRight func(*llm.Reply) bool
}

// An attempt is one use of the model. If its reply was usable, it returns the request as a known good one.
type attempt func() (*knownGoodRequest, error)

// withWorkingModel runs try, and returns its error if that is the page's own. If
// the fault is the model's, it waits for the model and runs try again.
func (t *task) withWorkingModel(ctx context.Context, model string, try attempt) error {
	watch := t.watchOf(model)
	replies := watch.repliesTo(t.Spec.ID)
	for {
		if err := t.awaitUsableReplies(ctx, watch, replies); err != nil {
			return err
		}
		inOutage := replies.isDown()
		usable, err := try()
		if usable != nil {
			watch.markUsable()
			t.noteUsableReply(ctx, model, replies, usable)
		}
		if !isUnusableReply(err) {
			return err
		}

		failure := tasks.AsError(err)
		isPagesFault, err := t.diagnose(ctx, model, replies, failure)
		if err != nil {
			return err
		}
		// A model that has just recovered may have done so after this page's reply.
		if isPagesFault && !inOutage {
			return failure
		}
	}
}

// isUnusableReply reports whether the model was reached, and yet gave nothing that a task could use.
func isUnusableReply(err error) bool {
	failure, ok := errors.AsType[*tasks.Error](err)
	return ok && !failure.Outage && (failure.Code == tasks.CodeSchemaMismatch || failure.Code == tasks.CodeModel)
}

// diagnose finds out whether an unusable reply is the page's fault. If not, the
// task is to try again, once any outage that diagnose has recorded is over.
func (t *task) diagnose(ctx context.Context, model string, replies *replyWatch, failure *tasks.Error) (isPagesFault bool, err error) {
	hasFailedBefore := replies.suspect(t.ID)
	known := replies.latestKnownGood()
	isSound, err := t.answersRightly(ctx, model, known)
	if err != nil {
		return false, err
	}
	if isSound {
		t.noteUsableReply(ctx, model, replies, nil)
		return true, nil
	}

	// A weak model may fail the test page and still read others. So with no
	// known good request to go by, it takes a second page to make an outage.
	if known == nil {
		if hasFailedBefore && replies.isAlone() {
			return true, nil
		}
		if err := t.awaitOtherPages(ctx, replies); err != nil {
			return false, err
		}
		if !replies.failedFromTheStart() {
			// If it passes the test now, it was out of order and has recovered.
			hasRecovered, err := t.readsTestPage(ctx, model)
			return !hasRecovered, err
		}
	}

	name := t.cfg.Model.Model(model)
	hasChanged := replies.fail(&outage{
		code:   failure.Code,
		reason: fmt.Sprintf("the model %q gives no usable reply, even for a test page (%.300s)", name, failure.Message),
		advice: "Check LLM_MODEL and its server",
	})
	if hasChanged {
		t.cfg.Logger.WarnContext(ctx, "the model's replies are unusable; work that needs it waits", "model", name, "error", failure)
	}
	return false, nil
}

// noteUsableReply records that the model makes sense. usable may be nil.
func (t *task) noteUsableReply(ctx context.Context, model string, replies *replyWatch, usable *knownGoodRequest) {
	if replies.recover(usable) {
		t.cfg.Logger.InfoContext(ctx, "the model is back", "model", t.cfg.Model.Model(model))
	}
}

// awaitUsableReplies returns nil once the task may use the model. During an outage, a
// task that can start afresh is postponed, and what it has spent is kept for its return.
func (t *task) awaitUsableReplies(ctx context.Context, watch *modelWatch, replies *replyWatch) error {
	for {
		wait, err := replies.admit(t.ID, watch.outageTimeout(t.cfg.OutageTimeouts))
		if wait == 0 {
			return err
		}
		if !t.hasActed() {
			replies.saveUsage(t.ID, t.Result.Usage)
			return &message.RetryAfter{For: wait}
		}
		if err := t.waitInPlace(ctx, wait); err != nil {
			return err
		}
	}
}

// reclaimUsage adds what the task spent before it was postponed.
func (t *task) reclaimUsage() {
	if t.cfg.Model == nil || !t.Spec.NeedsModel() {
		return
	}
	t.Result.Usage.Add(t.watchOf(t.Spec.Model).repliesTo(t.Spec.ID).takeUsage(t.ID))
}

// awaitOtherPages waits, without a slot, until the model has read or failed
// another page of the job, or no other is left.
func (t *task) awaitOtherPages(ctx context.Context, replies *replyWatch) error {
	const interval = 200 * time.Millisecond
	defer stopwatch.Pause(ctx)()
	if replies.isAlone() && t.Spec.Kind != tasks.KindAgent { // waitInPlace releases an agent's slot
		if err := t.ReleaseSlot(ctx, func() {}); err != nil {
			return err
		}
	}
	for waited := time.Duration(0); waited < longestLoneWait && replies.isAlone(); waited += interval {
		if waited >= shortestLoneWait && t.isLastTask(ctx) {
			return nil
		}
		if err := t.waitInPlace(ctx, interval); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) isLastTask(ctx context.Context) bool {
	progress, err := t.cfg.Store.Jobs.Status(ctx, t.Spec.ID)
	return err == nil && progress.Open <= 1
}

// answersRightly puts requests to the model whose answers are known: the test
// page, and then the known good request, which may be nil.
func (t *task) answersRightly(ctx context.Context, model string, known *knownGoodRequest) (bool, error) {
	isRight, err := t.readsTestPage(ctx, model)
	if isRight || err != nil || known == nil {
		return isRight, err
	}
	reply, err := t.completeTest(ctx, known.request)
	if err != nil {
		return false, unlessWrongAnswer(err)
	}
	return known.isRight(reply), nil
}

var (
	//go:embed testpage.html
	testPage string
	//go:embed testpage.schema.json
	testSchema []byte
)

// readsTestPage reports whether the model can copy a random code from a tiny page.
func (t *task) readsTestPage(ctx context.Context, model string) (bool, error) {
	code := rand.Text()[:8]
	p, err := page.Parse(page.Rendered("https://probe.invalid/", http.StatusOK, strings.ReplaceAll(testPage, "{{code}}", code)))
	if err != nil {
		return false, err
	}
	schema, err := dataschema.Compile(testSchema)
	if err != nil {
		return false, err
	}

	// One call settles it, so the reader's rounds of repair get the same reply.
	var reply *llm.Reply
	askOnce := func(ctx context.Context, req llm.Request) (_ *llm.Reply, err error) {
		if reply == nil {
			req.Model = cmp.Or(req.Model, model)
			reply, err = t.completeTest(ctx, req)
		}
		return reply, err
	}
	answer, err := extract.Read(ctx, askOnce, p, extract.Question{Schema: schema})
	if err != nil {
		return false, unlessWrongAnswer(err)
	}
	var read struct{ Code string }
	return json.Unmarshal(answer.Data, &read) == nil && read.Code == code, nil
}

// unlessWrongAnswer returns nil for an error that only means that a test was failed.
func unlessWrongAnswer(err error) error {
	if isUnusableReply(err) || tasks.AsError(err).Code == tasks.CodeTooLarge {
		return nil
	}
	return err
}
