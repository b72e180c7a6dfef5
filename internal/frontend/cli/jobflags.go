package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A jobFlag collects the values given for one field of a job. They are turned
// into JSON, so that a flag is checked exactly as the field is.
type jobFlag struct {
	field  string
	kind   string // its type's name in the help
	values []string
}

type jobFlags []*jobFlag

// addJobFlags adds a flag for each field of a job but those named.
func addJobFlags(flags *pflag.FlagSet, except ...string) (added jobFlags) {
	for _, field := range new(tasks.Job).Fields() {
		if slices.Contains(except, field.Name) {
			continue
		}
		f := &jobFlag{field: field.Name, kind: flagKind(field.Value)}
		flag := flags.VarPF(f, strings.ReplaceAll(field.Name, "_", "-"), "", field.Help)
		if f.kind == "bool" {
			flag.NoOptDefVal = "true"
		}
		added = append(added, f)
	}
	return added
}

func flagKind(value any) string {
	switch value.(type) {
	case *json.RawMessage:
		return "file"
	case *tasks.Actions:
		return "JSON"
	case *tasks.Destinations:
		return "URL"
	case *tasks.Pairs, **tasks.Verify:
		return "KEY=VALUE"
	case *tasks.Duration, **tasks.Duration, *tasks.Delay:
		return "duration"
	case *[]string, *[]tasks.Format, *[]tasks.File, *tasks.FieldList:
		return "list"
	case *bool, **bool:
		return "bool"
	case *float64, **float64, **int, **int64:
		return "number"
	}
	return "string"
}

func (f *jobFlag) Type() string   { return f.kind }
func (f *jobFlag) String() string { return strings.Join(f.values, ",") }

func (f *jobFlag) Set(value string) error {
	f.values = append(f.values, value)
	return nil
}

// apply sets the fields of job for which flags were given.
func (flags jobFlags) apply(job *tasks.Job) error {
	for _, f := range flags {
		if len(f.values) == 0 {
			continue
		}
		value, err := f.json()
		if err != nil {
			return tasks.Invalidf(f.field, "%v", err)
		}
		if err := job.Set(f.field, value); err != nil {
			return err
		}
	}
	return nil
}

// given returns what the user typed in the flags that set some of a job's fields.
func (flags jobFlags) given(fields ...string) (values []string) {
	for _, f := range flags {
		if slices.Contains(fields, f.field) {
			values = append(values, f.values...)
		}
	}
	return values
}

func (f *jobFlag) json() (json.RawMessage, error) {
	last := f.values[len(f.values)-1]
	switch f.kind {
	case "file":
		return readSchema(last)
	case "JSON":
		return readActions(f.values)
	case "URL":
		return readDestinations(f.values)
	case "KEY=VALUE":
		if f.field == "verify" && len(f.values) == 1 && strings.HasPrefix(last, "{") {
			return json.RawMessage(last), nil
		}
		object := map[string]string{}
		for _, pair := range f.values {
			separators := "="
			if f.field == "headers" {
				separators = "=:" // as curl has them
			}
			i := strings.IndexAny(pair, separators)
			if i < 0 {
				return nil, errors.New("each must be KEY=VALUE") // this one may be a bare token, so it is not quoted
			}
			object[pair[:i]] = pair[i+1:]
		}
		return json.Marshal(object)
	case "list":
		return json.Marshal(f.list())
	case "bool":
		if b, err := strconv.ParseBool(last); err == nil {
			return json.Marshal(b)
		}
	case "number":
		if n, err := strconv.ParseFloat(last, 64); err == nil {
			return json.Marshal(n)
		}
	}
	return json.Marshal(last)
}

// list also splits at commas, except in URLs, paths, globs, selectors and names of elements, which may hold them.
// The job splits its fields itself, since their names may have spaces.
func (f *jobFlag) list() []string {
	items := []string{}
	for _, value := range f.values {
		isWhole := slices.Contains([]string{"urls", "fields", "inputs", "preapprove", "include_tags", "exclude_tags"}, f.field)
		if isWhole || strings.ContainsAny(value, "/{[") {
			items = append(items, value)
		} else {
			items = append(items, strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })...)
		}
	}
	return items
}

// readSchema reads the file that value names, unless value is the schema itself.
func readSchema(value string) (json.RawMessage, error) {
	data := []byte(value)
	if !strings.HasPrefix(strings.TrimSpace(value), "{") {
		var err error
		// Twice the limit, since UTF-16 halves when it is decoded.
		data, err = textfile.ReadFile(value, 2*dataschema.MaxBytes)
		if err != nil {
			return nil, err
		}
	}
	if len(data) == 0 {
		return nil, errors.New("the file is empty")
	}
	schema, err := dataschema.Compile(textfile.TidyJSON(data))
	if err != nil {
		return nil, err
	}
	return schema.JSON(), nil
}

// readActions joins the values of --actions. Each is a step or a list of steps, as JSON or as the name of a file.
func readActions(values []string) (json.RawMessage, error) {
	const maxFileBytes = 16 << 20
	steps := []json.RawMessage{}
	for _, value := range values {
		data := bytes.TrimSpace([]byte(value))
		if !bytes.HasPrefix(data, []byte("{")) && !bytes.HasPrefix(data, []byte("[")) {
			file, err := textfile.ReadFile(value, maxFileBytes)
			if err != nil {
				return nil, err
			}
			data = bytes.TrimSpace(file)
		}
		data = textfile.TidyJSON(data)
		if err := textfile.CheckJSON(data); err != nil {
			return nil, fmt.Errorf("%.60q is %w", value, err)
		}
		steps = append(steps, asList(data)...)
	}
	return json.Marshal(steps)
}

// asList returns the items of a JSON list, or else the one value.
func asList(data []byte) (list []json.RawMessage) {
	if json.Unmarshal(data, &list) != nil {
		return []json.RawMessage{data}
	}
	return list
}
