package agent

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/agent/signin"
	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// prepareTyping tells the approver of a password or a code that is about to be typed, and has secrets filled in.
func (r *run) prepareTyping(ctx context.Context, a *action.Type) {
	field := r.page.Element(a.Ref)
	isCertainCode := r.isCode(a.Text) || field != nil && field.OneTimeCode
	isCode := isCertainCode || field != nil && signin.MayTakeCode(field)
	if isCode {
		r.announceCode(ctx, a.Ref, isCertainCode)
	}
	isPassword := field != nil && field.Password && !isCode
	switch {
	case secretref.Names(a.Text) != nil:
		a.Secret = func(origin *url.URL) (string, error) { return r.fillSecrets(a.Text, origin, field, isPassword) }
	case isPassword:
		r.Approver.TypedPassword(a.Text, false)
	case a.IsPartial() || strings.Contains(a.Text, "\n") || len(a.Text) > maxShortChars/2:
		r.editedRefs[a.Ref] = true
	}
}

// prepareChoice has a secret filled in, under the same rules as for typing.
func (r *run) prepareChoice(a *action.Select) error {
	if a.Value == nil || secretref.Names(*a.Value) == nil {
		return nil
	}
	if len(a.Values) > 0 {
		return errors.New("a secret is chosen by itself; leave out values")
	}
	field := r.page.Element(a.Ref)
	a.Secret = func(origin *url.URL) (string, error) { return r.fillSecrets(*a.Value, origin, field, false) }
	return nil
}

// keepPasswordsInPlace refuses a secret that has gone into a password field, if field is of another kind.
func (r *run) keepPasswordsInPlace(text string, field *browserfleet.Element) error {
	for _, name := range secretref.Names(text) {
		switch {
		case field != nil && field.Password:
			r.passwordSecrets = append(r.passwordSecrets, name)
		case slices.Contains(r.passwordSecrets, name):
			return fmt.Errorf("%s is a password, and goes only into a password field", secretref.For(name))
		}
	}
	return nil
}

// isCode reports whether text stands for a one-time code, and no more.
func (r *run) isCode(text string) bool {
	names := secretref.Names(text)
	return len(names) == 1 && slices.ContainsFunc(r.Keys.Secrets(), func(s *secret.Secret) bool { return s.IsTOTP() && s.Name == names[0] })
}

func (r *run) announceCode(ctx context.Context, ref string, isCertain bool) {
	if enter, err := r.Browser.EnterEffect(ctx, ref); err == nil { // typing will meet the same fault
		r.Approver.TypingCode(enter, isCertain)
	}
}

// fillSecrets returns what to type for a text with placeholders, if their secrets may go into a field of that origin.
func (r *run) fillSecrets(template string, origin *url.URL, field *browserfleet.Element, isPassword bool) (string, error) {
	text, err := r.Keys.FillTyped(template, origin)
	if err != nil {
		r.refusedHosts = append(r.refusedHosts, origin.Hostname())
		return "", err
	}
	if err := r.keepPasswordsInPlace(template, field); err != nil {
		return "", err
	}
	r.usedSecrets = append(r.usedSecrets, secretref.Names(template)...)
	if isPassword {
		r.Approver.TypedPassword(text, true)
	}
	return text, nil
}

// notePassword has what is typed into a password field masked wherever it is shown
// from now on, and reports whether that is new.
func (r *run) notePassword(text string, field *browserfleet.Element) bool {
	switch {
	case !field.Password:
		r.typedOpenly = append(r.typedOpenly, text)
	// To mask the user's name, or the word itself, would only point it out.
	case secretref.Names(text) == nil && !slices.Contains(r.typedOpenly, text) &&
		!strings.EqualFold(text, "password") && !r.Keys.All.Finds(text):
		r.Keys.All.Add(text, secret.Masked)
		return true
	}
	return false
}
