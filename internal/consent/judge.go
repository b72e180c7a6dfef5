package consent

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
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

// likeliest names, of the buttons that Enter could stand for, the one to judge it by.
func likeliest(a *browserfleet.Action) *browserfleet.Action {
	for _, is := range []func(name string) bool{
		func(name string) bool { return firstVerb(name, true, destroying, paying, sending) != "" },
		func(name string) bool { return signsIn.MatchString(words(name)) || searches.MatchString(words(name)) },
	} {
		if i := slices.IndexFunc(a.Near, is); i >= 0 {
			named := *a
			named.Name, named.Aliases = a.Near[i], nil
			return &named
		}
	}
	return a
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
		if isCommand = true; orders.MatchString(words(a.Name)) {
			return paying.does
		}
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
	if aboutCookies.MatchString(words(text)) && !dire.MatchString(words(text)) {
		return ""
	}
	if firstVerb(text, true, destroying, paying, sending) != "" || warns.MatchString(words(text)) || cancels.MatchString(words(text)) {
		return "It agrees to a dialog that warns of a consequence."
	}
	return ""
}

// judgeRequest weighs a write by its method and its URL. A path like /payments
// may as well be read with a POST, so it counts only if a button has set that off.
func judgeRequest(r *browserfleet.Request, byButton bool) string {
	switch {
	case r.Method == http.MethodDelete:
		return "It is a request to delete something."
	case byButton && ledgers.MatchString(lastWords(r.URL)):
		return concernOf("Its URL", paying.does)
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
