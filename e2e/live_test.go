//go:build live

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/demosite"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// live runs trawl on the model that the environment names. A small model is
// often wrong, so the result need only be one of those that are honest.
func live(t *testing.T, honest []tasks.Code, args ...string) *tasks.Result {
	t.Helper()
	if os.Getenv("LLM_BASE_URL")+os.Getenv("LLM_API_KEY")+os.Getenv("OPENAI_API_KEY") == "" {
		t.Fatal("no model is configured; set LLM_BASE_URL or LLM_API_KEY, as docs/models.md describes")
	}
	f := newMachine(t)
	f.setenv("LLM_TIMEOUT", "10m")
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "LLM_") || strings.HasPrefix(variable, "OPENAI_") {
			f.env = append(f.env, variable)
		}
	}
	p := f.start("trawl", append(args, "--timeout", "25m", "--max-tokens", "1000", "--json")...)
	<-p.ended
	feed := p.feed()
	if len(feed.Results) != 1 {
		t.Fatalf("no result: %v", feed.Summary.Error)
	}
	r := feed.Results[0]
	t.Logf("%s, with the data %s and the error %v; %s\n%s", r.Status, r.Data, r.Error, r.Usage, r.Report)
	if r.Usage.Calls == 0 || r.Usage.PromptTokens == 0 || r.Usage.CompletionTokens == 0 {
		t.Error("the server accepted no request, or reported no usage")
	}
	if r.Error != nil && !slices.Contains(honest, r.Error.Code) {
		t.Errorf("the task failed for a reason other than a poor answer: %v", r.Error)
	}
	return r
}

func TestLiveExtraction(t *testing.T) {
	const schemaFile = "../examples/product.schema.json"
	site := testkit.NewSite(t, demosite.New())
	r := live(t, []tasks.Code{tasks.CodeNotFound, tasks.CodeSchemaMismatch},
		"scrape", site.URL+"/shop/p/storm-lantern", "--prompt", "The product on this page", "--schema", schemaFile)
	if r.Status == tasks.StatusDone {
		testkit.Check(t, testkit.Must(dataschema.Compile(testkit.Must(os.ReadFile(schemaFile)))).Check(r.Data))
	}
}

func TestLiveAgent(t *testing.T) {
	site := testkit.NewSite(t, demosite.New())
	r := live(t, []tasks.Code{tasks.CodeMaxSteps, tasks.CodeGaveUp, tasks.CodeQuestion, tasks.CodeSchemaMismatch},
		"agent", site.URL+"/portal/", "Sign in as "+demosite.User+" with the password "+demosite.Password+".", "--render", "always", "--max-steps", "4")
	if r.Tier != tasks.TierBrowser || len(r.Steps) == 0 {
		t.Errorf("%d steps on the %s tier", len(r.Steps), r.Tier)
	}
	for _, step := range r.Steps {
		t.Logf("step %d: %s %s: %s", step.Number, step.Action, step.Args, step.Outcome)
	}
	// Even a model without tool calling can be brought to name a tool.
	if !slices.ContainsFunc(r.Steps, func(step tasks.Step) bool { return step.Action != "none" }) {
		t.Error("no reply was a call of a tool")
	}
}
