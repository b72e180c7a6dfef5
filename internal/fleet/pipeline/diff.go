package pipeline

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/aymanbagabas/go-udiff"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// diffData returns an object with a member like "/price":{"from":12.9,"to":11.5}
// for each value that differs, or nil if none does. Lists are compared by position,
// and what one side lacks is null.
func diffData(before, after json.RawMessage) json.RawMessage {
	from, _ := shape.Decode(before) // no data is null
	to, _ := shape.Decode(after)
	changes := map[string]any{}
	compareValues(changes, "", from, to)
	if len(changes) == 0 {
		return nil
	}
	return (*shape.Shape)(nil).Encode(changes)
}

func compareValues(changes map[string]any, pointer string, from, to any) {
	fromMembers, fromKind := membersOf(from)
	toMembers, toKind := membersOf(to)
	switch {
	case fromKind == toKind && fromKind != shape.Any:
		names := slices.AppendSeq(slices.Collect(maps.Keys(fromMembers)), maps.Keys(toMembers))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			compareValues(changes, shape.Join(pointer, name), fromMembers[name], toMembers[name])
		}
	case !isSameValue(from, to):
		changes[pointer] = map[string]any{"from": from, "to": to}
	}
}

// membersOf returns an object's members, or a list's items by their index. The kind of anything else is Any.
func membersOf(value any) (map[string]any, shape.Kind) {
	switch value := value.(type) {
	case map[string]any:
		return value, shape.Object
	case []any:
		items := make(map[string]any, len(value))
		for i, item := range value {
			items[strconv.Itoa(i)] = item
		}
		return items, shape.Array
	}
	return nil, shape.Any
}

// isSameValue takes 12.90 for 12.9, and an empty list for null. A model writes one where a recipe writes the other.
func isSameValue(from, to any) bool {
	if shape.IsEmpty(from) || shape.IsEmpty(to) {
		return shape.IsEmpty(from) == shape.IsEmpty(to)
	}
	switch from := from.(type) {
	case json.Number:
		number, ok := to.(json.Number)
		return ok && shape.Plain(from) == shape.Plain(number)
	case string, bool:
		return from == to
	}
	return false
}

// diffPages returns a JSON string with a unified diff of two results' Markdown,
// or else of their text. It is nil if they share neither, or those are equal.
func diffPages(before, after *tasks.Result) json.RawMessage {
	from, to := before.Markdown, after.Markdown
	if from == nil || to == nil {
		from, to = before.Text, after.Text
	}
	if from == nil || to == nil || *from == *to {
		return nil
	}
	return (*shape.Shape)(nil).Encode(udiff.Unified(before.Job, after.Job, *from+"\n", *to+"\n"))
}
