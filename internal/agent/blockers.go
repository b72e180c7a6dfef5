package agent

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/signin"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxRefusals is how many refused pages in a row end the run. Before that, there may be a way round.
	maxRefusals = 3
	// blockerPause is the wait before a failing page is asked for again, or a check for bots is looked at again.
	blockerPause = time.Second
	// A page with more lines than this has other things to offer than a challenge.
	maxChallengeLines = 60
)

var (
	// codeInPrompt and codeSecret match a task that gives its own one-time code, so that no person is called for one.
	codeInPrompt = regexp.MustCompile(`(?i)(code|c[oó]digo|otp|2fa|mfa|token)\b\D{0,30}\d\d`)
	codeSecret   = regexp.MustCompile(`(?i)code|otp|2fa|mfa`)
	// captchaWords finds a CAPTCHA that the markup does not declare. A false match asks a person a needless question.
	captchaWords = regexp.MustCompile(`(?i)captcha|not a robot|(I am|you are) (a )?human`)
)

// observeStartPage observes the start page, and gives one that is failing time to recover.
func (r *run) observeStartPage(ctx context.Context) error {
	for try := 1; ; try++ {
		if err := r.observe(ctx); err != nil {
			return err
		}
		switch refusal := r.refusal(); {
		case refusal == nil:
			r.loops.visit(r.page, 0)
			return nil
		case r.page.Status == http.StatusForbidden || try == maxRefusals:
			if r.challenge(ctx) != nil {
				return nil // a person may pass the challenge
			}
			return refusal
		}
		if err := stopwatch.Sleep(ctx, time.Duration(try)*blockerPause); err != nil {
			return err
		}
		if err := r.Browser.Reload(ctx); err != nil {
			return err
		}
	}
}

// checkBlockers returns what a person must do before the page is of any use, if anything.
// Its error is for a page that they could not get past either.
func (r *run) checkBlockers(ctx context.Context) (*humanStep, error) {
	for try := 1; ; try++ {
		challenge := r.challenge(ctx)
		if challenge == nil {
			break
		}
		if try == maxRefusals { // some pass by themselves
			return challenge, nil
		}
		if err := stopwatch.Sleep(ctx, blockerPause); err != nil {
			return nil, err
		}
		if err := r.observe(ctx); err != nil {
			return nil, err
		}
	}
	if field := signin.CodePrompt(r.page); field != nil && !r.hasCode() {
		return codeIn(field), nil
	}
	refusal := r.refusal()
	r.consecutiveRefusals++
	if refusal == nil {
		r.consecutiveRefusals = 0
	}
	if r.consecutiveRefusals >= maxRefusals {
		return nil, refusal
	}
	return nil, nil
}

func (r *run) challenge(ctx context.Context) *humanStep {
	if len(r.page.Lines) > maxChallengeLines {
		return nil
	}
	src, err := r.pageSource(ctx)
	if err != nil {
		return nil // no challenge is too large, and the next call will meet any other fault
	}
	vendor, is := page.IsChallenge(src)
	if !is {
		return nil
	}
	step := captchaIn(r.find(isCaptcha))
	step.message = fmt.Sprintf("the site shows a CAPTCHA or a check for bots (%s), "+
		"which Trawl never solves; a person must do this step", vendor)
	if step.field == nil {
		return step
	}
	step.isWholePage = r.find(func(e *browserfleet.Element) bool { return e != step.field && takesInput(e) }) == nil
	if step.isWholePage {
		step.message += ". Their answer is typed into " + step.field.String() + ", and its form is sent"
	} else if step.field.Filled && r.typed.kind == tasks.AskChallenge {
		return nil // the rest of the form is for the model to fill in and send
	}
	return step
}

func takesInput(e *browserfleet.Element) bool {
	return e.Role != "button" && e.Role != "link" && e.Role != "img"
}

func (r *run) find(is func(*browserfleet.Element) bool) *browserfleet.Element {
	elements := r.page.Elements()
	if i := slices.IndexFunc(elements, is); i >= 0 {
		return elements[i]
	}
	return nil
}

// captchaIn returns the human step for a CAPTCHA that is a part of its page, as in a login form. e may be nil.
func captchaIn(e *browserfleet.Element) *humanStep {
	step := &humanStep{
		kind: tasks.AskChallenge, code: tasks.CodeChallenge,
		message: "the page has a CAPTCHA, which Trawl never solves; a person must do this step",
	}
	if isCaptcha(e) && e.Role == "textbox" {
		step.field = e
	}
	return step
}

func isCaptcha(e *browserfleet.Element) bool {
	return e != nil && (e.Role == "checkbox" || e.Role == "textbox") && (e.Captcha || captchaWords.MatchString(e.Name))
}

func codeIn(field *browserfleet.Element) *humanStep {
	return &humanStep{
		kind: tasks.AskCode, code: tasks.CodeMFA, field: field,
		message: fmt.Sprintf("the site asks for a one-time code, in %s", field),
	}
}

// hasCode reports whether the task may give a one-time code, in its prompt or as a secret.
func (r *run) hasCode() bool {
	return codeInPrompt.MatchString(r.Job.Prompt) || slices.ContainsFunc(r.Keys.Secrets(), func(s *secret.Secret) bool {
		return s.IsTOTP() || codeSecret.MatchString(s.Name) && !slices.Contains(r.usedSecrets, s.Name)
	})
}

// humanStepOnPage returns what a person could do about a page on which the model is giving up, or nil.
func (r *run) humanStepOnPage() *humanStep {
	if e := r.find(isCaptcha); e != nil {
		return captchaIn(e)
	}
	if e := r.find(signin.MayTakeCode); e != nil {
		return codeIn(e)
	}
	return nil
}

// failingRequests returns an error if the site has just failed to answer the page's own requests.
func (r *run) failingRequests() error {
	const recent = 3 // steps
	if r.lastServerErrorStep == 0 || len(r.result.Steps)-r.lastServerErrorStep >= recent {
		return nil
	}
	return tasks.Errorf(tasks.CodeSiteFailing, "the site answers the requests of %.300s with errors of its own; "+
		"see what it has done so far, and try again later", r.page.URL)
}

// refusal returns an error if the site has refused this page, or failed to serve it.
func (r *run) refusal() error {
	offersLogin := len(signin.PasswordFields(r.page)) > 0
	switch status := r.page.Status; {
	case status == http.StatusForbidden && !offersLogin:
		return tasks.Errorf(tasks.CodeForbidden, "the site answered 403 Forbidden at %.300s; ask its owner for access", r.page.URL)
	case status >= http.StatusInternalServerError:
		return tasks.Errorf(tasks.CodeSiteFailing, "the site keeps answering %d %s at %.300s; "+
			"see what it has done so far, and try again later", status, http.StatusText(status), r.page.URL)
	}
	return nil
}
