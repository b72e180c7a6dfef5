package gesture

import (
	"context"
	"math"
	"slices"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

const (
	// maxPath is how many points of the mouse's path are kept, and pathStep the least distance between two, in pixels.
	maxPath, pathStep = 100, 8
	// maxSlip is how many pixels the mouse may move during a click.
	maxSlip = 5
	// rightButton is its number in [browserfleet.Input].
	rightButton = 2
)

func distance(a, b browserfleet.Input) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }

func (r *reader) move(ctx context.Context, in browserfleet.Input) {
	if r.isHeldBack {
		in.Buttons = 0
	}
	if len(r.path) == 0 || distance(in, r.path[len(r.path)-1]) >= pathStep {
		r.path = append(r.path[max(len(r.path)+1-maxPath, 0):], in)
	}
	r.relay.Play(ctx, in)
}

// press handles a button of the mouse that goes down.
func (r *reader) press(ctx context.Context, in browserfleet.Input) error {
	r.isHeldBack = false
	if r.continuesClick(in) {
		r.draft.Args["count"], r.draft.isHeld = in.Clicks, true
		r.play(ctx, in)
		return nil
	}
	if r.draft != nil && r.draft.entry != nil {
		if target, err := r.relay.TargetAt(ctx, in.X, in.Y); err == nil && r.draft.entry.goesOnIn(target) {
			r.pressInField(ctx, in, target)
			return nil
		}
	}
	page, err := r.turn(ctx)
	if err != nil {
		return err
	}
	target, err := r.relay.TargetAt(ctx, in.X, in.Y)
	if err != nil || r.relay.IsLate() {
		r.isHeldBack = true
		r.listener.Notify("The page changed under that click, so it was not made.")
		return r.relay.Err()
	}
	e := elementAmong(target, page)
	revealer := r.revealerOf(ctx, e)
	if e != nil && e.Role == "surface" {
		target.Kind = browserfleet.TargetPicture
	}
	fault := faultOfPress(in, target, revealer)
	if fault != "" && !r.listener.Permits(fault) {
		r.isHeldBack = true
		return nil
	}
	if revealer.Ref != "" {
		if err := r.takeHover(ctx, revealer.Ref, page); err != nil {
			return err
		}
	}
	if e != nil && (target.Kind == browserfleet.TargetList || target.Kind == browserfleet.TargetPicked) {
		if err := r.beginEntry(ctx, page, target); err != nil {
			return err
		}
		r.pressInField(ctx, in, target)
		return nil
	}

	g := clickOn(e, in)
	if fault != "" {
		g.Fault, g.Optional = fault, false
	}
	if err := r.begin(ctx, page, g); err != nil {
		return err
	}
	r.draft.press, r.draft.isHeld = &in, true
	r.noteSelection(ctx, page, target)
	r.noteVerdict(r.relay.VetClick(ctx, in))
	r.play(ctx, in)
	return nil
}

// continuesClick reports whether a press is the second or the third of a click on an element.
func (r *reader) continuesClick(in browserfleet.Input) bool {
	d := r.draft
	if d == nil || d.press == nil || d.Tool != "click" || d.Outside || d.press.Button != in.Button {
		return false
	}
	count, _ := d.Args["count"].(int)
	return in.Clicks == max(count, 1)+1 && in.Clicks <= browserfleet.MaxClickCount && !r.relay.IsLate()
}

func faultOfPress(in browserfleet.Input, target browserfleet.Target, revealer browserfleet.Revealer) string {
	switch {
	case revealer.IsNeeded && revealer.Ref == "":
		return "a click on a control that shows only under the mouse, with no other control beside it to hover over"
	case target.Kind == browserfleet.TargetPicture:
		return "a click in a drawing, where only its place says what it does"
	case in.Button != 0 && in.Button != rightButton:
		return "a click with that button of the mouse"
	case in.Modifiers != 0 && target.Kind == "":
		return "a click with a key held down"
	}
	return ""
}

// clickOn returns the gesture of a press on an element, which may be nil.
func clickOn(e *browserfleet.Element, in browserfleet.Input) Gesture {
	if e == nil {
		g := Gesture{Tool: "click", Args: map[string]any{"x": int(in.X), "y": int(in.Y)}, Outside: true, Optional: true}
		if in.Button != 0 {
			g.Fault = "a click on something that is no control"
		}
		return g
	}
	g := Gesture{Tool: "click", Args: map[string]any{"ref": e.Ref}}
	g.Optional = e.Disabled || slices.Contains([]string{"textbox", "searchbox", "spinbutton", "combobox"}, e.Role)
	if in.Button == rightButton {
		g.Args["button"], g.Optional = "right", true
	}
	return g
}

// revealerOf returns what has brought up an element, which may be nil.
func (r *reader) revealerOf(ctx context.Context, e *browserfleet.Element) browserfleet.Revealer {
	if e == nil {
		return browserfleet.Revealer{}
	}
	known := []string{}
	for _, other := range r.settled.Elements() {
		if other.Ref == e.Ref || !other.Covered && other.Role != "scrollable" {
			known = append(known, other.Ref)
		}
	}
	revealer, _ := r.relay.RevealerOf(ctx, e.Ref, known, append([]browserfleet.Input{}, r.path...)) // without one, it has come by itself
	return revealer
}

