package browserfleet

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/go-rod/rod/lib/proto"
)

// A TargetKind says how an element takes a person's input.
type TargetKind string

// The kinds of [Target]. Any other element has none.
const (
	TargetLine    TargetKind = "line"    // a field for one line of text
	TargetText    TargetKind = "text"    // a text area or an editor
	TargetList    TargetKind = "list"    // a select element
	TargetPicked  TargetKind = "picked"  // a date, a colour or a slider
	TargetPicture TargetKind = "picture" // a canvas or a plug-in, in which only the place of an input tells what it does
)

// A Target is the element that an input goes to.
type Target struct {
	// Refs has its ref and those of the elements around it, from the innermost, as far as a snapshot has given them any.
	Refs []string
	Kind TargetKind

	// Value is what a field holds, even if that is a password. Chosen has the labels of a list's chosen options.
	Value    string
	Chosen   []string
	Password bool
	Multiple bool
	// Partial is set if Value has only the lines that an editor has drawn.
	Partial bool
	// Option is the label of the list's option that lies at the point.
	Option string
	// Open is set while a list shows its options.
	Open bool
	// Suggestion is the ref of the option that a field marks as the active one.
	Suggestion string

	// HasSelection is set if some of a field's text is selected, and SelectsAll if all of it is.
	HasSelection, SelectsAll bool
}

// TargetAt describes what lies at a point of the viewport.
func (r *Relay) TargetAt(ctx context.Context, x, y float64) (t Target, err error) {
	err = r.callInnermost(ctx, &t, "targetAt", &proto.Point{X: x, Y: y})
	return t, err
}

// FocusedTarget describes what has the focus.
func (r *Relay) FocusedTarget(ctx context.Context) (t Target, err error) {
	err = r.callInnermost(ctx, &t, "focusedTarget", nil)
	return t, err
}

// TargetOf describes an element of the last snapshot.
func (r *Relay) TargetOf(ctx context.Context, ref string) (t Target, err error) {
	err = r.queryElement(ctx, ref, &t, "targetOf", ref)
	return t, err
}

// A Passage is a text that a person has pointed at.
type Passage struct {
	Text string
	// Column has the text at the same place in each record of the list around it. It is empty outside a list.
	Column []string
}

// PassageAt returns the text that an [InputPoint] means. That is empty in a frame.
func (r *Relay) PassageAt(ctx context.Context, in Input) (p Passage, err error) {
	from, to := proto.Point{X: in.X, Y: in.Y}, proto.Point{X: in.X + in.DeltaX, Y: in.Y + in.DeltaY}
	err = r.query(ctx, &p, "passageAt", from, to)
	return p, err
}

// A Revealer is what the mouse must rest on for another element to show.
type Revealer struct {
	// Ref is "" if no element will do, or none is needed.
	Ref string
	// IsNeeded is set if it is certain that the other element does not show without the mouse.
	IsNeeded bool
}

// RevealerOf looks for the revealer of the element ref among those that were known before it.
// path has the points that the mouse has come by, in order.
func (r *Relay) RevealerOf(ctx context.Context, ref string, known []string, path []Input) (revealer Revealer, err error) {
	err = r.queryElement(ctx, ref, &revealer, "revealerOf", ref, known, path)
	return revealer, err
}

// callInnermost calls a function of our script in the top frame, and again in each frame that it names.
func (r *Relay) callInnermost(ctx context.Context, result any, function string, at *proto.Point) error {
	return r.onCurrentTab(ctx, func(ctx context.Context, f *frame) error {
		for range maxFrames {
			var reply json.RawMessage
			if err := r.call(ctx, f, &reply, function, at); err != nil {
				return err
			}
			var inner struct {
				Frame string
				At    *proto.Point
			}
			if err := json.Unmarshal(reply, &inner); err != nil {
				return err
			}
			if inner.Frame == "" {
				return json.Unmarshal(reply, result)
			}
			child, err := r.childFrame(ctx, f, inner.Frame)
			if err != nil {
				return err
			}
			f, at = child, inner.At
		}
		return errors.New("the frames are nested too deeply")
	})
}

// Has reports whether a point lies in the box.
func (b Box) Has(x, y float64) bool {
	return b.Left <= x && x <= b.Right && b.Top <= y && y <= b.Bottom
}
