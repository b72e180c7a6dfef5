package approval

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/agent/signin"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// What follows judges by words, which can only add to what waits.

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

// judge returns why an action's control, dialog, link or form speaks of a consequence, or "".
func judge(a *browserfleet.Action, p purpose) string {
	link, err := url.Parse(a.Href)
	if err != nil {
		link = &url.URL{}
	}
	if a.Input == "type" || a.Role == "link" && (isManual(link) || opensConfirmation(a, link)) {
		return ""
	}
	verbs := []verb{destroying, paying}
	// A login or a search says "send" too. A lone field may as well be a chat's.
	isOrdinary := p == forAnything || p == forLoginIfSentToOne && !signin.FormOf(a.Form).HasPassword
	if isOrdinary && !aboutCookies.MatchString(words(a.Dialog)) {
		verbs = append(verbs, sending)
	}
	concern := concernOf("It", controlDoes(a, verbs))
	if a.Dialog != "" && assents.MatchString(words(a.Name)) && isOrdinary {
		concern = cmp.Or(concern, judgeDialog(a.Dialog))
	}
	concern = cmp.Or(concern, judgeLink(link))
	if a.Submits && a.Form != nil && p != forSearch {
		if target, err := url.Parse(a.Form.Action); err == nil {
			concern = cmp.Or(concern, concernOf("Its form", urlDoes(target, verbs...)))
		}
	}
	return concern
}

// opensConfirmation reports whether a link shows signs of leading to a page that asks first.
// Without one, it cannot be told from a link that acts as soon as it is opened.
func opensConfirmation(a *browserfleet.Action, link *url.URL) bool {
	if !strings.HasPrefix(link.Scheme, "http") || assents.MatchString(words(a.Name)) {
		return false
	}
	hasArguments := slices.ContainsFunc(queryValues(link.RawQuery), func(v value) bool {
		isWayBack := strings.ContainsAny(v.text, "/=")
		return !isWayBack || machineField.MatchString(v.name)
	})
	standsInPostForm := a.Form != nil && a.Form.Method == http.MethodPost // so the site writes by POST
	namesNoRecord := !strings.ContainsAny(link.Path, "0123456789") && judgeLink(link) == ""
	return !hasArguments && (standsInPostForm || namesNoRecord || confirmationPage.MatchString(lastWords(link)))
}

func controlDoes(a *browserfleet.Action, verbs []verb) (does string) {
	isCommand := false
	switch a.Role {
	case "button", "menuitem", "key":
		isCommand = true
		if orders.MatchString(words(a.Name)) {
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
	if does := urlDoes(u, verbs...); does != "" {
		return concernOf("Its URL", does)
	}
	if hasForgeryToken(u) {
		return "Its URL has a token against forgery, as a link that changes something does."
	}
	return ""
}

var forgeryToken = regexp.MustCompile(`(?i)csrf|xsrf|^_wpnonce$|authenticity|verificationtoken`)

func hasForgeryToken(u *url.URL) bool {
	return slices.ContainsFunc(queryValues(u.RawQuery), func(v value) bool { return forgeryToken.MatchString(v.name) })
}

// namesRecord reports whether a URL has a number or an argument, by which it could name a record.
func namesRecord(u *url.URL) bool {
	return u.RawQuery != "" || strings.ContainsAny(u.Path, "0123456789")
}

// judgeDialog weighs agreeing to a dialog.
func judgeDialog(text string) string {
	if aboutCookies.MatchString(words(text)) && !warnsStrongly.MatchString(words(text)) {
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
