package browserfleet

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// optionTimeout is how long a list may take to offer an option. Suggestions wait for a pause in the typing.
const optionTimeout = 3 * time.Second

// find returns the one option that matches value, drawn and ready to be clicked.
// It looks among those that show, then searches if the list has a field for that, and then scrolls.
func (d *dropdown) find(ctx context.Context, c control, value string) (option, error) {
	options, err := d.offer(ctx, c, value)
	if err == nil && len(exactOptions(options, value)) == 0 {
		options, err = d.scrollThrough(ctx, options, value)
	}
	matching := matchOptions(options, value)
	if d.isSecret {
		matching = exactOptions(options, value) // any other text would not be known for the secret
	}
	switch {
	case err != nil:
		return option{}, d.withoutSecret(err)
	case len(options) == 0:
		return option{}, fmt.Errorf("%s offered no options; look at the page, and use click or type", d.ref)
	case len(matching) != 1 && d.isSecret:
		return option{}, d.withoutSecret(nil)
	case len(matching) == 0:
		return option{}, fmt.Errorf("%s has no option %.200q; it has %s", d.ref, value, listOptions(options, value))
	case len(matching) > 1:
		return option{}, fmt.Errorf("several options match %.200q: %s; %w", value, listOptions(matching, value), errAlike)
	case matching[0].ref != "":
		return matching[0], nil
	}
	return d.bringUp(ctx, matching[0])
}

// offer returns the options that show once the list has been opened, and searched for value if it can be.
func (d *dropdown) offer(ctx context.Context, c control, value string) (options []option, err error) {
	field := d.ref
	if !c.Editable {
		if options, err = d.open(ctx); err != nil || len(exactOptions(options, value)) > 0 {
			return options, err
		}
		if field, err = d.searchField(ctx); err != nil || field == "" {
			return options, err
		}
	}
	if err := d.search(ctx, field, value); err != nil {
		return nil, err
	}
	options, err = d.await(ctx, func(options []option) bool { return len(matchOptions(options, value)) > 0 })
	if err != nil || len(matchOptions(options, value)) > 0 {
		return options, err
	}

	// A list may search the values of its options, and not their texts.
	if err := d.clearSearch(ctx); err != nil {
		return nil, err
	}
	all, err := d.open(ctx)
	isKnown := func(o option) bool { return len(exactOptions(all, o.name)) > 0 }
	for i := range options {
		options[i].ref = ""
	}
	return append(all, slices.DeleteFunc(options, isKnown)...), err
}

// open returns the options of the list, which it opens if none shows.
func (d *dropdown) open(ctx context.Context) ([]option, error) {
	options, err := d.look(ctx)
	if err != nil || len(options) > 0 {
		return options, err
	}
	c, err := d.inspect(ctx, d.ref)
	if err == nil && c.Expanded != "true" {
		d.isAsked = true
		err = d.Click(ctx, d.ref)
	}
	if err != nil {
		return nil, err
	}
	return d.await(ctx, func(options []option) bool { return len(options) > 0 })
}

// searchField returns the field that has come with the open list and has the focus, or "".
func (d *dropdown) searchField(ctx context.Context) (string, error) {
	field, err := d.findRef(ctx, d.ref, "focusedField", "")
	if err != nil || field == "" {
		return "", err
	}
	var isOwn bool
	if err := d.queryElement(ctx, d.ref, &isOwn, "isPartOf", field, d.ref); err != nil {
		return "", err
	}
	c, err := d.inspect(ctx, field)
	if err != nil || !c.Editable || !isOwn && d.closed.Element(field) != nil {
		return "", err
	}
	return field, nil
}

func (d *dropdown) search(ctx context.Context, field, text string) error {
	d.searched, d.isAsked = field, true
	if d.isSecret {
		return d.TypeSecret(ctx, field, false, func(*url.URL) (string, error) { return text, nil })
	}
	return d.act(ctx, func(ctx context.Context, page client) error { return d.enterText(ctx, page, field, text, typeText) })
}

// clearSearch empties the field that holds a search of ours, if it still does.
func (d *dropdown) clearSearch(ctx context.Context) error {
	field := d.searched
	d.searched = ""
	if field == "" {
		return nil
	}
	c, err := d.inspect(ctx, field)
	if err != nil || !c.Focused || c.Value == "" && !c.Hidden { // it has gone with its list
		return d.Err()
	}
	return d.act(ctx, func(ctx context.Context, page client) error { return d.enterText(ctx, page, field, "", typeText) })
}

// scrollThrough returns all options of a list that scrolls, or those up to the one that is exactly value.
func (d *dropdown) scrollThrough(ctx context.Context, drawn []option, value string) ([]option, error) {
	if len(drawn) == 0 || drawn[0].area == "" {
		return drawn, nil
	}
	area := drawn[0].area
	scan, err := d.scan(ctx, area, func(rows []Row) bool {
		return slices.ContainsFunc(rows, func(row Row) bool { return fold(row.Text) == fold(value) })
	})
	if err != nil {
		return nil, err
	}
	if drawn, err = d.look(ctx); err != nil {
		return nil, err
	}
	var options []option
	for _, row := range scan.Rows {
		isDrawn := func(o option) bool { return indexOfWords(fold(row.Text), fold(o.name)) >= 0 }
		if !slices.ContainsFunc(drawn, isDrawn) {
			options = append(options, option{name: row.Text, row: row, area: area})
		}
	}
	return append(options, drawn...), nil
}

