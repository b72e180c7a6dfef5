package condition

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// Filtered is data without the records that fail a condition.
type Filtered struct {
	// Data is nil if no record is left.
	Data json.RawMessage

	listPointer string
	places      map[string]int // the new index of each record that is left, by its old one; nil for a single record
}

// Filter tests each record of data.
func (c *Condition) Filter(data json.RawMessage) (Filtered, error) {
	value, err := shape.Decode(data)
	if err != nil {
		return Filtered{}, fmt.Errorf("decode the data: %w", err)
	}
	if c.data.Records() == c.data {
		if holds, err := c.Holds(value); !holds {
			return Filtered{}, err
		}
		return Filtered{Data: data}, nil
	}

	filtered, list := Filtered{places: map[string]int{}}, value
	if wrapper, ok := value.(map[string]any); ok && len(c.data.Fields) == 1 {
		name := c.data.Fields[0].Name
		filtered.listPointer, list = shape.Join("", name), wrapper[name]
	}
	records, _ := list.([]any)
	var kept []any
	for i, record := range records {
		holds, err := c.Holds(record)
		if err != nil {
			return Filtered{}, err
		}
		if holds {
			filtered.places[strconv.Itoa(i)] = len(kept)
			kept = append(kept, record)
		}
	}
	if len(kept) > 0 {
		filtered.Data = c.data.Encode(shape.Replace(value, filtered.listPointer, kept))
	}
	return filtered, nil
}

// Locate returns the pointer in Data of the value that had the given pointer
// before. It reports false if that value's record was left out.
func (f Filtered) Locate(pointer string) (string, bool) {
	inList, ok := strings.CutPrefix(pointer, f.listPointer+"/")
	if f.places == nil || !ok {
		return pointer, f.Data != nil
	}
	index, _, _ := strings.Cut(inList, "/")
	place, kept := f.places[index]
	return f.listPointer + "/" + strconv.Itoa(place) + inList[len(index):], kept
}
