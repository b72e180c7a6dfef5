// Package agent owns the loop in which a model observes a page, decides on one
// action, and has it carried out. It knows no queue.
//
// The model only ever proposes, and so does a flow that is replayed in its
// place. What may be done is settled by the checks on each tool's arguments, by the
// gate and by the fence around the browser, and a refusal goes back as the action's outcome.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// failuresBeforeLooking is how many steps must fail in a row before vision auto adds a screenshot.
const failuresBeforeLooking = 2

// Config describes a run.
type Config struct {
	// Job is a resolved job of kind agent, and Schema its compiled schema.
	Job    *tasks.Job
	Schema *dataschema.Schema

	// Browser is an interactive session that has the page at the URL Start open.
	Browser Browser
	Start   string

	// Complete calls the model, which is the job's unless the request names
	// another. Its error ends the run. It is nil if there is no model.
	Complete llm.CompleteFunc
	// TakesImages reports whether a model, named in the same way, is worth a screenshot.
	TakesImages func(model string) bool
	// StrongModel takes over a run that is going in circles. Default: none.
	StrongModel string

	// KeepFile stores a download and adds it to the result. ReadFile returns
	// the content of a download or an input.
	KeepFile func(ctx context.Context, name string, data []byte) error
	ReadFile func(context.Context, tasks.File) ([]byte, error)

	// Flow replays what an earlier run did, if there was one, and records this one.
	Flow *flow.Run

	// Keys has the job's secrets, and is told what is typed into password fields.
	Keys *secret.Keyring
	// Approver is the one that Browser asks before it acts.
	Approver *approval.Approver
	// TakeOver leaves the page to the person whose answer has asked for it, until they hand it back.
	TakeOver func(context.Context, *tasks.Ask, *tasks.Answer) error
	// Denied returns the hosts that the fence has refused so far.
	Denied func() []string

	// Emit hears of each step as it begins and as it ends. Trace stores one, in
	// the place of any with its number.
	Emit  func(tasks.Event)
	Trace func(context.Context, *tasks.TraceStep) error
}

type run struct {
	Config
	result  *tasks.Result
	history *history
	loops   loopDetector
	sources sources
	clock   pageClock
	trail   []*tasks.TraceStep

	typedOpenly, usedSecrets, refusedHosts []string
	// passwordSecrets names the secrets that have gone into a password field.
	passwordSecrets []string

	page     *browserfleet.Snapshot // the one that the next action is decided on
	url      string                 // its own, in which nothing is masked
	shown    *browserfleet.Snapshot // the one that the model last saw
	notices  []string               // that it has yet to see
	model    string                 // "" for the job's
	sighted  bool                   // the model has a screenshot of the page
	failures int                    // of steps, in a row
	repairs  int
	refusals int // pages in a row that the site has refused
	wallAsks int // steps in a row that have gone to a person
	failedAt int // the last step in which one of the page's requests got a 5xx
	readFile bool
	helped   bool // a person has done or said something that no flow could repeat

	downloading, heldForDownload bool // a file is on its way; done has been refused for one

	// wrote is set once the current step has sent a request that may change something.
	wrote bool
	// sensitive is set once it has needed approval, and denial if a person has refused that.
	sensitive bool
	denial    error
	// toldObstacle is the last reason that the model was given for a flow's stop.
	toldObstacle string
	// toldOfGuesses is set once done has been refused for values that nothing shows.
	toldOfGuesses bool
	// firstGuesses has those values, by pointer.
	firstGuesses map[string]json.RawMessage
	// spareSteps do not count towards max_steps. They are the further rounds of a
	// flow's step, and the model's second chance at its guesses.
	spareSteps int
}

// A turn is one decision. A flow has made it if move is set, a person is needed if humanStep is, and otherwise the model has replied.
type turn struct {
	reply     llm.Reply
	move      *flow.Move
	humanStep *humanStep
	// repeated is set if move is a further round of a flow's step.
	repeated bool
	seen     sight
}

