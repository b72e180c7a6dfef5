package browserfleet

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

const (
	// maxKeystrokes is the longest text that is typed key by key. Longer text is inserted at once, as if pasted.
	maxKeystrokes = 200
	// readBackTimeout is how long a field may take to show what it was given.
	readBackTimeout = 500 * time.Millisecond
)

// An Edit is a change to what a field, an editor, a grid's cell or a slider holds.
type Edit struct {
	// Text takes the place of all that is there. A line break in it is never taken for Enter. For a slider it is a number.
	Text string
	// Replace, if set, is the one passage that Text takes the place of. Its spacing need not match.
	Replace string
	// Append adds Text at the end.
	Append bool
	// Submit presses Enter afterwards.
	Submit bool
}

func (e Edit) isPartial() bool { return e.Replace != "" || e.Append }

// passagePattern returns a regular expression for e.Replace, which Go and JavaScript read alike.
func (e Edit) passagePattern() string {
	words := strings.Fields(e.Replace)
	for i := range words {
		words[i] = regexp.QuoteMeta(words[i])
	}
	return strings.Join(words, `\s+`)
}

// applyTo returns what a text is after the edit.
func (e Edit) applyTo(text string) (string, error) {
	switch {
	case e.Append && e.Replace != "":
		return "", errors.New("append and replace do not go together")
	case e.Append:
		return text + e.Text, nil
	case e.Replace == "":
		return e.Text, nil
	case strings.TrimSpace(e.Replace) == "":
		return "", errors.New("the passage to replace is only white space")
	}
	pattern, err := regexp.Compile(e.passagePattern())
	if err != nil {
		return "", fmt.Errorf("the passage to replace cannot be looked for: %w", err)
	}
	if places := len(pattern.FindAllStringIndex(text, -1)); places != 1 {
		return "", fmt.Errorf("the text has %.200q in %d places; give a passage that it has once", e.Replace, places)
	}
	return pattern.ReplaceAllLiteralString(text, e.Text), nil
}

// withoutSharedSpace takes the white space around a passage off its replacement too, since the passage is found without it.
func (e Edit) withoutSharedSpace() Edit {
	passage := strings.TrimSpace(e.Replace)
	if before, after, found := strings.Cut(e.Replace, passage); found && passage != "" {
		e.Text = strings.TrimSuffix(strings.TrimPrefix(e.Text, before), after)
	}
	return e
}

// Type replaces the content of a field with text, and then presses Enter if submit is set. See [Session.Edit].
func (s *Session) Type(ctx context.Context, ref, text string, submit bool) error {
	_, err := s.Edit(ctx, ref, Edit{Text: text, Submit: submit})
	return err
}

// Edit makes a change, reads the control back and returns what it holds, which it may have written in its own way.
// If that is not what was asked, nothing is submitted, and the error wraps [ErrNotHeld].
func (s *Session) Edit(ctx context.Context, ref string, edit Edit) (held string, err error) {
	edit.Text = strings.ReplaceAll(edit.Text, "\r\n", "\n")
	edit = edit.withoutSharedSpace()
	c, err := s.inspect(ctx, ref)
	switch {
	case err != nil:
		return "", err
	case edit.isPartial() && (c.Hidden || c.Kind == kindSlider):
		return "", fmt.Errorf("%s can only be given a whole new value", ref)
	case c.Kind == kindSlider:
		return s.slide(ctx, ref, c, edit)
	case c.Kind == kindEditor:
		return s.editText(ctx, ref, c, edit)
	case c.Kind == kindCell:
		return s.editCell(ctx, ref, edit)
	}
	return s.editField(ctx, ref, c, edit)
}

