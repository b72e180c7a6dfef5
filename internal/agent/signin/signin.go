// Package signin owns the recognition of logins and one-time codes, on a page and in a form that is about to be sent.
// The agent asks it when to call a person, flows ask which steps sign in, and approvals ask what may go without a question.
//
// It goes by markup: a field's type and its autocomplete attribute. The words that a page shows are used only in
// words.go, and only to make a caller more careful. They never let a request through.
package signin

import (
	"regexp"
	"slices"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// maxOtherFields is how many fields a login may have beside its password, its code and its checkboxes.
const maxOtherFields = 3

// isRowOfDigits reports whether so many fields could each take one digit of a code.
func isRowOfDigits(fields int) bool { return fields >= 4 && fields <= 8 }

// A Form is what the structure of a form says about signing in.
type Form struct {
	// DoesMore is set if it has what no login has: a text area, a file, a new or a second password, or many fields.
	DoesMore bool
	// HasPassword is set if a password has been filled in. An empty field may belong to a sign-up beside a login.
	HasPassword bool
	// HasCode is set if it has a field that is marked as a one-time code, or a row of digits.
	HasCode bool
	// OtherFields counts the visible fields that are not a password, a code or a checkbox.
	OtherFields int
	// HasOnlyUser is set if there is one other field, and it could take a user's name.
	HasOnlyUser bool
	// UserIsMarked is set if the markup also says that it does.
	UserIsMarked bool
}

// FormOf describes a form.
func FormOf(form *browserfleet.Form) (f Form) {
	var others, digits []browserfleet.FormField
	for _, field := range form.Fields {
		if field.Type == "hidden" {
			continue
		}
		f.DoesMore = f.DoesMore || field.Type == "textarea" || field.Type == "file" || field.HasHint("new-password") && field.Value != ""
		switch {
		case field.Type == "password" && field.Value != "":
			f.DoesMore = f.DoesMore || f.HasPassword
			f.HasPassword = true
		case field.Type == "password" || field.Type == "checkbox":
		case field.HasHint("one-time-code"):
			f.HasCode = true
		case field.HasHint("digit"):
			digits = append(digits, field)
		default:
			others = append(others, field)
		}
	}
	if isRowOfDigits(len(digits)) {
		f.HasCode = true
	} else {
		others = append(others, digits...)
	}
	f.OtherFields = len(others)
	f.DoesMore = f.DoesMore || len(others) > maxOtherFields
	f.HasOnlyUser = len(others) == 1 && slices.Contains([]string{"text", "email", "tel"}, others[0].Type)
	f.UserIsMarked = f.HasOnlyUser && others[0].HasHint("username")
	return f
}

// PasswordFields returns the names of a page's password fields.
func PasswordFields(page *browserfleet.Snapshot) (names []string) {
	for _, e := range page.Elements() {
		if e.Password {
			names = append(names, e.Name)
		}
	}
	return names
}

// IsAskedFor reports whether a page wants a password or a one-time code. A page with several passwords changes or makes one.
func IsAskedFor(page *browserfleet.Snapshot) bool {
	passwords, codes := 0, 0
	for _, e := range page.Elements() {
		if e.OneTimeCode {
			codes++
		} else if e.Password {
			passwords++
		}
	}
	return passwords == 1 || passwords == 0 && codes > 0
}

// userKey matches the id or the name attribute of a field for a user's name. It is programmers' vocabulary.
// Where it misses, a run that is signed in does not find the step's field, and the model takes over.
var userKey = regexp.MustCompile(`(?i)=.*(user|e-?mail|login)`)

// IsLoneUserField reports whether e is the only field of its page, and the markup says that it takes a user's name. e may be nil.
func IsLoneUserField(e *browserfleet.Element, page *browserfleet.Snapshot) bool {
	isOtherField := func(other *browserfleet.Element) bool { return other != e && other.Role == "textbox" && !other.Covered }
	return e != nil && (e.UserName || userKey.MatchString(e.Key)) && !slices.ContainsFunc(page.Elements(), isOtherField)
}
