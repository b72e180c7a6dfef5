package browserfleet

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"
)

// A Choice says what a dropdown is to hold.
type Choice struct {
	// Values has the text or the value of each option. Whole words of a text will do, if only one option has them.
	Values []string
	// Only takes every other choice away. Without it, a dropdown that holds several keeps those that it has.
	Only bool
}

// hiddenChoice is what a dropdown is said to show when that is a secret.
const hiddenChoice = "***"

// Select chooses the option with this text or value. See [Session.Choose].
func (s *Session) Select(ctx context.Context, ref, value string) (shown string, err error) {
	return s.Choose(ctx, ref, Choice{Values: []string{value}})
}

// Choose makes a choice in a select element, a custom dropdown, a field with suggestions or a grid's cell, and
// returns what that shows afterwards. If the page has not kept the choice, the error wraps [ErrNotHeld].
func (s *Session) Choose(ctx context.Context, ref string, choice Choice) (shown string, err error) {
	return s.choose(ctx, ref, choice, false)
}

// ChooseSecret is Select for a value that only the dropdown's own document may get. fill is given that
// document's origin, and returns the value. The dropdown then shows its choice to no snapshot and no picture.
func (s *Session) ChooseSecret(ctx context.Context, ref string, fill func(origin *url.URL) (string, error)) (shown string, err error) {
	var value string
	err = s.within(ctx, func(ctx context.Context, _ client) (err error) {
		value, err = s.secretFor(ctx, ref, fill)
		return err
	})
	if err == nil {
		_, err = s.choose(ctx, ref, Choice{Values: []string{value}}, true)
	}
	return hiddenChoice, err
}

func (s *Session) choose(ctx context.Context, ref string, choice Choice, isSecret bool) (shown string, err error) {
	c, err := s.inspect(ctx, ref)
	switch {
	case err != nil:
		return "", err
	case c.Kind == kindSelect:
		return s.chooseNatively(ctx, ref, choice, isSecret)
	case c.Kind == kindSlider:
		return "", fmt.Errorf("%s is a slider; type a number into it", ref)
	case isSecret && (c.Kind == kindCell || c.Listed):
		return "", fmt.Errorf("%s takes no secret by select", ref)
	case c.Kind == kindCell:
		return s.chooseInCell(ctx, ref, choice)
	case c.Listed && len(choice.Values) == 1:
		return s.Edit(ctx, ref, Edit{Text: choice.Values[0]})
	}
	list := &dropdown{Session: s, ref: ref, isSecret: isSecret, began: time.Now()}
	return list.choose(ctx, choice)
}

// chooseNatively sets a select element directly. Its list is a window of the browser's, which takes no input events from DevTools.
func (s *Session) chooseNatively(ctx context.Context, ref string, choice Choice, isSecret bool) (shown string, err error) {
	var labels []string
	f := s.frameOf(ref)
	err = s.act(ctx, func(ctx context.Context, _ client) error {
		if isSecret {
			if err := s.call(ctx, f, nil, "markSecretChoice", ref, true); err != nil {
				return err
			}
		}
		for _, value := range choice.Values {
			if err := s.vet(ctx, "select", f, "optionEffect", ref, value); err != nil {
				return err
			}
		}
		return s.call(ctx, f, &labels, "selectOptions", ref, append([]string{}, choice.Values...), choice.Only, isSecret)
	})
	if err != nil {
		return "", err
	}

	after, err := s.inspect(ctx, ref)
	if err != nil { // the choice has replaced the control, or the page
		return strings.Join(labels, ", "), s.Err()
	}
	var isKept bool
	if err := s.queryElement(ctx, ref, &isKept, "keepsChoice"); err != nil {
		return "", err
	}
	if !isKept {
		return "", fmt.Errorf("%s %w: the page put it back to %.200q", ref, ErrNotHeld, after.Value)
	}
	return after.Value, nil
}

func (s *Session) chooseInCell(ctx context.Context, ref string, choice Choice) (shown string, err error) {
	field, err := s.openCell(ctx, ref)
	if err != nil {
		return "", err
	}
	began := time.Now()
	shown, err = s.Choose(ctx, field, choice)
	if err != nil {
		return "", err
	}
	return s.closeCell(ctx, ref, shown, began)
}
