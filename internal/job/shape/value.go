package shape

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Decode reads JSON with its numbers as [json.Number], so that they keep their digits.
func Decode(data json.RawMessage) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// Encode writes a decoded value with its fields in the schema's order, and null
// for those that it lacks.
func (s *Shape) Encode(value any) json.RawMessage {
	switch value := value.(type) {
	case map[string]any:
		var all Members
		for _, name := range s.names(value) {
			all = append(all, Member{name, s.Field(name).Encode(value[name])})
		}
		return all.encode()
	case []any:
		items := make([]json.RawMessage, len(value))
		for i, item := range value {
			items[i] = s.Items().Encode(item)
		}
		return encodeList(items)
	}
	return encodeScalar(value)
}

func encodeScalar(value any) json.RawMessage {
	if text, ok := value.(string); ok && needsNoEscape(text) {
		return appendQuoted(make([]byte, 0, len(text)+len(`""`)), text)
	}
	encoded, err := Marshal(value)
	if err != nil {
		return json.RawMessage("null")
	}
	return encoded
}

// needsNoEscape reports whether text is ASCII that JSON takes as it is.
func needsNoEscape(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' })
}

func appendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	out = append(out, text...)
	return append(out, '"')
}

// Marshal is [json.Marshal], but leaves the ampersands of URLs and the angle brackets of text readable.
func Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

// names returns the schema's fields, and then the others that object has.
func (s *Shape) names(object map[string]any) (names []string) {
	if s != nil {
		for _, f := range s.Fields {
			names = append(names, f.Name)
		}
	}
	known := len(names)
	for name := range object {
		if s.Field(name) == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names[known:])
	return names
}

// A Leaf is a string, a number or a boolean within a value.
type Leaf struct {
	Pointer string
	Value   any
	Choice  bool
}

// Leaves yields the leaves of a decoded value in order, but for null and blank ones.
func (s *Shape) Leaves(value any) iter.Seq[Leaf] {
	return func(yield func(Leaf) bool) { s.walk("", value, yield) }
}

func (s *Shape) walk(pointer string, value any, yield func(Leaf) bool) bool {
	switch v := value.(type) {
	case nil:
		return true
	case map[string]any:
		for _, name := range s.names(v) {
			if !s.Field(name).walk(Join(pointer, name), v[name], yield) {
				return false
			}
		}
		return true
	case []any:
		for i, item := range v {
			if !s.Items().walk(pointer+"/"+strconv.Itoa(i), item, yield) {
				return false
			}
		}
		return true
	case string:
		if strings.TrimSpace(v) == "" {
			return true
		}
	}
	_, isBool := value.(bool)
	return yield(Leaf{pointer, value, isBool || s != nil && s.Choice})
}

// Replace puts leaf in the place of the leaf at a pointer, and returns the value.
// It changes the value's own objects and lists.
func Replace(value any, pointer string, leaf any) any {
	return replace(value, Split(pointer), leaf)
}

func replace(value any, names []string, leaf any) any {
	if len(names) == 0 {
		return leaf
	}
	switch parent := value.(type) {
	case map[string]any:
		parent[names[0]] = replace(parent[names[0]], names[1:], leaf)
	case []any:
		if i, err := strconv.Atoi(names[0]); err == nil && 0 <= i && i < len(parent) {
			parent[i] = replace(parent[i], names[1:], leaf)
		}
	}
	return value
}

// IsNullAt reports whether a decoded value has a null at a pointer. A member that an object lacks is null.
func IsNullAt(value any, pointer string) bool {
	for _, name := range Split(pointer) {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[name]
		case []any:
			i, err := strconv.Atoi(name)
			if err != nil || i < 0 || i >= len(parent) {
				return false
			}
			value = parent[i]
		default:
			return false
		}
	}
	return value == nil
}

// IsEmpty reports whether a decoded value has no leaves.
func IsEmpty(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case string:
		return strings.TrimSpace(value) == ""
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !IsEmpty(item) })
	case map[string]any:
		for _, member := range value {
			if !IsEmpty(member) {
				return false
			}
		}
		return true
	}
	return false
}

// Plain returns n as a decimal without an exponent or needless zeros.
func Plain(n json.Number) string {
	text := string(n)
	if strings.ContainsAny(text, "eE") {
		f, _ := n.Float64() // one out of range is on no page
		text = strconv.FormatFloat(f, 'f', -1, 64)
	}
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}
