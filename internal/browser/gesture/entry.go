package gesture

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// An entry is the filling in of one field, by any number of keys and clicks.
type entry struct {
	ref string
	// initial is the field before the first input, and held the field after the latest.
	initial, held browserfleet.Target
	isChanged     bool
	// isSealed is set once its gesture has been made of it. A further input begins another.
	isSealed bool
	submits  bool

	// isReplaced is set once nothing is left of the initial text.
	isReplaced bool
	// typed has the keys since then, and isPlain is set while they are all that has happened to the text.
	// For a field of one line they are better than what it holds, which the page may have formatted.
	typed   []rune
	isPlain bool
	// isBrowsing is set while the arrow keys move through suggestions, which may show in the field.
	isBrowsing bool
}

// goesOnIn reports whether an input to a target belongs to the entry.
func (e *entry) goesOnIn(target browserfleet.Target) bool {
	return !e.isSealed && target.Kind == e.initial.Kind && slices.Contains(target.Refs, e.ref)
}

// beginEntry makes the filling in of a field the draft. The page has an element for the field.
func (r *reader) beginEntry(ctx context.Context, page *browserfleet.Snapshot, field browserfleet.Target) error {
	ref := elementAmong(field, page).Ref
	if i := slices.IndexFunc(field.Refs, func(ref string) bool { return takesEntry(page.Element(ref)) }); i >= 0 {
		ref = field.Refs[i] // and not a link within an editor
	}
	g := Gesture{Tool: "type", Args: map[string]any{"ref": ref}}
	if field.Kind == browserfleet.TargetList {
		g.Tool = "select"
	}
	if err := r.begin(ctx, page, g); err != nil {
		return err
	}
	r.draft.entry = &entry{ref: ref, initial: field, held: field}
	r.noteVerdict(r.relay.VetTyping(ctx, ref))
	return nil
}

func takesEntry(e *browserfleet.Element) bool {
	return e != nil && slices.Contains([]string{"textbox", "searchbox", "spinbutton", "combobox", "listbox", "slider"}, e.Role)
}

func (r *reader) pressInField(ctx context.Context, in browserfleet.Input, field browserfleet.Target) {
	r.draft.isHeld, r.draft.entry.isPlain = true, false
	r.draft.entry.held = field
	r.play(ctx, in)
}

func (r *reader) releaseInField(ctx context.Context, in browserfleet.Input) {
	e := r.draft.entry
	// The option is read first. A page may leave, or put the list back, as soon as it is chosen.
	at, err := r.relay.TargetAt(ctx, in.X, in.Y)
	r.play(ctx, in)
	if err == nil && e.goesOnIn(at) && at.Option != "" && !at.Multiple {
		e.held.Chosen, e.isChanged = []string{at.Option}, true
		r.seal(r.draft)
		return
	}
	r.readBack(ctx)
}

// readBack notes what the draft's field holds now, and reports whether the field is still there.
func (r *reader) readBack(ctx context.Context) bool {
	e := r.draft.entry
	now, err := r.relay.TargetOf(ctx, e.ref)
	if err != nil || now.Kind != e.initial.Kind {
		return false
	}
	e.isChanged = e.isChanged || now.Value != e.held.Value || !slices.Equal(now.Chosen, e.held.Chosen)
	e.held = now
	return true
}

// edit plays an input that works on the content of the draft's field, which is as given before it.
func (r *reader) edit(ctx context.Context, in browserfleet.Input, field browserfleet.Target) {
	e := r.draft.entry
	isArrow := in.Key == "ArrowDown" || in.Key == "ArrowUp"
	e.isBrowsing = isArrow && field.Kind == browserfleet.TargetLine && r.draft.Element().Role != "spinbutton"
	if e.isBrowsing {
		r.play(ctx, in)
		return
	}
	e.held = field
	without := *e
	e.noteKey(in)
	r.play(ctx, in)
	isThere := r.readBack(ctx)

	switch {
	case in.Key == "Enter" && field.Kind == browserfleet.TargetText && !field.HasSelection && len(e.held.Value) <= len(field.Value):
		// It has made no new line, so it has sent the text, as in a chat.
		*e = without
		e.submits = true
		r.seal(r.draft)
	case !isThere && (!e.isPlain || field.Kind != browserfleet.TargetLine):
		r.draft.Fault = "an entry in a field that went away before it could be read"
		r.seal(r.draft)
	}
}

