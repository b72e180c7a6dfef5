package tasks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/trawlfleet/trawl/internal/textfile"
)

// MaxJobBytes is the size of the largest job, as JSON.
const MaxJobBytes = 128 << 20

// ParseJob reads a submission: a job as JSON, or one bare URL. It checks the
// form only; [Job.Resolve] checks the meaning.
//
// The error is an [*Error]. With it comes as much of the job as could be read,
// so that a refusal can be addressed to the id that was asked for.
func ParseJob(data []byte) (Job, error) {
	var job Job
	if len(data) > MaxJobBytes {
		return job, invalid("", "the job is larger than the limit of %d MiB; split it into several", MaxJobBytes>>20)
	}
	data, err := textfile.Decode(data)
	if err != nil {
		return job, invalid("", "the job is %v", err)
	}
	switch text := bytes.TrimSpace(data); {
	case len(text) == 0:
		return job, invalid("", `the job is empty; send a URL, or JSON like {"url":"https://example.com"}`)
	case text[0] == '{':
		err := decodeFields(data, &job)
		return job, err
	case bytes.ContainsAny(text, " \t\r\n\"'") || text[0] == '[':
		return job, invalid("", `a job is one JSON object, like {"urls":["https://example.com"]}, or one bare URL; this starts with %.40q`, text)
	default:
		job.URL = string(text)
		return job, nil
	}
}

// decodeFields reads the object field by field, because encoding/json would
// match names in any case, let a repeated one win, and stop at the first fault.
func decodeFields(data []byte, job *Job) error {
	first := checkSyntax(data)
	if first != nil {
		first = invalid("", "the job is %v", first)
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	_, _ = dec.Token() // the opening brace
	seen := map[string]bool{}
	for dec.More() {
		token, _ := dec.Token()
		name, ok := token.(string)
		var value json.RawMessage
		if !ok || dec.Decode(&value) != nil {
			break
		}
		if first != nil && name != "id" {
			continue
		}
		err := job.Set(name, value)
		if seen[name] {
			err = invalid(name, "is given twice; keep one")
		}
		if seen[name] = true; first == nil {
			first = err
		}
	}
	return first
}

// checkSyntax says where data stops being JSON.
func checkSyntax(data []byte) error {
	if len(data) > 0 && json.Valid(data) {
		return nil
	}
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(struct{})))
	if !ok {
		return errors.New("not valid JSON")
	}
	before := data[:syntax.Offset]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := len(bytes.Runes(before[bytes.LastIndexByte(before, '\n')+1:]))
	return fmt.Errorf("not valid JSON at line %d, column %d: %w", line, column, syntax)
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
			return invalid(name, "must be %s, not %.40s", describe(reflect.TypeOf(field.Value)), value)
		}
		if err != nil {
			return invalid(name, "%v", err)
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
	case t == reflect.TypeFor[Duration]() || t == reflect.TypeFor[Patience]() || t == reflect.TypeFor[Delay]():
		return `a duration in quotes, like "90s"`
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
		if nearest == "" || distance < best {
			nearest, best = field.Name, distance
		}
	}
	if best <= 2 {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("remove it (the nearest known field is %q)", nearest)
}

// A Field is one field of a job, for code that offers them all, such as flags.
type Field struct {
	Name  string // as in JSON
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
