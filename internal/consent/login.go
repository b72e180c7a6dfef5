package consent

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/secret"
	"github.com/trawlfleet/trawl/internal/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxPasswords is how many different passwords a task may try. Sites lock an account at the third.
const maxPasswords = 2

// A standing is how the last password has fared.
type standing int

const (
	unsent    standing = iota
	undecided          // the page still asks for a password, and does not say why
	accepted
	rejected
)

// login follows a task's attempts to sign in.
type login struct {
	password string // the last that was typed
	finder   *secret.Mask
	isSecret bool

	sent     []attempt
	open     bool // the current action has sent it
	site     string
	standing standing
	before   map[string]bool // the lines of the page from which it was sent
	lines    map[string]bool // and of the latest
	settled  bool            // a later action has built on its acceptance
}

type attempt struct{ password, target string }

// TypedPassword tells the gate what has been typed into a password field.
func (g *Gate) TypedPassword(password string, isSecret bool) {
	finder := &secret.Mask{}
	finder.Add(password, secret.Masked)
	g.update(func() { g.login.password, g.login.finder, g.login.isSecret = password, finder, isSecret })
}

// TypingCode tells the gate that a one-time code is about to be typed, which a page may send by itself.
func (g *Gate) TypingCode() { g.update(func() { g.grant.purpose = forLogin }) }

func (l *login) isCarriedBy(r *browserfleet.Request) bool {
	return l.finder != nil && l.finder.Finds(r.URL.RawQuery+"\n"+r.Body)
}

// isLogin reports whether a request is a step of signing in. It needs the lock held.
func (g *Gate) isLogin(r *browserfleet.Request) bool {
	if g.grant.purpose != forLogin || judgeRequest(r) != "" {
		return false
	}
	// A page may send a digest in the password's place.
	target, err := url.Parse(g.grant.target)
	isForm := err == nil && target.Host == r.URL.Host && target.Path == r.URL.Path
	return g.login.isCarriedBy(r) || isWrite(r) && (isForm || r.Top || loginPath.MatchString(words(r.URL.Path)))
}

// sendLogin lets a step of signing in go, unless it repeats a password. It needs the turn.
func (g *Gate) sendLogin(ctx context.Context, r *browserfleet.Request) (err error) {
	var isFirst bool
	l, site := &g.login, weburl.Domain(r.URL.Hostname())
	g.update(func() {
		if l.open || l.password == "" || !g.grant.hasPassword && !l.isCarriedBy(r) {
			return
		}
		this := attempt{l.password, r.URL.Host + r.URL.Path}
		isRepeat := slices.ContainsFunc(l.sent, func(a attempt) bool { return a == this || a.password == this.password && l.standing != accepted })
		if isRepeat || len(l.sent) >= maxPasswords && l.standing != accepted {
			l.standing, err = rejected, errRejected(site, "the agent was stopped from sending it again")
			return
		}
		isFirst = l.site != site
		l.sent, l.open, l.site, l.standing, l.before, l.settled = append(l.sent, this), true, site, undecided, l.lines, false
	})
	if isFirst {
		if err = g.cfg.Ledger.BeginLogin(ctx, site); err != nil {
			g.update(func() { l.standing = unsent })
		}
	}
	return err
}

func errRejected(site, then string) error {
	return tasks.Errorf(tasks.CodeLoginRejected, "%s did not take the login, and %s; another try could lock the account, so check the password and run a new job", site, then)
}

var rejection = regexp.MustCompile(`\b(invalid\w*|incorre\w+|wrong|failed|unsuccessful|not (valid|recogni[sz]ed|match|correct)|n t match|locked|bad|errad[ao]s?|errone[ao]s?|falhou|bloquead[ao])\b`)

// standingOn returns what a page says of the last password.
func (l *login) standingOn(page *browserfleet.Snapshot) standing {
	const errorPageLines = 15
	asksAgain, complains := false, page.Status == http.StatusUnauthorized || page.Status == http.StatusForbidden
	for _, line := range page.Lines {
		switch e := line.Element; {
		case e != nil && signsOut.MatchString(words(e.Name)):
			return accepted
		case e != nil:
			asksAgain = asksAgain || e.Password
		case !l.before[line.Text]:
			complains = complains || rejection.MatchString(words(line.Text))
		}
	}
	switch {
	case complains && (asksAgain || len(page.Lines) <= errorPageLines):
		return rejected
	case asksAgain:
		return undecided
	}
	return accepted
}

// See tells the gate what the page shows now.
func (g *Gate) See(ctx context.Context, page *browserfleet.Snapshot) error {
	var was, now standing
	l := &g.login
	g.update(func() {
		g.page, was = page.Location, l.standing
		// A spinner may pass for success until the next action. A rejection stands until another password is sent.
		if l.settled = l.settled || was == accepted && !l.open; was != unsent && !l.settled && (was != rejected || l.open) {
			l.standing = l.standingOn(page)
		}
		now, l.lines = l.standing, map[string]bool{}
		for _, line := range page.Lines {
			l.lines[line.Text] = true
		}
	})
	if now == was || now == undecided {
		return nil
	}
	return g.fail(g.cfg.Ledger.EndLogin(ctx, l.site, now == accepted))
}

// ownCauses say better than a rejection why a page still asks for a password.
var ownCauses = []tasks.Code{tasks.CodeChallenge, tasks.CodeMFA, tasks.CodeApprovalNeeded, tasks.CodeOutcomeUnknown}

// concludeLogin returns an error if a run that has ended with err must be reported as a rejected login.
func (g *Gate) concludeLogin(ctx context.Context, err error) error {
	var l login
	g.update(func() { l = g.login })
	if l.standing != undecided && l.standing != rejected {
		return nil
	}
	// Other tasks of the job wait for this, however the run has ended.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	isDone := err == nil && (l.standing == undecided || !l.isSecret) // a task may be to see a wrong password refused
	if ctx.Err() == nil || l.standing == rejected {
		_ = g.cfg.Ledger.EndLogin(recording, l.site, isDone && l.standing == undecided) // or they take it for unknown
	}
	failure, ok := errors.AsType[*tasks.Error](err)
	switch {
	case isDone || ctx.Err() != nil || err != nil && !ok:
		return nil
	case ok && (failure.Code == tasks.CodeLoginRejected || l.standing == undecided && slices.Contains(ownCauses, failure.Code)):
		return err
	}
	return errRejected(l.site, cmp.Or(failure, &tasks.Error{Message: "the agent ended there"}).Message)
}
