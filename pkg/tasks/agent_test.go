package tasks_test

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAnAgentsFieldsAreChecked(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string]string{
		`"inputs":["/etc/passwd"]`:                        "a worker reads no path",
		`"inputs":[{"name":"a","object":"out/job/task"}]`: "has not been sent",
		`"verify":{"txt":"Thanks"}`:                       `no check "txt"`,
		`"verify":{}`:                                     "checks nothing",
		`"verify":{"selector":"p["}`:                      "is not CSS",
		`"verify":{"files":1},"render":"never"`:           "need a browser",
		`"vision":"often"`:                                "vision",
		`"vision":"always","kind":"scrape"`:               "only to an agent",
		`"template":{"prompt":"x"}`:                       "unknown field",
	} {
		job, err := tasks.ParseJob([]byte(`{"url":"a.example","prompt":"Go",` + fields + `}`))
		if err == nil {
			_, err = job.Resolve()
		}
		testkit.Fails(t, err, want)
	}
}
