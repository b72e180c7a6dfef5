package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxRepairs is how often the model may correct an answer that breaks the schema.
const maxRepairs = 2

// An ending is returned by a tool that ends the run. Its err is nil for success.
type ending struct{ err error }

func (e *ending) Error() string { return "the run has ended" }

func (r *run) done(ctx context.Context, call *toolCall) (string, error) {
	// The model may have thought for longer than a download or a page took.
	if err := r.observe(ctx); err != nil {
		return "", err
	}
	if refusal := r.refusal(); refusal != nil {
		return "", &ending{refusal}
	}
	if r.downloading && !r.heldForDownload {
		r.heldForDownload = true
		return "", errors.New("a download is still on its way; wait for it, or call done again to end without it")
	}
	unmet, err := r.unmetChecks(ctx)
	if err != nil {
		return "", err
	}
	if unmet != "" {
		return "", fmt.Errorf("the task is not done, since verify does not hold: %s; go on, or give_up", unmet)
	}

	end := r.flowEnding(ctx)
	end.Purpose = flow.Purpose{Wants: flow.Wants(call.Wants), Judged: call.Judged, All: call.All}
	if len(r.Job.Schema) > 0 || call.Data != nil && string(call.Data) != "null" {
		if err := r.acceptAnswer(call, end); err != nil {
			return "", err
		}
	}
	end.Data = r.result.Data
	end.HasGuesses = r.toldOfGuesses
	outcome := "Finished."
	if r.Job.UsesFlows() && !r.helpedByPerson && !r.Approver.HasDenied() {
		if !call.replayed {
			outcome += r.probeBeforeFinish(ctx)
		}
		r.Flow.Finish(end, call.replayed)
	}
	return outcome, &ending{}
}

// acceptAnswer puts the data of done into the result, or returns why it may not stand.
func (r *run) acceptAnswer(call *toolCall, end flow.Ending) error {
	if problem := r.checkAnswer(call.Data); problem != nil {
		r.repairs++
		if r.repairs > maxRepairs {
			return &ending{tasks.Errorf(tasks.CodeSchemaMismatch,
				"the model's answer breaks the schema, even after %d repair rounds: %v", maxRepairs, problem)}
		}
		return fmt.Errorf(`"data" breaks the schema: %w; call done again with it corrected`, problem)
	}
	end.Data = call.Data
	if r.Flow.IsAboutFiles(end, call.replayed) {
		r.result.Data = call.Data
	} else if err := r.ground(call, end.Page); err != nil {
		return err
	}
	if call.replayed {
		r.result.Via = tasks.ViaFlow
	}
	return nil
}

// answerSchema returns the job's schema. Once the model has been told of its guesses, any field may be null.
func (r *run) answerSchema() *dataschema.Schema {
	if r.toldOfGuesses {
		return shape.Lenient(r.Schema, nil)
	}
	return r.Schema
}

func (r *run) checkAnswer(data json.RawMessage) error {
	if r.toldOfGuesses && string(data) == "null" {
		return nil
	}
	return r.answerSchema().Check(data)
}

// unmetChecks says what does not hold of the job's verify, or returns "".
func (r *run) unmetChecks(ctx context.Context) (string, error) {
	v := r.Job.Verify
	if v == nil {
		return "", nil
	}
	var unmet []string
	if !v.MatchesURL(r.page.URL) {
		unmet = append(unmet, fmt.Sprintf("the URL must hold %q", v.URL))
	}
	if !r.page.Shows(v.Text) {
		unmet = append(unmet, fmt.Sprintf("the page must show %q", v.Text))
	}
	if v.Selector != "" {
		shown, err := r.Browser.ShowsElement(ctx, v.Selector)
		if err != nil {
			return "", err
		}
		if !shown {
			unmet = append(unmet, fmt.Sprintf("the page must show an element that matches %q", v.Selector))
		}
	}
	if have := len(r.result.Files); have < v.Files {
		unmet = append(unmet, fmt.Sprintf("%d files must have been downloaded, not %d", v.Files, have))
	}
	return strings.Join(unmet, ", and "), nil
}

func (r *run) giveUp(ctx context.Context, call *toolCall) (string, error) {
	if refusal := cmp.Or(r.refusal(), r.failingRequests()); refusal != nil {
		return "", &ending{refusal}
	}
	if step := r.humanStepOnPage(); step != nil && !r.helpedByPerson {
		r.helpedByPerson = true
		return r.handOff(ctx, step, call)
	}
	return "", &ending{tasks.Errorf(tasks.CodeGaveUp, "the agent gave up: %s", cmp.Or(call.Why, call.Reason, "it gave no reason"))}
}
