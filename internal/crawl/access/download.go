package access

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/url"
	"path"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Download fetches a file of at most limit bytes that the task's page refers to. The guard, robots.txt and
// the rate bind it, and the job's scope does not, since a site keeps its files on other hosts.
func (c *Client) Download(ctx context.Context, target string, limit int) (name string, data []byte, err error) {
	ticket := *c.ticket
	ticket.Depth, ticket.Tries = 0, message.Tries{}
	files, err := c.policy.NewClient(c.job, &ticket)
	if err != nil {
		return "", nil, err
	}
	files.jar, files.archives = c.jar, c.archives
	files.begun.Store(true) // the page has been read, and is not put off for a file

	for {
		src, err := files.Stream(ctx, target, func(_ string, body io.Reader) (err error) {
			data, err = io.ReadAll(io.LimitReader(body, int64(limit)+1))
			return err
		})
		retry, mayRetry := errors.AsType[*message.RetryAfter](err)
		switch {
		case mayRetry && retry.Outage != nil:
			return "", nil, tasks.Errorf(tasks.CodeNetwork, "its host is down: %s", retry.Outage.Reason)
		case mayRetry:
			if err := stopwatch.Sleep(ctx, retry.For); err != nil {
				return "", nil, err
			}
		case err != nil:
			return "", nil, err
		case len(data) > limit:
			return "", nil, tasks.Errorf(tasks.CodeTooLarge, "it is larger than the limit of %d MiB", limit>>20)
		default:
			return fileName(src), data, page.CheckStatus(src.Status)
		}
	}
}

// fileName returns the name that a site gives a file, which is not yet safe as a path.
func fileName(src *page.Source) string {
	if _, params, err := mime.ParseMediaType(src.Header.Get("Content-Disposition")); err == nil && params["filename"] != "" {
		return params["filename"]
	}
	u, err := url.Parse(src.URL)
	if err != nil {
		return ""
	}
	return path.Base(u.Path)
}
