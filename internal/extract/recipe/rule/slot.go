package rule

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

// A Slot is a part of the data that one rule fills: a single value, or a whole list.
type Slot struct {
	Pointer string
	*shape.Shape
	names []string
}

// A SlotList is the slots of one shape, in the schema's order.
type SlotList []Slot

// Slots flattens the nested objects of s. What is not an object is one slot, whose pointer is "".
func Slots(s *shape.Shape) SlotList { return appendSlots(nil, "", s) }

func appendSlots(slots SlotList, pointer string, s *shape.Shape) SlotList {
	if s == nil {
		return slots
	}
	if len(s.Fields) == 0 {
		return append(slots, Slot{pointer, s, shape.Split(pointer)})
	}
	for _, f := range s.Fields {
		slots = appendSlots(slots, shape.Join(pointer, f.Name), f.Shape)
	}
	return slots
}

// Find returns the slot at a pointer, or an error that lists those there are.
func (l SlotList) Find(pointer string) (Slot, error) {
	var known []string
	for _, slot := range l {
		if slot.Pointer == pointer {
			return slot, nil
		}
		known = append(known, slot.Pointer)
	}
	return Slot{}, fmt.Errorf("the schema has no such field; it has %q", known)
}

// Get returns the slot's part of decoded data, or nil if that is empty.
func (s Slot) Get(data any) any {
	for _, name := range s.names {
		object, _ := data.(map[string]any)
		data = object[name]
	}
	if shape.IsEmpty(data) {
		return nil
	}
	return data
}

// Put returns data, which may be nil, with value in the slot. A list that is absent is empty.
func (s Slot) Put(data, value any) any {
	if value == nil && s.Kind == shape.Array {
		value = []any{}
	}
	if value == nil {
		return data
	}
	return put(data, s.names, value)
}

func put(data any, names []string, value any) any {
	if len(names) == 0 {
		return value
	}
	object, ok := data.(map[string]any)
	if !ok {
		object = map[string]any{}
	}
	object[names[0]] = put(object[names[0]], names[1:], value)
	return object
}

// Same reports whether two decoded values say the same thing, however they are written.
func Same(a, b any) bool {
	if emptyA, emptyB := shape.IsEmpty(a), shape.IsEmpty(b); emptyA || emptyB {
		return emptyA == emptyB
	}
	switch a := a.(type) {
	case string:
		b, ok := b.(string)
		return ok && sameText(a, b)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && shape.Plain(a) == shape.Plain(b)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Same)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && within(a, b) && within(b, a)
	}
	return a == b
}

func sameText(a, b string) bool {
	if a == b {
		return true
	}
	folded := literal.Fold(a)
	return folded != "" && folded == literal.Fold(b) && strings.HasPrefix(a, "-") == strings.HasPrefix(b, "-")
}

func within(a, b map[string]any) bool {
	for name, value := range a {
		if !Same(value, b[name]) {
			return false
		}
	}
	return true
}
