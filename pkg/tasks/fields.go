package tasks

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Field is one field of a job, for code that offers them all, such as flags.
type Field struct {
	Name  string // the name in JSON
	Help  string
	Value any // a pointer to the field
}

// Fields lists the fields of j in the order of their declaration.
func (j *Job) Fields() []Field {
	var fields []Field
	for field, value := range reflect.ValueOf(j).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if help := field.Tag.Get("help"); help != "" {
			fields = append(fields, Field{name, help, value.Addr().Interface()})
		}
	}
	return fields
}

// wholeNumber matches one that a spreadsheet or Python has written with a point.
var wholeNumber = regexp.MustCompile(`^(\d+)\.0+$`)

// Set sets the field of this JSON name to a JSON value; null leaves it as it
// is. The error is an [*Error].
func (j *Job) Set(name string, value json.RawMessage) error {
	for _, field := range j.Fields() {
		if field.Name != name {
			continue
		}
		if string(value) == "null" {
			return nil
		}
		if whole := wholeNumber.FindSubmatch(value); whole != nil {
			value = whole[1]
		}
		err := json.Unmarshal(value, field.Value)
		if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return Invalidf(name, "must be %s, not %.40s", describe(reflect.TypeOf(field.Value)), value)
		}
		if d, ok := field.Value.(*Duration); ok && err == nil && *d == 0 { // which would stand for the default
			err = notPositive(strings.Trim(string(value), `"`))
		}
		if err != nil {
			return Invalidf(name, "%v", err)
		}
		return nil
	}
	name = fmt.Sprintf("%.64s", name)
	return &Error{Code: CodeInvalidJob, Field: name, Message: fmt.Sprintf("unknown field %q; %s", name, suggest(j, name))}
}

func describe(t reflect.Type) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t == reflect.TypeFor[Duration]() || t == reflect.TypeFor[Delay]():
		return `a duration in quotes, like "90s"`
	case t == reflect.TypeFor[[]json.RawMessage]():
		return `a list of objects, like [{"website":"example.com"}]`
	case t.Kind() == reflect.Slice:
		return `a list of strings, like ["a","b"]`
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Float64:
		return "a number"
	}
	return "a whole number"
}

func suggest(job *Job, name string) string {
	name = strings.ToLower(name)
	nearest, best := "", 0
	for _, field := range job.Fields() {
		distance := levenshtein.ComputeDistance(name, field.Name)
		if strings.Contains(name, field.Name) && len(field.Name) > 2 {
			distance = min(distance, 2) // "max_depth", "start_url"
		}
		// Of two that are as near, the longer wins, since a letter is more often left out than mistaken.
		if nearest == "" || distance < best || distance == best && len(field.Name) > len(nearest) {
			nearest, best = field.Name, distance
		}
	}
	if best <= 2 && !strings.HasPrefix(name, "$") { // $schema is about the file, and no slip for schema
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("remove it (the nearest known field is %q)", nearest)
}
