package consent

import (
	"net/http"
	"slices"

	"github.com/trawlfleet/trawl/internal/secret"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// maxPasswords is how many different passwords a task may try. Sites lock an account at the third.
const maxPasswords = 2

// A standing is how the last password has fared.
type standing int

const (
	unsent    standing = iota
	undecided          // the page still asks for a password, and does not say why
	rejected
	passed   // the page no longer asks, which an error in an unknown language would not either
	signedIn // the site has been used since, or offers to sign out
)

func (s standing) isGood() bool { return s >= passed }

// tries follows a task's attempts to sign in. It does no I/O.
type tries struct {
	password string // the last that was typed
	finder   *secret.Mask
	isSecret bool

	site, path string   // that the last was sent to
	unproven   []string // the passwords sent since the task was last signed in
	standing   standing
	inFlight   bool // the current action has sent one
	codeTyped  bool // since then
	actions    int  // begun since it passed

	userSent bool   // a form has sent the user's name alone, and no password has followed
	codeForm string // the identity of the form that asks for a code straight after the password, until it is sent

	lines, before map[string]bool // of the latest page, and of the one from which it was sent
}

func (t *tries) typed(password string, isSecret bool) {
	t.password, t.isSecret, t.finder = password, isSecret, &secret.Mask{}
	t.finder.Add(password, secret.Masked)
}

func (t *tries) isCarriedBy(r *browserfleet.Request) bool {
	return t.finder != nil && t.finder.Finds(r.URL.RawQuery+"\n"+contentOf(r))
}

// beginAction also takes two actions beyond a login for proof of it. One may only lead back to the form.
func (t *tries) beginAction() {
	const proof = 2
	t.inFlight = false
	if t.standing == passed {
		if t.actions++; t.actions > proof {
			t.standing, t.unproven = signedIn, nil
		}
	}
}

// send reports whether the password may go to a site, and notes that it has.
func (t *tries) send(site, path string) bool {
	// The form, or the next one, may ask for a code as well, and send the password again with that.
	completes := t.codeTyped && (t.standing == undecided || t.standing == passed)
	switch {
	case t.inFlight || t.password == "":
		return true
	case !completes && (slices.Contains(t.unproven, t.password) && site == t.site || len(t.unproven) >= maxPasswords && !t.standing.isGood()):
		t.standing = rejected
		return false
	case !completes:
		t.unproven = append(t.unproven, t.password)
	}
	t.site, t.path, t.before = site, path, t.lines
	t.standing, t.inFlight, t.codeTyped, t.actions = undecided, true, false, 0
	return true
}

// see takes in a page. A spinner may pass for success, so that can be taken back; a rejection stands once its action is over.
func (t *tries) see(page *browserfleet.Snapshot) {
	if t.standing == undecided || t.standing == passed || t.standing == rejected && t.inFlight {
		if t.standing = t.standingOn(page); t.standing == signedIn {
			t.unproven = nil
		}
	}
	t.lines = map[string]bool{}
	for _, line := range page.Lines {
		t.lines[line.Text] = true
	}
}

func (t *tries) standingOn(page *browserfleet.Snapshot) standing {
	const errorPageLines = 15
	refused := page.Status == http.StatusUnauthorized || page.Status == http.StatusForbidden
	var asksAgain, complains, blamesLogin bool
	for _, line := range page.Lines {
		switch e, text := line.Element, words(line.Text); {
		case e != nil && signsOut.MatchString(words(e.Name)):
			return signedIn
		case e != nil:
			asksAgain = asksAgain || e.Password
		case !t.before[line.Text] && complaint.MatchString(text):
			complains, blamesLogin = true, blamesLogin || aboutLogin.MatchString(text) && !aboutPast.MatchString(text)
		}
	}
	switch {
	case asksAgain && (complains || refused), len(page.Lines) <= errorPageLines && (blamesLogin || refused && t.inFlight):
		return rejected
	case asksAgain && t.standing != passed:
		return undecided
	}
	return passed
}
