package action

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// Type changes what a field, an editor, a grid's cell or a slider holds.
type Type struct {
	Ref     string `tool:"ref" json:"target" cli:"arg,target" jsonschema:"a ref, like e12, or a CSS selector"`
	Text    string `tool:"text" json:"text" cli:"arg" jsonschema:"what the field, editor or cell is to hold, or a slider's number"`
	Replace string `tool:"replace" json:"replace,omitempty" jsonschema:"the one passage that the text takes the place of (default: all)"`
	Append  bool   `tool:"append" json:"append,omitempty" jsonschema:"add the text at the end"`
	Submit  bool   `tool:"submit" json:"submit,omitempty" jsonschema:"press Enter afterwards"`

	// Secret, if set, returns what to type in place of Text, once the origin of the field's frame is known.
	Secret func(origin *url.URL) (string, error) `json:"-"`
}

// IsPartial reports whether it keeps some of what the field holds.
func (a *Type) IsPartial() bool { return a.Append || a.Replace != "" }

// Do implements [Action].
func (a *Type) Do(ctx context.Context, page Page) (_ Result, err error) {
	held := a.Text
	switch {
	case a.Secret == nil:
		held, err = page.Edit(ctx, a.Ref, browserfleet.Edit{Text: a.Text, Replace: a.Replace, Append: a.Append, Submit: a.Submit})
	case a.IsPartial():
		err = errors.New("a secret replaces all that a field holds, so it goes with neither append nor replace")
	default:
		err = page.TypeSecret(ctx, a.Ref, a.Submit, a.Secret)
	}
	summary := "Typed into " + page.Name(a.Ref)
	if a.Submit {
		summary += ", and pressed Enter"
	} else if !a.IsPartial() && !slices.Equal(strings.Fields(held), strings.Fields(a.Text)) {
		summary += fmt.Sprintf(", which now holds %.200q", held)
	}
	return Result{Summary: summary + "."}, err
}

// Press presses a key in the focused element.
type Press struct {
	Key string `tool:"key" json:"key" cli:"arg" jsonschema:"a key, like Enter, Escape, ArrowDown or Control+a"`
}

// Do implements [Action].
func (a *Press) Do(ctx context.Context, page Page) (Result, error) {
	return Result{Summary: "Pressed " + a.Key + "."}, page.Press(ctx, a.Key)
}

// MaxValues is the most options that one [Select] chooses.
const MaxValues = 100

// Select chooses in a dropdown, or among the suggestions of a field.
type Select struct {
	Ref   string  `tool:"ref" json:"target" cli:"arg,target" jsonschema:"a ref, like e12, or a CSS selector"`
	Value *string `tool:"value" json:"value,omitempty" cli:"arg" jsonschema:"the option's text or value; a multiple choice keeps its others"`
	// Values is nil unless it has been given.
	Values []string `tool:"values" json:"values,omitempty" cli:"arg" jsonschema:"with value, all that a multiple choice is to hold"`
	Only   bool     `json:"only,omitempty" jsonschema:"take every other choice away, even for one value or none"`

	// Secret, if set, returns what to choose in place of Value, once the origin of the dropdown's frame is known.
	Secret func(origin *url.URL) (string, error) `json:"-"`
}

// Check returns why the choice cannot be made on any page, or nil.
func (a *Select) Check() error {
	if a.Value == nil && a.Values == nil && !a.Only {
		return errors.New(`select needs "value" or "values"`)
	}
	if len(a.Values) > MaxValues {
		return fmt.Errorf("select takes up to %d values", MaxValues)
	}
	return nil
}

// choice returns what the dropdown is to hold. Some models write "" and [] for the arguments that they leave out.
func (a *Select) choice() browserfleet.Choice {
	if a.Value == nil || *a.Value == "" && (a.Values != nil || a.Only) {
		return browserfleet.Choice{Values: a.Values, Only: true}
	}
	return browserfleet.Choice{Values: append([]string{*a.Value}, a.Values...), Only: a.Only || len(a.Values) > 0}
}

// Do implements [Action].
func (a *Select) Do(ctx context.Context, page Page) (_ Result, err error) {
	if err := a.Check(); err != nil {
		return Result{}, err
	}
	var shown string
	if a.Secret != nil {
		shown, err = page.ChooseSecret(ctx, a.Ref, a.Secret)
	} else {
		shown, err = page.Choose(ctx, a.Ref, a.choice())
	}
	return Result{Summary: fmt.Sprintf("Selected in %s, which now shows %.200q.", page.Name(a.Ref), shown), Selected: shown}, err
}

// Upload gives files to a file field, or to the button that opens one.
type Upload struct {
	Ref string `tool:"ref" json:"target" cli:"arg,target"`
	// Files has at least one file. The caller reads them, since it knows which files may be sent.
	Files []browserfleet.File `json:"-"`
}

// Do implements [Action].
func (a *Upload) Do(ctx context.Context, page Page) (Result, error) {
	return Result{Summary: fmt.Sprintf("Attached %q with %s.", a.Files[0].Name, page.Name(a.Ref))}, page.Upload(ctx, a.Ref, a.Files...)
}
