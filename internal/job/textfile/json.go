package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/tailscale/hujson"
)

var fenced = regexp.MustCompile("(?s)^\\s*```[a-zA-Z0-9]*\\r?(\\n.*\\n)\\s*```\\s*$")

// TidyJSON forgives what people and chat assistants leave in a JSON file:
// comments, trailing commas and a Markdown fence. Lines keep their numbers. If
// that does not make it JSON, the fault is left for the caller's parser to name.
func TidyJSON(data []byte) []byte {
	if json.Valid(data) {
		return data
	}
	if m := fenced.FindSubmatch(data); m != nil {
		data = m[1]
	}
	const deepest = 10_000 // hujson recurses, and encoding/json refuses more
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > deepest {
		return data
	}
	if tidy, err := hujson.Standardize(append(bytes.Clone(data), '\n')); err == nil {
		return tidy
	}
	return data
}

// CheckJSON says where data stops being JSON.
func CheckJSON(data []byte) error {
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

// DecodeStrict decodes the first JSON value in data into v. A member that v has no field for is an error.
func DecodeStrict(data []byte, v any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(v)
}
