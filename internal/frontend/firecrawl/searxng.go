package firecrawl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/guard"
)

const (
	searchTimeout  = 30 * time.Second // for one page of hits
	maxSearchPages = 10
	maxSearchBytes = 8 << 20
)

// A query is a search in one of the sources.
type query struct {
	text, source   string
	limit          int
	period, locale string
	hosts          guard.Lists
}

// searchCategories gives SearXNG's category for each source.
func searchCategories() map[string]string {
	return map[string]string{"web": "general", "news": "news", "images": "images"}
}

// A searchPage is what SearXNG answers.
type searchPage struct {
	Results []struct {
		URL       string `json:"url"`
		Title     string `json:"title"`
		Content   string `json:"content"`
		Published string `json:"publishedDate"`
		Image     string `json:"img_src"`
	} `json:"results"`
	Unresponsive []json.RawMessage `json:"unresponsive_engines"`
}

// find asks SearXNG for page after page, until it has enough hits or gets no new one.
func (s *server) find(ctx context.Context, q query) ([]*hit, error) {
	hits, seen := []*hit{}, map[string]bool{}
	for number := 1; number <= maxSearchPages && len(hits) < q.limit; number++ {
		page, err := s.askSearXNG(ctx, q, number)
		if err == nil && number == 1 && len(page.Results) == 0 && len(page.Unresponsive) > 0 {
			err = fmt.Errorf("its engines do not answer: %.300s", page.Unresponsive)
		}
		if err != nil {
			return nil, cmp.Or[error](context.Cause(ctx), failf(http.StatusServiceUnavailable, "no_search", "SearXNG has failed: %v", err))
		}
		seenBefore := len(seen)
		hits = q.collect(hits, page, seen)
		if len(seen) == seenBefore {
			break
		}
	}
	return hits, nil
}

// collect adds to hits those of a page that are wanted and have not been seen.
func (q query) collect(hits []*hit, page *searchPage, seen map[string]bool) []*hit {
	for _, r := range page.Results {
		h := &hit{URL: r.URL, Title: r.Title, Position: len(hits) + 1}
		switch q.source {
		case "web":
			h.Description = r.Content
		case "news":
			h.Snippet, h.Date, h.ImageURL = r.Content, r.Published, r.Image
		default:
			h.ImageURL = r.Image
		}
		isNew := !seen[h.URL+" "+h.ImageURL]
		seen[h.URL+" "+h.ImageURL] = true
		// Not every engine heeds the operator site:.
		if u, err := weburl.Parse(r.URL); err == nil && isNew && q.hosts.Admits(u.Hostname()) && len(hits) < q.limit {
			hits = append(hits, h)
		}
	}
	return hits
}

func (q query) parameters(pageNumber int) url.Values {
	text := q.text
	if len(q.hosts.Allow) > 0 {
		text += " site:" + strings.Join(q.hosts.Allow, " OR site:")
	}
	values := url.Values{"q": {text}, "format": {"json"}, "categories": {searchCategories()[q.source]}}
	values.Set("pageno", strconv.Itoa(pageNumber))
	if q.period != "" {
		values.Set("time_range", q.period)
	}
	if q.locale != "" {
		values.Set("language", q.locale)
	}
	return values
}

// askSearXNG does without the guard, as a call of the model does, since the operator has named the server.
func (s *server) askSearXNG(ctx context.Context, q query, pageNumber int) (*searchPage, error) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	target := s.SearXNG.JoinPath("search")
	target.RawQuery = q.parameters(pageNumber).Encode()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Close = true // nothing would close an idle connection
	// A query such as "!!g words" has SearXNG redirect to another site.
	engine := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := engine.Do(req)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which may hold a password
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
	case http.StatusForbidden:
		return nil, errors.New("it answered 403; add json to search.formats in its settings.yml")
	default:
		return nil, fmt.Errorf("it answered %s", resp.Status)
	}
	var page searchPage
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxSearchBytes)).Decode(&page); err != nil {
		return nil, fmt.Errorf("its answer is not the JSON of a search: %w", err)
	}
	return &page, nil
}
