package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// rerunRoutes are those that go by a job as it was submitted.
func rerunRoutes() []route {
	return []route{{
		method: http.MethodGet, path: jobPath + "/job", name: "getSubmittedJob", handle: getSubmitted,
		about: "Get a job as it was submitted, with *** for its credentials.", status: http.StatusOK, gives: tasks.Job{},
	}, {
		method: http.MethodPost, path: jobPath + "/retry", name: "retryJob", handle: retry, needs: apitoken.Submit,
		about: "Run again what failed or never started in a job, as a new job. The status is 409 if there is nothing.",
		takes: changes{}, isBodyOptional: true, maxBody: smallBody, status: http.StatusAccepted, gives: accepted{},
	}, {
		method: http.MethodPost, path: jobPath + "/again", name: "runJobAgain", handle: runAgain, needs: apitoken.Submit,
		about: "Run all of a job again, as a new job.",
		takes: changes{}, isBodyOptional: true, maxBody: smallBody, status: http.StatusAccepted, gives: accepted{},
	}}
}

// changes has the fields of a job that differ in the new one.
type changes map[string]json.RawMessage

// changeable lists the fields that a caller may change.
// None can send the job's credentials, which the caller cannot read, to another place.
func changeable() []string {
	return []string{
		"id", "limit", "rate", "render", "model", "max_steps", "budget_tokens", "budget_usd", "max_tokens",
		"timeout", "nav_timeout", "ask_timeout", "site_patience",
	}
}

// change applies the body, if there is one, to a job, and returns the job resolved.
func (c *call) change(job *tasks.Job) (*tasks.Job, error) {
	data, err := c.body()
	if err != nil {
		return nil, err
	}
	var given changes
	if len(bytes.TrimSpace(data)) > 0 && json.Unmarshal(data, &given) != nil {
		return nil, badRequest(`the body must be empty, or have the fields to change, like {"timeout":"5m"}`)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(changeable(), name) {
			return nil, badRequest("%.40q cannot be changed here, but only %s; submit a new job", name, strings.Join(changeable(), ", "))
		}
		if err := job.Set(name, given[name]); err != nil {
			return nil, err
		}
	}
	return job.Resolve()
}

func getSubmitted(c *call) (any, error) {
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	if summary.Kind == "" {
		return nil, notFound("the job %s never ran, and only its summary is kept", summary.Job)
	}
	job, err := client.Submitted(c.Context(), c.Store, summary.Job)
	return secret.WithoutCredentials(job), err
}

func retry(c *call) (any, error) {
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	job, err := client.RetryOf(c.Context(), c.Store, summary, c.hasJob)
	if err != nil {
		return nil, err
	}
	resolved, err := c.change(&job)
	if err != nil {
		return nil, err
	}
	plan, err := client.PlanRetry(c.Context(), c.Store, resolved, summary)
	if err != nil {
		return nil, err
	}
	if plan.IsEmpty() {
		message := fmt.Sprintf("the job %s has nothing to retry", summary.Job)
		if len(plan.Unsafe) > 0 {
			message += ", but for tasks that may have acted; check the site, and submit those as a new job if that is safe"
		}
		return nil, &failure{http.StatusConflict, "nothing_to_retry", message}
	}
	job.ID = cmp.Or(job.ID, client.NewID(job.Kind))
	return c.start(&job)
}

func runAgain(c *call) (any, error) {
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	job, err := client.Submitted(c.Context(), c.Store, summary.Job)
	if err != nil {
		return nil, err
	}
	job.RetryOf = ""
	if _, err := c.change(&job); err != nil {
		return nil, err
	}
	job.ID = cmp.Or(job.ID, client.NewID(job.Kind))
	return c.start(&job)
}

// hasJob takes a failure for expiry.
func (c *call) hasJob(id string) bool {
	record, _ := c.Jobs.Record(c.Context(), id)
	return record != nil
}
