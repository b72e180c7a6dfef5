package export

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

var errExplodeNeedsTable = errors.New("only a .csv or .xlsx file has rows to explode a list into")

// checkExplode refuses to explode what is not a list in the job's schema.
func (found recordFields) checkExplode(name string) error {
	switch {
	case name == "" || slices.Contains(found.lists, name):
		return nil
	case found.lists == nil:
		return fmt.Errorf("cannot explode %.40q, since the job's schema names no list; "+
			"give it one, as with --fields 'name,sizes:string[]'", name)
	}
	return fmt.Errorf("cannot explode %.40q, which is no list in the job's schema; its lists are %.40q", name, found.lists)
}

// explode returns a record for each item of the list at path in each record, with the item in the list's place.
// A record without items stays one.
func explode(records []record, path field) (exploded []record) {
	if path == nil {
		return records
	}
	for _, whole := range records {
		list := whole.value
		for _, name := range path {
			list = lookup(list, name)
		}
		var items []json.RawMessage
		if json.Unmarshal(list, &items) != nil || items == nil {
			exploded = append(exploded, whole)
			continue
		}
		if len(items) == 0 {
			whole.value = replace(whole.value, path, json.RawMessage("null"))
			exploded = append(exploded, whole)
		}
		listPointer := path.pointerFrom(whole.pointer)
		for i, item := range items {
			part := whole.forItem(listPointer, i, len(items))
			part.value = replace(whole.value, path, item)
			exploded = append(exploded, part)
		}
	}
	return exploded
}

// forItem returns the record without what it says of the other items in a list. What is said of an item that has left goes with the first.
func (r record) forItem(listPointer string, index, length int) record {
	isOthers := func(pointer string) bool {
		i, isInList := indexIn(listPointer, pointer)
		if i >= length {
			i = 0
		}
		return isInList && i != index
	}
	own := func(values map[string]json.RawMessage) map[string]json.RawMessage {
		kept := map[string]json.RawMessage{}
		for pointer, value := range values {
			if !isOthers(pointer) {
				kept[pointer] = value
			}
		}
		return kept
	}
	part := record{pointer: r.pointer, item: index, rejected: own(r.rejected), diff: own(r.diff)}
	for _, pointer := range r.ungrounded {
		if !isOthers(pointer) {
			part.ungrounded = append(part.ungrounded, pointer)
		}
	}
	return part
}

// indexIn returns the item of a list that pointer is of, or is inside.
func indexIn(listPointer, pointer string) (index int, ok bool) {
	rest, isInList := strings.CutPrefix(pointer, listPointer+"/")
	position, _, _ := strings.Cut(rest, "/")
	index, err := strconv.Atoi(position)
	return index, isInList && err == nil && index >= 0
}

// replace returns object with another value at path, which it has.
func replace(object json.RawMessage, path field, value json.RawMessage) json.RawMessage {
	if len(path) == 0 {
		return value
	}
	out := []byte{'{'}
	for _, m := range shape.MembersOf(object) {
		if m.Name == path[0] {
			m.Value = replace(m.Value, path[1:], value)
		}
		name, _ := shape.Marshal(m.Name) // a string always encodes
		out = fmt.Appendf(out, "%s:%s,", name, m.Value)
	}
	out[len(out)-1] = '}'
	return out
}
