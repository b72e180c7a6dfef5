// Package action owns the things that can be done to a page: one type for each, with its
// arguments and how it is carried out. The agent, its flows and `trawl browser` all use them.
//
// It has no policy. Each caller decides which actions it offers, and checks them before they run.
//
// A field's tags name the argument for each caller:
//
//	tool        its name for a model and in a stored flow; see [Decode]
//	json        its name in `trawl browser` and the MCP tools, or "-"; omitempty makes it optional
//	jsonschema  its help there
//	cli         "arg" if it is positional there, and "target" if it may also be a CSS selector
package action

import (
	"context"
	"encoding/json"
	"net/url"
	"reflect"
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// An Action is a pointer to one of this package's structs.
type Action interface {
	Do(context.Context, Page) (Result, error)
}

// Browser is the part of a [browserfleet.Session] that actions use.
type Browser interface {
	ClickWith(ctx context.Context, ref string, opts browserfleet.ClickOptions) error
	ClickAtWith(ctx context.Context, x, y int, opts browserfleet.ClickOptions) error
	Hover(ctx context.Context, ref string) error
	Drag(ctx context.Context, from, to string) error
	ClickOffset(ctx context.Context, ref string, offset browserfleet.Offset, opts browserfleet.ClickOptions) error
	HoverOffset(ctx context.Context, ref string, offset browserfleet.Offset) error
	DragBy(ctx context.Context, ref string, offset browserfleet.Offset) error
	Highlight(ctx context.Context, ref, text string) error
	Scroll(ctx context.Context, ref, direction string, pixels int) (moved int, err error)
	ScrollTo(ctx context.Context, ref string) error

	Snapshot(ctx context.Context) (*browserfleet.Snapshot, error)
	ReadArea(ctx context.Context, ref string) (*browserfleet.Scan, error)
	ShowRow(ctx context.Context, ref string, row browserfleet.Row) error

	Edit(ctx context.Context, ref string, edit browserfleet.Edit) (held string, err error)
	TypeSecret(ctx context.Context, ref string, submit bool, fill func(origin *url.URL) (string, error)) error
	Press(ctx context.Context, key string) error
	Choose(ctx context.Context, ref string, choice browserfleet.Choice) (shown string, err error)
	ChooseSecret(ctx context.Context, ref string, fill func(origin *url.URL) (string, error)) (shown string, err error)
	Upload(ctx context.Context, ref string, files ...browserfleet.File) error

	Navigate(ctx context.Context, url string) error
	Back(ctx context.Context) error
	Reload(ctx context.Context) error
	SwitchTab(ctx context.Context, number int) error
	WaitForText(ctx context.Context, text string, limit time.Duration) error
}

// A Page is what an action is done to.
type Page struct {
	Browser
	// Name returns what a summary calls the element with a ref.
	Name func(ref string) string
}

// A Result is what an action that has succeeded reports.
type Result struct {
	// Summary is a sentence that says what was done.
	Summary string
	// Selected is what a dropdown shows after [Select].
	Selected string
	// Scrolled is how many pixels [Scroll] has moved.
	Scrolled int
}

// Decode sets the fields of a struct from the arguments of a tool call, going by their tool tags. It does nothing for nil.
func Decode(arguments map[string]json.RawMessage, into any) error {
	if into == nil {
		return nil
	}
	for field, value := range reflect.ValueOf(into).Elem().Fields() {
		if name := field.Tag.Get("tool"); name != "" && arguments[name] != nil {
			if err := json.Unmarshal(arguments[name], value.Addr().Interface()); err != nil {
				return err
			}
		}
	}
	return nil
}

// IsRef reports whether the argument of a tool call with this name holds an element's ref.
func IsRef(name string) bool { return name == "ref" || name == "from" || name == "to" }
