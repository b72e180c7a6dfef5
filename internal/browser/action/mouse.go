package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// Click clicks an element, or else a point of the viewport.
type Click struct {
	Ref string `tool:"ref" json:"target" cli:"arg,target" jsonschema:"a ref, like e12, or a CSS selector"`
	X   *int   `tool:"x" json:"-"`
	Y   *int   `tool:"y" json:"-"`
	// DX and DY are measured from the element's middle.
	DX int `tool:"dx" json:"-"`
	DY int `tool:"dy" json:"-"`

	Count  int    `tool:"count" json:"count,omitempty" jsonschema:"2 for a double click (default 1)"`
	Button string `tool:"button" json:"button,omitempty" jsonschema:"left or right (default left)"`
}

// Do implements [Action].
func (a *Click) Do(ctx context.Context, page Page) (Result, error) {
	// Some models write 0 for each number that they leave out.
	hasPoint := a.X != nil && *a.X != 0 || a.Y != nil && *a.Y != 0
	opts := browserfleet.ClickOptions{Count: a.Count, Button: a.Button}
	clicked := strings.ToUpper(opts.Verb()[:1]) + opts.Verb()[1:] + "ed"
	offset := browserfleet.Offset{X: a.DX, Y: a.DY}
	switch {
	case a.Ref != "" && hasPoint:
		return Result{}, errors.New(`click takes either "ref" or "x" and "y", and not both; leave out "x" and "y" to click the element`)
	case a.Ref != "" && offset != browserfleet.Offset{}:
		return Result{Summary: clicked + " " + namePoint(page, a.Ref, offset) + "."}, page.ClickOffset(ctx, a.Ref, offset, opts)
	case a.Ref != "":
		return Result{Summary: clicked + " " + page.Name(a.Ref) + "."}, page.ClickWith(ctx, a.Ref, opts)
	case a.X == nil || a.Y == nil:
		return Result{}, errors.New(`click needs the argument "ref", or both "x" and "y"`)
	}
	return Result{Summary: fmt.Sprintf("%s at %d,%d.", clicked, *a.X, *a.Y)}, page.ClickAtWith(ctx, *a.X, *a.Y, opts)
}

func namePoint(page Page, ref string, offset browserfleet.Offset) string {
	return fmt.Sprintf("%s, at %d,%d from its middle", page.Name(ref), offset.X, offset.Y)
}

// Hover moves the mouse over an element.
type Hover struct {
	Ref string `tool:"ref" json:"target" cli:"arg,target" jsonschema:"a ref, like e12, or a CSS selector"`
	// DX and DY are measured from the element's middle.
	DX int `tool:"dx" json:"-"`
	DY int `tool:"dy" json:"-"`
}

// Do implements [Action].
func (a *Hover) Do(ctx context.Context, page Page) (Result, error) {
	if offset := (browserfleet.Offset{X: a.DX, Y: a.DY}); offset != (browserfleet.Offset{}) {
		return Result{Summary: "Hovered over " + namePoint(page, a.Ref, offset) + "."}, page.HoverOffset(ctx, a.Ref, offset)
	}
	return Result{Summary: "Hovered over " + page.Name(a.Ref) + "."}, page.Hover(ctx, a.Ref)
}

// Drag drags one element onto another, or else by some pixels.
type Drag struct {
	From string `tool:"from"`
	To   string `tool:"to"`
	DX   int    `tool:"dx"`
	DY   int    `tool:"dy"`
}

// Do implements [Action].
func (a *Drag) Do(ctx context.Context, page Page) (Result, error) {
	offset := browserfleet.Offset{X: a.DX, Y: a.DY}
	hasOffset := offset != browserfleet.Offset{}
	switch {
	case hasOffset == (a.To != ""):
		return Result{}, errors.New(`drag takes either "to" or a distance in "dx" and "dy"`)
	case hasOffset:
		return Result{Summary: fmt.Sprintf("Dragged %s by %d,%d.", page.Name(a.From), a.DX, a.DY)}, page.DragBy(ctx, a.From, offset)
	}
	return Result{Summary: "Dragged " + page.Name(a.From) + " onto " + page.Name(a.To) + "."}, page.Drag(ctx, a.From, a.To)
}

// Highlight selects a passage of text, in an element or else on the page.
type Highlight struct {
	Text string `tool:"text"`
	Ref  string `tool:"ref"`
}

// Do implements [Action].
func (a *Highlight) Do(ctx context.Context, page Page) (Result, error) {
	return Result{Summary: fmt.Sprintf("Highlighted %.200q.", a.Text)}, page.Highlight(ctx, a.Ref, a.Text)
}

// Scroll scrolls the page or an area of it in a direction, or else brings the element To or the row with Text into view.
type Scroll struct {
	Direction string `tool:"direction" json:"direction,omitempty" cli:"arg" jsonschema:"up, down, left, right, top or bottom (default down)"`
	To        string `json:"to,omitempty" cli:"target" jsonschema:"a ref or a CSS selector to bring into view, in place of a direction"`
	Text      string `json:"text,omitempty" jsonschema:"words of a row of a virtual list or grid to bring into view, in place of a direction"`
	Amount    int    `tool:"amount" json:"amount,omitempty" jsonschema:"how many pixels (default: nearly a screen)"`

	In string `tool:"ref" json:"in,omitempty" cli:"target" jsonschema:"a ref or a CSS selector inside the area to scroll (default: the page)"`
}

// Directions returns the values of [Scroll.Direction].
func Directions() []string { return []string{"down", "up", "left", "right", "top", "bottom"} }

// Do implements [Action].
func (a *Scroll) Do(ctx context.Context, page Page) (Result, error) {
	if a.To != "" {
		return Result{Summary: "Scrolled to " + page.Name(a.To) + "."}, page.ScrollTo(ctx, a.To)
	}
	if a.Text != "" {
		return a.toRow(ctx, page)
	}
	direction := cmp.Or(a.Direction, "down")
	moved, err := page.Scroll(ctx, a.In, direction, a.Amount)
	if moved == 0 {
		return Result{Summary: "Nothing moved: it scrolls no further that way."}, err
	}
	return Result{Summary: fmt.Sprintf("Scrolled %d pixels (%s).", moved, direction), Scrolled: moved}, err
}

func (a *Scroll) toRow(ctx context.Context, page Page) (Result, error) {
	shown, err := page.Snapshot(ctx)
	if err != nil {
		return Result{}, err
	}
	reading, err := (&Reader{Browser: page.Browser}).Read(ctx, shown, a.Text, 1)
	if err == nil && reading.Rows == 0 && !shown.Shows(a.Text) {
		err = fmt.Errorf("no row has %.100q", a.Text)
	}
	return Result{Summary: fmt.Sprintf("Scrolled to %.100q.", a.Text)}, err
}
