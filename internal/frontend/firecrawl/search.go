package firecrawl

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/output/firecrawldoc"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	defaultSearchLimit = 5
	maxSearchLimit     = 100
)

type searchRequest struct {
	common
	Query          string   `json:"query"`
	Limit          *int     `json:"limit"`
	Sources        []source `json:"sources"`
	IncludeDomains []string `json:"includeDomains"`
	ExcludeDomains []string `json:"excludeDomains"`
	TBS            string   `json:"tbs"`
	Country        string   `json:"country"`
	Timeout        int      `json:"timeout"`

	ScrapeOptions     *scrapeOptions `json:"scrapeOptions"`
	IgnoreInvalidURLs bool           `json:"ignoreInvalidURLs"` // a hit whose URL cannot be read is always left out

	Categories given `json:"categories"`
	Location   given `json:"location"`
}

type source struct {
	Type string `json:"type"`
}

// UnmarshalJSON takes a bare type too.
func (s *source) UnmarshalJSON(data []byte) error {
	type plain source
	return decodeShorthand(data, &s.Type, (*plain)(s), "sources.")
}

// A hit is one result of a search. It is a document too if its page has been read.
type hit struct {
	URL         string `json:"url"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	Snippet     string `json:"snippet,omitempty"`
	Date        string `json:"date,omitempty"`
	ImageURL    string `json:"imageUrl,omitempty"`
	Position    int    `json:"position"`
	*firecrawldoc.Document
}

func (req *searchRequest) query() (q query, err error) {
	q = query{text: strings.TrimSpace(req.Query), limit: *cmp.Or(req.Limit, new(defaultSearchLimit))}
	switch {
	case q.text == "":
		return q, badRequest("query: is missing; say what to search for")
	case q.limit < 1 || q.limit > maxSearchLimit:
		return q, badRequest("limit: must be from 1 to %d, not %d", maxSearchLimit, q.limit)
	}
	q.period = map[string]string{"qdr:d": "day", "qdr:w": "week", "qdr:m": "month", "qdr:y": "year"}[req.TBS]
	var includeErr, excludeErr error
	q.hosts.Allow, includeErr = hostsOf("includeDomains", req.IncludeDomains)
	q.hosts.Block, excludeErr = hostsOf("excludeDomains", req.ExcludeDomains)
	q.locale, err = (&location{Country: req.Country}).locale()
	isUnknown := func(s source) bool { return searchCategories()[s.Type] == "" }
	return q, cmp.Or(err, includeErr, excludeErr, req.check(), checkTimeout(req.Timeout),
		refuseIf(slices.ContainsFunc(req.Sources, isUnknown), "sources", "it has web, news and images"),
		refuseIf(req.TBS != "" && q.period == "", "tbs", "SearXNG has qdr:d, qdr:w, qdr:m and qdr:y"),
		refuseIf(bool(req.Categories), "categories", "use includeDomains, or words in the query"),
		refuseIf(bool(req.Location), "location", "use country"),
	)
}

func hostsOf(option string, entries []string) (hosts []string, err error) {
	for _, entry := range entries {
		host, err := weburl.Host(entry)
		if err != nil {
			return nil, badRequest("%s: %v", option, err)
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

func (s *server) search(c *call) (any, error) {
	var req searchRequest
	if err := c.decode(&req, maxBody); err != nil {
		return nil, err
	}
	q, err := req.query()
	job := tasks.Job{Kind: tasks.KindScrape}
	if err == nil && req.ScrapeOptions != nil {
		err = req.ScrapeOptions.applyTo(&job)
	}
	err = cmp.Or(err,
		refuseIf(job.Since != "", changeTracking, "scrape each page by itself"),
		refuseIf(job.CarriesLogin(), "scrapeOptions.headers", "a search must not choose the sites that get your login"),
	)
	if err != nil {
		return nil, err
	}
	if s.SearXNG == nil {
		return nil, failf(http.StatusNotImplemented, "no_search", "search needs a SearXNG, and TRAWL_SEARXNG_URL names none")
	}
	defer c.waitAtMost(req.Timeout)()

	if len(req.Sources) == 0 {
		req.Sources = []source{{"web"}}
	}
	found := map[string][]*hit{}
	for _, from := range req.Sources {
		if found[from.Type] != nil {
			continue
		}
		q.source = from.Type
		found[from.Type], err = s.find(c.Context(), q)
		if err != nil {
			return nil, err
		}
	}
	if req.ScrapeOptions != nil {
		err = s.scrapeHits(c, job, slices.Concat(found["web"], found["news"]))
	}
	return success{true, found}, err
}

// scrapeHits gives each hit its page, or in its metadata the reason that it has none.
func (s *server) scrapeHits(c *call, job tasks.Job, hits []*hit) error {
	if len(hits) == 0 {
		return nil
	}
	for _, h := range hits {
		job.URLs = append(job.URLs, h.URL)
	}
	forbidWaiting(&job)
	answer, err := s.run(c, job, 0)
	if err != nil {
		return err
	}
	if answer.Summary.Error != nil {
		return answer.Summary.Error
	}
	documents := map[string]*firecrawldoc.Document{}
	for _, r := range answer.Results {
		doc, err := c.document(r)
		if err != nil {
			return err
		}
		if !firecrawldoc.IsDocument(r) {
			doc.Metadata["error"] = r.Error.Message
		}
		documents[pageKey(r.URL)] = doc
	}
	for _, h := range hits {
		h.Document = documents[pageKey(h.URL)]
	}
	return nil
}

// pageKey is the same for the URLs of which a job makes one task.
func pageKey(raw string) string {
	u, err := weburl.ParseStart(raw)
	if err != nil {
		return raw
	}
	return weburl.Key(u, false)
}
