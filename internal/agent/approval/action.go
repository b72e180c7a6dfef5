package approval

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/signin"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// approvalLifetime is how long after its approval an action may take to send its requests.
const approvalLifetime = time.Minute

// maxCovered is how many requests that must not be repeated one approval covers.
const maxCovered = 1000

// An actionState is what an action has settled about the requests that it sets off.
type actionState struct {
	acted   bool // there has been an action; before the first, all is the page's own doing
	pressed bool // it has activated a button
	byHand  bool // a person has taken over

	reason string               // the model's reason for it
	input  *browserfleet.Action // the last input that reached a control, or nil
	typed  string
	dialog string // the text of the dialog that it has accepted

	// earlier describes the last clicks before input, since the page loaded or last wrote. Often only
	// they name the record, as when a row's button has opened a dialog that asks "Are you sure?".
	earlier  []string
	leftPage bool // it has loaded another page

	purpose  purpose
	form     *browserfleet.Form // nil unless it was in or near one
	inForm   bool               // form is a real one, of unknown purpose, whose script may send it
	submits  bool               // the input sends a real form, or is a code that may send itself
	formSent bool               // a login or a search has gone

	// concern is set if the action's words speak of a consequence. Even its GET requests then wait.
	concern string
	// isSettled is set once the request that the action was for has gone. A later GET only refreshes the page.
	isSettled bool

	grant *grantUse // set if it goes on under an approval for the rest of the job

	preapproved bool
	approved    time.Time // when it was cleared, if it was
	denial      error     // set once a person has denied one of its requests
	confirmed   bool      // it has answered a dialog
	sent        []string  // the writes that its approval has covered, and would not cover again
	hasCovered  bool      // its approval has covered a write
}

// note takes in an input of the action.
func (s *actionState) note(a *browserfleet.Action, p purpose) {
	s.acted = true
	if a.Role != "" {
		s.earlier = s.clicksSoFar()
		s.input = a
	}
	if a.Input == "type" {
		s.typed = a.Typed
		if p == forSearch { // which may send each key
			s.purpose, s.form = p, a.Form
		}
		return
	}
	s.pressed = s.pressed || a.Role == "button" || a.Role == "clickable" || a.Role == "menuitem"
	if a.Form != nil {
		s.purpose, s.form, s.submits = p, a.Form, a.Submits
		s.inForm = p == forAnything && a.Form.Method != "" && (a.Submits || a.Role == "button")
	}
}

// next returns the state of the action that follows. reason is the model's.
func (s *actionState) next(reason string) *actionState {
	following := &actionState{acted: true, reason: reason}
	switch {
	case s.denial != nil: // the click that was denied has done nothing
		following.earlier = s.earlier
	case !s.leftPage && s.approved.IsZero():
		following.earlier = s.clicksSoFar()
	}
	return following
}

// clicksSoFar returns the earlier clicks and its own input, if a request's values would not tell of that.
func (s *actionState) clicksSoFar() []string {
	if s.input == nil || isToldByValues(s.input) {
		return s.earlier
	}
	clicks := slices.Concat(s.earlier, []string{describeControl(s.input)})
	return clicks[max(len(clicks)-maxEarlier, 0):]
}

// isToldByValues reports whether an input only fills in a field or ticks a row.
func isToldByValues(a *browserfleet.Action) bool {
	switch a.Role {
	case "textbox", "searchbox", "spinbutton", "combobox":
		return true
	case "checkbox", "radio":
		return a.Row != "" || a.Form != nil && a.Form.Method != ""
	}
	return a.Input == "select"
}

func (s *actionState) isApproved() bool { return time.Since(s.approved) < approvalLifetime }

// hasPassword reports whether its form holds a password.
func (s *actionState) hasPassword() bool { return s.form != nil && signin.FormOf(s.form).HasPassword }

// isTarget reports whether u is where its form goes.
func (s *actionState) isTarget(u *url.URL) bool {
	if s.form == nil {
		return false
	}
	target, err := url.Parse(s.form.Action)
	return err == nil && target.Host == u.Host && target.Path == u.Path
}

// carriesInput reports whether a request has something that was typed, or that its form holds.
func (s *actionState) carriesInput(r *browserfleet.Request) bool {
	const shortest = 2
	entered := []string{s.typed}
	for _, f := range shownFields(s.form) {
		entered = append(entered, f.Value)
	}
	return slices.ContainsFunc(append(valuesOf(r), queryValues(r.URL.RawQuery)...), func(sent value) bool {
		isTypedSoFar := sent.text != "" && strings.HasPrefix(s.typed, sent.text)
		return isTypedSoFar || slices.ContainsFunc(entered, func(text string) bool {
			return len(text) >= shortest && strings.Contains(sent.text, text)
		})
	})
}

// cover reports whether its approval extends to a request, and notes that it has. One
// that would pay or submit a second time is not covered, and with onlyFirst, none after the first.
func (s *actionState) cover(r *browserfleet.Request, onlyFirst bool) bool {
	if !s.isApproved() {
		return false
	}
	if !isWrite(r) {
		return true
	}
	// The second click of a double click would send the same again.
	isRepeatedClick := s.input != nil && (strings.HasPrefix(s.input.Input, "double-") || strings.HasPrefix(s.input.Input, "triple-"))
	if (onlyFirst || isRepeatedClick) && s.hasCovered {
		return false
	}
	if r.Document || judgeRequest(r, true) != "" {
		write := r.Method + " " + r.URL.String()
		if slices.Contains(s.sent, write) || len(s.sent) >= maxCovered {
			return false
		}
		s.sent = append(s.sent, write)
	}
	s.hasCovered = true
	s.settle()
	return true
}

func (s *actionState) settle() { s.concern, s.isSettled = "", true }
