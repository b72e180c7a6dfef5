// Package dataschema owns the JSON Schema of a job: whether it is one, and
// whether some data fits it.
package dataschema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/trawlfleet/trawl/internal/job/textfile"
)

// Limits on a schema, and on the data that a model returns for it.
const (
	MaxBytes     = 256 << 10
	MaxDepth     = 64
	MaxDataBytes = 1 << 20

	maxProblems = 8
)

// A Schema checks the data of a result. It is safe for concurrent use.
type Schema struct {
	source   json.RawMessage
	compiled *jsonschema.Schema
}

// Compile reads a JSON Schema. Without one, data is a string. A schema
// stands alone: references to files and URLs are refused, never fetched.
func Compile(source json.RawMessage) (*Schema, error) {
	if len(source) > MaxBytes {
		return nil, fmt.Errorf("is larger than the limit of %d KiB", MaxBytes>>10)
	}
	if len(source) == 0 {
		source = json.RawMessage(`{"type":"string"}`)
	}
	if err := textfile.CheckJSON(source); err != nil {
		return nil, fmt.Errorf("is %w", err)
	}
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	if err := checkShape(doc); err != nil {
		return nil, err
	}

	const location = "trawl:///schema"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	if err := compiler.AddResource(location, doc); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(location)
	if mismatch, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = listProblems(mismatch.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("is not a valid JSON Schema: %.1000s", strings.ReplaceAll(err.Error(), location, ""))
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, source); err != nil {
		return nil, err
	}
	return &Schema{compact.Bytes(), compiled}, nil
}

func checkShape(doc any) error {
	const example = `like {"type":"object","properties":{"name":{"type":"string"}}}`
	object, ok := doc.(map[string]any)
	if !ok {
		return errors.New("must be a JSON Schema object, " + example)
	}
	// {"name":"string"} is a valid schema, but it allows anything at all.
	keywords := []string{"type", "properties", "items", "prefixItems", "required", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"}
	if len(object) > 0 && !slices.ContainsFunc(keywords, func(k string) bool { return object[k] != nil }) {
		return errors.New(`has no "type" or "properties", so it would allow anything; write a JSON Schema, ` + example)
	}
	if depth(doc) > MaxDepth {
		return fmt.Errorf("is nested deeper than the limit of %d levels", MaxDepth)
	}
	return nil
}

func depth(value any) int {
	deepest := 0
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			deepest = max(deepest, depth(child))
		}
	case []any:
		for _, child := range value {
			deepest = max(deepest, depth(child))
		}
	}
	return deepest + 1
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("references outside the schema are not followed; put the definition under $defs")
}

// JSON returns the schema as compact JSON.
func (s *Schema) JSON() json.RawMessage { return s.source }

// Check reports where data departs from the schema, in words that a person or
// a model can act on.
func (s *Schema) Check(data json.RawMessage) error {
	if len(data) > MaxDataBytes {
		return fmt.Errorf("it is %d bytes long and the limit is %d", len(data), MaxDataBytes)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	return listProblems(s.compiled.Validate(value))
}

// listProblems flattens a tree of validation errors to its first few leaves.
func listProblems(err error) error {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	var problems []string
	var visit func(*jsonschema.ValidationError)
	visit = func(e *jsonschema.ValidationError) {
		if len(e.Causes) == 0 {
			problems = append(problems, fmt.Sprintf("%.300s", strings.TrimPrefix(e.Error(), "at '': ")))
		}
		for _, cause := range e.Causes {
			visit(cause)
		}
	}
	visit(root)
	slices.Sort(problems)
	problems = slices.Compact(problems)
	if len(problems) > maxProblems {
		problems = append(problems[:maxProblems], fmt.Sprintf("and %d more", len(problems)-maxProblems))
	}
	return errors.New(strings.Join(problems, "; "))
}
