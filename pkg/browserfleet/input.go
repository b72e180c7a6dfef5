package browserfleet

import (
	"context"
	"errors"

	"github.com/go-rod/rod/lib/proto"
)

// maxKeystrokes is the longest text that is typed key by key. Longer text is
// inserted at once, as if pasted.
const maxKeystrokes = 200

// Type replaces the content of a field with text, and then presses Enter if
// submit is set. A line break in text is never taken for Enter.
func (s *Session) Type(ctx context.Context, ref, text string, submit bool) error {
	return s.act(ctx, func(ctx context.Context, page client) error {
		if err := s.vetTyping(ctx, ref, text); err != nil {
			return err
		}
		var keys *string // what is left to type
		err := s.call(ctx, s.frameOf(ref), &keys, "prepareTyping", ref, text)
		if err == nil && keys != nil {
			err = typeText(page, *keys)
		}
		if err == nil && submit {
			err = s.press(ctx, page, enterKey)
		}
		return err
	})
}

func typeText(page client, text string) error {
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

// Press presses a key, such as "Enter" or "Control+a", in the focused element.
func (s *Session) Press(ctx context.Context, name string) error {
	k, err := parseKey(name)
	if err != nil {
		return err
	}
	if k.usesClipboard() {
		return errors.New("the clipboard is shared with other tasks, and cannot be used; use type")
	}
	return s.act(ctx, func(ctx context.Context, page client) error { return s.press(ctx, page, k) })
}
