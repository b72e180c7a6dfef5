package export

import (
	"encoding/json"
	"slices"
	"strings"
)

// A shape is what a JSON Schema says about the layout of a value.
type shape struct {
	properties []member
	items      json.RawMessage
}

// A schemaReader finds the fields that a schema promises.
type schemaReader struct {
	root json.RawMessage
	// References can loop, or fan out without end.
	budget int
	active []string // the references that are being followed
}

// schemaFields returns the fields of a record in the schema's order, and
// whether an object that holds just a list of records stands for that list.
func schemaFields(schema json.RawMessage) (fields []field, unwrap bool) {
	r := schemaReader{root: schema, budget: 10 * MaxColumns}
	r.visit(schema, func(top shape) {
		list := top
		if unwrap = len(top.properties) <= 1; len(top.properties) == 1 {
			r.visit(top.properties[0].value, func(only shape) { list = only })
		}
		r.visit(list.items, func(record shape) { fields = r.fields(record, nil) })
		if fields == nil && len(top.properties) > 0 && !holdsObjects(list) {
			fields, unwrap = r.fields(top, nil), false
		}
	})
	return fields, unwrap
}

func holdsObjects(list shape) bool {
	return string(lookup(list.items, "type")) == `"object"`
}

func (r *schemaReader) fields(s shape, at field) (fields []field) {
	if len(s.properties) == 0 && at != nil {
		return []field{at}
	}
	for _, p := range s.properties {
		r.visit(p.value, func(child shape) { fields = append(fields, r.fields(child, append(slices.Clip(at), p.name))...) })
	}
	return fields
}

// visit calls use with the shape of schema, while its references count as active.
func (r *schemaReader) visit(schema json.RawMessage, use func(shape)) {
	outer := len(r.active)
	var s shape
	r.merge(&s, schema)
	use(s)
	r.active = r.active[:outer]
}

func (r *schemaReader) merge(s *shape, schema json.RawMessage) {
	if r.budget--; r.budget < 0 {
		return
	}
	for _, m := range members(schema) {
		switch m.name {
		case "properties":
			s.properties = append(s.properties, members(m.value)...)
		case "items":
			s.items = m.value
		case "allOf", "anyOf", "oneOf":
			var choices []json.RawMessage
			_ = json.Unmarshal(m.value, &choices) // anything but a list has none
			for _, choice := range choices {
				r.merge(s, choice)
			}
		case "$ref":
			r.merge(s, r.follow(m.value))
		}
	}
}

func (r *schemaReader) follow(value json.RawMessage) json.RawMessage {
	var ref string
	if json.Unmarshal(value, &ref) != nil || !strings.HasPrefix(ref, "#/") || slices.Contains(r.active, ref) {
		return nil
	}
	r.active = append(r.active, ref)
	target := r.root
	for name := range strings.SplitSeq(ref[len("#/"):], "/") {
		target = lookup(target, name)
	}
	return target
}

func lookup(object json.RawMessage, name string) json.RawMessage {
	for _, m := range members(object) {
		if m.name == name {
			return m.value
		}
	}
	return nil
}
