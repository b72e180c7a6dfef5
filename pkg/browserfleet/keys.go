package browserfleet

import (
	"fmt"
	"strings"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
)

// A key is a key with the modifiers that are held for it.
type key struct {
	input.Key
	modifiers int
	// command is the editing command that macOS would add to the key, or "".
	command string
}

var (
	enterKey     = key{Key: input.Enter}
	backspaceKey = key{Key: input.Backspace}

	namedKeys = map[string]input.Key{
		"enter": input.Enter, "return": input.Enter, "tab": input.Tab, "escape": input.Escape, "esc": input.Escape,
		"space": input.Space, "backspace": input.Backspace, "delete": input.Delete,
		"arrowup": input.ArrowUp, "arrowdown": input.ArrowDown, "arrowleft": input.ArrowLeft, "arrowright": input.ArrowRight,
		"up": input.ArrowUp, "down": input.ArrowDown, "left": input.ArrowLeft, "right": input.ArrowRight,
		"home": input.Home, "end": input.End, "pageup": input.PageUp, "pagedown": input.PageDown,
	}
	modifierKeys = map[string]int{
		"control": input.ModifierControl, "ctrl": input.ModifierControl,
		"shift": input.ModifierShift, "alt": input.ModifierAlt, "meta": input.ModifierMeta, "cmd": input.ModifierMeta,
	}
)

// characterKey returns the key that types r on a US keyboard, if one does.
func characterKey(r rune) (key, bool) {
	return key{Key: input.Key(r)}, r >= ' ' && r <= '~'
}

func parseKey(name string) (key, error) {
	rest, modifiers := name, 0
	for {
		modifier, after, _ := strings.Cut(rest, "+")
		bit := modifierKeys[strings.ToLower(modifier)]
		if bit == 0 {
			break
		}
		rest, modifiers = after, modifiers|bit
	}
	if named, ok := namedKeys[strings.ToLower(rest)]; ok {
		return key{Key: named, modifiers: modifiers}, nil
	}
	if len(rest) == 1 {
		if k, ok := characterKey(rune(rest[0])); ok {
			return key{Key: k.Key, modifiers: modifiers}, nil
		}
	}
	return key{}, fmt.Errorf("%.40q is not a key; use Enter, Tab, Escape, Space, Backspace, Delete, ArrowUp, ArrowDown, ArrowLeft, "+
		"ArrowRight, Home, End, PageUp, PageDown or one character, alone or after Control+, Shift+, Alt+ or Meta+", name)
}

// kind says what the key could do to a page, in the words of the script's keyEffect.
func (k key) kind() string {
	switch k.Key {
	case input.Enter:
		return "enter"
	case input.Space:
		return "space"
	case input.Delete, input.Backspace:
		return "delete"
	case input.Tab, input.Escape:
		return "leave"
	default:
		if k.modifiers&input.ModifierAlt != 0 {
			return "access"
		}
		return "other"
	}
}

func (k key) usesClipboard() bool {
	return k.modifiers&(input.ModifierControl|input.ModifierMeta) != 0 && strings.ContainsRune("cvxCVX", rune(k.Key)) ||
		k.Key == input.Delete && k.modifiers&input.ModifierShift != 0
}

func (k key) press(page client) error {
	for _, phase := range []proto.InputDispatchKeyEventType{proto.InputDispatchKeyEventTypeKeyDown, proto.InputDispatchKeyEventTypeKeyUp} {
		e := k.Encode(phase, k.modifiers)
		// rod names these two by the character that they type, and pages expect the name.
		if k.Key == input.Enter || k.Key == input.Tab {
			e.Key = e.Code
		}
		if k.modifiers&^input.ModifierShift != 0 {
			e.Text = "" // a shortcut types nothing
		}
		if k.command != "" && phase == proto.InputDispatchKeyEventTypeKeyDown {
			e.Commands = []string{k.command}
		}
		if err := e.Call(page); err != nil {
			return err
		}
	}
	return nil
}
