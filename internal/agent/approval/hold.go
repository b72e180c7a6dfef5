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

func (g *Approver) holdsWrites() bool { return g.cfg.Job.Approve == tasks.ApproveWrites }

// Hold is for [browserfleet.SessionOptions].
func (g *Approver) Hold(ctx context.Context, r *browserfleet.Request) error {
	if err := g.cfg.Keys.CheckRequest(asHTTP(r.URL), contentOf(r)); err != nil {
		g.notify(r.URL.Hostname(), "The page tried to send a secret away, and was stopped: %v.", err)
		return err
	}
	p := g.describeRequest(r)
	if concern := p.concern(g.holdsWrites()); concern != "" {
		if err := g.holdRequest(ctx, p, concern); err != nil {
			return err
		}
	} else if isWrite(r) && !p.isRoutine && (p.isLogin() || p.isSearch()) {
		g.noteFormSent(p)
	}
	if r.Top {
		g.update(func() { p.liveAction.leftPage = true })
	}
	if !p.triesPassword() {
		return nil
	}
	return g.inTurn(ctx, func() error { return g.fail(g.tryPassword(ctx, r)) })
}

// asHTTP returns a WebSocket's URL as that of the request which opened it.
func asHTTP(u *url.URL) *url.URL {
	opening := *u
	opening.Scheme = strings.Replace(u.Scheme, "ws", "http", 1)
	return &opening
}

func contentOf(r *browserfleet.Request) string { return r.Body + "\n" + r.Header.Get("Authorization") }

// noteFormSent keeps the exemption of a login or a search from passing to what the page sends next.
func (g *Approver) noteFormSent(p *heldRequest) {
	isLogin := p.isLogin()
	g.update(func() {
		p.liveAction.formSent = true
		if isLogin {
			g.login.userSent, g.login.codeForm = !p.action.hasPassword() && g.login.state == unsent, ""
		}
	})
}

// holdRequest returns nil once a request may go.
func (g *Approver) holdRequest(ctx context.Context, p *heldRequest, concern string) error {
	if p.isAnalytics() {
		return errAnalytics
	}
	if p.mayBeAnalytics() && !g.needsNobody(&p.action) && !g.holdsWrites() && !p.action.isApproved() {
		return g.dropUnlessAllowed(ctx, p)
	}
	g.update(func() { g.waiting = append(g.waiting, p) })
	defer g.stopWaiting(p) // if it never gets the turn
	err := g.inTurn(ctx, func() error {
		g.stopWaiting(p)
		return g.decide(ctx, p, concern)
	})
	if err != nil && !p.Top {
		g.notify("", "The request %s %.200s was not sent: %v.", p.Method, p.URL, err)
	}
	return err
}

func (g *Approver) stopWaiting(p *heldRequest) {
	g.update(func() { g.waiting = slices.DeleteFunc(g.waiting, func(other *heldRequest) bool { return other == p }) })
}

func (g *Approver) dropUnlessAllowed(ctx context.Context, p *heldRequest) error {
	if g.isAllowed(ctx, p) {
		return nil
	}
	g.notify("", "A request to %.100s was not sent: %v.", p.URL.Host, errAnalytics)
	return errAnalytics
}

// decide needs the turn.
func (g *Approver) decide(ctx context.Context, p *heldRequest, concern string) error {
	var denial error
	var covered bool
	g.update(func() {
		denial = p.liveAction.denial
		covered = denial == nil && p.liveAction.cover(p.Request, g.holdsWrites())
		g.events.Wrote = g.events.Wrote || covered && isWrite(p.Request)
	})
	if denial != nil || covered {
		return denial
	}
	if g.isAllowed(ctx, p) {
		g.update(p.liveAction.settle)
		return nil
	}

	together, err := g.gather(ctx, p)
	if err != nil {
		return err
	}
	m := requestForHeld(together, concern, g.holdsWrites())
	glance := g.cfg.Screenshot
	if slices.ContainsFunc(together, func(other *heldRequest) bool { return other.Top }) {
		glance = nil // a page that waits for a new document takes no picture
	}
	verdict, err := g.clear(ctx, m, &p.action, glance, nil)
	g.update(func() {
		switch {
		case verdict == tasks.VerdictDenied:
			p.liveAction.denial = err
		case verdict == tasks.VerdictAlways: // a read, which vouches for nothing else that the action sends
			p.liveAction.settle()
		case err == nil:
			g.events.Wrote = g.events.Wrote || isWrite(p.Request)
			p.liveAction.inForm = false // the form has gone, and what follows only refreshes the page
			if p.action.acted {
				p.liveAction.approved = time.Now()
				p.liveAction.cover(p.Request, false)
			}
		}
	})
	return err
}

// gather returns p, and the other requests that an answer about it would decide.
func (g *Approver) gather(ctx context.Context, p *heldRequest) ([]*heldRequest, error) {
	together := []*heldRequest{p}
	if g.needsNobody(&p.action) || g.holdsWrites() || !p.action.acted {
		return together, nil
	}
	if err := stopwatch.Sleep(ctx, gatherTime); err != nil {
		return nil, err
	}
	g.update(func() {
		for _, other := range g.waiting {
			if other.liveAction == p.liveAction {
				together = append(together, other)
			}
		}
	})
	return together, nil
}

// isAllowed reports whether a person has allowed the request's kind for good. If that cannot be read, they are asked.
func (g *Approver) isAllowed(ctx context.Context, p *heldRequest) bool {
	if g.holdsWrites() {
		return false
	}
	allowed, err := g.cfg.Allowances.Has(ctx, kindOf(p))
	if err != nil && ctx.Err() == nil {
		g.cfg.Warn("Going on without what has been allowed for good: " + err.Error())
	}
	return allowed
}

func (g *Approver) notify(host, format string, args ...any) {
	const most = 20
	g.update(func() {
		if notice := fmt.Sprintf(format, args...); len(g.events.Notices) < most && !slices.Contains(g.events.Notices, notice) {
			g.events.Notices = append(g.events.Notices, notice)
		}
		if host != "" && len(g.events.Hosts) < most && !slices.Contains(g.events.Hosts, host) {
			g.events.Hosts = append(g.events.Hosts, host)
		}
	})
}
