package approval

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/trawlfleet/trawl/internal/agent/signin"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// maxPasswords is how many different passwords a task may try. Sites lock an account at the third.
const maxPasswords = 2

// A loginState is how the last password has fared.
type loginState int

const (
	unsent    loginState = iota
	undecided            // the page still asks for a password, or is a dead end
	rejected
	passed   // the page no longer asks
	signedIn // the site has been used since
)

func (s loginState) isGood() bool { return s >= passed }

// loginTracker follows a task's attempts to sign in. It does no I/O.
type loginTracker struct {
	password string // the last password that was typed
	finder   *secret.Mask
	isSecret bool

	site, path string   // where the last password was sent
	unproven   []string // the passwords sent since the task was last signed in
	state      loginState
	inFlight   bool // the current action has sent a password
	codeTyped  bool // a one-time code has been typed since the password was sent
	actions    int  // how many have begun since the password passed

	userSent bool   // a form has sent the user's name alone, and no password has followed
	codeForm string // the identity of the form that asks for a code straight after the password, until it is sent

	requestRefused bool // the site has answered the script that sent the last password with a status of 4xx

	page     loginView // the latest page
	sentFrom loginView // the page from which the last password was sent
}

// A loginView is what a page shows of a login.
type loginView struct {
	path             string
	lines            map[string]bool
	passwordFields   []string // the name of each
	hasEmptyPassword bool
	offersSignOut    bool // the words of one of its elements say so
}

func viewOf(page *browserfleet.Snapshot) loginView {
	view := loginView{path: pathOf(page.URL), lines: map[string]bool{}, passwordFields: signin.PasswordFields(page)}
	for _, line := range page.Lines {
		view.lines[line.Text] = true
	}
	for _, e := range page.Elements() {
		view.hasEmptyPassword = view.hasEmptyPassword || e.Password && !e.Filled
		view.offersSignOut = view.offersSignOut || signsOut.MatchString(words(e.Name))
	}
	return view
}

// pathOf returns "" for an address that does not parse.
func pathOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Path
}

func (v *loginView) asksForPassword() bool { return len(v.passwordFields) > 0 }

// fieldCameBack reports whether the page asks for the password afresh. A form that
// a script has sent may simply stay as it was, so that counts only if the script's request was refused.
func (t *loginTracker) fieldCameBack() bool {
	isSameForm := t.page.asksForPassword() && slices.Equal(t.page.passwordFields, t.sentFrom.passwordFields)
	return isSameForm && (t.page.hasEmptyPassword || t.requestRefused)
}

func (t *loginTracker) typed(password string, isSecret bool) {
	t.password, t.isSecret, t.finder = password, isSecret, &secret.Mask{}
	t.finder.Add(password, secret.Masked)
}

func (t *loginTracker) isCarriedBy(r *browserfleet.Request) bool {
	return t.finder != nil && t.finder.Finds(r.URL.RawQuery+"\n"+contentOf(r))
}

// beginAction also takes two actions beyond a login for proof of it. One may only lead back to the form.
func (t *loginTracker) beginAction() {
	const proof = 2
	t.inFlight = false
	if t.state == passed {
		t.actions++
		if t.actions > proof {
			t.state, t.unproven = signedIn, nil
		}
	}
}

// send reports whether the password may go to a site, and notes that it has.
func (t *loginTracker) send(site, path string) bool {
	// The form, or the next one, may ask for a code as well, and send the password again with that.
	completes := t.codeTyped && (t.state == undecided || t.state == passed)
	switch {
	case t.inFlight || t.password == "":
		return true
	case !completes && (slices.Contains(t.unproven, t.password) && site == t.site || len(t.unproven) >= maxPasswords && !t.state.isGood()):
		t.state = rejected
		return false
	case !completes:
		t.unproven = append(t.unproven, t.password)
	}
	t.site, t.path, t.sentFrom, t.requestRefused = site, path, t.page, false
	t.state, t.inFlight, t.codeTyped, t.actions = undecided, true, false, 0
	return true
}

// see takes in a page. A spinner may pass for success, so that can be taken back; a rejection stands once its action is over.
func (t *loginTracker) see(page *browserfleet.Snapshot) {
	t.page = viewOf(page)
	if t.state == undecided || t.state == passed || t.state == rejected && t.inFlight {
		t.state = t.stateOn(page)
	}
}

// stateOn goes by the page's structure. Words can only turn doubt into a rejection.
func (t *loginTracker) stateOn(page *browserfleet.Snapshot) loginState {
	const errorPageLines = 15
	isShort := len(page.Lines) <= errorPageLines
	refused := page.Status == http.StatusUnauthorized || page.Status == http.StatusForbidden
	asksAgain := t.page.asksForPassword()
	complains, blamesLogin := t.newComplaints(page)
	switch {
	case asksAgain && (complains || refused), isShort && (blamesLogin || refused && t.inFlight):
		return rejected
	case asksAgain && t.state != passed, isShort && t.inFlight && t.isDeadEnd(page):
		return undecided
	}
	return passed
}

// newComplaints reports whether text that has appeared since the password was sent speaks of an error, and of the login.
func (t *loginTracker) newComplaints(page *browserfleet.Snapshot) (complains, blamesLogin bool) {
	if t.page.offersSignOut {
		return false, false
	}
	for _, line := range page.Lines {
		text := words(line.Text)
		if line.Element != nil || t.sentFrom.lines[line.Text] || !complaint.MatchString(text) {
			continue
		}
		complains = true
		blamesLogin = blamesLogin || aboutLogin.MatchString(text) && !aboutPast.MatchString(text)
	}
	return complains, blamesLogin
}

// isDeadEnd reports whether a page has the shape of a login's error page: it has no
// field, and it stands at the login's address or has one link, which leads back to the form.
func (t *loginTracker) isDeadEnd(page *browserfleet.Snapshot) bool {
	elements := page.Elements()
	if slices.ContainsFunc(elements, func(e *browserfleet.Element) bool { return e.Role == "textbox" }) {
		return false
	}
	leadsBack := len(elements) == 1 && elements[0].Href != "" && pathOf(elements[0].Href) == t.sentFrom.path
	return leadsBack || t.page.path == t.path
}
