package consent

import (
	"cmp"
	"net/http"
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

// A judgment is what the rules make of an action.
type judgment struct {
	concern string // why it needs approval, or ""
	purpose purpose
}

func concernOf(subject, does string) string {
	if does == "" {
		return ""
	}
	return subject + " may " + does + "."
}

// judge weighs an action by its control, its dialog, its link and its form.
func judge(a *browserfleet.Action) judgment {
	j := judgment{purpose: purposeOf(a)}
	link, _ := url.Parse(a.Href)
	if a.Role == "link" && link != nil && isManual(link) {
		return j
	}
	verbs := []verb{destroying, paying}
	if j.purpose == forAnything && !aboutCookies.MatchString(words(a.Dialog)) {
		verbs = append(verbs, sending)
	}
	j.concern = concernOf("It", controlDoes(a, verbs))
	if a.Dialog != "" && assents.MatchString(words(a.Name)) && j.purpose == forAnything {
		j.concern = cmp.Or(j.concern, judgeDialog(a.Dialog))
	}
	if link != nil {
		j.concern = cmp.Or(j.concern, judgeLink(link))
	}
	if f := a.Form; a.Submits && f != nil {
		if target, err := url.Parse(f.Action); err == nil && j.purpose != forSearch {
			j.concern = cmp.Or(j.concern, concernOf("Its form", urlDoes(target, verbs...)))
		}
		if f.Method == http.MethodPost && j.purpose == forAnything {
			j.concern = cmp.Or(j.concern, concernForm)
		}
	}
	return j
}

const concernForm = "It sends a form that is not a login, a search or a filter."

func controlDoes(a *browserfleet.Action, verbs []verb) (does string) {
	isCommand := false
	switch a.Role {
	case "button", "menuitem", "key":
		isCommand = true
	case "option": // "Bank transfer" only picks a way to pay
		verbs = []verb{destroying}
	case "link", "clickable", "treeitem":
	default: // a field, a tab or a box to tick
		return ""
	}
	for _, name := range append([]string{a.Name}, a.Aliases...) {
		const longestCommand = 12 // words; a button may be a whole card
		does = cmp.Or(does, firstVerb(name, isCommand && len(strings.Fields(name)) <= longestCommand, verbs...))
	}
	return does
}

// judgeLink weighs opening a URL. A path like /transfer leads to a form, unless it comes with arguments.
func judgeLink(u *url.URL) string {
	verbs := []verb{destroying}
	if u.RawQuery != "" {
		verbs = append(verbs, paying, sending)
	}
	if isManual(u) {
		return ""
	}
	return concernOf("Its URL", urlDoes(u, verbs...))
}

// judgeDialog weighs agreeing to a dialog.
func judgeDialog(text string) string {
	if aboutCookies.MatchString(words(text)) {
		return ""
	}
	if firstVerb(text, true, destroying, paying, sending) != "" || warns.MatchString(words(text)) || cancels.MatchString(words(text)) {
		return "It agrees to a dialog that warns of a consequence."
	}
	return ""
}

func purposeOf(a *browserfleet.Action) purpose {
	if a.Form == nil || a.Role == "link" && strings.HasPrefix(a.Href, "http") {
		return forAnything
	}
	f := form{Form: a.Form, button: words(a.Name)}
	if a.Role != "button" && a.Role != "clickable" && a.Role != "link" {
		f.button = "" // a field that submits by itself
	}
	f.target, _ = url.Parse(a.Form.Action)
	f.shown = slices.DeleteFunc(slices.Clone(a.Form.Fields), func(f browserfleet.Field) bool { return f.Type == "hidden" })
	switch {
	case f.isLogin(a.URL):
		return forLogin
	case f.isSearch():
		return forSearch
	}
	return forAnything
}

// A form is one with the button that submits it.
type form struct {
	*browserfleet.Form
	button string
	target *url.URL // nil if it cannot be parsed
	shown  []browserfleet.Field
}

func (f *form) path() string {
	if f.target == nil {
		return ""
	}
	return lastWords(f.target)
}

func (f *form) count(is func(browserfleet.Field) bool) (n int) {
	for _, field := range f.shown {
		if is(field) {
			n++
		}
	}
	return n
}

func about(field browserfleet.Field) string {
	return words(field.Name + " " + field.Label + " " + field.Hint)
}

// isLogin reports whether the form is a step of signing in: a user, a password or
// a one-time code. A form that asks for one of these to allow something else is not.
func (f *form) isLogin(page string) bool {
	passwords := f.count(func(x browserfleet.Field) bool { return x.Type == "password" })
	others := f.count(func(x browserfleet.Field) bool { return x.Type != "password" && x.Type != "checkbox" })
	users := f.count(func(x browserfleet.Field) bool { return x.Type == "email" || userField.MatchString(about(x)) })
	codes := f.count(func(x browserfleet.Field) bool { return codeField.MatchString(about(x)) })
	const mostOthers, mostDigits = 3, 8
	if passwords > 1 || others > mostDigits || f.count(func(x browserfleet.Field) bool { return x.Type == "textarea" || x.Type == "file" }) > 0 {
		return false
	}
	if signsIn.MatchString(f.button) {
		return true
	}
	if signsUp.MatchString(f.button) || firstVerb(f.Text, true, destroying, paying) != "" || warns.MatchString(words(f.Text)) && users == 0 {
		return false
	}
	place := f.path() + " " + words(f.Name)
	if at, err := url.Parse(page); err == nil {
		place += " " + lastWords(at)
	}
	atLogin := loginPath.MatchString(place) || signsIn.MatchString(words(f.Text))
	switch {
	case passwords == 1:
		return others <= mostOthers && (users > 0 || others == 0 || atLogin)
	case !neutral.MatchString(f.button) && !codeField.MatchString(f.button):
		return false
	case codes > 0:
		return atLogin || secondFactor.MatchString(words(f.Text)+" "+about(f.shown[0])+" "+place)
	}
	return atLogin && (users == others || others >= 4) // a user's name alone, or a box for each digit
}

func (f *form) isSearch() bool {
	if searches.MatchString(f.button) {
		return !signsUp.MatchString(f.button) // "Save search"
	}
	if !neutral.MatchString(f.button) && !applies.MatchString(f.button) {
		return false
	}
	if f.Search || searches.MatchString(f.path()+" "+words(f.Name)) {
		return true
	}
	narrows := f.count(func(x browserfleet.Field) bool {
		isChoice := strings.HasPrefix(x.Type, "select") || x.Type == "checkbox" || x.Type == "radio"
		return x.Type == "search" || filterField.MatchString(about(x)) || isChoice && applies.MatchString(f.button)
	})
	return narrows > 0 && narrows == len(f.shown)
}

// judgeRequest weighs a write that no action has been approved for.
func judgeRequest(r *browserfleet.Request) string {
	if r.Method == http.MethodDelete {
		return "It is a request to delete something."
	}
	return concernOf("Its URL", urlDoes(r.URL, destroying, paying))
}

// carriesSignOn reports whether a request is one of the forms by which sites pass a login along.
func carriesSignOn(r *browserfleet.Request) bool {
	fields, _ := url.ParseQuery(r.Body)
	return r.Document && (slices.ContainsFunc([]string{"SAMLRequest", "SAMLResponse", "id_token", "wresult"}, fields.Has) ||
		fields.Has("code") && fields.Has("state") && (loginPath.MatchString(words(r.URL.Path)) || strings.Contains(r.URL.Path, "callback")))
}

func isWrite(r *browserfleet.Request) bool {
	return r.Method != http.MethodGet && r.Method != http.MethodHead && r.Method != http.MethodOptions
}
