package llm

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
)

// A Property is one member of an [ObjectSchema].
type Property struct {
	Name     string
	Schema   json.RawMessage // compact JSON
	Optional bool
	Nullable bool
}

// localRef matches the start of a reference into the schema itself, and with it
// the name of the section of definitions, if it points there.
var localRef = regexp.MustCompile(`([{,]"\$ref":"#)(/\$defs/|/definitions/|/|")`)

// ObjectSchema returns the schema of an object with just these properties, in
// this order, which is the order in which a model writes them. References
// within a property's schema keep their meaning. Only one property may have any.
func ObjectSchema(properties ...Property) json.RawMessage {
	var members, defs []byte
	required := []string{}
	for _, p := range properties {
		schema := p.Schema
		if localRef.Match(schema) {
			schema, defs = hoist(schema)
		}
		if p.Nullable {
			schema = fmt.Appendf(nil, `{"anyOf":[%s,{"type":"null"}]}`, schema)
		}
		if !p.Optional {
			required = append(required, p.Name)
		}
		members = fmt.Appendf(members, `,%q:%s`, p.Name, schema)
	}
	names, _ := json.Marshal(required) // strings always encode
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s,"additionalProperties":false%s}`,
		bytes.TrimPrefix(members, []byte(",")), names, defs)
}

// hoist moves a schema and its definitions to the root's $defs, the one place
// where every provider resolves references. It returns the reference to put in
// the schema's place, and the member to add to the root.
func hoist(schema json.RawMessage) (ref, member []byte) {
	const self = "trawl_data"
	schema = localRef.ReplaceAllFunc(schema, func(match []byte) []byte {
		parts := localRef.FindSubmatch(match)
		if len(parts[2]) > 1 {
			return fmt.Appendf(nil, "%s/$defs/", parts[1])
		}
		return fmt.Appendf(nil, "%s/$defs/%s%s", parts[1], self, parts[2])
	})

	var fields map[string]json.RawMessage
	defs := map[string]json.RawMessage{}
	_ = json.Unmarshal(schema, &fields) // only an object has references
	for _, key := range []string{"$defs", "definitions"} {
		_ = json.Unmarshal(fields[key], &defs) // either may be absent
	}
	for _, key := range []string{"$defs", "definitions", "$id", "$schema"} {
		delete(fields, key)
	}
	defs[self], _ = json.Marshal(fields)
	all, _ := json.Marshal(defs)
	return []byte(`{"$ref":"#/$defs/` + self + `"}`), append([]byte(`,"$defs":`), all...)
}
