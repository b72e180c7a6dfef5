// Package shape owns what extraction needs to know of a JSON Schema: which
// fields there are, of what kind and in what order, and that any may be absent.
package shape

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Kind is a JSON type.
type Kind string

// The kinds. A value of kind Any may be of several, or the schema does not say.
const (
	Any     Kind = ""
	String  Kind = "string"
	Number  Kind = "number"
	Boolean Kind = "boolean"
	Object  Kind = "object"
	Array   Kind = "array"
)

// A Shape is the outline of a schema. The nil Shape allows anything.
type Shape struct {
	Kind   Kind
	Whole  bool    // a number is an integer
	Choice bool    // the value is one of a fixed few: a boolean or an enum
	Fields []Field // an object's fields, in the schema's order
	Item   *Shape  // the shape of an array's items
}

// A Field is a property of an object.
type Field struct {
	Name string
	*Shape
}

// References can make a schema endless. What lies past these limits is of kind Any.
const (
	maxDepth = 16
	maxNodes = 4096
)

// Of returns the shape of a valid schema.
func Of(schema json.RawMessage) *Shape {
	s := &Shape{}
	(&reader{root: schema}).read(s, schema, 0)
	return s
}

type reader struct {
	root  json.RawMessage
	nodes int
}

func (r *reader) read(s *Shape, schema json.RawMessage, depth int) {
	r.nodes++
	if depth > maxDepth || r.nodes > maxNodes {
		return
	}
	for _, m := range MembersOf(schema) {
		switch m.Name {
		case "type":
			s.Kind = kindOf(m.Value)
			s.Whole = s.Kind == Number && bytes.Contains(m.Value, []byte("integer"))
			s.Choice = s.Choice || s.Kind == Boolean
		case "enum", "const":
			s.Choice = true
		case "properties":
			r.readFields(s, m.Value, depth)
		case "items":
			s.Kind, s.Item = Array, &Shape{}
			r.read(s.Item, m.Value, depth+1)
		case "$ref":
			r.read(s, r.follow(m.Value), depth+1)
		case "allOf", "anyOf", "oneOf":
			branches := slices.DeleteFunc(listOf(m.Value), isNullType)
			if m.Name != "allOf" && len(branches) > 1 {
				continue
			}
			for _, branch := range branches {
				r.read(s, branch, depth+1)
			}
		}
	}
}

func (r *reader) readFields(s *Shape, properties json.RawMessage, depth int) {
	s.Kind = Object
	for _, p := range MembersOf(properties) {
		field := s.Field(p.Name)
		if field == nil {
			field = &Shape{}
			s.Fields = append(s.Fields, Field{p.Name, field})
		}
		r.read(field, p.Value, depth+1)
	}
}

func (r *reader) follow(ref json.RawMessage) json.RawMessage {
	var pointer string
	if json.Unmarshal(ref, &pointer) != nil || !strings.HasPrefix(pointer, "#") {
		return nil
	}
	schema := r.root
	for _, name := range Split(pointer[1:]) {
		schema = MembersOf(schema).Get(name)
	}
	return schema
}

func kindOf(types json.RawMessage) Kind {
	names := slices.DeleteFunc(listOf(types), func(t json.RawMessage) bool { return string(t) == `"null"` })
	if len(names) != 1 {
		return Any
	}
	if kind := Kind(bytes.Trim(names[0], `"`)); kind != "integer" {
		return kind
	}
	return Number
}

func isNullType(schema json.RawMessage) bool {
	return string(MembersOf(schema).Get("type")) == `"null"`
}

// Field returns the shape of a property, or nil.
func (s *Shape) Field(name string) *Shape {
	if s == nil {
		return nil
	}
	if i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return s.Fields[i].Shape
	}
	return nil
}

// Items returns the shape of an array's items, or nil.
func (s *Shape) Items() *Shape {
	if s == nil {
		return nil
	}
	return s.Item
}

// Records returns the shape of one record of the data. That is s itself, unless
// the data is a list of records, or an object that holds nothing but such a list.
// It is nil if the data has no named fields.
func (s *Shape) Records() *Shape {
	list := s
	if len(s.Fields) == 1 {
		list = s.Fields[0].Shape
	}
	switch {
	case list.Item != nil && len(list.Item.Fields) > 0:
		return list.Item
	case len(s.Fields) > 0:
		return s
	}
	return nil
}

// CheckKey returns an error unless each of names is a different field of a record.
func (s *Shape) CheckKey(names []string) error {
	record := s.Records()
	for i, name := range names {
		switch {
		case record == nil:
			return errors.New("key needs a schema with fields; add one, as with --fields 'sku,price:number'")
		case record.Field(name) == nil:
			var fields []string
			for _, field := range record.Fields {
				fields = append(fields, field.Name)
			}
			return fmt.Errorf("key has %.60q, which is no field of the schema; the fields are: %.600s", name, strings.Join(fields, ", "))
		case slices.Contains(names[:i], name):
			return fmt.Errorf("key has %.60q twice", name)
		}
	}
	return nil
}

// Join adds a name to a JSON pointer.
func Join(pointer, name string) string {
	return pointer + "/" + strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1")
}

// Split returns the names in a JSON pointer.
func Split(pointer string) []string {
	names := strings.Split(pointer, "/")[1:]
	for i, name := range names {
		names[i] = strings.ReplaceAll(strings.ReplaceAll(name, "~1", "/"), "~0", "~")
	}
	return names
}

// Top returns the first name in a JSON pointer, or "".
func Top(pointer string) string {
	if names := Split(pointer); len(names) > 0 {
		return names[0]
	}
	return ""
}
