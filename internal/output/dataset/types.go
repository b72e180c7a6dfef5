package dataset

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

// TypeOf returns the type of a column for values of a shape, which may be nil.
func TypeOf(s *shape.Shape) Type {
	switch {
	case s == nil:
		return Nested
	case s.Kind == shape.String:
		return Text
	case s.Kind == shape.Number && s.Whole:
		return Integer
	case s.Kind == shape.Number:
		return Number
	case s.Kind == shape.Boolean:
		return Boolean
	}
	return Nested
}

// Convert returns a decoded value as the Go type for its shape's column, and reports whether all of it fits that shape.
// One that does not is rare: the last data of a removed page may follow an older schema, and an integer may be too large.
func Convert(s *shape.Shape, value any) (_ any, fits bool) {
	if value == nil {
		return nil, true
	}
	number, _ := value.(json.Number)
	switch TypeOf(s) {
	case Text:
		_, fits = value.(string)
	case Boolean:
		_, fits = value.(bool)
	case Number:
		fits = IsOrdinary(number)
	case Integer:
		whole, err := strconv.ParseInt(shape.Plain(number), 10, 64)
		return whole, err == nil
	default:
		fits = fitsNested(s, value)
	}
	return value, fits
}

func fitsNested(s *shape.Shape, value any) bool {
	switch {
	case s.Items() != nil:
		items, isList := value.([]any)
		return isList && !slices.ContainsFunc(items, func(item any) bool {
			_, fits := Convert(s.Item, item)
			return !fits
		})
	case s != nil && len(s.Fields) > 0:
		members, isObject := value.(map[string]any)
		for name, member := range members {
			if _, fits := Convert(s.Field(name), member); !fits || s.Field(name) == nil && member != nil {
				return false
			}
		}
		return isObject
	}
	return true
}

var longExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

// IsOrdinary reports whether a number is one that every database can hold.
func IsOrdinary(n json.Number) bool {
	_, err := n.Float64()
	return err == nil && len(n) < 1000 && !longExponent.MatchString(string(n))
}

// isReserved reports whether a name in lower case is one that Trawl's own columns, or PostgreSQL's, may have.
func isReserved(name string) bool {
	return strings.HasPrefix(name, "trawl_") || slices.Contains([]string{
		"url", "position", "job", "fetched_at", "change", "partial", "ungrounded", "other_fields", "input",
		"tableoid", "xmin", "xmax", "cmin", "cmax", "ctid",
	}, name)
}

// columnNames returns the name of each field's column. It does not depend on the order of the fields,
// so a schema that is rearranged still fills the same columns. No two differ only in case, which SQLite ignores.
func columnNames(fields []shape.Field) []string {
	names := make([]string, len(fields))
	uses := map[string]int{}
	for i, field := range fields {
		names[i] = field.Name
		if isReserved(strings.ToLower(field.Name)) {
			names[i] = "data_" + field.Name
		}
		uses[strings.ToLower(names[i])]++
	}
	for i, field := range fields {
		lower := strings.ToLower(names[i])
		mustYield := uses[lower] > 1 && field.Name != lower
		if mustYield || names[i] == "" || len(names[i]) > address.MaxNameBytes || strings.ContainsFunc(names[i], unicode.IsControl) {
			names[i] = withDigest(names[i], field.Name)
		}
	}
	return names
}

// withDigest returns as much of name as can stand in a database, and then a digest of the field's own name.
func withDigest(name, field string) string {
	sum := sha256.Sum256([]byte(field))
	suffix := fmt.Sprintf("_%x", sum[:4])
	name = strings.Join(strings.FieldsFunc(name, unicode.IsControl), "_")
	return strings.ToValidUTF8(name[:min(len(name), address.MaxNameBytes-len(suffix))], "") + suffix
}
