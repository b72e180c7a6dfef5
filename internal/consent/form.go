package consent

import (
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A purpose is what a form is for.
type purpose int

const (
	forAnything purpose = iota
	forLogin
	forSearch // or a filter
)

func purposeOf(a *browserfleet.Action) purpose {
	// A link beside a form leads away from it, unless a script has made it the form's button.
	if a.Form == nil || a.Role == "link" && strings.HasPrefix(a.Href, "http") && !signsIn.MatchString(words(a.Name)) {
		return forAnything
	}
	f := form{Action: a, fields: slices.DeleteFunc(slices.Clone(a.Form.Fields), func(f browserfleet.FormField) bool { return f.Type == "hidden" })}
	if a.Role == "button" || a.Role == "clickable" || a.Role == "link" {
		f.button = words(a.Name)
	}
	switch {
	case f.isLogin():
		return forLogin
	case f.isSearch():
		return forSearch
	}
	return forAnything
}

// A form is one with the action that submits it.
type form struct {
	*browserfleet.Action
	button string                   // in words; "" for a field that submits by itself
	fields []browserfleet.FormField // those that show
}

// place returns what the form's address and markup call it.
func (f *form) place() string { return pathWords(f.Form.Action) + " " + words(f.Form.Name) }

func pathWords(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return ""
	}
	return lastWords(u)
}

func count(fields []browserfleet.FormField, is func(browserfleet.FormField) bool) (n int) {
	for _, field := range fields {
		if is(field) {
			n++
		}
	}
	return n
}

func about(f browserfleet.FormField) string { return words(f.Name + " " + f.Label + " " + f.Hint) }

// passwordsIn leaves out empty fields, which may be those of a sign-up beside a login.
func passwordsIn(fields []browserfleet.FormField) int {
	return count(fields, func(f browserfleet.FormField) bool { return f.Type == "password" && f.Value != "" })
}

// isLogin reports whether the form is a step of signing in: a user, a password or
// a one-time code. A form that asks for one of these to allow something else is not.
func (f *form) isLogin() bool {
	const mostBesidePassword, mostDigits = 3, 8
	passwords := passwordsIn(f.fields)
	others := count(f.fields, func(x browserfleet.FormField) bool { return x.Type != "password" && x.Type != "checkbox" })
	users := count(f.fields, func(x browserfleet.FormField) bool { return x.Type == "email" || userField.MatchString(about(x)) })
	hasProse := slices.ContainsFunc(f.fields, func(x browserfleet.FormField) bool { return x.Type == "textarea" || x.Type == "file" })
	text := f.Form.Text + " " + f.Heading
	switch {
	case passwords > 1 || others > mostDigits || hasProse:
		return false
	case signsIn.MatchString(f.button):
		return true
	case signsUp.MatchString(f.button) || firstVerb(text, true, destroying, paying) != "" || warns.MatchString(words(text)) && users == 0:
		return false
	}

	atLogin := loginPath.MatchString(f.place()+" "+pathWords(f.URL)) || signsIn.MatchString(words(text))
	code := slices.IndexFunc(f.fields, func(x browserfleet.FormField) bool { return codeField.MatchString(about(x)) })
	switch {
	case passwords == 1:
		return others <= mostBesidePassword && (users > 0 || others == 0 || code >= 0 || atLogin)
	case !neutral.MatchString(f.button) && !codeField.MatchString(f.button) && !yesOrNo.MatchString(f.button):
		return false
	case code >= 0:
		return atLogin || secondFactor.MatchString(words(text)+" "+about(f.fields[code])+" "+f.place())
	}
	return atLogin && users == others // a user's name alone, or no field, as in "Stay signed in?"
}

func (f *form) isSearch() bool {
	switch {
	case searches.MatchString(f.button):
		return !signsUp.MatchString(f.button) // "Save search"
	case !neutral.MatchString(f.button) && !applies.MatchString(f.button):
		return false
	case f.Form.Search || searches.MatchString(f.place()):
		return true
	case f.Field != "": // a list that submits its whole page; one in a row changes that row
		return f.Row == "" && filterField.MatchString(words(f.Field))
	}
	narrowing := count(f.fields, func(x browserfleet.FormField) bool {
		isChoice := strings.HasPrefix(x.Type, "select") || x.Type == "checkbox" || x.Type == "radio"
		return x.Type == "search" || filterField.MatchString(about(x)) || isChoice && applies.MatchString(f.button)
	})
	return narrowing > 0 && narrowing == len(f.fields) && f.Row == ""
}
