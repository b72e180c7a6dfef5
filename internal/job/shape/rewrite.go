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
	return rewrite(schema, func(m member) json.RawMessage {
		switch m.name {
		case "properties":
			return rewrite(m.value, func(p member) json.RawMessage { return nullable(relax(p.value)) })
		case "$defs", "definitions":
			return rewrite(m.value, func(d member) json.RawMessage { return relax(d.value) })
		case "items", "additionalProperties":
			return relax(m.value)
		case "allOf", "anyOf", "oneOf", "prefixItems":
			branches := listOf(m.value)
			for i := range branches {
				branches[i] = relax(branches[i])
			}
			return encodeList(branches)
		}
		return m.value
	})
}

// nullable adds null to the type where that is enough, which costs a model the
// fewest tokens and gives the plainest errors.
func nullable(schema json.RawMessage) json.RawMessage {
	all := membersOf(schema)
	if slices.ContainsFunc(listOf(all.get("anyOf")), isNullType) || string(schema) == "false" {
		return schema
	}
	for _, keyword := range []string{"$ref", "const", "allOf", "anyOf", "oneOf", "not", "if"} {
		if all.get(keyword) != nil {
			return json.RawMessage(`{"anyOf":[` + string(schema) + `,{"type":"null"}]}`)
		}
	}
	return rewrite(schema, func(m member) json.RawMessage {
		switch m.name {
		case "type":
			return including(m.value, `"null"`)
		case "enum":
			return including(m.value, `null`)
		}
		return m.value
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
	return rewrite(schema, func(m member) json.RawMessage {
		switch m.name {
		case "properties":
			return slices.DeleteFunc(membersOf(m.value), func(p member) bool { return !slices.Contains(only, p.name) }).encode()
		case "required":
			return encodeList(slices.DeleteFunc(listOf(m.value), func(quoted json.RawMessage) bool {
				var name string
				return json.Unmarshal(quoted, &name) != nil || !slices.Contains(only, name)
			}))
		}
		return m.value
	})
}

// members is a JSON object that keeps its order, in which a model writes its answer.
type members []member

type member struct {
	name  string
	value json.RawMessage
}

// membersOf returns nil for what is not an object.
func membersOf(object json.RawMessage) (all members) {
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
		all = append(all, member{name, value})
	}
	return all
}

func (all members) get(name string) json.RawMessage {
	if i := slices.IndexFunc(all, func(m member) bool { return m.name == name }); i >= 0 {
		return all[i].value
	}
	return nil
}

func (all members) encode() json.RawMessage {
	out := []byte{'{'}
	for i, m := range all {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(appendScalar(out, m.name), ':'), m.value...)
	}
	return append(out, '}')
}

// rewrite replaces each value of an object. Anything else is returned as it is.
func rewrite(object json.RawMessage, replace func(member) json.RawMessage) json.RawMessage {
	all := membersOf(object)
	if all == nil {
		return object
	}
	for i, m := range all {
		all[i].value = replace(m)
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
