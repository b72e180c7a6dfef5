package export

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// A layout is what a JSON Schema says about the layout of a value.
type layout struct {
	properties shape.Members
	items      json.RawMessage
	isList     bool
	// isOpen is set if it invites properties that it does not name, or has several forms.
	isOpen bool
}

// A schemaReader finds the fields that a schema promises.
type schemaReader struct {
	root json.RawMessage
	// References can loop, or fan out without end.
	budget int
	active []string // the references that are being followed

	explode string // the name of the list whose items count in its place

	allowsOthers bool
	lists        []string
	exploded     field
}

// recordFields is what a schema promises of each record.
type recordFields struct {
	fields []field // the order is the schema's
	// unwrap is set if an object that holds just a list of records stands for that list.
	unwrap bool
	// allowsOthers is set if the schema provides for values beyond fields.
	allowsOthers bool
	// lists names the fields that can be exploded, and exploded is the one that is.
	lists    []string
	exploded field
}

func schemaFields(schema json.RawMessage, explode string) (found recordFields) {
	r := schemaReader{root: schema, budget: 10 * MaxColumns, explode: explode}
	r.visit(schema, func(top layout) {
		list := top
		found.unwrap = len(top.properties) == 1
		if found.unwrap {
			r.visit(top.properties[0].Value, func(only layout) { list = only })
		}
		r.visit(list.items, func(record layout) { found.fields = r.fields(record, nil) })
		switch {
		case found.fields != nil:
			r.allowsOthers = r.allowsOthers || top.isOpen || list.isOpen
			if found.unwrap { // it gives a row for each item in any case
				r.lists = append(r.lists, top.properties[0].Name)
			}
		case len(top.properties) > 0 && !holdsObjects(list):
			found.fields, found.unwrap = r.fields(top, nil), false
		}
	})
	if found.fields == nil {
		found.fields = []field{nil} // the whole record, in one column
	}
	found.lists, found.exploded = r.lists, r.exploded
	found.allowsOthers = r.allowsOthers || r.budget < 0
	return found
}

func holdsObjects(list layout) bool {
	return string(lookup(list.items, "type")) == `"object"`
}

func (r *schemaReader) fields(s layout, at field) (fields []field) {
	isInExploded := r.exploded != nil && len(at) >= len(r.exploded) && slices.Equal(at[:len(r.exploded)], r.exploded)
	if s.isList && at != nil && !isInExploded {
		r.lists = append(r.lists, at.name())
		if r.exploded == nil && at.name() == r.explode {
			r.exploded = at
			r.visit(s.items, func(item layout) { fields = r.fields(item, at) })
			return fields
		}
	}
	if len(s.properties) == 0 && at != nil {
		return []field{at}
	}
	r.allowsOthers = r.allowsOthers || s.isOpen && len(s.properties) > 0
	for _, p := range s.properties {
		r.visit(p.Value, func(child layout) { fields = append(fields, r.fields(child, append(slices.Clip(at), p.Name))...) })
	}
	return fields
}

// visit calls use with the layout of schema, while its references count as active.
func (r *schemaReader) visit(schema json.RawMessage, use func(layout)) {
	outer := len(r.active)
	var s layout
	r.merge(&s, schema)
	use(s)
	r.active = r.active[:outer]
}

func (r *schemaReader) merge(s *layout, schema json.RawMessage) {
	r.budget--
	if r.budget < 0 {
		return
	}
	for _, m := range shape.MembersOf(schema) {
		switch m.Name {
		case "properties":
			s.properties = append(s.properties, shape.MembersOf(m.Value)...)
		case "items":
			s.items, s.isList = m.Value, true
		case "allOf", "anyOf", "oneOf":
			var choices []json.RawMessage
			_ = json.Unmarshal(m.Value, &choices) // anything but a list has none
			for _, choice := range choices {
				r.merge(s, choice)
			}
			isNull := func(choice json.RawMessage) bool { return string(lookup(choice, "type")) == `"null"` }
			s.isOpen = s.isOpen || m.Name != "allOf" && len(slices.DeleteFunc(choices, isNull)) > 1
		case "type":
			s.isList = s.isList || strings.Contains(string(m.Value), `"array"`)
			var types []string
			_ = json.Unmarshal(m.Value, &types) // a single type is one form
			s.isOpen = s.isOpen || len(slices.DeleteFunc(types, func(t string) bool { return t == "null" })) > 1
		case "additionalProperties", "unevaluatedProperties", "patternProperties", "dependentSchemas", "then", "else":
			allowsNone := string(m.Value) == "false" || lookup(m.Value, "not") != nil
			s.isOpen = s.isOpen || !allowsNone
		case "$ref":
			r.merge(s, r.follow(m.Value))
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
	return shape.MembersOf(object).Get(name)
}
