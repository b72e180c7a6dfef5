package shape_test

import (
	"encoding/json"
	"testing"

	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/testkit"
)

const order = `{"type":"object","required":["total","buyer"],"$defs":{"person":{"type":"object","properties":{"name":{"type":"string","minLength":1}}}},
	"properties":{"total":{"type":"number"},"state":{"enum":["open","paid"]},"buyer":{"$ref":"#/$defs/person"},
	"lines":{"type":"array","items":{"type":"object","properties":{"sku":{"type":"string"}},"required":["sku"]}}}}`

func TestLenientAllowsNullAndNothingElse(t *testing.T) {
	t.Parallel()
	lenient := shape.Lenient(testkit.Must(dataschema.Compile(json.RawMessage(order))), nil)
	for data, fits := range map[string]bool{
		`{"total":null,"state":null,"buyer":null,"lines":null}`:    true,
		`{"total":1,"buyer":{"name":null},"lines":[{"sku":null}]}`: true,
		`{"total":"1","buyer":null}`:                               false,
		`{"total":1,"buyer":{"name":""}}`:                          false,
		`{"total":1,"buyer":null,"state":"lost"}`:                  false,
		`{"total":1,"buyer":null,"lines":[null]}`:                  false,
		`{"buyer":null}`: false,
		`null`:           false,
	} {
		testkit.Equal(t, data, lenient.Check(json.RawMessage(data)) == nil, fits)
	}
}

func TestEncodeFollowsTheSchema(t *testing.T) {
	t.Parallel()
	value := testkit.Must(shape.Decode(json.RawMessage(`{"extra":"<&>","lines":[{}],"buyer":{},"total":12345678901234567890}`)))
	testkit.Equal(t, "JSON", string(shape.Of(json.RawMessage(order)).Encode(value)),
		`{"total":12345678901234567890,"state":null,"buyer":{"name":null},"lines":[{"sku":null}],"extra":"<&>"}`)
}

func FuzzAnySchemaHasAShape(f *testing.F) {
	f.Add(order)
	f.Add(`{"properties":{"a":{"$ref":"#"},"b":{"$ref":"#"},"c":{"items":{"$ref":"#"}}}}`)
	f.Fuzz(func(_ *testing.T, source string) {
		if schema, err := dataschema.Compile(json.RawMessage(source)); err == nil {
			shape.Of(shape.Lenient(schema, []string{"a"}).JSON()).Encode(map[string]any{})
		}
	})
}
