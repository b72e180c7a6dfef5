package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func notRecorded(why any) error {
	return tasks.Errorf(tasks.CodeNotRecorded, "no flow was saved, since %v", why)
}

// recordJob has a person do the whole job, in the model's place.
func (r *run) recordJob(ctx context.Context) error {
	answer, err := newPointedAnswer(r.Job.Schema)
	if err != nil {
		return notRecorded(err)
	}
	l := &lesson{run: r, answer: answer}
	l.logStep = func(ctx context.Context, step tasks.Step, seen observation) error {
		step.Number = len(r.result.Steps) + 1
		return r.log(ctx, step, seen)
	}

	ask := &tasks.Ask{Kind: tasks.AskRecord, Message: `do this job once, and then press "Finish"`, Prompt: r.Job.Prompt}
	reply, err := r.Approver.Ask(ctx, ask)
	switch why, isUnanswered := errors.AsType[approval.Unanswered](err); {
	case isUnanswered:
		return notRecorded(why)
	case err != nil:
		return err
	case reply.Declines():
		return notRecorded("a person has declined")
	}
	err = r.leaveToPerson(ctx, ask, reply, l.guide, notRecorded("the job was not finished within ask_timeout"))
	switch {
	case err != nil:
		return err
	case l.relay == nil:
		return notRecorded("the page had a window of its own, whose input does not pass through Trawl")
	case l.progress.Fault != "":
		return notRecorded(l.progress.Fault)
	case !l.isFinished:
		return notRecorded(`the page was left before "Finish" was pressed`)
	}
	return l.save(ctx)
}

// Point takes the text that the person has pointed at for a part of the answer.
func (l *lesson) Point(ctx context.Context, in browserfleet.Input) error {
	if l.answer == nil {
		return nil
	}
	passage, err := l.relay.PassageAt(ctx, in)
	if err == nil {
		l.Keys.Strict.Each(&passage.Text)
		l.Keys.Strict.List(passage.Column)
		err = l.answer.set(in.Text, passage)
	}
	l.progress.Notice = ""
	if err != nil {
		l.progress.Notice = fmt.Sprintf("That was not taken: %v.", err)
	}
	l.tell()
	return l.Browser.Err()
}

// Finish ends the lesson, unless the person can still mend what would keep it from leaving a flow.
func (l *lesson) Finish(ctx context.Context) (over bool, err error) {
	if l.answer == nil || l.progress.Fault != "" {
		return l.answer != nil, nil
	}
	if _, err := l.ending(ctx); err != nil {
		l.Notify(fmt.Sprintf("Not finished: %v.", err))
		return false, l.Browser.Err()
	}
	l.isFinished = true
	return true, nil
}

// ending returns where the person has left the job, or why a replay could not end there.
func (l *lesson) ending(ctx context.Context) (end flow.Ending, err error) {
	unmet, err := l.unmetChecks(ctx)
	if err != nil {
		return end, err
	}
	if unmet != "" {
		return end, fmt.Errorf("verify does not hold: %s", unmet)
	}
	end = l.flowEnding(ctx)
	missing := l.answer.missing()
	switch {
	case missing != "" && len(l.Job.Schema) > 0:
		return end, fmt.Errorf("point at %s", missing)
	case missing == "":
		return l.endingWithAnswer(end)
	case len(end.Files) > 0:
		end.Purpose = flow.ShownPurpose(flow.WantsFile)
	default:
		end.Purpose = flow.ShownPurpose(flow.WantsAction)
	}
	// A replay reads the confirmation as soon as the page has settled, and it may have gone since.
	if l.last != nil {
		settled := end
		settled.Snapshot, settled.Later = l.last.After, end.Snapshot
		if !flow.IsLoading(settled.Snapshot) && l.Flow.CanAnswer(settled) {
			return settled, nil
		}
	}
	if !l.Flow.CanAnswer(end) {
		return end, errors.New("the last step has brought up no text by which a replay could tell that it has worked; point at one")
	}
	return end, nil
}

func (l *lesson) endingWithAnswer(end flow.Ending) (_ flow.Ending, err error) {
	end.Purpose = flow.ShownPurpose(flow.WantsAnswer)
	end.Data, err = l.answer.data()
	if err != nil {
		return end, err
	}
	if err := l.checkAnswer(end.Data); err != nil {
		return end, fmt.Errorf("the answer breaks the schema: %w", err)
	}
	if !l.Flow.CanAnswer(end) {
		return end, errors.New("no rule would find that answer on another day, as for one row of several or a list that goes on; " +
			"point at it where it stands alone, or beside a label that the prompt or a var names")
	}
	return end, nil
}

// save gives the run its answer and its flow, once the person has finished.
func (l *lesson) save(ctx context.Context) error {
	step := tasks.Step{Time: time.Now().UTC(), URL: l.page.URL, Action: "done", Shown: true}
	seen := observation{Describe(l.page), l.screenshot(ctx)}
	end, err := l.ending(ctx)
	if err != nil {
		return notRecorded(err)
	}
	if end.Data != nil {
		if err := l.acceptAnswer(&toolCall{Data: end.Data}, end); err != nil {
			return notRecorded("the page does not show the answer")
		}
		l.result.Via = tasks.ViaPerson
	}
	step.Outcome = "Finished." + l.probeBeforeFinish(ctx)
	l.Flow.NoteFailures(l.Browser.FailedRequests())
	notes, err := l.Flow.FinishShown(end)
	if err != nil {
		return notRecorded(err)
	}
	learned := l.Flow.Learned()
	if secrets := l.credentials.invented; secrets != nil {
		notes = append(notes, "No password is stored. A replay takes it from a secret, with --secrets "+strings.Join(secrets, ",")+".")
	}
	if steps := len(learned.Steps) + 1; steps > *l.Job.MaxSteps {
		notes = append(notes, fmt.Sprintf("A replay needs --max-steps %d.", steps))
	}
	step.Outcome = strings.Join(slices.Concat([]string{step.Outcome, "The flow is " + learned.ID() + "."}, notes), " ")
	if err := l.collectApprovals(ctx, &step); err != nil {
		return err
	}
	return l.logStep(ctx, step, seen)
}

// takeOver leaves the page to a person in the middle of a run, and returns the step's outcome.
// What they do goes into the run's flow, unless they have come to answer a code or a challenge.
func (r *run) takeOver(ctx context.Context, ask *tasks.Ask, answer *tasks.Answer, late error) (outcome string, err error) {
	outcome = "A person has worked on the page, and handed it back."
	if ask.Kind != tasks.AskQuestion || !r.Job.UsesFlows() || r.helpedByPerson {
		r.helpedByPerson = true
		return outcome, r.leaveToPerson(ctx, ask, answer, nil, late)
	}
	// Their steps are parts of this one, in the trail and for the model.
	var approvals []tasks.Approval
	l := &lesson{run: r}
	l.logStep = func(_ context.Context, step tasks.Step, _ observation) error {
		if l.steps < maxShownSteps {
			outcome, approvals = outcome+" "+step.Outcome, append(approvals, step.Approvals...)
		}
		return nil
	}
	err = r.leaveToPerson(ctx, ask, answer, l.guide, late)
	r.wrote, r.sensitive, r.pendingApprovals = false, false, approvals
	r.helpedByPerson = l.relay == nil || l.progress.Fault != "" || err != nil
	if l.progress.Fault != "" {
		outcome += " This run leaves no flow, since " + l.progress.Fault + "."
	} else if secrets := l.credentials.invented; secrets != nil {
		outcome += " The flow takes their password from the secret " + strings.Join(secrets, " and ") + "."
	}
	return outcome, err
}
