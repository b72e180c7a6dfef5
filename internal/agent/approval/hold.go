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

func (g *Gate) holdsWrites() bool { return g.cfg.Job.Approve == tasks.ApproveWrites }

// Hold is for [browserfleet.SessionOptions].
func (g *Gate) Hold(ctx context.Context, r *browserfleet.Request) error {
	if err := g.cfg.Keys.CheckRequest(asHTTP(r.URL), contentOf(r)); err != nil {
		g.notify(r.URL.Hostname(), "The page tried to send a secret away, and was stopped: %v.", err)
		return err
	}
	p := g.passageOf(r)
	if concern := p.concern(g.holdsWrites()); concern != "" {
		if err := g.holdRequest(ctx, p, concern); err != nil {
			return err
		}
	} else if isWrite(r) && !p.isRoutine && (p.isLogin() || p.isSearch()) {
		g.noteFormSent(p)
	}
	if r.Top {
		g.update(func() { p.origin.leftPage = true })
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
func (g *Gate) noteFormSent(p *passage) {
	isLogin := p.isLogin()
	g.update(func() {
		p.origin.formSent = true
		if isLogin {
			g.login.userSent, g.login.codeForm = !p.grant.hasPassword() && g.login.standing == unsent, ""
		}
	})
}

// holdRequest returns nil once a request may go.
func (g *Gate) holdRequest(ctx context.Context, p *passage, concern string) error {
	if p.isAnalytics() {
		return errAnalytics
	}
	if p.mayBeAnalytics() && !g.needsNobody(&p.grant) && !g.holdsWrites() && !p.grant.isApproved() {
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

func (g *Gate) stopWaiting(p *passage) {
	g.update(func() { g.waiting = slices.DeleteFunc(g.waiting, func(other *passage) bool { return other == p }) })
}

func (g *Gate) dropUnlessAllowed(ctx context.Context, p *passage) error {
	if g.isAllowed(ctx, p) {
		return nil
	}
	g.notify("", "A request to %.100s was not sent: %v.", p.URL.Host, errAnalytics)
	return errAnalytics
}

// decide needs the turn.
func (g *Gate) decide(ctx context.Context, p *passage, concern string) error {
	var denial error
	var covered bool
	g.update(func() {
		denial = p.origin.denial
		covered = denial == nil && p.origin.cover(p.Request, g.holdsWrites())
		g.news.Wrote = g.news.Wrote || covered && isWrite(p.Request)
	})
	if denial != nil || covered {
		return denial
	}
	if g.isAllowed(ctx, p) {
		g.update(p.origin.settle)
		return nil
	}

	together, err := g.gather(ctx, p)
	if err != nil {
		return err
	}
	m := matterOfRequests(together, concern, g.holdsWrites())
	glance := g.cfg.Glance
	if slices.ContainsFunc(together, func(other *passage) bool { return other.Top }) {
		glance = nil // a page that waits for a new document takes no picture
	}
	verdict, err := g.clear(ctx, m, &p.grant, glance, nil)
	g.update(func() {
		switch {
		case verdict == tasks.VerdictDenied:
			p.origin.denial = err
		case verdict == tasks.VerdictAlways: // a read, which vouches for nothing else that the action sends
			p.origin.settle()
		case err == nil:
			g.news.Wrote = g.news.Wrote || isWrite(p.Request)
			p.origin.inForm = false // the form has gone, and what follows only refreshes the page
			if p.grant.acted {
				p.origin.approved = time.Now()
				p.origin.cover(p.Request, false)
			}
		}
	})
	return err
}

// gather returns p, and the other requests that an answer about it would decide.
func (g *Gate) gather(ctx context.Context, p *passage) ([]*passage, error) {
	together := []*passage{p}
	if g.needsNobody(&p.grant) || g.holdsWrites() || !p.grant.acted {
		return together, nil
	}
	if err := stopwatch.Sleep(ctx, gatherTime); err != nil {
		return nil, err
	}
	g.update(func() {
		for _, other := range g.waiting {
			if other.origin == p.origin {
				together = append(together, other)
			}
		}
	})
	return together, nil
}

// isAllowed reports whether a person has allowed the request's kind for good. If that cannot be read, they are asked.
func (g *Gate) isAllowed(ctx context.Context, p *passage) bool {
	if g.holdsWrites() {
		return false
	}
	allowed, err := g.cfg.Allowances.Has(ctx, kindOf(p))
	if err != nil && ctx.Err() == nil {
		g.cfg.Warn("Going on without what has been allowed for good: " + err.Error())
	}
	return allowed
}

func (g *Gate) notify(host, format string, args ...any) {
	const most = 20
	g.update(func() {
		if notice := fmt.Sprintf(format, args...); len(g.news.Notices) < most && !slices.Contains(g.news.Notices, notice) {
			g.news.Notices = append(g.news.Notices, notice)
		}
		if host != "" && len(g.news.Hosts) < most && !slices.Contains(g.news.Hosts, host) {
			g.news.Hosts = append(g.news.Hosts, host)
		}
	})
}
