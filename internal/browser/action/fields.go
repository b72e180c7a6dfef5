package action

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// Type replaces the content of a field.
type Type struct {
	Ref    string `tool:"ref" json:"target" cli:"arg,target" jsonschema:"a ref, like e12, or a CSS selector"`
	Text   string `tool:"text" json:"text" cli:"arg" jsonschema:"what the field is to hold"`
	Submit bool   `tool:"submit" json:"submit,omitempty" jsonschema:"press Enter afterwards"`

	// Secret, if set, returns what to type in place of Text, once the origin of the field's frame is known.
	Secret func(origin *url.URL) (string, error) `json:"-"`
	// ReadBack has the summary say what the field holds if that is not Text. A field may refuse keys, or cut them short.
	ReadBack bool `json:"-"`
}

// Do implements [Action].
func (a *Type) Do(ctx context.Context, page Page) (_ Result, err error) {
	if a.Secret != nil {
		err = page.TypeSecret(ctx, a.Ref, a.Submit, a.Secret)
	} else {
		err = page.Type(ctx, a.Ref, a.Text, a.Submit)
	}
	summary := "Typed into " + page.Name(a.Ref)
	if a.Submit {
		summary += ", and pressed Enter"
	} else if a.ReadBack && err == nil {
		if held, err := page.ValueOf(ctx, a.Ref); err == nil && !slices.Equal(strings.Fields(held), strings.Fields(a.Text)) {
			summary += fmt.Sprintf(", which now holds %.200q", held)
		}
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

// Select chooses an option of a dropdown, or a suggestion of a field.
type Select struct {
	Ref   string `tool:"ref" json:"target" cli:"arg,target" jsonschema:"a ref, like e12, or a CSS selector"`
	Value string `tool:"value" json:"value" cli:"arg" jsonschema:"the option's text or value"`
}

// Do implements [Action].
func (a *Select) Do(ctx context.Context, page Page) (Result, error) {
	shown, err := page.Select(ctx, a.Ref, a.Value)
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
