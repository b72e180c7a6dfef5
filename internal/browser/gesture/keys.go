package gesture

import (
	"context"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// The bits of [browserfleet.Input.Modifiers].
const (
	alt = 1 << iota
	control
	meta
	shift
)

// keyName returns the name by which the tool press knows a key.
func keyName(in browserfleet.Input) string {
	var name strings.Builder
	for i, modifier := range []string{"Alt+", "Control+", "Meta+", "Shift+"} {
		if in.Modifiers&(1<<i) != 0 {
			name.WriteString(modifier)
		}
	}
	if in.Key == " " {
		return name.String() + "Space"
	}
	return name.String() + in.Key
}

func isShortcut(in browserfleet.Input) bool { return in.Modifiers&(alt|control|meta) != 0 }

// doesNothing reports whether a key only changes what the next one means, or copies.
func doesNothing(in browserfleet.Input) bool {
	isCopy := in.Modifiers&(control|meta) != 0 && strings.EqualFold(in.Key, "c")
	return isCopy || slices.Contains([]string{"Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock", "NumLock"}, in.Key)
}

// edits reports whether an input works on the content of the field that it goes to.
func edits(in browserfleet.Input, field browserfleet.Target) bool {
	switch {
	case field.Kind == "" || field.Kind == browserfleet.TargetPicture:
		return false
	case in.Kind == browserfleet.InputText:
		return true
	case in.Key == "Enter":
		return field.Kind == browserfleet.TargetText && !isShortcut(in) || field.Open
	case in.Key == "Tab": // which moves among the parts of a date
		return field.Kind == browserfleet.TargetPicked
	case in.Key == "Escape":
		return field.Open
	case isShortcut(in) && in.Text == "" && len([]rune(in.Key)) == 1:
		return strings.ContainsAny(strings.ToLower(in.Key), "axyz") // select all, cut, redo and undo
	}
	return true
}

// key handles a key that goes down, or text that is pasted.
func (r *reader) key(ctx context.Context, in browserfleet.Input) error {
	if doesNothing(in) {
		r.relay.Play(ctx, in)
		return nil
	}
	focused, err := r.relay.FocusedTarget(ctx)
	if err != nil {
		r.listener.Notify("The page changed under that key, so it was not pressed.")
		return r.relay.Err()
	}
	inEntry := r.draft != nil && r.draft.entry != nil && r.draft.entry.goesOnIn(focused)
	switch {
	case inEntry && edits(in, focused):
		r.edit(ctx, in, focused)
		return nil
	case inEntry && r.draft.entry.isBrowsing && (in.Key == "Enter" || in.Key == "Tab"):
		return r.takeSuggestion(ctx, in)
	case inEntry && keyName(in) == "Enter" && focused.Kind == browserfleet.TargetLine && r.draft.entry.isChanged:
		r.draft.entry.submits = true
		r.seal(r.draft)
		r.noteVerdict(r.relay.VetKey(ctx, "Enter"))
		r.play(ctx, in)
		return nil
	}

	page, err := r.turn(ctx)
	if err != nil {
		return err
	}
	focused, _ = r.relay.FocusedTarget(ctx) // again, since that look may have given the element its ref
	if edits(in, focused) && elementAmong(focused, page) != nil {
		if err := r.beginEntry(ctx, page, focused); err != nil {
			return err
		}
		r.edit(ctx, in, focused)
		return nil
	}
	return r.pressKey(ctx, in, page, keyGesture(in, focused, page))
}

// pressKey plays a key that is a whole gesture.
func (r *reader) pressKey(ctx context.Context, in browserfleet.Input, page *browserfleet.Snapshot, g Gesture) error {
	if g.Fault != "" && !r.listener.Permits(g.Fault) {
		return nil
	}
	if err := r.begin(ctx, page, g); err != nil {
		return err
	}
	r.noteVerdict(r.relay.VetKey(ctx, keyName(in)))
	r.play(ctx, in)
	return nil
}

// keyGesture returns the gesture of an input that edits no field of a page.
func keyGesture(in browserfleet.Input, focused browserfleet.Target, page *browserfleet.Snapshot) Gesture {
	name, e := keyName(in), elementAmong(focused, page)
	g := Gesture{Tool: "press", Args: map[string]any{"key": name}, Optional: true}
	switch {
	case edits(in, focused) || in.Kind == browserfleet.InputText:
		g.Fault, g.Optional = "typing into something that is not seen as a field", false
	case !browserfleet.IsKeyName(name):
		g.Fault = "the key " + name
	case focused.Kind == browserfleet.TargetText && focused.HasSelection && isShortcut(in):
		g.Fault, g.Optional = "a command on text that was selected in an editor", false
	case e != nil && activates(name, e.Role):
		// The element is named, so the step does not depend on how the focus came to it.
		return Gesture{Tool: "click", Args: map[string]any{"ref": e.Ref}}
	case focused.Kind != "" && in.Key != "Tab" && in.Key != "Escape":
		g.Optional = false // a snapshot does not show all that it may do to a field
	}
	return g
}

// activates reports whether a key does to an element of some role what a click does.
func activates(key, role string) bool {
	switch role {
	case "button", "menuitem", "option", "tab":
		return key == "Enter" || key == "Space"
	case "link":
		return key == "Enter"
	case "checkbox", "radio", "switch":
		return key == "Space"
	}
	return false
}

// takeSuggestion handles the key that accepts a suggestion which the arrows have led to. It becomes
// a click on that suggestion, since another run's list may have it at another place.
func (r *reader) takeSuggestion(ctx context.Context, in browserfleet.Input) error {
	const fault = "a suggestion that is chosen with the arrow keys; click it"
	if _, err := r.listener.Look(ctx); err != nil { // which gives the suggestions their refs
		return err
	}
	focused, _ := r.relay.FocusedTarget(ctx)
	if focused.Suggestion == "" && !r.listener.Permits(fault) {
		return nil
	}
	page, err := r.turn(ctx)
	if err != nil {
		return err
	}
	g := Gesture{Tool: "click", Args: map[string]any{"ref": focused.Suggestion}}
	if page.Element(focused.Suggestion) == nil {
		g = Gesture{Tool: "press", Args: map[string]any{"key": keyName(in)}, Fault: fault}
	}
	return r.pressKey(ctx, in, page, g)
}
