package browserfleet

import (
	"context"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"
)

// maxKeystrokes is the longest text that is typed key by key. Longer text is
// inserted at once, as if pasted.
const maxKeystrokes = 200

// Click clicks the middle of an element with the mouse. Like the other actions
// it waits for the page to settle, and its error says what a model could do instead.
func (s *Session) Click(ctx context.Context, ref string) error {
	return s.act(ctx, func(ctx context.Context, page *rod.Page) error {
		at, err := s.moveTo(ctx, page, "aimClick", ref)
		for _, phase := range []proto.InputDispatchMouseEventType{proto.InputDispatchMouseEventTypeMousePressed, proto.InputDispatchMouseEventTypeMouseReleased} {
			if err == nil {
				err = proto.InputDispatchMouseEvent{Type: phase, X: at.X, Y: at.Y, Button: proto.InputMouseButtonLeft, ClickCount: 1}.Call(page)
			}
		}
		return err
	})
}

// Hover moves the mouse over an element.
func (s *Session) Hover(ctx context.Context, ref string) error {
	return s.act(ctx, func(ctx context.Context, page *rod.Page) error {
		_, err := s.moveTo(ctx, page, "aim", ref)
		return err
	})
}

func (s *Session) moveTo(ctx context.Context, page *rod.Page, aim, ref string) (at proto.Point, err error) {
	if err := s.call(ctx, &at, aim, ref); err != nil {
		return at, err
	}
	return at, proto.InputDispatchMouseEvent{Type: proto.InputDispatchMouseEventTypeMouseMoved, X: at.X, Y: at.Y}.Call(page)
}

// Type replaces the content of a field with text, and then presses Enter if
// submit is set. A line break in text is never taken for Enter.
func (s *Session) Type(ctx context.Context, ref, text string, submit bool) error {
	return s.act(ctx, func(ctx context.Context, page *rod.Page) error {
		var needsKeys bool
		err := s.call(ctx, &needsKeys, "prepareTyping", ref, text)
		if err == nil && needsKeys {
			err = typeText(page, text)
		}
		if err == nil && submit {
			err = enterKey.press(page)
		}
		return err
	})
}

func typeText(page *rod.Page, text string) error {
	if text == "" {
		return backspaceKey.press(page) // over the selected content
	}
	if len(text) > maxKeystrokes {
		return proto.InputInsertText{Text: text}.Call(page)
	}
	for _, r := range text {
		var err error
		if k, ok := characterKey(r); ok {
			err = k.press(page)
		} else {
			err = proto.InputInsertText{Text: string(r)}.Call(page)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Select chooses the option of a select element that has this value or text,
// and returns the text of the option that is chosen afterwards.
func (s *Session) Select(ctx context.Context, ref, value string) (chosen string, err error) {
	err = s.act(ctx, func(ctx context.Context, _ *rod.Page) error { return s.call(ctx, &chosen, "selectOption", ref, value) })
	return chosen, err
}

// Press presses a key, such as "Enter" or "Control+a", in the focused element.
func (s *Session) Press(ctx context.Context, name string) error {
	k, err := parseKey(name)
	if err != nil {
		return err
	}
	return s.act(ctx, func(_ context.Context, page *rod.Page) error { return k.press(page) })
}

// Scroll scrolls up, down, left or right by some pixels, where 0 is nearly a
// screen, or to the top or the bottom. It scrolls the area that holds ref, or
// the page if ref is empty, and returns how many pixels it moved.
func (s *Session) Scroll(ctx context.Context, ref, direction string, pixels int) (moved int, err error) {
	err = s.act(ctx, func(ctx context.Context, _ *rod.Page) error {
		return s.call(ctx, &moved, "scrollArea", ref, direction, pixels)
	})
	return moved, err
}