// Run pursues the job's prompt. It records its steps, the last page and the
// answer in result as it goes, so they are there however it ends.
func Run(ctx context.Context, cfg Config, result *tasks.Result) error {
	r := &run{Config: cfg, result: result, history: newHistory(cfg.Job, cfg.Keys)}
	result.Rejected = nil // of a try at reading the page without a browser
	if err := cmp.Or(r.collect(ctx, &tasks.Step{}), r.arrive(ctx)); err != nil {
		return err
	}
	for number := 1; ; number++ {
		wall, err := r.checkBlockers(ctx)
		if err != nil {
			return err
		}
		if number-r.spareSteps > *r.Job.MaxSteps && wall == nil && !r.Flow.IsRepeating() {
			return tasks.Errorf(tasks.CodeMaxSteps, "the agent had not finished after %d steps; raise max_steps to give it more", *r.Job.MaxSteps)
		}
		r.Emit(tasks.Event{Type: tasks.EventStep, Step: number, URL: r.page.URL})
		t, err := r.decide(ctx, wall)
		if err != nil {
			return err
		}
		if t.repeated {
			r.spareSteps++
		}
		if end := r.step(ctx, number, t); end != nil {
			return end.err
		}
		if err := stopwatch.Sleep(ctx, r.Job.ActionDelay.Pick()); err != nil {
			return err
		}
	}
}

// observe takes in the downloads that have arrived, and the page as it is now.
func (r *run) observe(ctx context.Context) error {
	if err := r.takeDownloads(ctx); err != nil {
		return err
	}
	page, err := r.Browser.Snapshot(ctx)
	if err == nil {
		err = r.Approver.See(ctx, page)
	}
	if err != nil {
		return err
	}
	r.page, r.url = page, page.URL
	maskPage(page, &r.Keys.Strict)
	r.result.FinalURL, r.result.Title, r.result.HTTPStatus = page.URL, page.Title, page.Status
	r.sources.addPage(page, r.typedOpenly)
	for _, notice := range r.Browser.TakeNotices() {
		r.notify(notice.Text)
		if notice.Request == (browserfleet.FailedRequest{}) { // a dialog may hold the answer
			r.sources.texts.add(notice.Text)
		}
		if notice.Request.Status/100 == 5 {
			r.failedAt = len(r.result.Steps) + 1
		}
	}
	return nil
}

// notify keeps the latest few notices for the model.
func (r *run) notify(notices ...string) {
	const most = 12
	for _, notice := range notices {
		if !slices.Contains(r.notices, notice) {
			r.notices = append(r.notices[max(len(r.notices)+1-most, 0):], notice)
		}
	}
}

// decide takes the next turn. wall is nil unless the page needs a person.
func (r *run) decide(ctx context.Context, wall *humanStep) (t turn, err error) {
	r.sighted = false
	r.wallAsks++
	if wall != nil {
		t.humanStep = wall
	} else {
		r.wallAsks = 0
		t.move, err = r.awaitMove(ctx)
		t.repeated = t.move != nil && r.Flow.IsRepeating()
	}
	switch {
	case err != nil:
	case t.move != nil || t.humanStep != nil:
		t.seen = sight{Describe(r.page), r.photograph(ctx)}
	case r.Complete == nil:
		err = tasks.Errorf(tasks.CodeNoFlow, "%s, and no model is configured to take over; set LLM_API_KEY, or LLM_BASE_URL for a local server", r.Flow.Obstacle())
	default:
		t, err = r.consult(ctx)
	}
	r.Approver.Show(t.seen.picture)
	return t, err
}

// consult has the model decide.
func (r *run) consult(ctx context.Context) (t turn, err error) {
	var image []byte
	var photographer sync.WaitGroup
	vision := r.Job.Vision
	r.sighted = (vision == tasks.VisionAlways || vision == tasks.VisionAuto && r.failures >= failuresBeforeLooking) && r.TakesImages(r.model)
	if r.sighted {
		image, err = r.Browser.MarkedScreenshot(ctx, r.page, *r.Job.ScreenshotQuality)
		if err != nil {
			return t, err
		}
		t.seen.picture = image
	} else {
		photographer.Go(func() { t.seen.picture = r.photograph(ctx) }) // while the model thinks
	}
	description := r.Keys.All.Text(describe(r.page, r.shown, r.notices))
	request := llm.Request{Model: r.model, Messages: r.history.with(r.Keys.All.Text(r.page.URL), r.handOverNote(), description, image)}
	r.shown, r.notices = r.page, nil
	for _, t := range r.tools() {
		request.Tools = append(request.Tools, t.definition())
	}
	reply, err := r.Complete(ctx, request)
	photographer.Wait()
	if err != nil {
		return t, err
	}
	if reply.Refusal != "" {
		return t, tasks.Errorf(tasks.CodeModel, "the model declined: %s", reply.Refusal)
	}
	r.glance(ctx)
	r.sighted = r.sighted && r.TakesImages(r.model) // the endpoint may have refused the picture
	t.reply, t.seen.text = *reply, description
	return t, nil
}
