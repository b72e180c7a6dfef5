package browserfleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A dropdown is one use of a custom dropdown or of a field with suggestions. It is worked as a person would,
// and left closed. dropdownlist.go has the opening and the searching.
type dropdown struct {
	*Session
	ref      string
	isSecret bool
	began    time.Time

	// before is the control as it was found, and closed the page while its list was shut.
	before control
	closed *Snapshot
	// offered has every option that has been seen.
	offered []option
	// isAsked is set once the control has been clicked or typed into, so that what appears may be its options.
	isAsked bool
	// searched is the field that holds a search of ours, or "".
	searched string
	// picked has the names of the options that are to be held, and ticked those that the list has marked as chosen.
	picked, ticked []string
}

// errAlike is the error for options that no text tells apart. The list stays open, for one to be clicked.
var errAlike = errors.New("click one")

func (d *dropdown) choose(ctx context.Context, choice Choice) (shown string, err error) {
	if err := d.begin(ctx); err != nil {
		return "", err
	}
	for _, value := range choice.Values {
		if err == nil {
			err = d.pick(ctx, value)
		}
	}
	if err == nil && choice.Only {
		err = d.dropOthers(ctx)
	}
	if errors.Is(err, errAlike) || ctx.Err() != nil {
		return "", errors.Join(err, context.Cause(ctx))
	}
	if closing := d.finish(ctx, err == nil); err == nil {
		err = closing
	}
	if err == nil {
		shown, err = d.readBack(ctx, choice.Only)
	}
	if d.isSecret && (len(d.picked) > 0 || d.before.Hidden) {
		d.markSecret(ctx, d.ref, true)
	}
	return shown, err
}

func (d *dropdown) begin(ctx context.Context) (err error) {
	wasHidden := false
	if d.before, err = d.inspect(ctx, d.ref); err == nil && d.before.Hidden {
		wasHidden = true
		d.markSecret(ctx, d.ref, false)
		d.before, err = d.inspect(ctx, d.ref)
	}
	if err != nil {
		return err
	}
	d.before.Hidden, d.isSecret = wasHidden, d.isSecret || wasHidden // what it held may still be among its choices
	if d.before.Expanded == "true" {                                 // its options may be known only by their appearing
		if err := d.close(ctx); err != nil {
			return err
		}
	}
	d.closed, err = d.Snapshot(ctx)
	return err
}

func (d *dropdown) markSecret(ctx context.Context, ref string, isSecret bool) {
	_ = d.queryElement(ctx, ref, nil, "markSecretChoice", ref, isSecret) // an element that has gone shows nothing
}

// showsChoice reports whether a control shows name among its choices.
func (c control) showsChoice(name string) bool {
	return slices.ContainsFunc(c.Choices, func(text string) bool {
		return strings.Contains(", "+fold(text)+", ", ", "+fold(name)+", ")
	})
}

// pick has the dropdown hold a value. A second click on an option would take it away again.
func (d *dropdown) pick(ctx context.Context, value string) error {
	c, err := d.inspect(ctx, d.ref)
	if err != nil {
		return err
	}
	if c.Expanded != "" && slices.ContainsFunc(c.Choices, func(text string) bool { return fold(text) == fold(value) }) {
		d.picked = append(d.picked, value)
		return nil
	}
	wanted, err := d.find(ctx, c, value)
	if err != nil {
		return err
	}
	d.picked = append(d.picked, wanted.name)
	if wanted.isTicked {
		d.ticked = append(d.ticked, wanted.name)
	}
	if wanted.isTicked || c.Expanded != "" && c.showsChoice(wanted.name) {
		return nil
	}
	if d.isSecret {
		d.markSecret(ctx, wanted.ref, true)
		defer d.markSecret(ctx, wanted.ref, false)
	}
	if err := d.Click(ctx, wanted.ref); err != nil {
		return d.withoutSecret(err)
	}
	if d.searched == d.ref && len(c.Choices) == 0 {
		d.searched = "" // what the field holds now is the choice
	}
	options, err := d.look(ctx)
	if slices.ContainsFunc(options, func(o option) bool { return o.name == wanted.name && o.isTicked }) {
		d.ticked = append(d.ticked, wanted.name)
	}
	return err
}

