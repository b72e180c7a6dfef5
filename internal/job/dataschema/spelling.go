package dataschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// The keywords of JSON Schema's drafts, by what their values are.
const (
	keywordsOfSchemas = "items prefixItems additionalItems additionalProperties anyOf oneOf allOf not if then else contains " +
		"propertyNames unevaluatedItems unevaluatedProperties contentSchema"
	keywordsOfNamedSchemas = "properties patternProperties $defs definitions dependentSchemas"
	// These end with those of OpenAPI and of tools, which look like misspellings and are not.
	otherKeywords = "type required enum const description title default examples format pattern minimum maximum exclusiveMinimum " +
		"exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems minContains maxContains minProperties " +
		"maxProperties dependentRequired dependencies deprecated readOnly writeOnly contentEncoding contentMediaType " +
		"$ref $id $schema $comment $anchor $dynamicRef $dynamicAnchor id example nullable comment name note hint unit"
)

// CheckSpelling refuses a schema with a keyword that is all but one of JSON Schema's, or with a field
// outside its properties. The standard has both ignored, so the schema would not ask for what its author means.
func CheckSpelling(source json.RawMessage) error {
	var schema any
	_ = json.Unmarshal(source, &schema) // none has no fault, and [Compile] reports one that is not JSON
	return checkSpelling(schema, "")
}

func checkSpelling(value any, at string) error {
	if list, isList := value.([]any); isList {
		for i, item := range list {
			if err := checkSpelling(item, fmt.Sprint(at, "/", i)); err != nil {
				return err
			}
		}
	}
	schema, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(schema)) {
		if err := checkKeyword(schema, key, at+"/"+key); err != nil {
			return err
		}
	}
	return nil
}

func checkKeyword(schema map[string]any, key, at string) error {
	members, _ := schema[key].(map[string]any)
	switch {
	case slices.Contains(strings.Fields(keywordsOfSchemas), key):
		return checkSpelling(schema[key], at)
	case slices.Contains(strings.Fields(keywordsOfNamedSchemas), key):
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if err := checkSpelling(members[name], at+"/"+name); err != nil {
				return err
			}
		}
		return nil
	}
	if meant := nearestKeyword(key); meant != "" && meant != key && schema[meant] == nil {
		return fmt.Errorf("has %.200q, which is no keyword and would be ignored; did you mean %q?", at[1:], meant)
	}
	_, hasType := members["type"].(string)
	if hasType && schema["properties"] == nil && key != "default" && key != "const" && key != "example" && !strings.HasPrefix(key, "x-") {
		return fmt.Errorf(`has %.200q, which would be ignored there; put an object's fields under "properties"`, at[1:])
	}
	return nil
}

// nearestKeyword returns the keyword that key is, or is a slip away from, or else "".
func nearestKeyword(key string) (nearest string) {
	keywords := strings.Fields(keywordsOfSchemas + " " + keywordsOfNamedSchemas + " " + otherKeywords)
	if slices.Contains(keywords, key) {
		return key
	}
	least := min(len(key)/4, 3) + 1 // a long word can take more slips
	for _, keyword := range keywords {
		distance := levenshtein.ComputeDistance(strings.ToLower(key), strings.ToLower(keyword))
		if slices.Equal(slices.Sorted(slices.Values([]byte(key))), slices.Sorted(slices.Values([]byte(keyword)))) {
			distance = min(distance, 1) // two letters have changed places
		}
		if keyword == strings.TrimSuffix(key, "y")+"ies" {
			distance = 1 // the singular
		}
		if distance < least && !strings.HasPrefix(key, "x-") {
			nearest, least = keyword, distance
		}
	}
	return nearest
}