// noteKey keeps track of what has been typed. The field is as it was before the input.
func (e *entry) noteKey(in browserfleet.Input) {
	if e.held.Kind != browserfleet.TargetLine && e.held.Kind != browserfleet.TargetText {
		return
	}
	isEmpty := strings.TrimSpace(e.held.Value) == "" && (len(e.typed) == 0 || !e.isPlain)
	overwrites := e.held.SelectsAll && (in.Text != "" || in.Key == "Backspace" || in.Key == "Delete")
	if isEmpty || overwrites {
		e.isReplaced, e.isPlain, e.typed = true, true, nil
	}
	switch {
	case in.Text != "":
		e.typed = append(e.typed, []rune(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(in.Text))...)
		e.isChanged = true
	case isEmpty || overwrites:
	case keyName(in) == "Backspace" && len(e.typed) > 0 && string(e.typed) == e.held.Value:
		e.typed = e.typed[:len(e.typed)-1]
	default:
		e.isPlain = false
	}
}

// seal makes a gesture of the draft's entry. One that has changed nothing is left without a tool.
func (r *reader) seal(d *draft) {
	e := d.entry
	if e.isSealed {
		return
	}
	e.isSealed = true
	switch {
	case d.Fault != "":
	case !e.isChanged && e.submits:
		d.Tool, d.Args = "press", map[string]any{"key": "Enter"}
	case !e.isChanged && e.isBrowsing: // the arrow has opened the suggestions
		d.Tool, d.Args, d.Optional = "press", map[string]any{"key": "ArrowDown"}, true
	case !e.isChanged:
		d.Tool = ""
	case e.held.Partial || e.initial.Partial && !e.isReplaced:
		d.Fault = "an edit of a text that is too long for its editor to show at once"
	case e.held.Multiple:
		d.Args["values"] = e.held.Chosen
	case d.Tool == "select":
		d.Selected = strings.Join(e.held.Chosen, "")
		d.Args["value"] = d.Selected
	default:
		e.describeText(d.Args)
	}
	if text, ok := d.Args["text"].(string); ok && e.initial.Password {
		r.listener.NotePassword(text)
	}
}

// describeText sets the arguments of type. What the person has kept of a text is left out of them,
// since the field may hold another text in the next run.
func (e *entry) describeText(args map[string]any) {
	if e.submits {
		args["submit"] = true
	}
	before, after := e.initial.Value, e.held.Value
	switch {
	case e.isPlain && e.initial.Kind == browserfleet.TargetLine:
		args["text"] = string(e.typed)
	case e.isReplaced || e.initial.Password || e.initial.Kind == browserfleet.TargetPicked || after == "" || before == "":
		args["text"] = after
	case strings.HasPrefix(after, before):
		args["text"], args["append"] = after[len(before):], true
	default:
		args["replace"], args["text"] = changedPassage(before, after)
	}
}

// changedPassage returns the fewest whole words of before that occur only once in it, and whose replacement gives after.
func changedPassage(before, after string) (passage, replacement string) {
	old, edited := []rune(before), []rune(after)
	shorter := min(len(old), len(edited))
	head, tail := 0, 0 // how many characters are the same at each end
	for head < shorter && old[head] == edited[head] {
		head++
	}
	for head+tail < shorter && old[len(old)-1-tail] == edited[len(edited)-1-tail] {
		tail++
	}
	for {
		for head > 0 && !unicode.IsSpace(old[head-1]) {
			head--
		}
		for tail > 0 && !unicode.IsSpace(old[len(old)-tail]) {
			tail--
		}
		passage = string(old[head : len(old)-tail])
		if head+tail == 0 || strings.TrimSpace(passage) != "" && strings.Count(before, passage) == 1 {
			return passage, string(edited[head : len(edited)-tail])
		}
		head, tail = max(head-1, 0), max(tail-1, 0)
	}
}
