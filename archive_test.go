package trawl_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAnArchiveIsWrittenReadAgainAndShown(t *testing.T) {
	t.Parallel()
	fleet := open(t, trawl.Config{}, func(*testkit.Request) testkit.Answer { return testkit.Found("Brass lamp") })
	site := testkit.NewSite(t, testkit.Pages{"/": "<h1>Brass lamp</h1>"})
	live := testkit.Must(fleet.Start(t.Context(), trawl.Job{URL: site.URL, Archive: true}))
	defer live.Close()
	file := testkit.Must(os.Create(filepath.Join(t.TempDir(), "shop.warc.gz")))
	testkit.Check(t, live.WriteWARC(file))
	testkit.Check(t, file.Close())

	for _, from := range []string{live.ID(), file.Name()} {
		again := testkit.Must(fleet.Start(t.Context(), trawl.Job{From: from, Prompt: "The product's name"}))
		var proof strings.Builder
		for result, err := range again.Results() {
			testkit.Check(t, err)
			testkit.Check(t, again.WriteProof(&proof, result))
		}
		testkit.Contains(t, proof.String(), ">Brass lamp</mark>")
		testkit.Equal(t, "the code for a job with no archive of its own", codeOf(again.WriteWARC(&proof)), tasks.CodeNotArchived)
		again.Close()
	}
	testkit.Equal(t, "requests for the page", site.Counts(), map[string]int{"/": 1})
}
