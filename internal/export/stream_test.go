package export_test

import (
	"os"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/export"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAnAbandonedStreamHasNoEndingAndLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	for format, ending := range map[string]string{"json": "\n]", "csv": "url,"} {
		var out strings.Builder
		stream := testkit.Must(export.NewStream(&out, format, export.Options{}))
		testkit.Check(t, stream.Write(&tasks.Result{URL: "https://a.example/"}))
		stream.Abandon()
		testkit.Lacks(t, out.String(), ending)
	}
	testkit.Equal(t, "temporary files", len(testkit.Must(os.ReadDir(dir))), 0)
}
