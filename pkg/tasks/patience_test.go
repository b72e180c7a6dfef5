package tasks_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestSitePatience(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]time.Duration{
		`{"url":"a.example"}`:                       15 * time.Minute,
		`{"url":"a.example","site_patience":"0s"}`:  0,
		`{"url":"a.example","site_patience":"90s"}`: 90 * time.Second,
	} {
		job := testkit.Must(tasks.ParseJob([]byte(text)))
		resolved := testkit.Must(job.Resolve())
		testkit.Equal(t, text, resolved.PatienceWithSites(), want)

		// A stored job is known by its JSON, which must not gain a field that it was not given.
		stored := string(testkit.Must(json.Marshal(resolved)))
		testkit.Equal(t, "whether the field is stored", strings.Contains(stored, "site_patience"), strings.Contains(text, "site_patience"))
	}

	tooLong := tasks.Job{URL: "a.example", SitePatience: new(tasks.Duration(25 * time.Hour))}
	_, err := tooLong.Resolve()
	testkit.Equal(t, "the field at fault", tasks.AsError(err).Field, "site_patience")
}
