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
	{"internal/cli", "internal/mcpserver"},
	{"internal/app", "internal/telemetry"},
	{"internal/dispatcher", "internal/mapper", "internal/agentworker", "internal/web", "internal/pilot"},
	{"internal/agent", "internal/consent", "internal/flow", "internal/extract", "internal/polite", "internal/visit", "internal/profile", "internal/library", "internal/recipe", "internal/recipe/rule", "internal/estimate"},
	{"internal/queue", "internal/fetch", "pkg/browserfleet", "internal/export", "internal/trail", "internal/urllist"},
	{"pkg/guard", "pkg/ratelimit", "pkg/llm", "internal/domains", "internal/secret", "internal/page", "internal/readable", "internal/unseen", "internal/markdown", "internal/htmltree", "internal/pdftext", "internal/evidence", "internal/evidence/dom"},
	{"pkg/tasks", "internal/weburl", "internal/robots", "internal/sitemap", "internal/relevance", "internal/textfile", "internal/stopwatch", "internal/outage", "internal/shelf", "internal/wire", "internal/lineage", "internal/reach", "internal/attachment", "internal/dataschema", "internal/evidence/shape", "internal/evidence/literal", "internal/condition", "internal/secretref", "internal/resident", "internal/viewer"},
}

// owners names the one package that may import each large dependency.
var owners = map[string]string{
	"github.com/nats-io/nats.go":        "internal/queue",
	"github.com/prometheus/":            "internal/telemetry",
	"cel.dev/":                          "internal/condition",
	"github.com/gocolly/colly":          "internal/fetch",
	"github.com/go-rod/":                "pkg/browserfleet",
	"github.com/sashabaranov/go-openai": "pkg/llm",
	"github.com/modelcontextprotocol/":  "internal/mcpserver",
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
		if ours++; layerOf(pkg) < 0 {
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
