package e2e

import (
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

const module = "github.com/trawlfleet/trawl/"

// layers lists the folders from the top down, as docs/architecture.md does. "." is the root package.
var layers = [][]string{
	{"cmd"},
	{".", "internal/frontend"},
	{"internal/fleet"},
	{"internal/output"},
	{"internal/agent"},
	{"internal/extract"},
	{"internal/crawl"},
	{"internal/credentials"},
	{"internal/browser", "pkg/browserfleet"},
	{"internal/store"},
	{"internal/page"},
	{"pkg/guard", "pkg/ratelimit", "pkg/llm"},
	{"internal/job", "pkg/tasks"},
}

// owners names the one folder that may import each large dependency.
var owners = map[string]string{
	"github.com/nats-io/nats.go":        "internal/store",
	"github.com/nats-io/nats-server":    "internal/fleet/embedded",
	"github.com/prometheus/":            "internal/fleet/telemetry",
	"cel.dev/":                          "internal/job/condition",
	"github.com/gocolly/colly":          "internal/crawl/fetch",
	"github.com/nlnwa/gowarc":           "internal/output/warc",
	"github.com/go-rod/":                "pkg/browserfleet",
	"github.com/sashabaranov/go-openai": "pkg/llm",
	"github.com/jackc/":                 "internal/output/dbtable",
	"modernc.org/":                      "internal/output/dbtable",
	"github.com/minio/":                 "internal/output/bucket",
	"github.com/parquet-go/":            "internal/output/export",
	"github.com/modelcontextprotocol/":  "internal/frontend/mcpserver",
}

// dirOf returns the directory of one of this module's packages.
func dirOf(pkg string) (dir string, isOurs bool) {
	dir, isOurs = strings.CutPrefix(pkg+"/", module)
	return path.Clean(dir), isOurs
}

func isIn(dir, folder string) bool { return dir == folder || strings.HasPrefix(dir, folder+"/") }

func layerOf(dir string) int {
	return slices.IndexFunc(layers, func(layer []string) bool {
		return slices.ContainsFunc(layer, func(folder string) bool { return isIn(dir, folder) })
	})
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".", "./cmd/...")
	list.Dir = ".."
	used := map[int]bool{}
	for line := range strings.Lines(string(testkit.Must(list.Output()))) {
		pkg, imports, _ := strings.Cut(line, " ")
		dir, isOurs := dirOf(pkg)
		if !isOurs {
			continue
		}
		used[layerOf(dir)] = true
		if layerOf(dir) < 0 {
			t.Errorf("a program imports %s, which is in no layer", dir)
		}
		for imported := range strings.FieldsSeq(imports) {
			if below, isOurs := dirOf(imported); isOurs && layerOf(below) < layerOf(dir) {
				t.Errorf("%s imports %s, which is above it", dir, below)
			}
			for dependency, owner := range owners {
				if strings.HasPrefix(imported, dependency) && !isIn(dir, owner) {
					t.Errorf("%s imports %s, which belongs to %s", dir, imported, owner)
				}
			}
		}
	}
	testkit.Equal(t, "layers in the programs", len(used), len(layers))
}

func TestTheArchitecturePageMapsEveryFolder(t *testing.T) {
	t.Parallel()
	page := readFile("../docs/architecture.md")
	for _, folder := range testkit.Must(os.ReadDir("../internal")) {
		testkit.Contains(t, page, "| `"+folder.Name()+"/` |")
	}
}
