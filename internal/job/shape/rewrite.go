package shape

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/dataschema"
)

// Lenient returns schema with null allowed for every property. A model that is
// held to a required string has to make one up when the page has none. If only
// is not empty, the other top-level properties are left out.
func Lenient(schema *dataschema.Schema, only []string) *dataschema.Schema {
	source := schema.JSON()
	if len(only) > 0 {
		source = narrow(source, only)
	}
	lenient, err := dataschema.Compile(relax(source))
	if err != nil {
		return schema // a reference led into what was rewritten, or a limit was passed
	}
	return lenient
}

func relax(schema json.RawMessage) json.RawMessage {
	return rewrite(schema, func(m Member) json.RawMessage {
		switch m.Name {
		case "properties":
			return rewrite(m.Value, func(p Member) json.RawMessage { return nullable(relax(p.Value)) })
		case "$defs", "definitions":
			return rewrite(m.Value, func(d Member) json.RawMessage { return relax(d.Value) })
		case "items", "additionalProperties":
			return relax(m.Value)
		case "allOf", "anyOf", "oneOf", "prefixItems":
			branches := listOf(m.Value)
			for i := range branches {
				branches[i] = relax(branches[i])
			}
			return encodeList(branches)
		}
		return m.Value
	})
}

// nullable adds null to the type where that is enough, which costs a model the
// fewest tokens and gives the plainest errors.
func nullable(schema json.RawMessage) json.RawMessage {
	all := MembersOf(schema)
	if slices.ContainsFunc(listOf(all.Get("anyOf")), isNullType) || string(schema) == "false" {
		return schema
	}
	for _, keyword := range []string{"$ref", "const", "allOf", "anyOf", "oneOf", "not", "if"} {
		if all.Get(keyword) != nil {
			return json.RawMessage(`{"anyOf":[` + string(schema) + `,{"type":"null"}]}`)
		}
	}
	return rewrite(schema, func(m Member) json.RawMessage {
		switch m.Name {
		case "type":
			return including(m.Value, `"null"`)
		case "enum":
			return including(m.Value, `null`)
		}
		return m.Value
	})
}

func including(list json.RawMessage, item string) json.RawMessage {
	items := listOf(list)
	if slices.ContainsFunc(items, func(i json.RawMessage) bool { return string(i) == item }) {
		return list
	}
	return encodeList(append(items, json.RawMessage(item)))
}

func narrow(schema json.RawMessage, only []string) json.RawMessage {
	return rewrite(schema, func(m Member) json.RawMessage {
		switch m.Name {
		case "properties":
			return slices.DeleteFunc(MembersOf(m.Value), func(p Member) bool { return !slices.Contains(only, p.Name) }).encode()
		case "required":
			return encodeList(slices.DeleteFunc(listOf(m.Value), func(quoted json.RawMessage) bool {
				var name string
				return json.Unmarshal(quoted, &name) != nil || !slices.Contains(only, name)
			}))
		}
		return m.Value
	})
}

// Members is a JSON object that keeps its order, in which a model writes its answer.
type Members []Member

// A Member is one property of a JSON object.
type Member struct {
	Name  string
	Value json.RawMessage
}

// MembersOf returns the properties of an object in their order, or nil for any other value.
func MembersOf(object json.RawMessage) (all Members) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		key, _ := decoder.Token()
		name, ok := key.(string)
		var value json.RawMessage
		if !ok || decoder.Decode(&value) != nil {
			return nil
		}
		all = append(all, Member{name, value})
	}
	return all
}

// Get returns the value of the first property with this name, or nil.
func (all Members) Get(name string) json.RawMessage {
	if i := slices.IndexFunc(all, func(m Member) bool { return m.Name == name }); i >= 0 {
		return all[i].Value
	}
	return nil
}

func (all Members) encode() json.RawMessage {
	out := []byte{'{'}
	for i, m := range all {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, encodeScalar(m.Name)...)
		out = append(out, ':')
		out = append(out, m.Value...)
	}
	return append(out, '}')
}

// rewrite replaces each value of an object. Anything else is returned as it is.
func rewrite(object json.RawMessage, replace func(Member) json.RawMessage) json.RawMessage {
	all := MembersOf(object)
	if all == nil {
		return object
	}
	for i, m := range all {
		all[i].Value = replace(m)
	}
	return all.encode()
}

// listOf takes a lone value for a list of one.
func listOf(value json.RawMessage) (items []json.RawMessage) {
	if json.Unmarshal(value, &items) != nil && value != nil {
		return []json.RawMessage{value}
	}
	return items
}

func encodeList(items []json.RawMessage) json.RawMessage {
	out := []byte{'['}
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, ']')
}
