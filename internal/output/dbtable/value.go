package dbtable

import (
	"encoding/json"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/output/dataset"
)

// storable returns a column's value as a driver takes it, without what a database would refuse.
// A number and a nested value become text.
func storable(c dataset.Column, value any) any {
	if value != nil && c.Type == dataset.Nested {
		return string((*shape.Shape)(nil).Encode(cleanJSON(value)))
	}
	switch value := value.(type) {
	case string:
		return cleanText(value)
	case json.Number:
		return string(value)
	}
	return value
}

// cleanText replaces NUL, which PostgreSQL refuses and at which SQLite's functions stop.
func cleanText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

func cleanJSON(value any) any {
	switch value := value.(type) {
	case string:
		return cleanText(value)
	case json.Number:
		if !dataset.IsOrdinary(value) {
			return string(value)
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = cleanJSON(item)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(value))
		for name, member := range value {
			members[cleanText(name)] = cleanJSON(member)
		}
		return members
	}
	return value
}
