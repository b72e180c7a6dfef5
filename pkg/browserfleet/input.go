package browserfleet

import (
	"context"

	"github.com/go-rod/rod/lib/proto"
)

// maxKeystrokes is the longest text that is typed key by key. Longer text is
// inserted at once, as if pasted.
const maxKeystrokes = 200

// Type replaces the content of a field with text, and then presses Enter if
// submit is set. A line break in text is never taken for Enter.
func (s *Session) Type(ctx context.Context, ref, text string, submit bool) error {
	return s.act(ctx, func(ctx context.Context, page client) error {
		var needsKeys bool
		err := s.call(ctx, s.frameOf(ref), &needsKeys, "prepareTyping", ref, text)
		if err == nil && needsKeys {
			err = typeText(page, text)
		}
		if err == nil && submit {
			err = enterKey.press(page)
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
	return s.act(ctx, func(_ context.Context, page client) error { return k.press(page) })
}
