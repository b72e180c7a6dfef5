package siterecord

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// leaves has the strings, numbers and booleans within a value, by pointer, in the form in which they are compared.
type leaves map[string]string

func leavesOf(value any) leaves {
	all := leaves{}
	for leaf := range (*shape.Shape)(nil).Leaves(value) {
		all[leaf.Pointer] = spelling(leaf.Value)
	}
	return all
}

func (l leaves) isPartOf(other leaves) bool {
	for pointer, text := range l {
		if other[pointer] != text {
			return false
		}
	}
	return true
}

// spelling leaves out of a leaf what pages vary for the same value: case, and the spaces and commas between its parts.
// Other signs stay, since they tell one e-mail address or amount from another.
func spelling(leaf any) string {
	if number, ok := leaf.(json.Number); ok {
		return shape.Plain(number)
	}
	words := strings.Fields(strings.ToLower(fmt.Sprint(leaf)))
	for i, word := range words {
		words[i] = cmp.Or(strings.TrimSuffix(word, ","), word)
	}
	return strings.Join(words, "")
}

// disagree reports whether two values differ in something that both have. Two lists never do, since they can be joined.
func disagree(a, b any) bool {
	if shape.IsEmpty(a) || shape.IsEmpty(b) {
		return false
	}
	switch a := a.(type) {
	case []any:
		_, isList := b.([]any)
		return !isList
	case map[string]any:
		object, isObject := b.(map[string]any)
		for name, member := range a {
			if disagree(member, object[name]) {
				return true
			}
		}
		return !isObject
	}
	return spelling(a) != spelling(b)
}
