package consent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/trawlfleet/trawl/internal/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// HoldsAssets reports whether the gate must see every request, and not only those for documents and data.
func (g *Gate) HoldsAssets() bool { return g.holdsWrites() || len(g.cfg.Keys.Secrets()) > 0 }

func (g *Gate) holdsWrites() bool { return g.cfg.Job.Approve == tasks.ApproveWrites }

// A passage is a request, with what is known of the moment at which it was made.
type passage struct {
	*browserfleet.Request
	grant grant

	own           bool // it goes to the page's domain, or where the action's form goes
	hasPassword   bool // the last that was typed, as it is
	isRoutine     bool // that has passed, and an app may send it with every call
	isFirstSubmit bool // it is the first write that a form with a password has set off
}

func (g *Gate) passageOf(r *browserfleet.Request) (p passage) {
	g.update(func() {
		p = passage{Request: r, grant: g.grant, hasPassword: g.login.isCarriedBy(r)}
		at, err := url.Parse(g.page.URL)
		p.own = err != nil || at.Host == "" || weburl.Domain(at.Hostname()) == weburl.Domain(r.URL.Hostname()) || g.grant.isTarget(r.URL)
		p.isRoutine = g.login.standing.isGood() && r.URL.Path != g.login.path
		p.isFirstSubmit = isWrite(r) && !r.Beacon && p.own && g.grant.hasPassword() && !g.login.inFlight
	})
	return p
}

// isLogin reports whether the request is a step of signing in. A page may send a digest in the password's place.
func (p *passage) isLogin() bool {
	if p.grant.purpose != forLogin || judgeRequest(p.Request, false) != "" {
		return false
	}
	return p.hasPassword || p.isFirstSubmit || isWrite(p.Request) && (p.Top || p.grant.isTarget(p.URL) || loginPath.MatchString(words(p.URL.Path)))
}

// triesPassword reports whether the site will count the request as a try, whatever the control that sent it is called.
func (p *passage) triesPassword() bool {
	switch {
	case p.Redirected: // its first hop has been counted, and the site chose what this one holds
		return false
	case p.isLogin():
		return p.hasPassword || p.grant.hasPassword()
	}
	isSubmit := (p.grant.pressed || p.grant.form != nil) && !p.grant.isApproved() && !p.grant.inForm
	return p.hasPassword && isSubmit && !p.isRoutine
}

// concern returns why the request needs approval, or "".
func (p *passage) concern(allWrites bool) string {
	byURL := judgeRequest(p.Request, p.grant.pressed && p.grant.purpose == forAnything)
	switch {
	case !isWrite(p.Request) || p.isLogin() || carriesSignOn(p.Request) && !p.grant.inForm:
		return ""
	case p.Redirected && p.own: // its first hop has been let through
		return ""
	case allWrites:
		return cmp.Or(byURL, "It is not a GET, and the job's approve is writes.")
	case p.Beacon:
		return ""
	case !p.own && !p.Top && !p.grant.carriesForm(p.Request): // advertisements post all the time
		return byURL
	case p.grant.inForm, p.Document && p.grant.purpose == forAnything && !searches.MatchString(lastWords(p.URL)):
		return cmp.Or(byURL, concernForm)
	}
	return byURL
}

// Hold is for [browserfleet.SessionOptions].
func (g *Gate) Hold(ctx context.Context, r *browserfleet.Request) error {
	if err := g.cfg.Keys.CheckRequest(r.URL, contentOf(r)); err != nil {
		g.notify(r.URL.Hostname(), "The page tried to send a secret away, and was stopped: %v.", err)
		return err
	}
	p := g.passageOf(r)
	if concern := p.concern(g.holdsWrites()); concern != "" {
		if err := g.holdWrite(ctx, &p, concern); err != nil {
			return err
		}
	}
	if isWrite(r) && !r.Beacon && (p.own || r.Top) && !p.isLogin() {
		g.update(func() { g.news.Wrote = true })
	}
	if !p.triesPassword() {
		return nil
	}
	return g.inTurn(ctx, func() error { return g.fail(g.tryPassword(ctx, r)) })
}

func contentOf(r *browserfleet.Request) string { return r.Body + "\n" + r.Header.Get("Authorization") }

func (g *Gate) holdWrite(ctx context.Context, p *passage, concern string) error {
	if p.Beacon && !p.own {
		return errors.New("a beacon to another site is not worth a question")
	}
	glance := g.cfg.Glance
	if p.Top {
		glance = nil // a page that waits for a new document takes no picture
	}
	// Another site's tracker must not use up the approval of a click.
	isRelated := p.own || p.Top || p.grant.carriesForm(p.Request) || judgeRequest(p.Request, true) != ""
	err := g.inTurn(ctx, func() error {
		var covered bool
		g.update(func() { covered = isRelated && g.grant.cover(p.Request, g.holdsWrites()) })
		if covered {
			return nil
		}
		err := g.clear(ctx, matterOfRequest(p.Request, concern), p.grant.preapproved || p.grant.byHand, glance, nil)
		if err == nil {
			g.update(func() { g.grant.inForm = false }) // the form has gone, and what follows only refreshes the page
		}
		return err
	})
	if err != nil && !p.Top {
		g.notify("", "The request %s %.200s was not sent: %v.", p.Method, p.URL, err)
	}
	return err
}

func (g *Gate) notify(host, format string, args ...any) {
	const most = 20
	g.update(func() {
		if len(g.news.Notices) < most {
			g.news.Notices = append(g.news.Notices, fmt.Sprintf(format, args...))
		}
		if host != "" && len(g.news.Hosts) < most && !slices.Contains(g.news.Hosts, host) {
			g.news.Hosts = append(g.news.Hosts, host)
		}
	})
}
