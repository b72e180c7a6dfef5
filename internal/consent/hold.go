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
func (g *Gate) HoldsAssets() bool {
	return g.cfg.Job.Approve == tasks.ApproveWrites || len(g.cfg.Keys.Secrets()) > 0
}

// Hold is for [browserfleet.Options].
func (g *Gate) Hold(ctx context.Context, r *browserfleet.Request) error {
	if err := g.cfg.Keys.CheckRequest(r.URL, r.Body); err != nil {
		g.notify(r.URL.Hostname(), "The page tried to send a secret away, and was stopped: %v.", err)
		return err
	}
	var isLogin bool
	var concern string
	var was grant
	g.update(func() {
		was, isLogin = g.grant, g.isLogin(r)
		concern = g.concernOf(r)
	})
	switch {
	case isLogin:
		return g.inTurn(ctx, func() error { return g.fail(g.sendLogin(ctx, r)) })
	case concern == "":
		return nil
	case r.Beacon && !g.isOwn(r.URL):
		return errors.New("a beacon to another site is not worth a question")
	}

	// A page that waits for a new document takes no picture.
	glance := g.cfg.Glance
	if r.Top {
		glance = nil
	}
	err := g.inTurn(ctx, func() error {
		if g.useGrant(r) {
			return nil
		}
		err := g.clear(ctx, matterOfRequest(r, concern), was.preapproved || was.byHand, glance, nil)
		g.update(func() { g.grant.written = true })
		return err
	})
	if err != nil && !r.Top {
		g.notify("", "The request %s %.200s was not sent: %v.", r.Method, r.URL, err)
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

// isOwn reports whether u is on the page's own domain, or on that of the form that was just submitted.
func (g *Gate) isOwn(u *url.URL) (own bool) {
	g.update(func() { own = g.ownLocked(u) })
	return own
}

func (g *Gate) ownLocked(u *url.URL) bool {
	return g.page.URL == "" || slices.ContainsFunc([]string{g.page.URL, g.grant.target}, func(raw string) bool {
		at, err := url.Parse(raw)
		return err == nil && weburl.Domain(at.Hostname()) == weburl.Domain(u.Hostname())
	})
}

// concernOf returns why a request needs approval, or "". It needs the lock held.
func (g *Gate) concernOf(r *browserfleet.Request) string {
	own := g.ownLocked(r.URL)
	switch {
	case !isWrite(r) || carriesSignOn(r):
		return ""
	case g.cfg.Job.Approve == tasks.ApproveWrites:
		return cmp.Or(judgeRequest(r), "It is not a GET, and the job's approve is writes.")
	case r.Beacon || !own && !r.Top: // advertisements post all the time
		return ""
	case r.Document && g.grant.purpose == forAnything && !searches.MatchString(lastWords(r.URL)), g.grant.inForm:
		return cmp.Or(judgeRequest(r), concernForm)
	}
	return judgeRequest(r)
}

// useGrant reports whether a request is a part of an action that has been
// approved. With approve writes, that covers only the first.
func (g *Gate) useGrant(r *browserfleet.Request) (covered bool) {
	g.update(func() {
		covered = g.grant.isApproved() && (!g.grant.written || g.cfg.Job.Approve != tasks.ApproveWrites && !r.Document && judgeRequest(r) == "")
		covered = covered && (g.ownLocked(r.URL) || r.Top)
		g.grant.written = g.grant.written || covered
	})
	return covered
}
