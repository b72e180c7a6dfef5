package browserfleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// optionTimeout is how long a list may take to offer an option. Suggestions
// wait for a pause in the typing.
const optionTimeout = 3 * time.Second

// A control is what the script says of an element that holds a choice.
type control struct {
	Native   bool // a select element
	Editable bool
	Listed   bool // its suggestions are the browser's, so typing one is choosing it
	Value    string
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

// Select chooses the option with this text or value, in a select element, a
// custom dropdown or a field with suggestions. It returns what the control shows afterwards.
func (s *Session) Select(ctx context.Context, ref, value string) (shown string, err error) {
	c, err := s.inspect(ctx, ref)
	var chosen string
	switch {
	case err != nil:
	case c.Native:
		// Its list is a window of the browser's, which takes no input events from DevTools.
		err = s.act(ctx, func(ctx context.Context, _ client) error {
			if err := s.vet(ctx, "select", s.frameOf(ref), "optionEffect", ref, value); err != nil {
				return err
			}
			return s.call(ctx, s.frameOf(ref), &chosen, "selectOption", ref, value)
		})
	case c.Listed:
		err = s.Type(ctx, ref, value, false)
	default:
		chosen, err = s.pickFromList(ctx, ref, value, c.Editable)
	}
	if err != nil {
		return "", err
	}

	after, err := s.inspect(ctx, ref)
	switch {
	case err != nil: // the choice has replaced the control, or the page
		return chosen, s.Err()
	case c.Native && !strings.Contains(after.Value, chosen):
		return "", fmt.Errorf("the page put %s back to %.200q", ref, after.Value)
	}
	return after.Value, nil
}

// pickFromList opens a list as a person would, and clicks the option.
func (s *Session) pickFromList(ctx context.Context, ref, value string, editable bool) (chosen string, err error) {
	before, err := s.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	known := map[string]bool{}
	for _, e := range before.Elements() {
		known[e.Ref] = true
	}
	// An option is whatever calls itself one, or appears when the list opens.
	var offered, matching []*Element
	look := func(page *Snapshot) bool {
		offered = slices.DeleteFunc(page.Elements(), func(e *Element) bool {
			return e.Ref == ref || e.Role == "scrollable" || known[e.Ref] && e.Role != "option"
		})
		matching = withoutNested(page, matchOptions(offered, value))
		return len(matching) > 0
	}

	isOpen := slices.ContainsFunc(before.Lines, func(l Line) bool {
		return l.Element != nil && l.Element.Ref == ref && slices.Contains(l.States, "expanded")
	})
	switch {
	case editable:
		err = s.Type(ctx, ref, value, false)
	case !isOpen:
		err = s.Click(ctx, ref)
	}
	if err == nil {
		_, _, err = s.Await(ctx, optionTimeout, look)
	}
	switch {
	case err != nil:
		return "", err
	case len(offered) == 0:
		return "", fmt.Errorf("%s offered no options; look at the page, and use click or type", ref)
	case len(matching) == 0:
		return "", fmt.Errorf("%s has no option %.200q; it has %s", ref, value, listNames(offered))
	case len(matching) > 1:
		return "", fmt.Errorf("several options match %.200q: %s; click one", value, listNames(matching))
	}
	return matching[0].Name, s.Click(ctx, matching[0].Ref)
}

// matchOptions returns the options that match wanted in the strictest way that any does.
func matchOptions(options []*Element, wanted string) []*Element {
	for _, matches := range []func(*Element) bool{
		func(e *Element) bool { return fold(e.Name) == fold(wanted) },
		func(e *Element) bool { return e.Option == wanted },
		func(e *Element) bool { return strings.HasPrefix(fold(e.Name), fold(wanted)) },
		func(e *Element) bool { return strings.Contains(fold(e.Name), fold(wanted)) },
	} {
		if found := slices.DeleteFunc(slices.Clone(options), func(e *Element) bool { return wanted == "" || !matches(e) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// withoutNested leaves out an option that lies within another of the same name,
// as a badge with a tooltip lies within its menu item. Both are one choice.
func withoutNested(page *Snapshot, options []*Element) (outer []*Element) {
	var last Line
	for _, line := range page.Lines {
		if !slices.Contains(options, line.Element) {
			continue
		}
		if last.Element != nil && last.Element.Name == line.Element.Name && last.Box.contains(line.Box) {
			continue
		}
		last = line
		outer = append(outer, line.Element)
	}
	return outer
}

func listNames(elements []*Element) string {
	const most = 20
	var names []string
	for _, e := range elements[:min(len(elements), most)] {
		names = append(names, fmt.Sprintf("%.60q", e.Name))
	}
	if len(elements) > most {
		names = append(names, fmt.Sprintf("and %d more", len(elements)-most))
	}
	return strings.Join(names, ", ")
}
