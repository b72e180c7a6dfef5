package agent

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxConsecutiveHumanSteps is how often a person is asked in a row about a page that still needs them.
const maxConsecutiveHumanSteps = 3

// A humanStep is something that only a person can supply.
type humanStep struct {
	kind    tasks.AskKind
	code    tasks.Code // how the run ends if nobody supplies it
	message string
	field   *browserfleet.Element // where an answer is typed; if nil, it goes to the model
	// isWholePage is set if the page is nothing but a CAPTCHA with that field, which is then sent too.
	isWholePage bool
}

// A typedAnswer is the last that a person has given for a field.
type typedAnswer struct {
	kind tasks.AskKind
	url  string
}

func (r *run) askHuman(ctx context.Context, call *toolCall) (string, error) {
	return r.handOff(ctx, &humanStep{kind: tasks.AskQuestion, code: tasks.CodeQuestion, message: call.Question}, call)
}

// handOff pauses the run, with its page as it is, until a person has done a step.
func (r *run) handOff(ctx context.Context, step *humanStep, call *toolCall) (outcome string, err error) {
	unmet := func(why any) error {
		if step.kind == tasks.AskQuestion {
			return &ending{tasks.Errorf(step.code, "the agent asks: %s (%v)", step.message, why)}
		}
		return &ending{tasks.Errorf(step.code, "%s (%v)", step.message, why)}
	}
	if r.consecutiveHumanSteps > maxConsecutiveHumanSteps {
		return "", unmet(fmt.Sprintf("it is still there after %d answers", maxConsecutiveHumanSteps))
	}
	ask := &tasks.Ask{Kind: step.kind, Message: step.message, TakesText: step.field != nil}
	if r.typed.kind == step.kind && (r.consecutiveHumanSteps > 1 || r.typed.url == r.page.URL) {
		ask.Refused, ask.Message = true, "the last answer was refused: "+ask.Message
	}
	r.typed = typedAnswer{}
	answer, err := r.Approver.Ask(ctx, ask)
	if why, ok := errors.AsType[approval.Unanswered](err); ok {
		return "", unmet(why)
	}
	switch {
	case err != nil:
		return "", &ending{err}
	case answer.Declines():
		return "", unmet("a person has declined")
	case answer.TakeOver || answer.Live:
		return r.takeOver(ctx, ask, answer, unmet("the page was not handed back in time"))
	case answer.Text == "":
		return "A person says to go on.", nil
	case step.field != nil:
		return "A person's answer was typed into " + step.field.String() + ".", r.typeAnswer(ctx, step, strings.TrimSpace(answer.Text))
	}
	// It may be a password, so it is for the model alone, and no part of the record.
	r.helpedByPerson, call.excerpt = true, "They say: "+escapeRefs(answer.Text)
	return "A person has answered.", nil
}

// leaveToPerson lets a person work the page, for at most ask_timeout. After that it returns late.
func (r *run) leaveToPerson(ctx context.Context, ask *tasks.Ask, answer *tasks.Answer, guide browserfleet.Guide, late error) error {
	defer stopwatch.Pause(ctx)()
	limited, cancel := context.WithTimeoutCause(ctx, time.Duration(*r.Job.AskTimeout), late)
	defer cancel()
	return r.Approver.HandOver(func() error { return r.TakeOver(limited, ask, answer, guide) })
}

// typeAnswer treats a code as a secret of the page's own domain, which the model need not see.
func (r *run) typeAnswer(ctx context.Context, step *humanStep, text string) error {
	isCode := step.kind == tasks.AskCode
	r.typed = typedAnswer{step.kind, r.page.URL}
	if isCode {
		r.Keys.All.Add(text, secret.Masked)
		r.announceCode(ctx, step.field.Ref, true) // a person has given it for this field
	}
	err := r.Browser.TypeSecret(ctx, step.field.Ref, false, func(origin *url.URL) (string, error) {
		if at, err := url.Parse(r.unmaskedURL); err != nil || weburl.Domain(at.Hostname()) != weburl.Domain(origin.Hostname()) {
			return "", fmt.Errorf("the field is in a frame of %.200s, which is not the page's site, so nothing was typed", origin.Host)
		}
		return text, nil
	})
	if err == nil && step.isWholePage { // the question has said that their answer is sent, so this is their own deed
		return r.Approver.HandOver(func() error { return r.Browser.Press(ctx, "Enter") })
	}
	if err != nil || !isCode {
		return err
	}
	// Some pages send a code by themselves at its last digit.
	if _, err := r.Browser.ValueOf(ctx, step.field.Ref); err != nil {
		return r.Browser.Err()
	}
	return r.Browser.Press(ctx, "Enter")
}