// takeHover tells of a hover over the element ref, which has led to a page.
func (r *reader) takeHover(ctx context.Context, ref string, page *browserfleet.Snapshot) error {
	if err := r.begin(ctx, r.settled, Gesture{Tool: "hover", Args: map[string]any{"ref": ref}}); err != nil {
		return err
	}
	hover := r.draft.Gesture
	hover.After, hover.Later = page, page
	r.draft, r.settled = nil, page
	return r.listener.Take(ctx, &hover)
}

// noteSelection notes whether a press outside an editor comes while text is selected in it.
func (r *reader) noteSelection(ctx context.Context, page *browserfleet.Snapshot, target browserfleet.Target) {
	if target.Kind != "" || r.draft.Outside {
		return
	}
	focused, err := r.relay.FocusedTarget(ctx)
	if e := elementAmong(focused, page); err == nil && e != nil && focused.Kind == browserfleet.TargetText && focused.HasSelection {
		r.draft.selectedIn = e.Ref
	}
}

func (r *reader) release(ctx context.Context, in browserfleet.Input) {
	d := r.draft
	switch {
	case r.isHeldBack:
		r.isHeldBack = false
	case d == nil || !d.isHeld:
		r.relay.Play(ctx, in)
	case d.entry != nil:
		d.isHeld = false
		r.releaseInField(ctx, in)
	default:
		d.isHeld = false
		if distance(in, *d.press) > maxSlip {
			d.turnIntoDrag(in)
		}
		r.play(ctx, in)
	}
}

// turnIntoDrag is for a button that is released away from where it was pressed.
func (d *draft) turnIntoDrag(release browserfleet.Input) {
	from := d.Element()
	var to *browserfleet.Element
	// The dragged element may well lie under the mouse by now, so the place is looked up in the page as it was.
	for _, line := range d.Before.Lines {
		e := line.Element
		switch {
		case e == nil || e.Covered || e.Role == "scrollable" || !line.Box.Has(release.X, release.Y):
		case e == from:
			return
		default:
			to = e
		}
	}
	d.Optional, d.Outside = true, false
	if from == nil || to == nil || d.press.Button != 0 {
		d.Fault = "a drag that is not from one element onto another"
		return
	}
	d.Tool, d.Args = "drag", map[string]any{"from": from.Ref, "to": to.Ref}
}

// reviewPress looks for effects of a click or a drag that depend on more than its element.
func (r *reader) reviewPress(ctx context.Context, d *draft) {
	if d.selectedIn != "" {
		if focused, err := r.relay.FocusedTarget(ctx); err == nil && slices.Contains(focused.Refs, d.selectedIn) {
			d.Fault, d.Optional = "a command on text that was selected in an editor", false
		}
	}
	// A press on a slider's track is a choice of its value.
	if e := d.Element(); e != nil && !slices.Contains([]string{"clickable", "draggable", "slider"}, e.Role) {
		return
	}
	if ref := movedSlider(d.Before, d.After); ref != "" {
		if slider, err := r.relay.TargetOf(ctx, ref); err == nil {
			d.Tool, d.Args = "type", map[string]any{"ref": ref, "text": slider.Value}
			d.Optional, d.Outside, d.Fault = false, false, ""
		}
	}
}

// movedSlider returns the ref of the one slider whose value differs between two pages, or "".
func movedSlider(before, after *browserfleet.Snapshot) string {
	values := map[string][]string{}
	var moved []string
	for _, line := range slices.Concat(before.Lines, after.Lines) {
		if line.Element == nil || line.Element.Role != "slider" {
			continue
		}
		ref := line.Element.Ref
		if earlier, ok := values[ref]; ok && !slices.Equal(earlier, line.Values) {
			moved = append(moved, ref)
		}
		values[ref] = line.Values
	}
	if len(moved) != 1 {
		return ""
	}
	return moved[0]
}

// scroll handles the wheel. Turns in one direction are one gesture until the page has settled.
func (r *reader) scroll(ctx context.Context, in browserfleet.Input) error {
	direction := directionOf(in)
	d := r.draft
	switch {
	case d != nil && (d.isHeld || d.entry != nil && d.entry.held.Open):
	case d != nil && d.Tool == "scroll" && d.Args["direction"] == direction && d.After == nil:
	default:
		page, err := r.turn(ctx)
		if err != nil {
			return err
		}
		g := Gesture{Tool: "scroll", Args: map[string]any{"direction": direction}, Optional: true}
		target, _ := r.relay.TargetAt(ctx, in.X, in.Y) // without one, it is the page that scrolls
		isArea := func(ref string) bool { return page.Element(ref) != nil && page.Element(ref).Role == "scrollable" }
		if i := slices.IndexFunc(target.Refs, isArea); i >= 0 {
			g.Args["ref"] = target.Refs[i]
		}
		if err := r.begin(ctx, page, g); err != nil {
			return err
		}
	}
	if d := r.draft; d.Tool == "scroll" {
		amount, _ := d.Args["amount"].(int)
		d.Args["amount"] = amount + int(max(math.Abs(in.DeltaX), math.Abs(in.DeltaY)))
	}
	r.play(ctx, in)
	return nil
}

func directionOf(wheel browserfleet.Input) string {
	switch isAcross := math.Abs(wheel.DeltaX) > math.Abs(wheel.DeltaY); {
	case isAcross && wheel.DeltaX < 0:
		return "left"
	case isAcross:
		return "right"
	case wheel.DeltaY < 0:
		return "up"
	}
	return "down"
}
