package httpapi

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/frontend/apicall"
	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

type accepted struct {
	ID string `json:"id"`
	// Schedule is set if the job has one.
	Schedule *tasks.Schedule `json:"schedule,omitempty"`
}

// readJob returns the job in the body, as it is written and as it would run.
func (c *call) readJob(defaultKind tasks.Kind) (written, resolved *tasks.Job, err error) {
	data, err := c.body()
	if err != nil {
		return nil, nil, err
	}
	job, err := tasks.ParseJob(textfile.TidyJSON(textfile.FromUTF16(data)))
	if err != nil {
		return nil, nil, err
	}
	job.Kind = cmp.Or(job.Kind, defaultKind)
	resolved, err = job.Resolve() // as the dispatcher will, so that a mistake leaves nothing in the store
	return &job, resolved, err
}

func (s *server) submit(c *call) (any, error) {
	job, _, err := c.readJob("")
	if err != nil {
		return nil, err
	}
	if len(job.Deliver) > 0 { // with from or since, what it sends is another job's
		if err := s.authorize(c, apitoken.Read); err != nil {
			return nil, err
		}
	}
	return c.start(job)
}

func (c *call) start(job *tasks.Job) (any, error) {
	admission, err := apicall.Submit(c.Context(), c.Store, job)
	if err != nil {
		return nil, err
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
	limit, badLimit := c.number("limit", 100, 10_000)
	offset, badOffset := c.number("offset", 0, math.MaxInt32)
	query := c.URL.Query()
	filter := store.JobFilter{
		Text: strings.TrimSpace(query.Get("q")), URL: strings.TrimSpace(query.Get("url")), Name: query.Get("name"),
		Kind: tasks.Kind(query.Get("kind")), Status: tasks.Status(query.Get("status")), Offset: offset, Limit: limit,
	}
	if err := cmp.Or(badLimit, badOffset); err != nil {
		return nil, err
	}
	if err := filter.Check(); err != nil {
		return nil, badRequest("%v", err)
	}
	jobs, total, err := c.Jobs.Search(c.Context(), filter)
	c.w.Header().Set("Trawl-Total", strconv.Itoa(total))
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
	err := c.Jobs.Cancel(c.Context(), c.PathValue("id"))
	if errors.Is(err, store.ErrNoJob) {
		return c.Jobs.Withdraw(c.Context(), c.PathValue("id"))
	}
	if err != nil {
		return nil, err
	}
	return c.job()
}

func erase(c *call) (any, error) {
	err := c.Expiry.Erase(c.Context(), c.PathValue("id"))
	if errors.Is(err, store.ErrInUse) {
		return nil, &failure{http.StatusConflict, "in_use", err.Error()}
	}
	return receipt{true}, err
}
