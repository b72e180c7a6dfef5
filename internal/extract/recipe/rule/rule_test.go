package rule_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
)

const (
	text   = `{"type":"string"}`
	number = `{"type":"number"}`
	list   = `{"type":"array","items":{"type":"string"}}`
)

func product(name, price string) *dom.Doc {
	markup := fmt.Sprintf(`<h1>%s</h1><p class="price"><del>$99.00</del> $%s</p>
		<dl><dt>Tags</dt><dd>desk, brass</dd><dt>Added</dt><dd>03/04/2026</dd></dl><a href="manual.pdf">Manual</a>
		<script type="application/ld+json">{"@type":"Product","sku":"L-1"}</script>`, name, price)
	return dom.New(testkit.Must(page.Parse(page.Rendered("https://shop.example/p/1", 200, markup))))
}

func compile(t *testing.T, written, schema string) (*rule.Rule, *shape.Shape, error) {
	t.Helper()
	r, s := &rule.Rule{}, shape.Of(json.RawMessage(schema))
	testkit.Check(t, json.Unmarshal([]byte(written), r))
	return r, s, r.Compile(s)
}

func TestRead(t *testing.T) {
	t.Parallel()
	doc := product("Lamp", "1,249.50")
	for _, tt := range []struct{ rule, schema, want string }{
		{`{"css":"h1"}`, text, `"Lamp"`},
		{`{"css":"h2"}`, text, `null`},
		{`{"css":".price"}`, number, `1249.5`},
		{`{"css":".price","struck":true}`, number, `99`},
		{`{"label":"Tags","split":","}`, list, `["desk","brass"]`},
		{`{"label":"Added","as":"date","order":"dmy"}`, text, `"2026-04-03"`},
		{`{"label":"Added","as":"date"}`, text, `null`}, // the order is ambiguous
		{`{"css":"a","attr":"href","as":"url"}`, text, `"https://shop.example/p/manual.pdf"`},
		{`{"json":"Product/sku"}`, text, `"L-1"`},
	} {
		r, s, err := compile(t, tt.rule, tt.schema)
		testkit.Check(t, err)
		testkit.Equal(t, tt.rule, string(testkit.Must(json.Marshal(r.Read(doc, s).Value))), tt.want)
	}
}

func TestCompileSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	for written, want := range map[string]string{
		`{}`:                         `needs "css", "label" or "json"`,
		`{"css":"h1["}`:              "is not a selector",
		`{"css":"h1","as":"number"}`: `as: is "number", and must be "url" or "date"`,
		`{"css":"h1","split":","}`:   "the field is not a list",
	} {
		_, _, err := compile(t, written, text)
		testkit.Fails(t, err, want)
	}
}

func TestAProposalReadsAnotherPage(t *testing.T) {
	t.Parallel()
	slot := rule.Slots(shape.Of(json.RawMessage(number)))[0]
	proposer := rule.NewProposer(product("Lamp", "12.50"))
	other, read := product("Desk", "80.00"), map[string]any{}
	for _, r := range proposer.Propose(slot, json.Number("12.5")) {
		if r.Label == "" && r.Piece == 0 {
			read[r.CSS] = r.Read(other, slot.Shape).Value
		}
	}
	testkit.Equal[any](t, fmt.Sprint("the price by its class, of ", read), read["p.price"], json.Number("80"))
	testkit.Equal(t, "rules for a value that is not shown", len(proposer.Propose(slot, json.Number("777"))), 0)
}
