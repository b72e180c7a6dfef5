package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A pointedAnswer is an answer that a person gives by pointing at each of its parts. The nil one has no parts.
type pointedAnswer struct {
	shape *shape.Shape
	all   []*answerPart
}

// An answerPart is a single value, or one column of a list.
type answerPart struct {
	name string
	slot rule.Slot
	// cell is the part of each record that it fills, or nil if slot is no list.
	cell *rule.Slot
	// values has one value, or one for each record. It is nil until the person has pointed.
	values []any
}

// newPointedAnswer returns an error for a schema that has a part which no text on a page is.
func newPointedAnswer(schema json.RawMessage) (*pointedAnswer, error) {
	a := &pointedAnswer{shape: &shape.Shape{Kind: shape.String}}
	if len(schema) > 0 {
		a.shape = shape.Of(schema)
	}
	for _, slot := range rule.Slots(a.shape) {
		if slot.Kind != shape.Array || slot.Item == nil {
			a.all = append(a.all, &answerPart{name: slot.Pointer, slot: slot})
			continue
		}
		for _, cell := range rule.Slots(slot.Item) {
			a.all = append(a.all, &answerPart{name: slot.Pointer + cell.Pointer, slot: slot, cell: &cell})
		}
	}
	for _, part := range a.all {
		part.name = cmp.Or(strings.TrimPrefix(part.name, "/"), "the answer")
		if leaf := part.leaf(); leaf.Choice || leaf.Kind != shape.String && leaf.Kind != shape.Number {
			return nil, fmt.Errorf("a person can point only at texts, numbers and lists of them, and the schema's %q is none", part.name)
		}
	}
	return a, nil
}

func (p *answerPart) leaf() *shape.Shape { return cmp.Or(p.cell, &p.slot).Shape }

// parts returns what the person is shown of the answer.
func (a *pointedAnswer) parts() (parts []browserfleet.AnswerPart) {
	if a == nil {
		return nil
	}
	for _, p := range a.all {
		part := browserfleet.AnswerPart{Name: p.name}
		if p.values != nil {
			part.Shown = fmt.Sprintf("%.80s", fmt.Sprint(cmp.Or(p.values...)))
		}
		if len(p.values) > 1 {
			part.Shown += fmt.Sprintf(", and %d more", len(p.values)-1)
		}
		parts = append(parts, part)
	}
	return parts
}

// set makes a passage the part of this name.
func (a *pointedAnswer) set(name string, passage browserfleet.Passage) error {
	i := slices.IndexFunc(a.all, func(p *answerPart) bool { return p.name == name })
	if i < 0 {
		return fmt.Errorf("the answer has no part %.80q", name)
	}
	part, texts := a.all[i], []string{passage.Text}
	switch {
	case passage.Text == "":
		return fmt.Errorf("there is no text there; point at %s in the page itself, and not in a frame or a field", name)
	case part.cell != nil && len(passage.Column) == 0:
		return fmt.Errorf("that is in no list; click %s in one of the list's rows", name)
	case part.cell != nil:
		texts = passage.Column
	}
	if part.valueOf(passage.Text) == nil {
		return fmt.Errorf("%s is a number, and %.80q has none", name, passage.Text)
	}
	part.values = nil
	for _, text := range texts {
		part.values = append(part.values, part.valueOf(text))
	}
	return nil
}

// valueOf returns nil for a text that has no value of the part's kind.
func (p *answerPart) valueOf(text string) any {
	if p.leaf().Kind == shape.String && text != "" {
		return text
	}
	if number, ok := literal.FirstNumber(text); ok {
		return json.Number(number.Value)
	}
	return nil
}

// forget drops all that has been pointed at, and reports whether there was any.
func (a *pointedAnswer) forget() (hadAny bool) {
	if a == nil {
		return false
	}
	for _, part := range a.all {
		hadAny = hadAny || part.values != nil
		part.values = nil
	}
	return hadAny
}

// missing returns the name of the first part that has not been pointed at, or "".
func (a *pointedAnswer) missing() string {
	if i := slices.IndexFunc(a.all, func(p *answerPart) bool { return p.values == nil }); i >= 0 {
		return a.all[i].name
	}
	return ""
}

// data returns the whole answer. No part may be missing.
func (a *pointedAnswer) data() (json.RawMessage, error) {
	var whole any
	lists := map[string][]any{}
	for _, part := range a.all {
		if part.cell == nil {
			whole = part.slot.Put(whole, part.values[0])
			continue
		}
		records := lists[part.slot.Pointer]
		if records == nil {
			records = make([]any, len(part.values))
		}
		if len(records) != len(part.values) {
			return nil, fmt.Errorf("%s has %d rows, and the columns before it have %d", part.name, len(part.values), len(records))
		}
		for i, value := range part.values {
			records[i] = part.cell.Put(records[i], value)
		}
		lists[part.slot.Pointer], whole = records, part.slot.Put(whole, records)
	}
	return a.shape.Encode(whole), nil
}
