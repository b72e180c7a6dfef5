package signin_test

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/agent/signin"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

func TestFormsAreKnownByTheirFields(t *testing.T) {
	t.Parallel()
	// Each field is its type, and then any hint after a colon. All are filled in.
	for fields, want := range map[string]signin.Form{
		"hidden text password checkbox":           {HasPassword: true, OtherFields: 1, HasOnlyUser: true},
		"email:username":                          {OtherFields: 1, HasOnlyUser: true, UserIsMarked: true},
		"text:one-time-code":                      {HasCode: true},
		"tel:digit tel:digit tel:digit tel:digit": {HasCode: true},
		"tel:digit tel:digit":                     {OtherFields: 2},
		"password password":                       {DoesMore: true, HasPassword: true},
		"password:new-password":                   {DoesMore: true, HasPassword: true},
		"textarea password":                       {DoesMore: true, HasPassword: true, OtherFields: 1},
		"text text text text password":            {DoesMore: true, HasPassword: true, OtherFields: 4},
	} {
		var form browserfleet.Form
		for field := range strings.FieldsSeq(fields) {
			kind, hint, _ := strings.Cut(field, ":")
			form.Fields = append(form.Fields, browserfleet.FormField{Type: kind, Hint: hint, Value: "1"})
		}
		testkit.Equal(t, fields, signin.FormOf(&form), want)
	}
}

func TestWordsCallAPersonButMakeNoLogin(t *testing.T) {
	t.Parallel()
	field := &browserfleet.Element{Role: "textbox", Name: "Verification code"}
	page := &browserfleet.Snapshot{Lines: []browserfleet.Line{{Element: field}}}
	testkit.Equal(t, "by words", []bool{signin.CodePrompt(page) == field, signin.IsAskedFor(page)}, []bool{true, false})

	field.Name, field.OneTimeCode = "Vahvistuskoodi", true
	testkit.Equal(t, "by markup", []bool{signin.CodePrompt(page) == field, signin.IsAskedFor(page)}, []bool{true, true})
}
