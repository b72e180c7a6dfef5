package dataschema_test

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestCheckSaysWhere(t *testing.T) {
	t.Parallel()
	schema := testkit.Must(dataschema.Compile([]byte(`{"type":"object","properties":{"price":{"type":"number"}},"required":["name"]}`)))
	testkit.Check(t, schema.Check([]byte(`{"name":"x","price":12345678901234567890}`)))
	testkit.Fails(t, schema.Check([]byte(`{"price":"9"}`)), "/price", "want number", "missing property 'name'")

	text := testkit.Must(dataschema.Compile(nil))
	testkit.Fails(t, text.Check([]byte(`7`)), "want string")
	testkit.Fails(t, text.Check([]byte(`"`+strings.Repeat("x", dataschema.MaxDataBytes)+`"`)), "the limit is")
}
