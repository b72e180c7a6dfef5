package export

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A record is a part of a result's data that gets a row, with what the result
// says of its values. Those are named by their JSON pointers into the whole data.
type record struct {
	value   json.RawMessage // compact; nil for a page that has no record
	pointer string          // of value
	item    int             // which item of an exploded list value has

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
	values, listPointer, isList := splitList(data.Bytes(), unwrap)
	all := make([]record, max(len(values), 1))
	for i := range all {
		all[i] = record{rejected: map[string]json.RawMessage{}, diff: map[string]json.RawMessage{}}
		if i < len(values) {
			all[i].value = values[i]
		}
		if isList {
			all[i].pointer = shape.Join(listPointer, strconv.Itoa(i))
		}
	}

	// What belongs to no record, such as the change of one that has left the list, goes with the first.
	owner := func(pointer string) *record {
		if i, isInList := indexIn(listPointer, pointer); isInList && i < len(all) {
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
func splitList(data json.RawMessage, unwrap bool) (values []json.RawMessage, pointer string, isList bool) {
	if len(data) == 0 {
		return nil, "", false
	}
	list := data
	if all := shape.MembersOf(data); unwrap && len(all) == 1 {
		list, pointer = all[0].Value, shape.Join("", all[0].Name)
	}
	// A record all of whose values were rejected may be null.
	isOther := func(value json.RawMessage) bool { return !isObject(value) && string(value) != "null" }
	if list[0] == '[' && json.Unmarshal(list, &values) == nil && !slices.ContainsFunc(values, isOther) {
		return values, pointer, true
	}
	return []json.RawMessage{data}, "", false
}
