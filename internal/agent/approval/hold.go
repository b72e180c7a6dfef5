package approval

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// gatherTime is how long a question waits for the requests that a page sends together.
	gatherTime = 50 * time.Millisecond
	// maxShownRequests is how many requests one question shows.
	maxShownRequests = 10
)

var errAnalytics = errors.New("it looks like analytics for another site")

func (ap *Approver) holdsWrites() bool { return ap.cfg.Job.Approve == tasks.ApproveWrites }

// Hold returns nil once a request may be sent. It is the hook of that name in [browserfleet.SessionOptions].
func (ap *Approver) Hold(ctx context.Context, r *browserfleet.Request) error {
	if err := ap.cfg.Keys.CheckRequest(asHTTP(r.URL), contentOf(r)); err != nil {
		ap.notify(r.URL.Hostname(), "The page tried to send a secret away, and was stopped: %v.", err)
		return err
	}
	h := ap.describeRequest(r)
	if concern := h.concern(ap.holdsWrites()); concern != "" {
		if err := ap.holdRequest(ctx, h, concern); err != nil {
			return err
		}
	} else if isWrite(r) && !h.isBackground && (h.isLogin() || h.isSearch()) {
		ap.noteFormSent(h)
	}
	if r.Top {
		ap.update(func() { h.liveAction.leftPage = true })
	}
	if !h.triesPassword() {
		return nil
	}
	return ap.inTurn(ctx, func() error { return ap.fail(ap.tryPassword(ctx, r)) })
}

// asHTTP returns a WebSocket's URL as that of the request which opened it.
func asHTTP(u *url.URL) *url.URL {
	opening := *u
	opening.Scheme = strings.Replace(u.Scheme, "ws", "http", 1)
	return &opening
}

func contentOf(r *browserfleet.Request) string { return r.Body + "\n" + r.Header.Get("Authorization") }

// noteFormSent keeps the exemption of a login or a search from passing to what the page sends next.
func (ap *Approver) noteFormSent(h *heldRequest) {
	isLogin := h.isLogin()
	ap.update(func() {
		h.liveAction.formSent = true
		if isLogin {
			ap.login.userSent, ap.login.codeForm = !h.action.hasPassword() && ap.login.state == unsent, ""
		}
	})
}

// holdRequest returns nil once a request may go.
func (ap *Approver) holdRequest(ctx context.Context, h *heldRequest, concern string) error {
	if h.isAnalytics() {
		return errAnalytics
	}
	if h.mayBeAnalytics() && !ap.needsNobody(&h.action) && !ap.holdsWrites() && !h.action.isApproved() {
		return ap.dropUnlessAllowed(ctx, h)
	}
	ap.update(func() { ap.waiting = append(ap.waiting, h) })
	defer ap.stopWaiting(h) // if it never gets the turn
	err := ap.inTurn(ctx, func() error {
		ap.stopWaiting(h)
		return ap.decide(ctx, h, concern)
	})
	if err != nil && !h.Top {
		ap.notify("", "The request %s %.200s was not sent: %v.", h.Method, h.URL, err)
	}
	return err
}

func (ap *Approver) stopWaiting(h *heldRequest) {
	ap.update(func() {
		ap.waiting = slices.DeleteFunc(ap.waiting, func(other *heldRequest) bool { return other == h })
	})
}

func (ap *Approver) dropUnlessAllowed(ctx context.Context, h *heldRequest) error {
	if ap.isAllowed(ctx, h) {
		return nil
	}
	ap.notify("", "A request to %.100s was not sent: %v.", h.URL.Host, errAnalytics)
	return errAnalytics
}

// decide lets a held request go, refuses it, or asks a person. The caller must hold the turn.
func (ap *Approver) decide(ctx context.Context, h *heldRequest, concern string) error {
	var denial error
	var covered bool
	var grant *grantUse
	ap.update(func() {
		denial, grant = h.liveAction.denial, h.liveAction.grant
		covered = denial == nil && h.liveAction.cover(h.Request, ap.holdsWrites())
		ap.events.Wrote = ap.events.Wrote || covered && isWrite(h.Request)
	})
	if covered && grant != nil && isWrite(h.Request) {
		covered = ap.grantCovers(ctx, grant, h)
	}
	if denial != nil || covered {
		return denial
	}
	if ap.isAllowed(ctx, h) {
		ap.update(h.liveAction.settle)
		return nil
	}

	together, err := ap.gather(ctx, h)
	if err != nil {
		return err
	}
	req := requestForHeld(together, concern, ap.holdsWrites())
	req.blocksScreenshot = slices.ContainsFunc(together, func(other *heldRequest) bool { return other.Top })
	ap.heldWrites++
	if ap.cfg.Batch != nil {
		req.parts = partsOf(h, ap.heldWrites)
	}
	verdict, err := ap.approve(ctx, req, &h.action)
	ap.update(func() {
		switch {
		case verdict == tasks.VerdictDenied:
			h.liveAction.denial = err
		case verdict == tasks.VerdictAlways: // a read, which vouches for nothing else that the action sends
			h.liveAction.settle()
		case err == nil:
			ap.events.Wrote = ap.events.Wrote || isWrite(h.Request)
			h.liveAction.inForm = false // the form has gone, and what follows only refreshes the page
			if h.action.acted {
				h.liveAction.approved, h.liveAction.grant = time.Now(), req.grant
				h.liveAction.cover(h.Request, false)
			}
		}
	})
	return err
}

// gather returns a request, and the other requests that an answer about it would decide.
func (ap *Approver) gather(ctx context.Context, h *heldRequest) ([]*heldRequest, error) {
	together := []*heldRequest{h}
	if ap.needsNobody(&h.action) || ap.holdsWrites() || !h.action.acted {
		return together, nil
	}
	if err := stopwatch.Sleep(ctx, gatherTime); err != nil {
		return nil, err
	}
	ap.update(func() {
		for _, other := range ap.waiting {
			if other.liveAction == h.liveAction {
				together = append(together, other)
			}
		}
	})
	return together, nil
}

// isAllowed reports whether a person has allowed the request's kind for good. If that cannot be read, they are asked.
func (ap *Approver) isAllowed(ctx context.Context, h *heldRequest) bool {
	if ap.holdsWrites() || ap.cfg.Job.DryRun {
		return false
	}
	allowed, err := ap.cfg.Allowances.Has(ctx, kindOf(h))
	if err != nil && ctx.Err() == nil {
		ap.cfg.Warn("Going on without what has been allowed for good: " + err.Error())
	}
	return allowed
}

func (ap *Approver) notify(host, format string, args ...any) {
	const most = 20
	ap.update(func() {
		if notice := fmt.Sprintf(format, args...); len(ap.events.Notices) < most && !slices.Contains(ap.events.Notices, notice) {
			ap.events.Notices = append(ap.events.Notices, notice)
		}
		if host != "" && len(ap.events.Hosts) < most && !slices.Contains(ap.events.Hosts, host) {
			ap.events.Hosts = append(ap.events.Hosts, host)
		}
	})
}
