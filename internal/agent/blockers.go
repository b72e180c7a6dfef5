package agent

import (
	"context"
	"errors"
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
	// maxRefusals is how many refused pages in a row make a wall. Before that, there may be a way round.
	maxRefusals = 3
	// wallPause is the wait before a failing page is asked for again, or a check for bots is looked at again.
	wallPause = time.Second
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

// arrive takes the first look, and gives a start page that is failing time to recover.
func (r *run) arrive(ctx context.Context) error {
	for try := 1; ; try++ {
		if err := r.observe(ctx); err != nil {
			return err
		}
		switch wall := r.refusal(); {
		case wall == nil:
			r.loops.visit(r.page, 0)
			return nil
		case r.page.Status == http.StatusForbidden || try == maxRefusals:
			if r.challenge(ctx) != nil {
				return nil // which a person may pass
			}
			return wall
		}
		if err := stopwatch.Sleep(ctx, time.Duration(try)*wallPause); err != nil {
			return err
		}
		if err := r.Browser.Reload(ctx); err != nil {
			return err
		}
	}
}

// checkBlockers returns what a person must do before the page is of any use, if anything.
// Its error is for a wall that they could not get past either.
func (r *run) checkBlockers(ctx context.Context) (*humanStep, error) {
	for try := 1; ; try++ {
		challenge := r.challenge(ctx)
		if challenge == nil {
			break
		}
		if try == maxRefusals { // some pass by themselves
			return challenge, nil
		}
		if err := errors.Join(stopwatch.Sleep(ctx, wallPause), r.observe(ctx)); err != nil {
			return nil, err
		}
	}
	if field := signin.CodePrompt(r.page); field != nil && !r.hasCode() {
		return codeIn(field), nil
	}
	wall := r.refusal()
	r.refusals++
	if wall == nil {
		r.refusals = 0
	}
	if r.refusals >= maxRefusals {
		return nil, wall
	}
	return nil, nil
}

func (r *run) challenge(ctx context.Context) *humanStep {
	if len(r.page.Lines) > maxChallengeLines {
		return nil
	}
	src, err := r.source(ctx)
	if err != nil {
		return nil // no challenge is too large, and the next call will meet any other fault
	}
	vendor, is := page.IsChallenge(src)
	if !is {
		return nil
	}
	n := captchaIn(r.find(isCaptcha))
	n.message = fmt.Sprintf("the site shows a CAPTCHA or a check for bots (%s), which Trawl never solves; a person must do this step", vendor)
	return n
}

func (r *run) find(is func(*browserfleet.Element) bool) *browserfleet.Element {
	elements := r.page.Elements()
	if i := slices.IndexFunc(elements, is); i >= 0 {
		return elements[i]
	}
	return nil
}

// captchaIn is the need for a CAPTCHA that is a part of its page, as in a login form. e may be nil.
func captchaIn(e *browserfleet.Element) *humanStep {
	n := &humanStep{kind: tasks.AskChallenge, code: tasks.CodeChallenge, message: "the page has a CAPTCHA, which Trawl never solves; a person must do this step"}
	if isCaptcha(e) && e.Role == "textbox" {
		n.field = e
	}
	return n
}

func isCaptcha(e *browserfleet.Element) bool {
	return e != nil && (e.Role == "checkbox" || e.Role == "textbox") && (e.Captcha || captchaWords.MatchString(e.Name))
}

func codeIn(field *browserfleet.Element) *humanStep {
	return &humanStep{kind: tasks.AskCode, code: tasks.CodeMFA, field: field, message: fmt.Sprintf("the site asks for a one-time code, in %s", field)}
}

// hasCode reports whether the task may give a one-time code, in its prompt or as a secret.
func (r *run) hasCode() bool {
	return codeInPrompt.MatchString(r.Job.Prompt) || slices.ContainsFunc(r.Keys.Secrets(), func(s *secret.Secret) bool {
		return s.IsTOTP() || codeSecret.MatchString(s.Name) && !slices.Contains(r.usedSecrets, s.Name)
	})
}

// obstacle returns what a person could do about a page on which the model is giving up, or nil.
func (r *run) obstacle() *humanStep {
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
	if r.failedAt == 0 || len(r.result.Steps)-r.failedAt >= recent {
		return nil
	}
	return tasks.Errorf(tasks.CodeSiteFailing, "the site answers the requests of %.300s with errors of its own; see what it has done so far, and try again later", r.page.URL)
}

// refusal returns an error if the site has refused this page, or failed to serve it.
func (r *run) refusal() error {
	offersLogin := len(signin.PasswordFields(r.page)) > 0
	switch status := r.page.Status; {
	case status == http.StatusForbidden && !offersLogin:
		return tasks.Errorf(tasks.CodeForbidden, "the site answered 403 Forbidden at %.300s; ask its owner for access", r.page.URL)
	case status >= http.StatusInternalServerError:
		return tasks.Errorf(tasks.CodeSiteFailing, "the site keeps answering %d %s at %.300s; see what it has done so far, and try again later",
			status, http.StatusText(status), r.page.URL)
	}
	return nil
}

// source returns the current page's HTML.
func (r *run) source(ctx context.Context) (*page.Source, error) {
	doc, err := r.Browser.Document(ctx, page.MaxBytes)
	if err != nil {
		return nil, err
	}
	return page.Rendered(r.Keys.Strict.Text(doc.URL), doc.Status, r.Keys.Strict.Text(doc.HTML)), nil
}
