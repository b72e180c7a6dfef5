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

// A heldRequest is a request, with what is known of the moment at which it was made.
type heldRequest struct {
	*browserfleet.Request
	action     actionState  // as it was then
	liveAction *actionState // the same, as it is now; it needs the gate's lock

	unprompted bool // the start page sends it, before any action on that
	own        bool // it goes to the domain of the page, of the input's frame or of its form
	isRoutine  bool // the page had sent it before any input

	hasPassword   bool // the last that was typed, as it is
	isSignedIn    bool // a password has passed
	repeatsLogin  bool // and an app may send it with every call
	isFirstSubmit bool // it is the first write that a form with a password has set off
}

func (g *Approver) describeRequest(r *browserfleet.Request) *heldRequest {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := &heldRequest{Request: r, action: *g.action, liveAction: g.action, hasPassword: g.login.isCarriedBy(r), isSignedIn: g.login.state.isGood()}
	p.own = g.page.URL == "" || sharesDomain(g.page.URL, r.URL) || p.action.isTarget(r.URL)
	p.own = p.own || p.action.input != nil && sharesDomain(p.action.input.URL, r.URL)
	p.repeatsLogin = p.isSignedIn && r.URL.Path != g.login.path
	p.isFirstSubmit = isWrite(r) && !r.Beacon && p.own && p.action.hasPassword() && !g.login.inFlight
	if r.Top {
		g.start.noteLoad(r, g.action)
	}
	p.unprompted = !p.action.acted || !r.Document && g.start.hasSent(r, g.action)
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
func (p *heldRequest) concern(allWrites bool) string {
	if !isWrite(p.Request) {
		return p.concernOfGET()
	}
	byWords := cmp.Or(p.action.concern, judgeRequest(p.Request, p.action.pressed && p.action.purpose == forAnything))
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
func (p *heldRequest) concernOfGET() string {
	switch {
	case !p.mayActByGET():
		return ""
	case p.action.concern == "" && p.action.confirmed && !p.action.isSettled && namesRecord(p.URL):
		return concernConfirmed
	}
	return p.action.concern
}

// mayActByGET reports whether a GET could be how a control does what its words say.
func (p *heldRequest) mayActByGET() bool {
	isFile := p.Asset && path.Ext(p.URL.Path) != ""
	isForData := !p.Asset && !p.Document
	return (p.own || p.Top || isForData) && !isFile && !p.Redirected && !p.isRoutine
}

// isKnownRead reports whether the structure of a write shows it to be harmless.
func (p *heldRequest) isKnownRead() bool {
	if judgeRequest(p.Request, false) != "" {
		return false
	}
	return p.isRoutine || isQuery(p.Request) || isKeepAlive(p.Request) || p.isBotCheck() || p.isSearch()
}

// sendsForm reports whether the request is the action's own form, as the browser or a script sends it.
func (p *heldRequest) sendsForm() bool {
	if p.Method != http.MethodPost || p.Beacon || p.action.formSent {
		return false
	}
	if p.Document {
		return p.action.isTarget(p.URL)
	}
	return p.own && p.action.submits
}

func (p *heldRequest) isSearch() bool {
	if p.action.purpose != forSearch || p.action.concern != "" || isMutation(p.Request) {
		return false
	}
	mayBeSearch := (p.Method == http.MethodPost || p.Method == browserfleet.MethodSocket) && !p.Document
	return p.sendsForm() || mayBeSearch && p.action.carriesInput(p.Request)
}

// isLogin reports whether the request is a step of signing in. A page may send a digest in the password's place.
func (p *heldRequest) isLogin() bool {
	if p.action.concern != "" || judgeRequest(p.Request, false) != "" {
		return false
	}
	goesToLogin := isWrite(p.Request) && isLoginAddress(p.URL, p.action.hasPassword())
	switch p.action.purpose {
	case forLogin:
		carriesName := !p.action.formSent && !p.action.hasPassword() && p.action.carriesInput(p.Request)
		return p.hasPassword || goesToLogin || p.sendsForm() || isWrite(p.Request) && carriesName
	case forLoginIfSentToOne:
		return goesToLogin
	default:
		return false
	}
}

// passesLoginOn reports whether the page itself sends one of the forms of single sign-on.
func (p *heldRequest) passesLoginOn() bool { return carriesSignOn(p.Request) && !p.action.inForm }

// triesPassword reports whether the site will count the request as a try, whatever the control that sent it is called.
func (p *heldRequest) triesPassword() bool {
	switch {
	case p.Redirected: // its first hop has been counted, and the site chose what this one holds
		return false
	case p.isLogin():
		return p.hasPassword || p.action.hasPassword()
	case p.action.purpose == forLogin || p.action.purpose == forLoginIfSentToOne:
		return !p.isSignedIn && (p.hasPassword || p.isFirstSubmit)
	}
	isSubmit := (p.action.pressed || p.action.form != nil) && !p.action.isApproved() && !p.action.inForm
	return p.hasPassword && isSubmit && !p.repeatsLogin
}
