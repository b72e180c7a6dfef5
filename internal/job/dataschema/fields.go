package dataschema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// fieldTypes are the schemas that [FromFields] offers, without their closing brace.
var fieldTypes = map[string]string{
	"string":  `{"type":["string","null"]`,
	"number":  `{"type":["number","null"]`,
	"integer": `{"type":["integer","null"]`,
	"boolean": `{"type":["boolean","null"]`,
	"date":    `{"type":["string","null"],"description":"a date like 2026-03-31, or like 2026-03 where the page gives no day"`,
	"url":     `{"type":["string","null"],"description":"an absolute URL"`,
}

var typeNames = map[string]string{"": "string", "text": "string", "str": "string", "float": "number", "int": "integer", "bool": "boolean"}

// FromFields returns the schema of a record that is written like "name,price:number,tags:string[]".
// It keeps the order of the fields, which is that of a CSV file's columns.
func FromFields(text string) (json.RawMessage, error) {
	var names, members []string
	for field := range strings.SplitSeq(text, ",") {
		name, kind, _ := strings.Cut(field, ":")
		name = strings.TrimSpace(name)
		kind, isList := strings.CutSuffix(strings.ToLower(strings.TrimSpace(kind)), "[]")
		schema, known := fieldTypes[cmp.Or(typeNames[kind], kind)]
		switch {
		case strings.TrimSpace(field) == "":
			continue
		case name == "" || slices.Contains(names, name):
			return nil, fmt.Errorf("%q needs a name of its own", field)
		case !known:
			return nil, fmt.Errorf("%q has an unknown type; "+
				"use string, number, integer, boolean, date or url, with [] after it for a list", field)
		case isList:
			schema = `{"type":["array","null"],"items":` + schema + "}"
		}
		quoted, _ := json.Marshal(name) // a string always encodes
		names, members = append(names, name), append(members, fmt.Sprintf("%s:%s}", quoted, schema))
	}
	if len(names) == 0 {
		return nil, errors.New("names no field; write it like 'name,price:number'")
	}
	return json.RawMessage(`{"type":"object","properties":{` + strings.Join(members, ",") + "}}"), nil
}

// ListOf returns the schema of a list of records.
func ListOf(record json.RawMessage) (json.RawMessage, error) {
	switch {
	case len(record) == 0:
		return nil, errors.New("needs the form of a record; add fields or schema")
	case bytes.Contains(record, []byte(`"$ref"`)):
		return nil, errors.New("cannot wrap a schema that has references; make the schema itself an array")
	}
	return fmt.Appendf(nil, `{"type":"array","items":%s}`, record), nil
}
