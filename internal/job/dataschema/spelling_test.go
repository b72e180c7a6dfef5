package dataschema_test

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAMisspeltKeywordIsNamed(t *testing.T) {
	t.Parallel()
	for schema, want := range map[string]string{
		`{"type":"object","propertes":{"a":{}}}`:                                  `"propertes", which is no keyword and would be ignored; did you mean "properties"`,
		`{"type":"object","Properties":{"a":{}}}`:                                 `did you mean "properties"`,
		`{"type":"object","property":{"a":{}}}`:                                   `did you mean "properties"`,
		`{"type":"array","item":{"type":"string"}}`:                               `did you mean "items"`,
		`{"type":"array","items":{"properties":{"a":{"tpye":"number"}}}}`:         `"items/properties/a/tpye"`,
		`{"anyOf":[{"type":"object","requierd":["a"]}]}`:                          `did you mean "required"`,
		`{"type":"object","$defs":{"a":{"type":"string","descrption":"A name"}}}`: `did you mean "description"`,
		`{"type":"object","price":{"type":"number"}}`:                             `under "properties"`,
		`{"type":"object","name":{"type":"string"}}`:                              `under "properties"`,
	} {
		testkit.Fails(t, dataschema.CheckSpelling([]byte(schema)), want)
	}
}

func TestFieldsAndExtensionsAreNoMisspellings(t *testing.T) {
	t.Parallel()
	for _, schema := range []string{
		``, `true`,
		`{"type":"object","properties":{"item":{},"property":{},"types":{},"type":{"type":"string"}}}`,
		`{"type":"string","example":"a","nullable":true,"x-order":1,"x-type":{"type":"a"},"markdownDescription":"a","enumNames":[]}`,
		`{"type":"object","default":{"type":"a","propertes":1},"propertyOrdering":["a"],"discriminator":{"propertyName":"a"},"strict":true}`,
	} {
		testkit.Check(t, dataschema.CheckSpelling([]byte(schema)))
	}
}
