package apischema

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// WithReferences is [Of] for a generator of clients. Each struct in t is a reference, which is prefix and
// its name, and has its schema in named. Those allow other members, so that a client outlasts a new field.
func WithReferences(t reflect.Type, prefix string) (schema *jsonschema.Schema, named map[string]*jsonschema.Schema) {
	known, structs := plainTypes(), map[reflect.Type]string{}
	findStructs(t, known, structs)
	for inner, name := range structs {
		known[inner] = &jsonschema.Schema{Ref: prefix + name}
	}
	named = map[string]*jsonschema.Schema{}
	for inner, name := range structs {
		others := maps.Clone(known)
		delete(others, inner)
		if inner == reflect.TypeFor[tasks.Job]() {
			named[name] = Job()
			continue
		}
		named[name] = of(inner, others)
		named[name].AdditionalProperties = nil
		for member, property := range named[name].Properties {
			plainReferences(property)
			if !slices.Contains(named[name].Required, member) { // it is left out, and never null
				withoutNull(property)
			}
		}
	}
	return plainReferences(of(t, known)), named
}

// plainReferences takes the type null from the references in s, which the library gives one for a pointer. Trawl writes no such null.
func plainReferences(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	if s.Ref != "" {
		s.Type, s.Types = "", nil
	}
	plainReferences(s.Items)
	plainReferences(s.AdditionalProperties)
	return s
}

// findStructs adds the named structs in t to found, but for those that are known, embedded, or a part of a job.
func findStructs(t reflect.Type, known map[reflect.Type]*jsonschema.Schema, found map[reflect.Type]string) {
	if known[t] != nil || found[t] != "" {
		return
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		findStructs(t.Elem(), known, found)
	case reflect.Struct:
		if t.Name() != "" {
			found[t] = strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
		}
		for _, field := range reflect.VisibleFields(t) {
			if field.IsExported() && !field.Anonymous && field.Tag.Get("json") != "-" && t != reflect.TypeFor[tasks.Job]() {
				findStructs(field.Type, known, found)
			}
		}
	default:
	}
}
