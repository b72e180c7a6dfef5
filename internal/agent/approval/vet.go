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

var captchaFrame = regexp.MustCompile(`^https?://([^/]+\.)?(hcaptcha\.com/|challenges\.cloudflare\.com/|arkoselabs\.com/|captcha-delivery\.com/|[^/]+/recaptcha/)`)

// Vet is for [browserfleet.SessionOptions]. It notes what an input is, for the requests that follow. The
// question waits for those, since only they tell what would be sent, and a control may only open a dialog.
func (g *Approver) Vet(ctx context.Context, look browserfleet.DescribeFunc) error {
	return g.inTurn(ctx, func() error {
		a, err := look()
		if err != nil {
			return err
		}
		// Words choose the name that Enter is judged by, but not the one that it is preapproved by.
		isPreapproved := g.isPreapproved(a)
		a = likeliest(a)
		isPreapproved = isPreapproved && g.isPreapproved(a)
		if captchaFrame.MatchString(a.URL) {
			return ErrCaptcha
		}
		if err := g.clearForeignTyping(ctx, a); err != nil {
			return err
		}
		var concern string
		var action actionState
		g.update(func() {
			p := purposeOf(a, &g.login)
			concern = judge(a, p)
			g.action.note(a, p)
			g.action.preapproved = g.action.preapproved || isPreapproved
			action = *g.action
		})
		if concern == "" || !g.clearsInputs(&action) || a.Submits && !g.needsNobody(&action) {
			g.update(func() { g.action.concern = cmp.Or(g.action.concern, concern) })
			return nil
		}
		m := requestForAction(a, concern)
		return g.clearInput(ctx, m, g.cfg.Screenshot, func() bool {
			again, err := look()
			return err == nil && requestForAction(likeliest(again), "").key == m.key
		})
	})
}

// clearForeignTyping has text approved that is to go into another site's frame, whose
// scripts can read each key. The approval covers nothing else. It needs the turn.
func (g *Approver) clearForeignTyping(ctx context.Context, a *browserfleet.Action) error {
	if a.Typed == "" || a.FrameOrigin == "" {
		return nil
	}
	var action actionState
	var page string
	g.update(func() { action, page = *g.action, g.page.URL })
	origin, err := url.Parse(a.FrameOrigin)
	isOwn := err == nil && origin.Host != "" && (sharesDomain(page, origin) || g.cfg.InScope(origin))
	if isOwn || g.needsNobody(&action) || g.isPreapproved(a) {
		return nil
	}
	typing := fmt.Sprintf("type %.500q into a frame of %q", a.Typed, a.FrameOrigin)
	_, err = g.clear(ctx, requestForText(typing, "That site is outside the job's scope, and can read what is typed."), &action, g.cfg.Screenshot, nil)
	return err
}

// ExpectConsequence takes the model's word that the current action cannot be undone. Even its GET requests then wait.
func (g *Approver) ExpectConsequence() {
	g.update(func() { g.action.concern = cmp.Or(g.action.concern, "The agent says that it cannot be undone.") })
}

// clearsInputs reports whether an input whose words speak of a consequence is approved or recorded before it is made.
func (g *Approver) clearsInputs(action *actionState) bool {
	return g.holdsWrites() || g.needsNobody(action)
}

func (g *Approver) isPreapproved(a *browserfleet.Action) bool {
	return a.Name != "" && slices.ContainsFunc(g.preapproved, func(name *regexp.Regexp) bool {
		return name.MatchString(a.Name) || slices.ContainsFunc(a.Aliases, name.MatchString)
	})
}

// VetURL is Vet for opening a URL.
func (g *Approver) VetURL(ctx context.Context, u *url.URL) error {
	concern := judgeLink(u)
	if concern == "" {
		return nil
	}
	return g.inTurn(ctx, func() error {
		return g.clearInput(ctx, requestForText(fmt.Sprintf("open %q", u), concern), g.cfg.Screenshot, nil)
	})
}

// Confirm reports whether a dialog is to be accepted. What the page sends after one that warns waits.
func (g *Approver) Confirm(ctx context.Context, d browserfleet.Dialog) bool {
	return d.Type == "confirm" && g.inTurn(ctx, func() error {
		concern := judgeDialog(d.Message)
		var was actionState
		g.update(func() {
			was = *g.action
			g.action.confirmed, g.action.dialog, g.action.concern = true, d.Message, cmp.Or(was.concern, concern)
		})
		switch {
		case !was.acted:
			return errors.New("no action has raised it")
		case concern == "" || !g.clearsInputs(&was) || was.isApproved() && !was.confirmed:
			return nil
		}
		// An open dialog stops the page, which then takes no picture.
		return g.clearInput(ctx, requestForText(fmt.Sprintf("accept the dialog %q", d.Message), concern), nil, nil)
	}) == nil
}

// clearInput is clear for the current action, whose requests it then covers. It needs the turn.
func (g *Approver) clearInput(ctx context.Context, m *approvalRequest, glance func(context.Context) []byte, unchanged func() bool) error {
	var action actionState
	g.update(func() { action = *g.action })
	if _, err := g.clear(ctx, m, &action, glance, unchanged); err != nil {
		return err
	}
	g.update(func() { g.action.approved = time.Now() })
	return nil
}
