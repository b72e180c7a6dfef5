package recipe

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// decodeStrictly refuses unknown names, and says on which line a mistake is.
func decodeStrictly(data []byte, f *file) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(f)
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if err == nil {
		if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
			return fmt.Errorf("line %d: there is more after the closing brace", line(decoder.InputOffset()))
		}
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: %s cannot be a JSON %s", line(mismatch.Offset), cmp.Or(mismatch.Field, "the file"), mismatch.Value)
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return fmt.Errorf("%s is not a known name", placeOf(data, strings.Trim(name, `"`)))
	}
	return fmt.Errorf("the file is not complete JSON: %w", err)
}

// placeOf returns the path to a member of this name, which encoding/json does not give.
func placeOf(data []byte, name string) string {
	value, _ := shape.Decode(data) // it is known to be well formed
	if root, ok := value.(map[string]any); ok {
		delete(root, "schema")
	}
	return cmp.Or(strings.TrimPrefix(pathTo(value, name), "."), name)
}

func pathTo(value any, name string) string {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			if rest := pathTo(item, name); rest != "" {
				return fmt.Sprintf("[%d]%s", i, rest)
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if rest := pathTo(value[key], name); rest != "" && strings.HasPrefix(key+"/", "/") {
				return fmt.Sprintf("[%q]%s", key, rest)
			} else if rest != "" || key == name {
				return "." + key + rest
			}
		}
	}
	return ""
}
