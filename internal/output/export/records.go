package export

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A record is a part of a result's data that gets a row, with what the result
// says of its values. Those are named by their JSON pointers into the whole data.
type record struct {
	value json.RawMessage // compact; nil for a page that has no record

	ungrounded []string
	rejected   map[string]json.RawMessage
	diff       map[string]json.RawMessage
}

// recordsOf splits the data of a result into records, or its last data if the
// page is removed. A result that has none gives one record without a value.
// An object whose only property is a list of records stands for that list, if unwrap.
func recordsOf(r *tasks.Result, unwrap bool) ([]record, error) {
	source := r.Data
	if len(source) == 0 {
		source = r.Previous
	}
	var data bytes.Buffer
	if len(source) > 0 {
		if err := json.Compact(&data, source); err != nil {
			return nil, err
		}
	}
	values, listPointer := splitList(data.Bytes(), unwrap)
	all := make([]record, max(len(values), 1))
	for i := range all {
		all[i] = record{rejected: map[string]json.RawMessage{}, diff: map[string]json.RawMessage{}}
		if i < len(values) {
			all[i].value = values[i]
		}
	}

	// What belongs to no record, such as the change of one that has left the list, goes with the first.
	owner := func(pointer string) *record {
		rest, isInList := strings.CutPrefix(pointer, listPointer+"/")
		position, _, _ := strings.Cut(rest, "/")
		if i, err := strconv.Atoi(position); isInList && err == nil && i >= 0 && i < len(all) {
			return &all[i]
		}
		return &all[0]
	}
	for _, pointer := range r.Ungrounded {
		own := owner(pointer)
		own.ungrounded = append(own.ungrounded, pointer)
	}
	for pointer, guess := range r.Rejected {
		owner(pointer).rejected[pointer] = guess
	}
	for _, change := range shape.MembersOf(r.Diff) {
		owner(change.Name).diff[change.Name] = change.Value
	}
	return all, nil
}

// splitList returns the records in compact data, and the pointer of their list if they are in one.
func splitList(data json.RawMessage, unwrap bool) (values []json.RawMessage, pointer string) {
	if len(data) == 0 {
		return nil, ""
	}
	list := data
	if all := shape.MembersOf(data); unwrap && len(all) == 1 {
		list, pointer = all[0].Value, shape.Join("", all[0].Name)
	}
	// A record all of whose values were rejected may be null.
	isOther := func(value json.RawMessage) bool { return !isObject(value) && string(value) != "null" }
	if list[0] == '[' && json.Unmarshal(list, &values) == nil && !slices.ContainsFunc(values, isOther) {
		return values, pointer
	}
	return []json.RawMessage{data}, ""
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
