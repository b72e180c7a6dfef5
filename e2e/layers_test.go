package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

const module = "github.com/trawlfleet/trawl/"

// layers lists the packages from the top down, as docs/architecture.md does.
var layers = [][]string{
	{"cmd/trawl", "cmd/dispatcher", "cmd/mapper", "cmd/agent-worker"},
	{"internal/frontend/cli", "internal/frontend/mcpserver"},
	{"internal/fleet/app", "internal/fleet/telemetry"},
	{"internal/fleet/dispatcher", "internal/fleet/mapper", "internal/fleet/agentworker", "internal/frontend/httpapi", "internal/frontend/browsercmd"},
	{"internal/agent", "internal/agent/approval", "internal/agent/flow", "internal/extract", "internal/crawl/polite", "internal/fleet/pipeline", "internal/credentials/profile", "internal/extract/recipestore", "internal/extract/recipe", "internal/extract/recipe/rule", "internal/fleet/estimate"},
	{"internal/store", "internal/crawl/fetch", "pkg/browserfleet", "internal/output/export", "internal/output/trail", "internal/job/urllist"},
	{"pkg/guard", "pkg/ratelimit", "pkg/llm", "internal/store/domainrules", "internal/credentials/secret", "internal/page", "internal/page/maincontent", "internal/page/hiddentext", "internal/page/markdown", "internal/page/htmltree", "internal/page/pdftext", "internal/extract/evidence", "internal/extract/dom"},
	{"pkg/tasks", "internal/job/weburl", "internal/crawl/robots", "internal/crawl/sitemap", "internal/crawl/relevance", "internal/job/textfile", "internal/job/stopwatch", "internal/store/outage", "internal/store/docstore", "internal/frontend/apischema", "internal/job/lineage", "internal/job/urlscope", "internal/job/attachment", "internal/job/dataschema", "internal/job/shape", "internal/job/literal", "internal/job/condition", "internal/job/secretref", "internal/browser/memory", "internal/browser/takeover"},
}

// owners names the one package that may import each large dependency.
var owners = map[string]string{
	"github.com/nats-io/nats.go":        "internal/store",
	"github.com/prometheus/":            "internal/fleet/telemetry",
	"cel.dev/":                          "internal/job/condition",
	"github.com/gocolly/colly":          "internal/crawl/fetch",
	"github.com/go-rod/":                "pkg/browserfleet",
	"github.com/sashabaranov/go-openai": "pkg/llm",
	"github.com/modelcontextprotocol/":  "internal/frontend/mcpserver",
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	layerOf := func(pkg string) int {
		return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, strings.TrimPrefix(pkg, module)) })
	}
	listing := testkit.Must(exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"cmd/...").Output())
	ours := 0
	for line := range strings.Lines(string(listing)) {
		pkg, imports, _ := strings.Cut(line, " ")
		if !strings.HasPrefix(pkg, module) {
			continue
		}
		ours++
		if layerOf(pkg) < 0 {
			t.Errorf("a program imports %s, which is in no layer", pkg)
		}
		for imported := range strings.FieldsSeq(imports) {
			if strings.HasPrefix(imported, module) && layerOf(imported) < layerOf(pkg) {
				t.Errorf("%s imports %s, which is above it", pkg, imported)
			}
			for dependency, owner := range owners {
				if strings.HasPrefix(imported, dependency) && pkg != module+owner {
					t.Errorf("%s imports %s, which belongs to %s", pkg, imported, owner)
				}
			}
		}
	}
	testkit.Equal(t, "packages in the programs", ours, len(slices.Concat(layers...)))
}
