package export_test

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAStreamThatIsNotClosedHasNoEnding(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	stream := testkit.Must(export.NewStream(&out, "json", export.Options{}))
	testkit.Check(t, stream.Write(&tasks.Result{URL: "https://a.example/"}))
	testkit.Contains(t, out.String(), "https://a.example/")
	testkit.Lacks(t, out.String(), "\n]")
}
