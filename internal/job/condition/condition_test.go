package condition_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/job/condition"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/testkit"
)

const record = `{"type":"object","properties":{
	"name":{"type":"string"},"price":{"type":["number","null"]},"count":{"type":"integer"},"in_stock":{"type":"boolean"},
	"preço":{"type":"number"},"unit price":{"type":"number"},"type":{"type":"string"},"size":{"type":"string"},"day":{"type":"string"},
	"tags":{"type":"array","items":{"type":"string"}},"kind":{"enum":["lamp","desk"]},
	"maker":{"type":"object","properties":{"país":{"type":"string"}}},
	"offers":{"type":"array","items":{"type":"object","properties":{"price":{"type":"number"}}}}}}`

func TestOutcomes(t *testing.T) {
	t.Parallel()
	const lamp = `{"name":"Brass lamp","price":49.5,"count":3,"in_stock":true,"preço":10,"unit price":2,"type":"floor","size":"L",
		"day":"2030-02-01","tags":["red","tall"],"kind":"lamp","maker":{"país":"BR"},"offers":[{"price":null},{"price":7}]}`
	const bare = `{"name":"Lamp","price":null,"in_stock":true}`
	for _, c := range []struct {
		source     string
		lamp, bare bool
	}{
		{`price < 50 && in_stock`, true, false},
		{`price < 50 || in_stock`, true, true},
		{`!(price < 50)`, false, false},
		{`price == null`, false, true},
		{`price != null && price >= 49.5`, true, false},
		{`count == 3 && price * 2 == 99 && count / 2 == 1.5 && -price < -1`, true, false},
		{`count in [1, 2, 3] && int(price) == 49`, true, false},
		{"preço < 11 && `unit price` == 2 && maker.país == 'BR'", true, false},
		{`type == "floor" && size == "L" && size(tags) == 2 && tags[0] == "red"`, true, false},
		{`tags.size() == 0`, false, true},
		{`"red" in tags && kind == "lamp"`, true, false},
		{`offers.exists(o, o.price < 10)`, true, false},
		{`name.lowerAscii().contains("lamp") && name != "preço if"`, true, true},
		{`name.matches("^B") && day >= "2030-01-01"`, true, false},
		{`data.price < 50`, true, false},
	} {
		compiled, err := condition.Compile(c.source, json.RawMessage(record))
		if err != nil {
			t.Errorf("%s: %v", c.source, err)
			continue
		}
		holds := func(data string) bool { return testkit.Must(compiled.Holds(testkit.Must(shape.Decode([]byte(data))))) }
		testkit.Equal(t, c.source, []bool{holds(lamp), holds(bare)}, []bool{c.lamp, c.bare})
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	const hundred = `[0,1,2,3,4,5,6,7,8,9].all(a, [0,1,2,3,4,5,6,7,8,9].all(b, `
	for source, want := range map[string]string{
		`prize < 50`:                   "undeclared reference to 'prize' (did you mean 'price'?); the fields are: name string, price number",
		`preco < 50 || cór == 1`:       "'preco'",
		`maker.região == "S"`:          "undefined field 'região'",
		`offers.exists(o, o.cost < 1)`: "undefined field 'cost'",
		`name < 50`:                    "< does not work on string and number",
		`price == "50"`:                "== does not work on number and string",
		`price`:                        "must be true or false",
		`price < 50 and in_stock`:      "with || for or",
		`day >= "01/02/2026"`:          "as year-month-day",
		`"2026-1-1" < day`:             "as year-month-day",
		`price = 50`:                   "Syntax error",
		`name.matches("(")`:            "invalid matches argument",
		strings.Repeat("true&&", 1000): "limit of 4096 bytes",
		strings.Repeat(hundred, 3) + "a == b || true" + strings.Repeat("))", 3): "limit of 100000 operations",
	} {
		_, err := condition.Compile(source, json.RawMessage(record))
		testkit.Fails(t, err, want)
	}
	_, err := condition.Compile(`true`, json.RawMessage(`{"type":"string"}`))
	testkit.Fails(t, err, "needs a schema with fields")
}

func TestARecordCannotCostMoreThanTheLimit(t *testing.T) {
	t.Parallel()
	compiled := testkit.Must(condition.Compile(`tags.all(a, tags.all(b, a == b))`, json.RawMessage(record)))
	_, err := compiled.Filter(json.RawMessage(`{"tags":[` + strings.Repeat(`"a",`, 2000) + `"a"]}`))
	testkit.Equal(t, "too costly", errors.Is(err, condition.ErrTooCostly), true)
}

func TestFilteringAListMovesItsPointers(t *testing.T) {
	t.Parallel()
	const list = `{"type":"array","items":{"type":"object","properties":{"price":{"type":"number"}}}}`
	const all, cheap = `[{"price":60},{"price":1.50},{"price":70},{"price":2}]`, `[{"price":1.50},{"price":2}]`
	for _, c := range []struct{ schema, data, want, at string }{
		{list, all, cheap, ""},
		{`{"type":"object","properties":{"items":` + list + `}}`, `{"items":` + all + `}`, `{"items":` + cheap + `}`, "/items"},
	} {
		filtered := testkit.Must(testkit.Must(condition.Compile(`price < 50`, json.RawMessage(c.schema))).Filter(json.RawMessage(c.data)))
		testkit.Equal(t, "data", string(filtered.Data), c.want)
		moved, kept := filtered.Locate(c.at + "/3/price")
		testkit.Equal(t, "the last price", []any{moved, kept}, []any{c.at + "/1/price", true})
		_, kept = filtered.Locate(c.at + "/2/price")
		testkit.Equal(t, "a price that was left out", kept, false)

		filtered = testkit.Must(testkit.Must(condition.Compile(`price < 0`, json.RawMessage(c.schema))).Filter(json.RawMessage(c.data)))
		testkit.Equal(t, "data with no record left", filtered.Data, nil)
	}
}

func TestWhatCannotBeWorkedOutIsAnError(t *testing.T) {
	t.Parallel()
	compiled := testkit.Must(condition.Compile(`timestamp(day) > timestamp("2026-01-01T00:00:00Z")`, json.RawMessage(record)))
	_, err := compiled.Holds(map[string]any{"day": "2026-03-05"})
	testkit.Fails(t, err, "cannot be worked out")
}

func TestARecordAtALimitIsBorderline(t *testing.T) {
	t.Parallel()
	compiled := testkit.Must(condition.Compile(`price < 50 && day >= "2026-01-01"`, json.RawMessage(record)))
	for data, want := range map[string]bool{
		`{"price":50,"day":"2026-02-01"}`:    true,
		`{"price":10,"day":"2026-01-01"}`:    true,
		`{"price":49.99,"day":"2026-02-01"}`: false,
		`{"price":50,"day":"2025-02-01"}`:    false,
	} {
		testkit.Equal(t, data, compiled.IsBorderline(json.RawMessage(data)), want)
	}
}
