package llm

import (
	"encoding/json"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// An object is JSON opened one level deep. What lies below keeps its order,
// which for a schema is the order in which a model writes.
type object map[string]json.RawMessage

// parseObject returns nil unless data is an object.
func parseObject(data []byte) object {
	var o object
	if json.Unmarshal(data, &o) != nil {
		return nil
	}
	return o
}

// edit calls f on the object under key, or on each of a list of them.
func (o object) edit(key string, f func(i int, child object)) {
	if child := parseObject(o[key]); child != nil {
		f(0, child)
		o[key] = marshal(child)
		return
	}
	var list []object
	if json.Unmarshal(o[key], &list) != nil {
		return
	}
	for i, child := range list {
		if child != nil {
			f(i, child)
		}
	}
	o[key] = marshal(list)
}

// pick returns those of the named members that have a value.
func (o object) pick(keys ...string) object {
	picked := object{}
	for _, key := range keys {
		if value, ok := o[key]; ok && string(value) != "null" {
			picked[key] = value
		}
	}
	return picked
}

// text returns the string under key, or "".
func (o object) text(key string) (s string) {
	_ = json.Unmarshal(o[key], &s) // anything else leaves it empty
	return s
}

// marshal encodes a value that is made of strings and valid JSON, and so cannot fail.
func marshal(v any) json.RawMessage {
	data, _ := shape.Marshal(v)
	return data
}