func (s *Session) editField(ctx context.Context, ref string, c control, edit Edit) (held string, err error) {
	text, err := edit.applyTo(c.Value)
	if err != nil {
		return "", err
	}
	if !c.Multiline { // it would submit its form at a line break
		text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }), " ")
	}
	if err := c.checkBounds(ref, text); err != nil {
		return "", err
	}
	// Some fields make something else of each half-typed text, and take a whole one as it is.
	for _, enter := range []func(client, string) error{typeText, insertText} {
		err = s.act(ctx, func(ctx context.Context, page client) error {
			if err := s.enterText(ctx, page, ref, text, enter); err != nil || !edit.Submit {
				return err
			}
			if held, err = s.readBack(ctx, ref, text); err != nil {
				return err
			}
			return s.press(ctx, page, enterKey)
		})
		if err == nil && !edit.Submit {
			held, err = s.readBack(ctx, ref, text)
		}
		if !errors.Is(err, ErrNotHeld) {
			break
		}
	}
	return held, err
}

// enterText types over the content of a field.
func (s *Session) enterText(ctx context.Context, page client, ref, text string, enter func(client, string) error) error {
	if err := s.vetTyping(ctx, ref, text); err != nil {
		return err
	}
	var needsKeys bool
	if err := s.call(ctx, s.frameOf(ref), &needsKeys, "prepareTyping", ref, text); err != nil || !needsKeys {
		return err
	}
	return enter(page, text)
}

// readBack waits a moment for a field to hold text, and returns what it holds.
func (s *Session) readBack(ctx context.Context, ref, text string) (held string, err error) {
	for deadline := time.Now().Add(readBackTimeout); ; {
		c, err := s.inspect(ctx, ref)
		switch {
		case err != nil: // the page has taken the text, and has put something else in the field's place
			return text, s.Err()
		case c.Hidden:
			return text, nil
		case isSameText(text, c.Value):
			return c.Value, nil
		case c.hasPassedOn(text):
			return text, nil
		case time.Now().After(deadline):
			return c.Value, notHeld(ref, c.Value)
		}
		if err := stopwatch.Sleep(ctx, 2*pollInterval); err != nil {
			return "", err
		}
	}
}

// hasPassedOn reports whether a field has given text to the next boxes of a code, to its list of tags,
// or key by key to the page, as a terminal's does.
func (c control) hasPassedOn(text string) bool {
	const boxLength = 4 // the year of a date is the longest
	isFirstBox := !c.Focused && c.Value != "" && len(c.Value) <= boxLength && strings.HasPrefix(text, c.Value)
	tags := essenceOf(strings.Join(c.Choices, "") + c.Value)
	isEchoed := c.Echoed && utf8.RuneCountInString(c.Value) <= 1
	return isFirstBox || isEchoed || essenceOf(text) != "" && strings.Contains(tags, essenceOf(text)) && len(c.Choices) > 0
}

// checkBounds refuses a number that the control would change into another once it has lost the focus.
func (c control) checkBounds(ref, text string) error {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case err != nil && c.Kind == kindSlider:
		return fmt.Errorf("%s is a slider, and takes a number like 12.5", ref)
	case err == nil && c.Min != nil && number < *c.Min:
		return fmt.Errorf("%s takes no number below %v", ref, *c.Min)
	case err == nil && c.Max != nil && number > *c.Max:
		return fmt.Errorf("%s takes no number above %v", ref, *c.Max)
	}
	return nil
}

func (s *Session) editCell(ctx context.Context, ref string, edit Edit) (held string, err error) {
	field, err := s.openCell(ctx, ref)
	if err != nil {
		return "", err
	}
	edit.Submit = false
	began := time.Now()
	held, err = s.Edit(ctx, field, edit)
	if err != nil {
		return "", errors.Join(err, s.Press(ctx, "Escape")) // or the grid would save it when it loses the focus
	}
	return s.closeCell(ctx, ref, held, began)
}

func insertText(page client, text string) error { return proto.InputInsertText{Text: text}.Call(page) }

func typeText(page client, text string) error {
	if text == "" {
		return backspaceKey.press(page) // over the selected content
	}
	if len(text) > maxKeystrokes {
		return insertText(page, text)
	}
	for _, r := range text {
		var err error
		if k, ok := characterKey(r); ok {
			err = k.press(page)
		} else {
			err = insertText(page, string(r))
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
