package tasks_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAJobThatConvertsFilesCanNeitherFetchNorNameAPath(t *testing.T) {
	t.Parallel()
	entry := func(url, more string) string {
		return fmt.Sprintf(`{"url":%q,"sha256":%q%s}`, url, strings.Repeat("0", 64), more)
	}
	inputs := `"inputs":[` + entry("file:///a.pdf", "")
	for fields, want := range map[string]string{
		inputs + `],"kind":"crawl"`:                              "kind: must be scrape",
		inputs + `],"prompt":"Click"`:                            "kind: must be scrape",
		inputs + `],"url":"https://example.com"`:                 "url: has no effect on files",
		inputs + `],"render":"always"`:                           "render: has no effect on files",
		inputs + `],"download":["**"]`:                           "download: has no effect on files",
		inputs + "," + entry("https://example.com/", "") + "]":   "entry 2 needs a url",
		inputs + "," + entry("file:///a/../b", "") + "]":         "entry 2 needs a url",
		inputs + "," + entry("file:///b", `,"path":"/b"`) + "]":  "entry 2 has not been sent",
		inputs + "," + entry("file:///b", `,"object":"b"`) + "]": "entry 2 has not been sent",
	} {
		job := testkit.Must(tasks.ParseJob([]byte("{" + fields + "}")))
		_, err := job.Resolve()
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}
