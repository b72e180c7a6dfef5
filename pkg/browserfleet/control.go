package browserfleet

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrNotHeld means that a control does not hold what it was given. It may hold something else than before.
var ErrNotHeld = errors.New("does not hold what it was given")

// The kinds of control, as the script's kindOfControl names them.
const (
	kindSelect = "select"
	kindEditor = "editor"
	kindField  = "field"
	kindSlider = "slider"
	kindCell   = "cell"
)

// A control is what the script says of an element that takes text or a choice.
type control struct {
	Kind      string
	Editable  bool
	Listed    bool // its suggestions are the browser's, so typing one is choosing it
	Multiline bool
	Virtual   bool // it is an editor that has drawn only some of its lines
	Hidden    bool // it holds a password or a secret, which the fields below leave out
	Focused   bool
	Echoed    bool   // it is all but empty, and the page has come to show what was typed into it
	Expanded  string // its aria-expanded, or ""

	Value string
	// Choices has the texts that a custom dropdown shows, apart from what is typed into it.
	Choices []string
	// Now, Min and Max are those of a slider or a number field, or nil.
	Now, Min, Max *float64
}

func (s *Session) inspect(ctx context.Context, ref string) (c control, err error) {
	err = s.queryElement(ctx, ref, &c, "inspect", ref)
	return c, err
}

// ValueOf returns what a control holds or shows. For a password field that is nothing.
func (s *Session) ValueOf(ctx context.Context, ref string) (string, error) {
	c, err := s.inspect(ctx, ref)
	return c.Value, err
}

// notHeld is the error for a control that holds something else than it was given.
func notHeld(ref, held string) error {
	return fmt.Errorf("%s %w: it holds %.300q", ref, ErrNotHeld, held)
}

// findRef runs a function of the script that picks an element in the frame of near, and returns its ref or "".
func (s *Session) findRef(ctx context.Context, near, function string, args ...any) (ref string, err error) {
	var found struct{ Ref string }
	f := s.frameOf(near)
	err = s.within(ctx, func(ctx context.Context, _ client) error { return s.callWithRefs(ctx, f, &found, function, args...) })
	if found.Ref != "" && s.owners != nil {
		s.owners[found.Ref] = f
	}
	return found.Ref, err
}

// awaitsSite reports whether a request that the page has begun since some time has had no response yet,
// as when it waits for approval. What a control shows is then not the last word. An older
// request, such as a long poll, says nothing about that control.
func (s *Session) awaitsSite(since time.Time) (awaits bool) {
	s.activity.update(func() {
		t := s.activity.current
		for _, requests := range []map[string]request{t.requests, t.overdue} {
			for _, r := range requests {
				awaits = awaits || r.began.After(since)
			}
		}
	})
	return awaits
}

// openCell opens the editor of a grid's cell, and returns the ref of its field.
func (s *Session) openCell(ctx context.Context, ref string) (field string, err error) {
	if field, err := s.findRef(ctx, ref, "focusedField", ref); field != "" || err != nil { // it is open already
		return field, err
	}
	if err := s.ClickWith(ctx, ref, ClickOptions{Count: 2}); err != nil {
		return "", err
	}
	if field, err := s.findRef(ctx, ref, "focusedField", ref); field != "" || err != nil {
		return field, err
	}
	return "", fmt.Errorf("a double click on %s opened no field in it, so it may be read-only; look at the page", ref)
}

// closeCell ends the editing of a cell, which began at some time, and checks that it shows want.
func (s *Session) closeCell(ctx context.Context, ref, want string, began time.Time) (held string, err error) {
	if field, _ := s.findRef(ctx, ref, "focusedField", ref); field != "" { // a cell that has gone is closed
		if err := s.Press(ctx, "Enter"); err != nil {
			return "", err
		}
	}
	cell, err := s.inspect(ctx, ref)
	if err != nil { // the grid has drawn the row afresh
		return want, s.Err()
	}
	if !isSameText(want, cell.Value) && !s.awaitsSite(began) {
		return "", notHeld(ref, cell.Value)
	}
	return cell.Value, nil
}
