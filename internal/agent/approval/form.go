package approval

import (
	"net/url"
	"slices"
	"strings"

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

// Limits on the fields of a login.
const (
	maxBesidePassword = 3
	minDigits         = 4 // of a code that has a field for each
	maxDigits         = 8
)

// purposeOf tells a login and a search from other forms. Words can only count against either.
func purposeOf(a *browserfleet.Action, login *loginTracker) purpose {
	// A link beside a form leads away from it, unless a script has made it the form's button.
	if a.Form == nil || a.Role == "link" && strings.HasPrefix(a.Href, "http") {
		return forAnything
	}
	f := form{Action: a, fields: shownFields(a.Form)}
	if f.isSearch() {
		return forSearch
	}
	if f.saysMoreThanLogin() {
		return forAnything
	}
	return f.loginPurpose(login)
}

// A form is one with the action that submits it.
type form struct {
	*browserfleet.Action
	fields []browserfleet.FormField // those that show
}

func shownFields(f *browserfleet.Form) []browserfleet.FormField {
	return slices.DeleteFunc(slices.Clone(f.Fields), func(field browserfleet.FormField) bool { return field.Type == "hidden" })
}

func count(fields []browserfleet.FormField, is func(browserfleet.FormField) bool) (n int) {
	for _, field := range fields {
		if is(field) {
			n++
		}
	}
	return n
}

func hasHint(f browserfleet.FormField, hint string) bool {
	return slices.Contains(strings.Fields(strings.ToLower(f.Hint)), hint)
}

// passwordsIn leaves out empty fields, which may be those of a sign-up beside a login.
func passwordsIn(fields []browserfleet.FormField) int {
	return count(fields, func(f browserfleet.FormField) bool { return f.Type == "password" && f.Value != "" })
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

// buttonWords is "" for a field that submits by itself.
func (f *form) buttonWords() string {
	if f.Role == "button" || f.Role == "clickable" || f.Role == "link" {
		return words(f.Name)
	}
	return ""
}

func (f *form) isSearch() bool {
	hasOnlySearchField := len(f.fields) == 1 && f.fields[0].Type == "search"
	isSecondButton := f.Submits && !f.Default // as "Save this search" is
	return (f.Form.Search || hasOnlySearchField) && !isSecondButton && passwordsIn(f.fields) == 0 && !signsUp.MatchString(f.buttonWords())
}

// saysMoreThanLogin reports whether the form's words speak of signing up, paying or deleting.
func (f *form) saysMoreThanLogin() bool {
	if signsIn.MatchString(f.buttonWords()) { // as under "Sign in to pay your bill"
		return false
	}
	return signsUp.MatchString(f.buttonWords()) || firstVerb(f.Form.Text+" "+f.Heading, true, destroying, paying) != ""
}

// loginPurpose recognizes a step of signing in: a user, a password or a one-time code.
func (f *form) loginPurpose(login *loginTracker) purpose {
	doesMore := slices.ContainsFunc(f.fields, func(x browserfleet.FormField) bool {
		return x.Type == "textarea" || x.Type == "file" || hasHint(x, "new-password") && x.Value != ""
	})
	others := slices.DeleteFunc(slices.Clone(f.fields), func(x browserfleet.FormField) bool { return x.Type == "password" || x.Type == "checkbox" })
	others, hasCode := withoutCode(others)
	passwords := passwordsIn(f.fields)
	hasOnlyUser := len(others) == 1 && slices.Contains([]string{"text", "email", "tel"}, others[0].Type)

	var isCertain bool
	switch {
	case doesMore || passwords > 1 || len(others) > maxBesidePassword:
		return forAnything
	case login.codeForm != "" && login.codeForm == identityOf(f.Form) && len(others) <= 1:
		isCertain = true
	case passwords == 1:
		isCertain = !login.state.isGood() && (hasOnlyUser || len(others) == 0 && login.userSent)
	case hasCode && len(others) == 0:
		isCertain = login.state != signedIn && !login.page.offersSignOut // once signed in, a code confirms something else
	case hasOnlyUser:
		isCertain = !login.state.isGood() && hasHint(others[0], "username") && !f.hasOtherUse()
	default:
		return forAnything
	}
	if isCertain {
		return forLogin
	}
	return forLoginIfSentToOne
}

// hasOtherUse reports whether a form with a user's name alone is sent by another button than its first, such as "Mail me a new password".
func (f *form) hasOtherUse() bool { return f.Submits && !f.Default }

// withoutCode removes the field of a one-time code, or its row of digits.
func withoutCode(fields []browserfleet.FormField) (rest []browserfleet.FormField, hasCode bool) {
	digits := count(fields, func(f browserfleet.FormField) bool { return hasHint(f, "digit") })
	isSpread := digits >= minDigits && digits <= maxDigits
	for _, f := range fields {
		if hasHint(f, "one-time-code") || isSpread && hasHint(f, "digit") {
			hasCode = true
		} else {
			rest = append(rest, f)
		}
	}
	return rest, hasCode
}

// isLoginAddress reports whether a URL ends in one of the names that programmers give to a login.
// Without a password, a form that goes to /sessions or /token may as well make one of those.
func isLoginAddress(u *url.URL, withPassword bool) bool {
	name := lastWords(u)
	return loginAddress.MatchString(name) || withPassword && sessionAddress.MatchString(name)
}