// withoutSecret keeps an error that may quote an option from giving a secret away.
func (d *dropdown) withoutSecret(err error) error {
	if d.isSecret && d.Err() == nil && !errors.Is(err, ErrTimeout) {
		return fmt.Errorf("%s has no option for that secret, or it could not be clicked", d.ref)
	}
	return err
}

func (d *dropdown) isPicked(name string) bool {
	return slices.ContainsFunc(d.picked, func(picked string) bool { return fold(picked) == fold(name) })
}

// dropOthers takes away each choice that has not been picked: by its own button, or else by a click on its option.
func (d *dropdown) dropOthers(ctx context.Context) error {
	c, err := d.inspect(ctx, d.ref)
	if err != nil { // the choice has replaced the control
		return d.Err()
	}
	for _, name := range slices.DeleteFunc(c.Choices, d.isPicked) {
		remover, err := d.findRef(ctx, d.ref, "removerOf", d.ref, name)
		if err == nil && remover != "" {
			_ = d.Click(ctx, remover) // the open list may cover it, and is tried next
		}
		if err != nil {
			return err
		}
	}

	if err := d.clearSearch(ctx); err != nil {
		return err
	}
	if c, err = d.inspect(ctx, d.ref); err != nil {
		return err
	}
	options, err := d.open(ctx)
	for _, o := range options {
		if err == nil && !d.isPicked(o.name) && (o.isTicked || c.showsChoice(o.name)) {
			err = d.untick(ctx, c, o.name)
		}
	}
	return err
}

func (d *dropdown) untick(ctx context.Context, c control, name string) error {
	o, err := d.find(ctx, c, name) // a list may close, or be drawn afresh, after each click
	if err != nil {
		return err
	}
	return d.Click(ctx, o.ref)
}

// finish closes the list, and leaves no search of ours in the field.
func (d *dropdown) finish(ctx context.Context, hasSucceeded bool) error {
	if d.searched == d.ref && !hasSucceeded && d.before.Value != "" {
		if err := d.search(ctx, d.ref, d.before.Value); err != nil {
			return err
		}
		d.searched = ""
	}
	if err := d.clearSearch(ctx); err != nil {
		return err
	}
	return d.close(ctx)
}

// readBack returns what the dropdown shows, or an error if it has not kept what was picked.
func (d *dropdown) readBack(ctx context.Context, only bool) (shown string, err error) {
	after, err := d.inspect(ctx, d.ref)
	if err != nil { // the choice has replaced the control, or the page
		return strings.Join(d.picked, ", "), d.Err()
	}
	shown = after.shown()
	if after.Editable && after.Value != "" {
		after.Choices = append(after.Choices, after.Value)
	}
	lacks := slices.ContainsFunc(d.picked, func(name string) bool { return indexOfWords(fold(shown), fold(name)) < 0 })
	showsOther := slices.ContainsFunc(d.offered, func(o option) bool { return !d.isPicked(o.name) && after.showsChoice(o.name) })
	showsAny := len(d.picked) > 0 && slices.ContainsFunc(d.picked, after.showsChoice)
	switch {
	case !lacks && (!only || !showsOther), d.awaitsSite(d.began), after.Hidden:
		return shown, nil
	case showsOther, showsAny:
		// It shows its choices by name, and these are not them.
	case shown != d.before.shown():
		return shown, nil // it has its own way to show them, such as "3 selected"
	case len(d.ticked) == len(d.picked) || d.hasChangedPage(ctx):
		return strings.Join(d.picked, ", "), nil // it is a menu, which never shows a choice
	}
	if d.isSecret {
		shown = hiddenChoice
	}
	return "", notHeld(d.ref, shown)
}

// shown returns all that a dropdown shows.
func (c control) shown() string {
	if c.Kind != kindField {
		return c.Value
	}
	return strings.Trim(strings.Join(c.Choices, ", ")+", "+c.Value, ", ")
}

func (d *dropdown) hasChangedPage(ctx context.Context) bool {
	page, err := d.Snapshot(ctx)
	isSame := func(a, b Line) bool { return a.Text == b.Text }
	return err != nil || page.URL != d.closed.URL || !slices.EqualFunc(page.Lines, d.closed.Lines, isSame)
}
