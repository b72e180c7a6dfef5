package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAnotherModuleUsesTheLibrary(t *testing.T) {
	t.Parallel()
	dir, root := t.TempDir(), testkit.Must(filepath.Abs(".."))
	source := func(name string) string { return string(testkit.Must(os.ReadFile(filepath.Join(root, name)))) }
	ours := strings.TrimSuffix(module, "/")
	for name, content := range map[string]string{
		"main.go": source("examples/library/main.go"), "go.sum": source("go.sum"),
		"go.mod": strings.Replace(source("go.mod"), ours, "example.com/app", 1) + fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", ours, root),
	} {
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-C", dir, "-o", "app").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	shop, model := testkit.NewSite(t, chandlery()), testkit.NewModel(t, testkit.ReadProduct)
	embedded, remote := newMachine(t), newFleet(t)
	embedded.setenv("TRAWL_ALLOW_PRIVATE", "127.0.0.1")
	embedded.setenv("LLM_BASE_URL", model.URL)
	remote.role("dispatcher")
	remote.role("mapper")
	remote.role("agent-worker", "--llm-base-url", model.URL)
	for _, f := range []*fleet{embedded, remote} {
		out := f.start(filepath.Join(dir, "app"), shop.URL).exits(0).stdout.String()
		testkit.Equal(t, "products", strings.Count(out, "\n"), 48)
		testkit.Contains(t, out, `"Teak sextant" costs 220.50, and the page says "$220.50"`)
	}
	testkit.Contains(t, remote.start("trawl", "jobs").exits(0).stdout.String(), "crawl")
}
