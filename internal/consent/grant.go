package consent

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// grantLife is how long after its approval an action may take to send its requests.
const grantLife = time.Minute

// A grant is what the current action has settled about the requests that it sets off.
type grant struct {
	acted   bool // there has been an action; before the first, all is the page's own doing
	pressed bool // it has activated a button
	byHand  bool // a person has taken over

	purpose purpose
	form    *browserfleet.Form // nil unless it was in or near one
	inForm  bool               // that is a real one, of unknown purpose, whose script may send it

	preapproved bool
	approved    time.Time // when it was cleared, if it was
	confirmed   bool      // it has answered a dialog
	sent        []string  // the writes that its approval has covered
}

// note takes in an input of the action.
func (g *grant) note(a *browserfleet.Action, p purpose) {
	g.pressed = g.pressed || a.Role == "button" || a.Role == "clickable" || a.Role == "menuitem"
	if a.Form != nil {
		g.purpose, g.form = p, a.Form
		g.inForm = p == forAnything && a.Form.Method != "" && (a.Submits || a.Role == "button")
	}
}

func (g *grant) isApproved() bool { return time.Since(g.approved) < grantLife }

// hasPassword reports whether its form holds a password.
func (g *grant) hasPassword() bool { return g.form != nil && passwordsIn(g.form.Fields) > 0 }

// isTarget reports whether u is where its form goes.
func (g *grant) isTarget(u *url.URL) bool {
	if g.form == nil {
		return false
	}
	target, err := url.Parse(g.form.Action)
	return err == nil && target.Host == u.Host && target.Path == u.Path
}

// carriesForm reports whether a request has something that was entered in its form.
func (g *grant) carriesForm(r *browserfleet.Request) bool {
	const shortest = 2
	return g.form != nil && slices.ContainsFunc(g.form.Fields, func(f browserfleet.FormField) bool {
		return f.Type != "hidden" && len(f.Value) >= shortest && (strings.Contains(r.Body, f.Value) || strings.Contains(r.Body, url.QueryEscape(f.Value)))
	})
}

// cover reports whether its approval extends to a write, and notes that it has. One
// that would pay or submit a second time is not covered, and with onlyFirst, none after the first.
func (g *grant) cover(r *browserfleet.Request, onlyFirst bool) bool {
	write := r.Method + " " + r.URL.String()
	isRepeat := slices.Contains(g.sent, write) && (r.Document || judgeRequest(r, true) != "")
	if !g.isApproved() || isRepeat || onlyFirst && len(g.sent) > 0 {
		return false
	}
	g.sent = append(g.sent, write)
	return true
}
