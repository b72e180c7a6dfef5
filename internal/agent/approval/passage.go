package approval

import (
	"cmp"
	"net/http"
	"net/url"
	"path"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// Why a request waits, if its words say nothing more.
const (
	concernWrite     = "It may change something on the site."
	concernConfirmed = "The page asked for a confirmation before it."
	concernAllWrites = "It is not a GET, and the job's approve is writes."
)

// A passage is a request, with what is known of the moment at which it was made.
type passage struct {
	*browserfleet.Request
	grant  grant  // as it was then
	origin *grant // the same, as it is now; it needs the gate's lock

	unprompted bool // the start page sends it, before any action on that
	own        bool // it goes to the domain of the page, of the input's frame or of its form
	isRoutine  bool // the page had sent it before any input

	hasPassword   bool // the last that was typed, as it is
	isSignedIn    bool // a password has passed
	repeatsLogin  bool // and an app may send it with every call
	isFirstSubmit bool // it is the first write that a form with a password has set off
}

func (g *Gate) passageOf(r *browserfleet.Request) *passage {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := &passage{Request: r, grant: *g.grant, origin: g.grant, hasPassword: g.login.isCarriedBy(r), isSignedIn: g.login.standing.isGood()}
	p.own = g.page.URL == "" || sharesDomain(g.page.URL, r.URL) || p.grant.isTarget(r.URL)
	p.own = p.own || p.grant.input != nil && sharesDomain(p.grant.input.URL, r.URL)
	p.repeatsLogin = p.isSignedIn && r.URL.Path != g.login.path
	p.isFirstSubmit = isWrite(r) && !r.Beacon && p.own && p.grant.hasPassword() && !g.login.inFlight
	if r.Top {
		g.start.noteLoad(r, g.grant)
	}
	p.unprompted = !p.grant.acted || !r.Document && g.start.hasSent(r, g.grant)
	if p.unprompted {
		g.routine.add(r)
	} else {
		p.isRoutine = g.routine.has(r)
	}
	return p
}

func sharesDomain(address string, u *url.URL) bool {
	at, err := url.Parse(address)
	return err == nil && weburl.Domain(at.Hostname()) == weburl.Domain(u.Hostname())
}

// concern returns why the request needs approval, or "".
func (p *passage) concern(allWrites bool) string {
	if !isWrite(p.Request) {
		return p.concernOfGET()
	}
	byWords := cmp.Or(p.grant.concern, judgeRequest(p.Request, p.grant.pressed && p.grant.purpose == forAnything))
	isOwnForm := p.Document && (p.own || p.Top)
	switch {
	case p.isLogin() || p.passesLoginOn():
		return ""
	case p.Redirected && p.own: // its first hop has been let through
		return ""
	case allWrites:
		return cmp.Or(byWords, concernAllWrites)
	case p.isKnownRead():
		return ""
	case p.unprompted && !isOwnForm: // any visit sends it
		return byWords
	}
	return cmp.Or(byWords, concernWrite)
}

// concernOfGET is "" unless something about the action speaks of a consequence.
func (p *passage) concernOfGET() string {
	switch {
	case !p.mayActByGET():
		return ""
	case p.grant.concern == "" && p.grant.confirmed && !p.grant.isSettled && namesRecord(p.URL):
		return concernConfirmed
	}
	return p.grant.concern
}

// mayActByGET reports whether a GET could be how a control does what its words say.
func (p *passage) mayActByGET() bool {
	isFile := p.Asset && path.Ext(p.URL.Path) != ""
	isForData := !p.Asset && !p.Document
	return (p.own || p.Top || isForData) && !isFile && !p.Redirected && !p.isRoutine
}

// isKnownRead reports whether the structure of a write shows it to be harmless.
func (p *passage) isKnownRead() bool {
	if judgeRequest(p.Request, false) != "" {
		return false
	}
	return p.isRoutine || isQuery(p.Request) || isKeepAlive(p.Request) || p.isBotCheck() || p.isSearch()
}

// sendsForm reports whether the request is the action's own form, as the browser or a script sends it.
func (p *passage) sendsForm() bool {
	if p.Method != http.MethodPost || p.Beacon || p.grant.formSent {
		return false
	}
	if p.Document {
		return p.grant.isTarget(p.URL)
	}
	return p.own && p.grant.submits
}

func (p *passage) isSearch() bool {
	if p.grant.purpose != forSearch || p.grant.concern != "" || isMutation(p.Request) {
		return false
	}
	mayBeSearch := (p.Method == http.MethodPost || p.Method == browserfleet.MethodSocket) && !p.Document
	return p.sendsForm() || mayBeSearch && p.grant.carriesInput(p.Request)
}

// isLogin reports whether the request is a step of signing in. A page may send a digest in the password's place.
func (p *passage) isLogin() bool {
	if p.grant.concern != "" || judgeRequest(p.Request, false) != "" {
		return false
	}
	goesToLogin := isWrite(p.Request) && isLoginAddress(p.URL, p.grant.hasPassword())
	switch p.grant.purpose {
	case forLogin:
		carriesName := !p.grant.formSent && !p.grant.hasPassword() && p.grant.carriesInput(p.Request)
		return p.hasPassword || goesToLogin || p.sendsForm() || isWrite(p.Request) && carriesName
	case forLoginIfSentToOne:
		return goesToLogin
	default:
		return false
	}
}

// passesLoginOn reports whether the page itself sends one of the forms of single sign-on.
func (p *passage) passesLoginOn() bool { return carriesSignOn(p.Request) && !p.grant.inForm }

// triesPassword reports whether the site will count the request as a try, whatever the control that sent it is called.
func (p *passage) triesPassword() bool {
	switch {
	case p.Redirected: // its first hop has been counted, and the site chose what this one holds
		return false
	case p.isLogin():
		return p.hasPassword || p.grant.hasPassword()
	case p.grant.purpose == forLogin || p.grant.purpose == forLoginIfSentToOne:
		return !p.isSignedIn && (p.hasPassword || p.isFirstSubmit)
	}
	isSubmit := (p.grant.pressed || p.grant.form != nil) && !p.grant.isApproved() && !p.grant.inForm
	return p.hasPassword && isSubmit && !p.repeatsLogin
}
