package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// fieldTypes are the schemas that --fields offers, without their closing brace.
var fieldTypes = map[string]string{
	"string":  `{"type":["string","null"]`,
	"number":  `{"type":["number","null"]`,
	"integer": `{"type":["integer","null"]`,
	"boolean": `{"type":["boolean","null"]`,
	"date":    `{"type":["string","null"],"description":"a date like 2026-03-31, or like 2026-03 where the page gives no day"`,
	"url":     `{"type":["string","null"],"description":"an absolute URL"`,
}

var typeNames = map[string]string{"": "string", "text": "string", "str": "string", "float": "number", "int": "integer", "bool": "boolean"}

// schemaFlags are the short ways to give a schema.
type schemaFlags struct {
	fields []string
	list   bool
}

func (f *schemaFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.fields, "fields", nil, "the `fields` to extract, like 'name,price:number,tags:string[]', in place of a schema")
	flags.BoolVar(&f.list, "list", false, "extract from each page a list of such records")
}

func (f *schemaFlags) apply(job *tasks.Job, hasSchemaFlag bool) (err error) {
	if f.fields != nil {
		if hasSchemaFlag {
			return usagef("--fields and --schema both give the schema; keep one")
		}
		job.Schema, err = parseFields(strings.Join(f.fields, ","))
		if err != nil {
			return usagef("--fields: %w", err)
		}
	}
	if f.list {
		if job.Schema == nil {
			return usagef("--list needs the form of a record; add --fields or --schema")
		}
		if bytes.Contains(job.Schema, []byte(`"$ref"`)) {
			return usagef("--list cannot wrap a schema that has references; make the schema itself an array")
		}
		job.Schema = fmt.Appendf(nil, `{"type":"array","items":%s}`, job.Schema)
	}
	return nil
}

// parseFields keeps the order of the fields, which is that of a CSV file's columns.
func parseFields(text string) (json.RawMessage, error) {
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
