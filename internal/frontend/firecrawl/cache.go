package firecrawl

import (
	"time"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/store/lrumap"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const maxCachedPages = 10_000

// A cache remembers where the store has the latest result for a request. It holds
// no page itself, so what has expired or been deleted is never served.
type cache struct {
	results lrumap.Map[string, cached]
}

type cached struct {
	job, task string
	asked     time.Time
}

func newCache() *cache { return &cache{lrumap.New[string, cached](maxCachedPages)} }

// cacheKey identifies a job, with its headers, for one token. It is "" if the job must really
// run: for what its actions do, for a login that may have changed, or to see a change.
func cacheKey(c *call, job tasks.Job) string {
	for _, step := range job.Actions {
		if step.Do != tasks.DoWait {
			return ""
		}
	}
	if job.Profile != "" || job.Since != "" {
		return ""
	}
	job.Timeout, job.NavTimeout = 0, 0
	return c.digest(lineage.Digest(&job))
}

// get returns the result for a key if it is no older than so many milliseconds, or else nil.
func (ca *cache) get(c *call, key string, maxAge int64) (*tasks.Result, error) {
	entry, ok := ca.results.Get(key)
	if !ok || time.Since(entry.asked).Milliseconds() >= maxAge {
		return nil, nil
	}
	return c.Results.Get(c.Context(), entry.job, entry.task)
}

// put notes a result whose page was asked for at a time, unless it falls short in any way.
func (ca *cache) put(key string, r *tasks.Result, asked time.Time) {
	if key != "" && r.Error == nil && r.Partial == nil {
		ca.results.Add(key, cached{r.Job, r.Task, asked})
	}
}
