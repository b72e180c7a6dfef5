package approval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// ErrCaptcha is the error for an input that would reach a CAPTCHA, which no approval allows.
var ErrCaptcha = errors.New("that is a CAPTCHA")

var captchaFrame = regexp.MustCompile(`^https?://([^/]+\.)?(hcaptcha\.com/|challenges\.cloudflare\.com/|arkoselabs\.com/|` +
	`captcha-delivery\.com/|[^/]+/recaptcha/)`)

// Vet is the hook of that name in [browserfleet.SessionOptions]. It notes what an input is, for the requests that follow.
// The question waits for those, since only they tell what would be sent, and a control may only open a dialog.
func (ap *Approver) Vet(ctx context.Context, look browserfleet.DescribeFunc) error {
	return ap.inTurn(ctx, func() error {
		a, err := look()
		if err != nil {
			return err
		}
		// Words choose the name that Enter is judged by, but not the one that it is preapproved by.
		isPreapproved := ap.isPreapproved(a)
		a = likeliest(a)
		isPreapproved = isPreapproved && ap.isPreapproved(a)
		if captchaFrame.MatchString(a.URL) {
			return ErrCaptcha
		}
		if err := ap.approveForeignTyping(ctx, a); err != nil {
			return err
		}
		var concern string
		var action actionState
		ap.update(func() {
			p := purposeOf(a, &ap.login)
			concern = judge(a, p)
			ap.action.note(a, p)
			ap.action.preapproved = ap.action.preapproved || isPreapproved
			action = *ap.action
		})
		if concern == "" || !ap.approvesInputsFirst(&action) || a.Submits && !ap.needsNobody(&action) {
			ap.update(func() { ap.action.concern = cmp.Or(ap.action.concern, concern) })
			return nil
		}
		req := requestForAction(a, concern)
		req.isUnchanged = func() bool {
			again, err := look()
			return err == nil && requestForAction(likeliest(again), "").key == req.key
		}
		return ap.approveInput(ctx, req)
	})
}

// approveForeignTyping has text approved that is to go into another site's frame, whose
// scripts can read each key. The approval covers nothing else. The caller must hold the turn.
func (ap *Approver) approveForeignTyping(ctx context.Context, a *browserfleet.Action) error {
	if a.Typed == "" || a.FrameOrigin == "" {
		return nil
	}
	var action actionState
	var page string
	ap.update(func() { action, page = *ap.action, ap.page.URL })
	origin, err := url.Parse(a.FrameOrigin)
	isOwn := err == nil && origin.Host != "" && (sharesDomain(page, origin) || ap.cfg.InScope(origin))
	if isOwn || ap.needsNobody(&action) || ap.isPreapproved(a) {
		return nil
	}
	typing := fmt.Sprintf("type %.500q into a frame of %q", a.Typed, a.FrameOrigin)
	_, err = ap.approve(ctx, requestForText(typing, "That site is outside the job's scope, and can read what is typed."), &action)
	return err
}

// ExpectConsequence takes the model's word that the current action cannot be undone. Even its GET requests then wait.
func (ap *Approver) ExpectConsequence() {
	ap.update(func() { ap.action.concern = cmp.Or(ap.action.concern, "The agent says that it cannot be undone.") })
}

// approvesInputsFirst reports whether an input whose words speak of a consequence is approved or recorded before it is made.
func (ap *Approver) approvesInputsFirst(action *actionState) bool {
	return ap.holdsWrites() || ap.needsNobody(action)
}

func (ap *Approver) isPreapproved(a *browserfleet.Action) bool {
	return a.Name != "" && slices.ContainsFunc(ap.preapproved, func(name *regexp.Regexp) bool {
		return name.MatchString(a.Name) || slices.ContainsFunc(a.Aliases, name.MatchString)
	})
}

// VetURL is Vet for opening a URL.
func (ap *Approver) VetURL(ctx context.Context, u *url.URL) error {
	concern := judgeLink(u)
	if concern == "" {
		return nil
	}
	return ap.inTurn(ctx, func() error {
		return ap.approveInput(ctx, requestForText(fmt.Sprintf("open %q", u), concern))
	})
}

// Confirm reports whether a dialog is to be accepted. What the page sends after one that warns waits.
func (ap *Approver) Confirm(ctx context.Context, d browserfleet.Dialog) bool {
	return d.Type == "confirm" && ap.inTurn(ctx, func() error {
		concern := judgeDialog(d.Message)
		var was actionState
		ap.update(func() {
			was = *ap.action
			ap.action.confirmed, ap.action.dialog, ap.action.concern = true, d.Message, cmp.Or(was.concern, concern)
		})
		switch {
		case !was.acted:
			return errors.New("no action has raised it")
		case concern == "" || !ap.approvesInputsFirst(&was) || was.isApproved() && !was.confirmed:
			return nil
		}
		req := requestForText(fmt.Sprintf("accept the dialog %q", d.Message), concern)
		req.blocksScreenshot = true // an open dialog stops the page
		return ap.approveInput(ctx, req)
	}) == nil
}

// approveInput gets an input of the current action approved, which then covers its requests. The caller must hold the turn.
func (ap *Approver) approveInput(ctx context.Context, req *approvalRequest) error {
	var action actionState
	ap.update(func() { action = *ap.action })
	if _, err := ap.approve(ctx, req, &action); err != nil {
		return err
	}
	ap.update(func() { ap.action.approved = time.Now() })
	return nil
}
