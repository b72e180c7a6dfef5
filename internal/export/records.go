package export

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/dataschema"
)

// records splits compact data into the values that get a row each. An object
// whose only property is a list of records stands for that list, if unwrap.
func records(data json.RawMessage, unwrap bool) []json.RawMessage {
	if len(data) == 0 {
		return nil
	}
	list := data
	if all := members(data); unwrap && len(all) == 1 {
		list = all[0].value
	}
	var elements []json.RawMessage
	if list[0] == '[' && json.Unmarshal(list, &elements) == nil &&
		!slices.ContainsFunc(elements, func(e json.RawMessage) bool { return !isObject(e) }) {
		return elements
	}
	return []json.RawMessage{data}
}

// A field is the path to a value in a record. It is empty for the record itself.
type field []string

// flatten visits the values of a record that get a cell each.
func flatten(value json.RawMessage, at field, visit func(field, json.RawMessage)) {
	all := members(value)
	if len(all) == 0 || len(at) == dataschema.MaxDepth {
		visit(at, value)
		return
	}
	for _, m := range all {
		flatten(m.value, append(slices.Clip(at), m.name), visit)
	}
}

// cell returns the text of a compact value. A number keeps its own digits.
func cell(value json.RawMessage) string {
	var text string
	switch raw := string(value); {
	case raw == "", raw == "null", raw == "{}":
		return ""
	case raw[0] == '"' && json.Unmarshal(value, &text) == nil:
		return asText(text)
	default:
		return raw
	}
}

// asText keeps a spreadsheet from running a page's words as a formula. Some
// drop leading spaces first.
func asText(text string) string {
	if start := strings.TrimLeft(text, " \n"); start != "" && strings.ContainsAny(start[:1], "=+-@\t\r") {
		return "'" + text
	}
	return text
}
