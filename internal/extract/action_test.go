package extract_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/llm"
)

func TestANeedForActionInOnePartOutweighsTheOthers(t *testing.T) {
	t.Parallel()
	html := strings.Repeat("<p>An open order, one of many.", 5000) + "<p>Canceled"
	p := testkit.Must(page.Parse(page.Rendered("https://shop.example/", 200, html)))
	complete := func(_ context.Context, req llm.Request) (*llm.Reply, error) {
		needsAction := !strings.Contains(req.Messages[1].Text, "Canceled")
		return &llm.Reply{Text: fmt.Sprintf(`{"needs_action":%t,"found":true,"data":"Canceled"}`, needsAction)}, nil
	}
	q := extract.Question{Prompt: "Peru tilaus", Schema: testkit.Must(dataschema.Compile(nil)), MayAct: true}
	testkit.Equal(t, "data", string(testkit.Must(extract.Read(t.Context(), complete, p, q)).Data), "")
}
