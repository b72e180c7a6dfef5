package browserfleet

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/go-rod/rod/lib/input"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// editText is Edit for an editor of rich text or of code. Such an editor keeps a text and a selection of its own,
// and may have drawn only a part of them. So it is told by keys to select all, or to go to the end.
func (s *Session) editText(ctx context.Context, ref string, c control, edit Edit) (held string, err error) {
	var before string
	if edit.isPartial() {
		if before, err = s.wholeText(ctx, ref); err != nil {
			return "", err
		}
	}
	want, err := edit.applyTo(before)
	if err != nil {
		return "", err
	}
	if err := s.placeSelection(ctx, ref, c, edit); err != nil {
		return "", err
	}
	err = s.act(ctx, func(ctx context.Context, page client) error {
		hasOldText := edit.Replace != "" && edit.Text == "" || !edit.isPartial() && c.Value != ""
		if hasOldText {
			if err := backspaceKey.press(page); err != nil {
				return err
			}
		}
		// Keys would have brackets closed, lines indented and lists begun.
		if strings.Contains(edit.Text, "\n") {
			return s.call(ctx, s.frameOf(ref), nil, "insertLines", ref, edit.Text)
		}
		return insertText(page, edit.Text)
	})
	if err != nil {
		return "", err
	}

	held, err = s.wholeText(ctx, ref)
	switch {
	case err != nil: // the page has put something else in the editor's place
		return want, s.Err()
	case !isSameText(want, held):
		return held, notHeld(ref, firstDifference(want, held))
	case edit.Submit:
		return held, s.Press(ctx, "Enter")
	}
	return held, nil
}

// placeSelection focuses an editor, and selects what an edit is to replace.
func (s *Session) placeSelection(ctx context.Context, ref string, c control, edit Edit) error {
	err := s.within(ctx, func(ctx context.Context, page client) error {
		if err := s.vetTyping(ctx, ref, edit.Text); err != nil {
			return err
		}
		if err := s.call(ctx, s.frameOf(ref), nil, "takeFocus", ref); err != nil {
			return err
		}
		switch {
		case edit.Append:
			return endOfTextKey().press(page)
		case edit.Replace == "":
			return selectAllKey().press(page)
		}
		return nil
	})
	if err == nil && edit.Replace != "" {
		err = s.selectPassage(ctx, ref, c, edit)
	}
	if err != nil {
		return err
	}
	return stopwatch.Sleep(ctx, 2*pollInterval) // an editor hears of a new selection with the next frame
}

func (s *Session) selectPassage(ctx context.Context, ref string, c control, edit Edit) (err error) {
	var isSelected bool
	try := func([]Row) bool {
		err = s.queryElement(ctx, ref, &isSelected, "selectPassage", ref, edit.passagePattern())
		return isSelected || err != nil
	}
	if !try(nil) && c.Virtual {
		if _, err := s.scan(ctx, ref, try); err != nil {
			return err
		}
	}
	if err == nil && !isSelected {
		return fmt.Errorf("%s does not show that passage all at once; replace a shorter one", ref)
	}
	return err
}

// wholeText returns the text of an editor, with the lines that it has not drawn.
func (s *Session) wholeText(ctx context.Context, ref string) (string, error) {
	c, err := s.inspect(ctx, ref)
	if err != nil || !c.Virtual {
		return c.Value, err
	}
	scan, err := s.ReadArea(ctx, ref)
	if err != nil {
		return "", err
	}
	if !scan.IsWhole {
		return "", fmt.Errorf("%s is too long to be checked: %d lines were read", ref, len(scan.Rows))
	}
	lines := make([]string, len(scan.Rows))
	for i, row := range scan.Rows {
		lines[i] = row.Text
	}
	return strings.Join(lines, "\n"), nil
}

// firstDifference returns held from the first line in which it is not want.
func firstDifference(want, held string) string {
	wanted, lines := linesOf(want), linesOf(held)
	same := 0
	for same < min(len(wanted), len(lines)-1) && isSameLine(wanted[same], lines[same]) {
		same++
	}
	if same == 0 {
		return held
	}
	return "…" + strings.Join(lines[same:], "\n")
}

func selectAllKey() key {
	if runtime.GOOS == "darwin" {
		return key{Key: input.KeyA, modifiers: input.ModifierMeta, command: "selectAll"}
	}
	return key{Key: input.KeyA, modifiers: input.ModifierControl}
}

func endOfTextKey() key {
	if runtime.GOOS == "darwin" {
		return key{Key: input.ArrowDown, modifiers: input.ModifierMeta, command: "moveToEndOfDocument"}
	}
	return key{Key: input.End, modifiers: input.ModifierControl}
}
