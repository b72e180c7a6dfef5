package browserfleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// Highlight selects the first passage with this text, for a toolbar or a key to act on. It prefers whole words, and
// spacing need not match. It looks in the element ref, or in the top frame if ref is empty.
func (s *Session) Highlight(ctx context.Context, ref, text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("there is no text to highlight; give a passage")
	}
	return s.act(ctx, func(ctx context.Context, _ client) error {
		var found bool
		if err := s.call(ctx, s.frameOf(ref), &found, "highlight", ref, Edit{Replace: text}.passagePattern()); err != nil || found {
			return err
		}
		return fmt.Errorf("%s does not have the text %.200q", cmp.Or(ref, "the page"), text)
	})
}
