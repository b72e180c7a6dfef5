package httpapi

import (
	"context"
	"net/url"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// admissionTimeout outlasts a change of dispatcher.
const admissionTimeout = 15 * time.Second

type accepted struct {
	ID string `json:"id"`
	// Schedule is set if the job has one.
	Schedule *tasks.Schedule `json:"schedule,omitempty"`
}

func submit(c *call) (any, error) {
	data, err := c.body()
	if err != nil {
		return nil, err
	}
	job, err := tasks.ParseJob(textfile.TidyJSON(textfile.FromUTF16(data)))
	if err == nil {
		_, err = job.Resolve() // as the dispatcher will, so that a mistake leaves nothing in the store
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(c.Context(), answerTimeout)
	defer cancel()
	admission, err := client.Submit(ctx, c.Store, &job, client.Delay{After: admissionTimeout, KeepWaiting: func() bool { return false }})
	if err != nil {
		return nil, err
	}
	if admission.Refusal != nil {
		return nil, admission.Refusal.Error
	}
	if admission.Scheduled != nil {
		c.w.Header().Set("Location", "/v1/schedules/"+url.PathEscape(job.Name))
		return accepted{ID: admission.ID, Schedule: admission.Scheduled.Schedule}, nil
	}
	c.w.Header().Set("Location", "/v1/jobs/"+admission.ID)
	return accepted{ID: admission.ID}, nil
}

func sendInput(c *call) (any, error) {
	name := c.URL.Query().Get("name")
	if name == "" {
		return nil, badRequest("give the file's name, as in /v1/inputs?name=contract.pdf")
	}
	data, err := c.body()
	if err != nil {
		return nil, err
	}
	file := attachment.Describe(name, data)
	return file, c.Files.SendInput(c.Context(), file, data)
}

func listJobs(c *call) (any, error) {
	limit, err := c.number("limit", 100, 10_000)
	if err != nil {
		return nil, err
	}
	jobs, _, err := c.Jobs.Search(c.Context(), store.JobFilter{Limit: limit})
	return jobs, err
}

func getJob(c *call) (any, error) {
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	return summary, c.Deliveries.Report(c.Context(), summary)
}

func cancel(c *call) (any, error) {
	if err := c.Jobs.Cancel(c.Context(), c.PathValue("id")); err != nil {
		return nil, err
	}
	return c.job()
}
