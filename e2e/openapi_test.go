//go:build openapi

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAGeneratedPythonClientRunsAJob(t *testing.T) {
	t.Parallel()
	f, site, dir := newMachine(t), testkit.NewSite(t, chandlery()), t.TempDir()
	f.setenv("TRAWL_API_TOKEN", "sesame")
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, testkit.ReadProduct).URL)
	f.setenv("PATH", os.Getenv("PATH"))
	f.setenv("PYTHONPATH", dir)
	server := f.serve()
	_, document := get(t, server+"/v1/openapi.json")
	path := filepath.Join(dir, "trawl.json")
	testkit.Check(t, os.WriteFile(path, []byte(document), 0o600))
	f.start("sh", "-c", `openapi-python-client generate --path "$0" --meta none --output-path "$1"`, path, filepath.Join(dir, "trawl_client")).exits(0)
	printed := f.start("sh", "-c", `python testdata/generated_client.py "$0" sesame "$1"`, server, site.URL).exits(0).stdout.String()
	testkit.Equal(t, "what the client has read", printed, `scrape done 179.5 $179.50
crawl done True 3 3
failure invalid_job url
`)
}
