package trawl

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// timeTitle marks a time.Time. The format date-time would make a model invent
// an hour for a page that gives only a day, and no recipe could repeat that.
const timeTitle = "An ISO 8601 date, with a time only if the page gives one"

// schemaOf describes what encoding/json reads into t. jsonschema.For differs
// from that on embedded fields and on types that read themselves, whose values
// would be lost. within lists the types that hold t.
func schemaOf(t reflect.Type, within []reflect.Type) (s *jsonschema.Schema, err error) {
	switch kind := t.Kind(); {
	case slices.Contains(within, t):
		return nil, fmt.Errorf("%s holds itself; give each level a type of its own", t)
	case kind == reflect.Pointer:
		return schemaOf(t.Elem(), append(within, t))
	case t == reflect.TypeFor[time.Duration]():
		return nil, fmt.Errorf("no page gives a %s in nanoseconds; use a string, or a number with its unit in the jsonschema tag", t)
	case t == reflect.TypeFor[time.Time]():
		s = &jsonschema.Schema{Type: "string", Title: timeTitle}
	case t == reflect.TypeFor[json.RawMessage]() || kind == reflect.Interface && t.NumMethod() == 0:
		s = &jsonschema.Schema{}
	case t == reflect.TypeFor[json.Number]():
		s = &jsonschema.Schema{Type: "number"}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		s = &jsonschema.Schema{Type: "string"}
	case kind == reflect.Slice || kind == reflect.Array:
		s = (&jsonschema.Schema{Type: "array"})
		if kind == reflect.Array {
			s.MinItems, s.MaxItems = new(t.Len()), new(t.Len())
		}
		s.Items, err = schemaOf(t.Elem(), append(within, t))
	case kind == reflect.Map:
		s = &jsonschema.Schema{Type: "object"}
		s.AdditionalProperties, err = schemaOf(t.Elem(), append(within, t))
	case kind == reflect.Struct:
		s = &jsonschema.Schema{
			Type: "object", Properties: map[string]*jsonschema.Schema{},
			AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
		}
		err = addFields(s, t, append(within, t), false)
		if err == nil && len(s.Properties) == 0 {
			err = fmt.Errorf("%s has no exported field; start each field's name with a capital", t)
		}
	case kind == reflect.Interface:
		err = fmt.Errorf("JSON cannot be read into the interface %s; use a struct", t)
	default:
		s, err = jsonschema.ForType(t, nil)
	}
	return s, err
}

// addFields adds a struct's own fields to s, and then those of its embedded structs that these do not hide.
func addFields(s *jsonschema.Schema, t reflect.Type, within []reflect.Type, allOptional bool) error {
	var embedded []reflect.Type
	for field := range t.Fields() {
		tag := strings.Split(field.Tag.Get("json"), ",")
		name, embeds := cmp.Or(tag[0], field.Name), field.Anonymous && pointee(field.Type).Kind() == reflect.Struct
		switch {
		case field.Tag.Get("json") == "-" || !field.IsExported() && !embeds:
		case embeds && tag[0] == "":
			embedded = append(embedded, field.Type)
		case s.Properties[name] == nil:
			property, err := fieldSchema(field, tag[1:], within)
			if err != nil {
				return err
			}
			s.Properties[name], s.PropertyOrder = property, append(s.PropertyOrder, name)
			if !allOptional && !isOptional(field.Type, tag[1:]) {
				s.Required = append(s.Required, name)
			}
		}
	}
	for _, outer := range embedded {
		if inner := pointee(outer); !slices.Contains(within, inner) {
			if err := addFields(s, inner, append(within, inner), allOptional || inner != outer); err != nil {
				return err
			}
		}
	}
	return nil
}

func fieldSchema(field reflect.StructField, options []string, within []reflect.Type) (*jsonschema.Schema, error) {
	s, err := schemaOf(field.Type, within)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", field.Name, err)
	}
	if slices.Contains(options, "string") && slices.Contains([]string{"integer", "number", "boolean"}, s.Type) {
		s = &jsonschema.Schema{Type: "string", Title: "A bare " + s.Type + ", in quotes"}
	}
	s.Description = field.Tag.Get("jsonschema")
	return s, nil
}

func isOptional(t reflect.Type, options []string) bool {
	canBeNil := slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface}, t.Kind())
	return canBeNil || slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero")
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// conform returns a decoded value as encoding/json needs it written. It adds to
// missing the required fields that are null, which any is where a page lacks it.
func conform(s *jsonschema.Schema, value any, pointer string, missing *[]string) any {
	switch v := value.(type) {
	case map[string]any:
		for _, name := range s.Required {
			if v[name] == nil {
				*missing = append(*missing, shape.Join(pointer, name))
			}
		}
		for name, part := range v {
			v[name] = conform(cmp.Or(s.Properties[name], s.AdditionalProperties, s), part, shape.Join(pointer, name), missing)
		}
	case []any:
		for i, item := range v {
			v[i] = conform(cmp.Or(s.Items, s), item, shape.Join(pointer, strconv.Itoa(i)), missing)
		}
	case json.Number:
		if s.Type == "integer" {
			return json.Number(shape.Plain(v))
		}
	case string:
		if s.Title == timeTitle {
			return asRFC3339(v)
		}
	}
	return value
}

// asRFC3339 completes an ISO 8601 date, in UTC unless it has a zone. It leaves other text as it is.
func asRFC3339(text string) string {
	layouts := []string{
		"2006", "2006-01", time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04Z07:00",
		"2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", time.RFC3339,
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return t.Format(time.RFC3339Nano)
		}
	}
	return text
}