// bringUp scrolls to an option that is not drawn, and returns it as it then is.
func (d *dropdown) bringUp(ctx context.Context, wanted option) (option, error) {
	if err := d.ShowRow(ctx, wanted.area, wanted.row); err != nil {
		return option{}, err
	}
	options, err := d.await(ctx, func(options []option) bool { return len(exactOptions(options, wanted.name)) > 0 })
	if found := exactOptions(options, wanted.name); len(found) == 1 {
		return found[0], nil
	}
	return option{}, errors.Join(err, d.withoutSecret(fmt.Errorf("%s shows %.200q, but not as one option", d.ref, wanted.name)))
}

// await looks at the list until its options are enough, or it has had its time.
func (d *dropdown) await(ctx context.Context, areEnough func([]option) bool) ([]option, error) {
	for deadline := time.Now().Add(optionTimeout); ; {
		options, err := d.look(ctx)
		if err != nil || areEnough(options) || time.Now().After(deadline) {
			return options, err
		}
		if err := stopwatch.Sleep(ctx, quietTime); err != nil {
			return nil, err
		}
	}
}

// A candidate is an element that may be an option.
type candidate struct {
	Ref               string
	IsOwned, IsTicked bool
	line              Line
}

// look returns the options that show now.
func (d *dropdown) look(ctx context.Context) (options []option, err error) {
	page, err := d.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	lines, refs := map[string]Line{}, []string{}
	for _, line := range page.Lines {
		if e := line.Element; e != nil && e.Ref != d.ref && mayBeOption(e) {
			lines[e.Ref], refs = line, append(refs, e.Ref)
		}
	}
	var candidates []candidate
	if d.queryElement(ctx, d.ref, &candidates, "sortOptions", d.ref, refs) != nil { // the control has gone, and its list with it
		return nil, d.Err()
	}
	for i := range candidates {
		candidates[i].line = lines[candidates[i].Ref]
	}
	for _, c := range d.likeliest(candidates) {
		o := option{name: c.line.Element.Name, value: c.line.Element.Option, ref: c.Ref, isTicked: c.IsTicked}
		if d.closed.Element(c.line.Area) == nil {
			o.area = c.line.Area
		}
		options = append(options, o)
		if !slices.ContainsFunc(d.offered, func(known option) bool { return known.ref == o.ref && known.name == o.name }) {
			d.offered = append(d.offered, o)
		}
	}
	return options, nil
}

func mayBeOption(e *Element) bool {
	return !e.Nameless && !slices.Contains([]string{"scrollable", "textbox", "searchbox", "combobox"}, e.Role)
}

// likeliest returns the candidates that the control says are its own, or else those that its opening has brought up.
// Of those it keeps the ones that call themselves options, if any does.
func (d *dropdown) likeliest(candidates []candidate) []candidate {
	known := map[string]bool{}
	for _, e := range d.closed.Elements() {
		known[e.Ref] = true
	}
	isOption := func(c candidate) bool { return c.line.Element.Role == "option" }
	for _, isLikely := range []func(candidate) bool{
		func(c candidate) bool { return c.IsOwned && isOption(c) },
		func(c candidate) bool { return c.IsOwned },
		func(c candidate) bool { return !known[c.Ref] && isOption(c) },
		func(c candidate) bool { return !known[c.Ref] && d.isAsked },
		func(c candidate) bool { return isOption(c) && d.searched != "" }, // a list that is always there, with a field to filter it
	} {
		if likely := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return !isLikely(c) }); len(likely) > 0 {
			return likely
		}
	}
	return nil
}

// close shuts the list, which would cover the next fields. Escape comes last, since it may also close a dialog around it.
func (d *dropdown) close(ctx context.Context) error {
	for _, shut := range []func(control) error{
		func(control) error {
			return d.act(ctx, func(ctx context.Context, _ client) error { return d.call(ctx, d.frameOf(d.ref), nil, "dropFocus") })
		},
		func(c control) error {
			if c.Editable {
				return nil
			}
			_ = d.Click(ctx, d.ref) // the list may cover it
			return d.Err()
		},
		func(c control) error {
			if c.Expanded == "" {
				return nil
			}
			return d.Press(ctx, "Escape")
		},
	} {
		c, err := d.inspect(ctx, d.ref)
		if err != nil || !d.isOpen(ctx, c) {
			return d.Err()
		}
		if err := shut(c); err != nil {
			return err
		}
	}
	return nil
}

func (d *dropdown) isOpen(ctx context.Context, c control) bool {
	if c.Expanded != "" {
		return c.Expanded == "true"
	}
	page, err := d.Snapshot(ctx)
	return err == nil && slices.ContainsFunc(d.offered, func(o option) bool {
		return page.Element(o.ref) != nil && d.closed.Element(o.ref) == nil
	})
}
