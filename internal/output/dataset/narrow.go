package dataset

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Narrow returns a result with just the records that pass where, or nil if none does. It does not change r.
func (rd *Reader) Narrow(r *tasks.Result) (*tasks.Result, error) {
	if rd.where == nil {
		return r, nil
	}
	records, err := rd.Records(r)
	if len(records) == 0 {
		return nil, err
	}
	if !rd.IsList() {
		return r, nil
	}
	var present, removed []any
	places := map[string]int{} // the new index of each record that is left, by its old one
	for _, record := range records {
		if record.Change == tasks.ChangeRemoved {
			removed = append(removed, record.Value)
			continue
		}
		places[strconv.Itoa(record.Position-1)] = len(present)
		present = append(present, record.Value)
	}
	narrowed := *r
	if r.Change == tasks.ChangeRemoved {
		narrowed.Previous = rd.encodeList(removed)
		return &narrowed, nil
	}
	narrowed.Data = rd.encodeList(present)
	if r.Change == tasks.ChangeChanged {
		narrowed.Diff = rd.diffOf(records)
	}
	rd.relocate(&narrowed, places)
	return &narrowed, nil
}

func (rd *Reader) encodeList(values []any) json.RawMessage {
	var data any = values
	if len(rd.data.Fields) == 1 {
		data = map[string]any{rd.data.Fields[0].Name: values}
	}
	return rd.data.Encode(data)
}

// diffOf returns the changes to some records, as if they were all of a list.
func (rd *Reader) diffOf(records []Record) json.RawMessage {
	changes := map[string]any{}
	note := func(pointer string, from, to any) {
		if !IsSame(from, to) {
			changes[pointer] = map[string]any{"from": from, "to": to}
		}
	}
	for i, record := range records {
		pointer := shape.Join(rd.listPointer(), strconv.Itoa(i))
		before, _ := record.Previous.(map[string]any)
		now, _ := record.Value.(map[string]any)
		switch record.Change {
		case tasks.ChangeNew:
			note(pointer, nil, record.Value)
		case tasks.ChangeRemoved:
			note(pointer, record.Value, nil)
		default:
			for _, field := range rd.record.Fields {
				note(shape.Join(pointer, field.Name), before[field.Name], now[field.Name])
			}
		}
	}
	return (*shape.Shape)(nil).Encode(changes)
}

// relocate keeps what a result says of the values of the records in places, under their new pointers.
func (rd *Reader) relocate(r *tasks.Result, places map[string]int) {
	list := rd.listPointer() + "/"
	locate := func(pointer string) (string, bool) {
		inList := strings.TrimPrefix(pointer, list)
		index, _, _ := strings.Cut(inList, "/")
		place, isKept := places[index]
		return list + strconv.Itoa(place) + inList[len(index):], isKept
	}
	r.Evidence, r.Rejected, r.Conflicts = moveKeys(r.Evidence, locate), moveKeys(r.Rejected, locate), moveKeys(r.Conflicts, locate)
	var ungrounded []string
	for _, pointer := range r.Ungrounded {
		if moved, isKept := locate(pointer); isKept {
			ungrounded = append(ungrounded, moved)
		}
	}
	r.Ungrounded = ungrounded
}

func moveKeys[T any](byPointer map[string]T, locate func(string) (string, bool)) map[string]T {
	moved := map[string]T{}
	for pointer, value := range byPointer {
		if pointer, isKept := locate(pointer); isKept {
			moved[pointer] = value
		}
	}
	return moved
}
