package httpapi

import (
	"context"
	"fmt"
	"net/http"

	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/estimate"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// waitingRoutes are those that run a job while their caller waits. Hanging up cancels it.
func (s *server) waitingRoutes() []route {
	const maxBody = 1 << 20
	return []route{{
		method: http.MethodPost, path: "/v1/scrape", name: "scrape", handle: s.scrape, needs: apitoken.Submit, alsoNeeds: apitoken.Read,
		about: "Read one page, and answer with its result. A page that has failed is a result too, with its status and error.",
		takes: tasks.Job{}, maxBody: maxBody, status: http.StatusOK, gives: tasks.Result{}, streams: true,
	}, {
		method: http.MethodPost, path: "/v1/estimate", name: "estimateJob", handle: s.estimate,
		needs: apitoken.Submit, alsoNeeds: apitoken.Read,
		about: "Sample a job, and say what all of it would take.",
		takes: tasks.Job{}, maxBody: maxBody, status: http.StatusOK, gives: estimate.Estimate{}, streams: true,
	}}
}

func (s *server) scrape(c *call) (any, error) {
	job, resolved, err := c.readJob(tasks.KindScrape)
	switch {
	case err != nil:
		return nil, err
	case resolved.Kind != tasks.KindScrape:
		return nil, tasks.Invalidf("kind", "must be scrape here; submit another kind to /v1/jobs")
	case len(resolved.URLs) != 1 || resolved.HasRows():
		return nil, tasks.Invalidf("urls", "must be one URL here; submit several to /v1/jobs")
	}
	answer, err := s.cfg.Runner.Run(c.Context(), c.Store, *job)
	if err != nil {
		return nil, err
	}
	c.w.Header().Set("Content-Location", "/v1/jobs/"+answer.Summary.Job)
	if len(answer.Results) == 0 {
		return nil, stoppedEarly(answer.Summary)
	}
	return answer.Results[len(answer.Results)-1], nil
}

// stoppedEarly returns why a job has ended without a result.
func stoppedEarly(summary *tasks.Summary) error {
	if summary.Error != nil && summary.Status == tasks.StatusInvalid {
		return summary.Error
	}
	message := fmt.Sprintf("the job %s has ended as %s before its page was read", summary.Job, summary.Status)
	return &failure{http.StatusConflict, tasks.CodeCanceled, message}
}

func (s *server) estimate(c *call) (any, error) {
	_, job, err := c.readJob("")
	if err != nil {
		return nil, err
	}
	rules, err := c.Rules(c.Context())
	if err != nil {
		return nil, err
	}
	job.ID = client.NewID("estimate")
	return estimate.Job(c.Context(), estimate.Config{
		Recipes: c.Recipes, Concurrency: s.cfg.Concurrency,
		Rate: func(domain string) float64 { return rules.Limit(domain, s.cfg.Rate).Rate },
		Run: func(ctx context.Context, small *tasks.Job, each func(*tasks.Result)) (*tasks.Summary, error) {
			unnamed := *small
			unnamed.ID = "" // so that it may expire early
			answer, err := s.cfg.Runner.Run(ctx, c.Store, unnamed)
			if err != nil {
				return nil, err
			}
			for _, result := range answer.Results {
				each(result)
			}
			return answer.Summary, nil
		},
	}, job)
}
