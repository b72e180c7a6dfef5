package firecrawl

import (
	"cmp"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/output/firecrawldoc"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	maxAgentURLs = 100
	// agentSearchHits is how many pages a search gives an agent that has been given none.
	agentSearchHits = 5
)

type agentRequest struct {
	common
	question
	URLs     []string  `json:"urls"`
	Location *location `json:"location"`
	Webhook  *webhook  `json:"webhook"`
	Mode     string    `json:"mode"`

	StrictConstrainToURLs bool `json:"strictConstrainToURLs"`

	MaxCredits given `json:"maxCredits"`
	Model      given `json:"model"`
	Effort     given `json:"effort"`
	ThreadID   given `json:"threadId"`
}

func (req *agentRequest) check() error {
	const noThreads = "each run of an agent stands alone"
	switch {
	case strings.TrimSpace(req.Prompt) == "":
		return badRequest("prompt: is missing; say what the agent is to find or do")
	case len(req.URLs) > maxAgentURLs:
		return badRequest("urls: has %d entries and the limit is %d", len(req.URLs), maxAgentURLs)
	}
	return cmp.Or(
		req.common.check(),
		refuseIf(bool(req.MaxCredits), "maxCredits", "it counts no credits, and an agent stops at its limits on steps and tokens"),
		refuseIf(bool(req.Model), "model", "the operator chooses it with LLM_MODEL"),
		refuseIf(bool(req.Effort), "effort", "the operator chooses it with LLM_REASONING_EFFORT"),
		refuseIf(req.StrictConstrainToURLs, "strictConstrainToURLs",
			"an agent keeps to the sites of its URLs, and /v2/extract to the pages"),
		refuseIf(bool(req.ThreadID), "threadId", noThreads),
		refuseIf(req.Mode != "" && req.Mode != "extract", "mode", noThreads),
	)
}

func (s *server) startAgent(c *call) (any, error) {
	var req agentRequest
	if err := c.decode(&req, maxBody); err != nil {
		return nil, err
	}
	if err := req.check(); err != nil {
		return nil, err
	}
	if len(req.URLs) == 0 {
		var err error
		req.URLs, err = s.findStartPages(c, req.Prompt)
		if err != nil {
			return nil, err
		}
	}
	job, err := req.job()
	if err != nil {
		return nil, err
	}
	job.Deliver = req.Webhook.destinations(s.WebhookSecret)
	return c.start(job)
}

func (s *server) findStartPages(c *call, prompt string) (urls []string, err error) {
	if s.SearXNG == nil {
		return nil, badRequest("urls: is missing, and TRAWL_SEARXNG_URL names no search engine; give a page to start from")
	}
	hits, err := s.find(c.Context(), query{text: prompt, source: "web", limit: agentSearchHits})
	if err == nil && len(hits) == 0 {
		err = badRequest("urls: is missing, and a search for the prompt has found nothing; give a page to start from")
	}
	for _, hit := range hits {
		urls = append(urls, hit.URL)
	}
	return urls, err
}

// job starts one agent at the first URL and tells it of the others, so that what it does is done once.
func (req *agentRequest) job() (_ *tasks.Job, err error) {
	job := &tasks.Job{Kind: tasks.KindAgent, URL: req.URLs[0]}
	var urls []string
	for i, raw := range req.URLs {
		u, err := weburl.ParseStart(raw)
		if err != nil {
			return nil, badRequest("urls: entry %d, %.100q: %v", i+1, raw, err)
		}
		u.User = nil // which is not for the model
		urls = append(urls, u.String())
		if i > 0 {
			job.Scope = append(job.Scope, u.Hostname())
		}
	}
	if len(urls) > 1 {
		req.Prompt += "\n\nThese pages may be of use too:\n" + strings.Join(urls[1:], "\n")
	}
	job.Prompt, job.Schema = req.Prompt, req.schema()
	job.Locale, err = req.Location.locale()
	return job, err
}

func (s *server) agentStatus(c *call) (any, error) {
	summary, err := c.job(tasks.KindAgent)
	if err != nil {
		return nil, err
	}
	o, err := s.outcomeOf(c, summary)
	if err == nil && o.Status == firecrawldoc.Canceled {
		o.Status = firecrawldoc.Failed // the clients know no other word for an agent
	}
	return o, err
}
