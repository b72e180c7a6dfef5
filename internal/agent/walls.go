package agent

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/stopwatch"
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
	codeField = regexp.MustCompile(`(?i)\b(otp|totp|2fa|mfa)\b|one.time (pass)?(code|password)|two.(factor|step)|` +
		`(verification|authentication|authenticator|sms|\d.digit) code|c[oó]digo de (verifica|autentica)`)
	codeInPrompt = regexp.MustCompile(`(?i)(code|c[oó]digo|otp|2fa|mfa|token)\b\D{0,30}\d\d`)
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
			r.circles.visit(r.page, 0)
			return nil
		case r.page.Status == http.StatusForbidden || try == maxRefusals:
			if challenge := r.challenge(ctx); challenge != nil {
				return challenge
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

// checkWalls returns an error if the page is one that only a person can get past.
func (r *run) checkWalls(ctx context.Context) error {
	for try := 1; ; try++ {
		challenge := r.challenge(ctx)
		if challenge == nil {
			break
		}
		if try == maxRefusals { // some pass by themselves
			return challenge
		}
		if err := errors.Join(stopwatch.Sleep(ctx, wallPause), r.observe(ctx)); err != nil {
			return err
		}
	}
	if field := r.codePrompt(); field != nil {
		return tasks.Errorf(tasks.CodeMFA, "the site asks for a one-time code, in %s; sign in yourself, and give the job that session's cookies", field)
	}
	wall := r.refusal()
	if r.refusals++; wall == nil {
		r.refusals = 0
	}
	if r.refusals >= maxRefusals {
		return wall
	}
	return nil
}

func (r *run) challenge(ctx context.Context) error {
	if len(r.page.Lines) > maxChallengeLines {
		return nil
	}
	src, err := r.source(ctx)
	if err != nil {
		return nil //nolint:nilerr // no challenge is too large, and the next call will meet any other fault
	}
	if vendor, is := page.IsChallenge(src); is {
		return tasks.Errorf(tasks.CodeChallenge, "the site shows a CAPTCHA or a check for bots (%s), which Trawl never solves; a person must do this step", vendor)
	}
	return nil
}

// errCaptcha ends a run at a CAPTCHA that is only a part of its page, as in a login form.
func errCaptcha(e *browserfleet.Element) error {
	return tasks.Errorf(tasks.CodeChallenge, "the page has a CAPTCHA, %s, which Trawl never solves; a person must do this step", e)
}

func isCaptcha(e *browserfleet.Element) bool {
	return e != nil && (e.Role == "checkbox" || e.Role == "textbox") && captchaWords.MatchString(e.Name)
}

// codePrompt returns the field in which the page asks for a second factor that
// the task does not give. Beside other fields, it may be optional or a setting.
func (r *run) codePrompt() *browserfleet.Element {
	fields := slices.DeleteFunc(r.page.Elements(), func(e *browserfleet.Element) bool {
		return e.Covered || e.Role != "textbox" && e.Role != "spinbutton"
	})
	asksForCode := func(e *browserfleet.Element) bool { return e.OneTimeCode || codeField.MatchString(e.Name) }
	const digits = 6 // which some pages take in a field each
	if len(fields) == 0 || !asksForCode(fields[0]) || len(fields) > 1 && len(fields) != digits || codeInPrompt.MatchString(r.Job.Prompt) {
		return nil
	}
	return fields[0]
}

// refusal returns an error if the site has refused this page, or failed to serve it.
func (r *run) refusal() error {
	offersLogin := slices.ContainsFunc(r.page.Elements(), func(e *browserfleet.Element) bool { return e.Password })
	switch status := r.page.Status; {
	case status == http.StatusForbidden && !offersLogin:
		return tasks.Errorf(tasks.CodeForbidden, "the site answered 403 Forbidden at %.300s; ask its owner for access", r.Passwords.Mask(r.page.URL))
	case status >= http.StatusInternalServerError:
		return tasks.Errorf(tasks.CodeSiteFailing, "the site keeps answering %d %s at %.300s; see what it has done so far, and try again later",
			status, http.StatusText(status), r.Passwords.Mask(r.page.URL))
	}
	return nil
}

// source returns the current page's HTML.
func (r *run) source(ctx context.Context) (*page.Source, error) {
	doc, err := r.Browser.Document(ctx, page.MaxBytes)
	if err != nil {
		return nil, err
	}
	return page.Rendered(doc.URL, doc.Status, doc.HTML), nil
}
