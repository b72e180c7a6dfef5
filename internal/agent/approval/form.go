package approval

import (
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/agent/signin"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A purpose is what a form is for, going by its structure.
type purpose int

const (
	forAnything purpose = iota
	forSearch
	forLogin
	// forLoginIfSentToOne is a form that other forms resemble, as a lone password
	// resembles the last step of closing an account. The address that it goes to decides.
	forLoginIfSentToOne
)

// purposeOf tells a login and a search from other forms. Words can only count against either.
func purposeOf(a *browserfleet.Action, login *loginTracker) purpose {
	// A link beside a form leads away from it, unless a script has made it the form's button.
	if a.Form == nil || a.Role == "link" && strings.HasPrefix(a.Href, "http") {
		return forAnything
	}
	if isSearchForm(a) {
		return forSearch
	}
	if saysMoreThanLogin(a) {
		return forAnything
	}
	return loginPurpose(a, login)
}

// buttonWords returns the words on the control that sends a form. It is "" for a field that submits by itself.
func buttonWords(a *browserfleet.Action) string {
	if a.Role == "button" || a.Role == "clickable" || a.Role == "link" {
		return words(a.Name)
	}
	return ""
}

// isSecondButton reports whether a form is sent by another button than its first, such as "Save this search" or "Mail me a new password".
func isSecondButton(a *browserfleet.Action) bool { return a.Submits && !a.Default }

func isSearchForm(a *browserfleet.Action) bool {
	fields := shownFields(a.Form)
	isMarked := a.Form.Search || len(fields) == 1 && fields[0].Type == "search"
	return isMarked && !isSecondButton(a) && !signin.FormOf(a.Form).HasPassword && !signsUp.MatchString(buttonWords(a))
}

// saysMoreThanLogin reports whether a form's words speak of signing up, paying or deleting.
func saysMoreThanLogin(a *browserfleet.Action) bool {
	if signsIn.MatchString(buttonWords(a)) { // as under "Sign in to pay your bill"
		return false
	}
	return signsUp.MatchString(buttonWords(a)) || firstVerb(a.Form.Text+" "+a.Heading, true, destroying, paying) != ""
}

// loginPurpose decides whether a form is the next step of signing in, given how far the task has come.
func loginPurpose(a *browserfleet.Action, login *loginTracker) purpose {
	var isCertain bool
	switch form := signin.FormOf(a.Form); {
	case form.DoesMore:
		return forAnything
	case login.codeForm != "" && login.codeForm == identityOf(a.Form) && form.OtherFields <= 1:
		isCertain = true
	case form.HasPassword:
		isCertain = !login.state.isGood() && (form.HasOnlyUser || form.OtherFields == 0 && login.userSent)
	case form.HasCode && form.OtherFields == 0:
		isCertain = login.state != signedIn && !login.page.offersSignOut // once signed in, a code confirms something else
	case form.HasOnlyUser:
		isCertain = !login.state.isGood() && form.UserIsMarked && !isSecondButton(a)
	default:
		return forAnything
	}
	if isCertain {
		return forLogin
	}
	return forLoginIfSentToOne
}

// shownFields returns the fields of a form that are not hidden. f may be nil.
func shownFields(f *browserfleet.Form) []browserfleet.FormField {
	if f == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.Fields), func(field browserfleet.FormField) bool { return field.Type == "hidden" })
}

// identityOf is the same for a form before and after it is filled in.
func identityOf(f *browserfleet.Form) string {
	parts := []string{f.Action}
	for _, field := range shownFields(f) {
		if field.Type != "checkbox" {
			parts = append(parts, field.Name, field.Label)
		}
	}
	return strings.Join(parts, "\n")
}

// isLoginAddress reports whether the last name in a URL's path is one that programmers give to a login.
// /sessions and /token count only with a password, since another form may create a session or a token there.
func isLoginAddress(u *url.URL, withPassword bool) bool {
	name := lastWords(u)
	return loginAddress.MatchString(name) || withPassword && sessionAddress.MatchString(name)
}
