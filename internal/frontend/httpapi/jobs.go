package httpapi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// verdictPatience outlasts a change of dispatcher.
const verdictPatience = 15 * time.Second

type accepted struct {
	ID string `json:"id"`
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
	receipt, err := c.Jobs.Submit(ctx, &job)
	if err != nil {
		return nil, err
	}
	soon, cancel := context.WithTimeout(ctx, verdictPatience)
	defer cancel()
	id, err := c.Jobs.Accepted(soon, receipt)
	if errors.Is(err, context.DeadlineExceeded) { // it is stored, and will be taken up
		id, err = cmp.Or(job.ID, tasks.ReceiptID(receipt)), nil
	}
	if err == nil {
		c.w.Header().Set("Location", "/v1/jobs/"+id)
	}
	return accepted{id}, err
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
	jobs, err := c.Jobs.List(c.Context())
	slices.SortFunc(jobs, func(a, b *tasks.Summary) int { return b.Submitted.Compare(a.Submitted) })
	for _, job := range jobs {
		job.Sites = nil
	}
	return jobs[:min(len(jobs), limit)], err
}

func cancel(c *call) (any, error) {
	if err := c.Store.Jobs.Cancel(c.Context(), c.PathValue("id")); err != nil {
		return nil, err
	}
	return c.job()
}
