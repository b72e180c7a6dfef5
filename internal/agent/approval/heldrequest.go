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
	action     actionState  // the current action, as it was then
	liveAction *actionState // the same action as it is now, guarded by the approver's lock

	unprompted   bool // the start page sends it, before any action on that
	own          bool // it goes to the domain of the page, of the input's frame or of its form
	isBackground bool // the page had sent it before any input

	hasPassword   bool // it carries the last password that was typed, unchanged
	isSignedIn    bool // a password has passed
	repeatsLogin  bool // the task is signed in, and an app may send the password with every call
	isFirstSubmit bool // it is the first write that a form with a password has set off
}

func (ap *Approver) describeRequest(r *browserfleet.Request) *heldRequest {
	ap.mu.Lock()
	defer ap.mu.Unlock()
	h := &heldRequest{
		Request: r, action: *ap.action, liveAction: ap.action,
		hasPassword: ap.login.isCarriedBy(r), isSignedIn: ap.login.state.isGood(),
	}
	h.own = ap.page.URL == "" || sharesDomain(ap.page.URL, r.URL) || h.action.isTarget(r.URL)
	h.own = h.own || h.action.input != nil && sharesDomain(h.action.input.URL, r.URL)
	h.repeatsLogin = h.isSignedIn && r.URL.Path != ap.login.path
	h.isFirstSubmit = isWrite(r) && !r.Beacon && h.own && h.action.hasPassword() && !ap.login.inFlight
	if r.Top {
		ap.start.noteLoad(r, ap.action)
	}
	h.unprompted = !h.action.acted || !r.Document && ap.start.hasSent(r, ap.action)
	if h.unprompted {
		ap.background.add(r)
	} else {
		h.isBackground = ap.background.has(r)
	}
	return h
}

func sharesDomain(address string, u *url.URL) bool {
	at, err := url.Parse(address)
	return err == nil && weburl.Domain(at.Hostname()) == weburl.Domain(u.Hostname())
}

// concern returns why the request needs approval, or "".
func (h *heldRequest) concern(allWrites bool) string {
	if !isWrite(h.Request) {
		return h.concernOfGET()
	}
	byWords := cmp.Or(h.action.concern, judgeRequest(h.Request, h.action.pressed && h.action.purpose == forAnything))
	isOwnForm := h.Document && (h.own || h.Top)
	switch {
	case h.isLogin() || h.passesLoginOn():
		return ""
	case h.Redirected && h.own: // its first hop has been let through
		return ""
	case allWrites:
		return cmp.Or(byWords, concernAllWrites)
	case h.isKnownRead():
		return ""
	case h.unprompted && !isOwnForm: // any visit sends it
		return byWords
	}
	return cmp.Or(byWords, concernWrite)
}

// concernOfGET is "" unless something about the action speaks of a consequence.
func (h *heldRequest) concernOfGET() string {
	switch {
	case !h.mayActByGET():
		return ""
	case h.action.concern == "" && h.action.confirmed && !h.action.isSettled && namesRecord(h.URL):
		return concernConfirmed
	}
	return h.action.concern
}

// mayActByGET reports whether a GET could be how a control does what its words say.
func (h *heldRequest) mayActByGET() bool {
	isFile := h.Asset && path.Ext(h.URL.Path) != ""
	isForData := !h.Asset && !h.Document
	return (h.own || h.Top || isForData) && !isFile && !h.Redirected && !h.isBackground
}

// isKnownRead reports whether the structure of a write shows it to be harmless.
func (h *heldRequest) isKnownRead() bool {
	if judgeRequest(h.Request, false) != "" {
		return false
	}
	return h.isBackground || isQuery(h.Request) || isKeepAlive(h.Request) || h.isBotCheck() || h.isSearch()
}

// sendsForm reports whether the request is the action's own form, as the browser or a script sends it.
func (h *heldRequest) sendsForm() bool {
	if h.Method != http.MethodPost || h.Beacon || h.action.formSent {
		return false
	}
	if h.Document {
		return h.action.isTarget(h.URL)
	}
	return h.own && h.action.submits
}

func (h *heldRequest) isSearch() bool {
	if h.action.purpose != forSearch || h.action.concern != "" || isMutation(h.Request) {
		return false
	}
	mayBeSearch := (h.Method == http.MethodPost || h.Method == browserfleet.MethodSocket) && !h.Document
	return h.sendsForm() || mayBeSearch && h.action.carriesInput(h.Request)
}

// isLogin reports whether the request is a step of signing in. A page may send a digest in the password's place.
func (h *heldRequest) isLogin() bool {
	if h.action.concern != "" || judgeRequest(h.Request, false) != "" {
		return false
	}
	goesToLogin := isWrite(h.Request) && isLoginAddress(h.URL, h.action.hasPassword())
	switch h.action.purpose {
	case forLogin:
		carriesName := !h.action.formSent && !h.action.hasPassword() && h.action.carriesInput(h.Request)
		return h.hasPassword || goesToLogin || h.sendsForm() || isWrite(h.Request) && carriesName
	case forLoginIfSentToOne:
		return goesToLogin
	default:
		return false
	}
}

// passesLoginOn reports whether the page itself sends one of the forms of single sign-on.
func (h *heldRequest) passesLoginOn() bool { return carriesSignOn(h.Request) && !h.action.inForm }

// triesPassword reports whether the site will count the request as a try, whatever the control that sent it is called.
func (h *heldRequest) triesPassword() bool {
	switch {
	case h.Redirected: // its first hop has been counted, and the site chose what this one holds
		return false
	case h.isLogin():
		return h.hasPassword || h.action.hasPassword()
	case h.action.purpose == forLogin || h.action.purpose == forLoginIfSentToOne:
		return !h.isSignedIn && (h.hasPassword || h.isFirstSubmit)
	}
	isSubmit := (h.action.pressed || h.action.form != nil) && !h.action.isApproved() && !h.action.inForm
	return h.hasPassword && isSubmit && !h.repeatsLogin
}
