package access

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/crawl/robots"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Archives connects a task's fetches with its job's archives. Each function may be nil.
type Archives struct {
	// Keep stores the responses of one fetch, in their order.
	Keep func(context.Context, []*capture.Capture) error
	// Kept returns what Keep has stored for a URL, or nil. It is set if Keep is.
	Kept func(ctx context.Context, address string) (*capture.Capture, error)
	// Find returns the response for a URL, or nil. It takes the place of the network, and so of robots.txt, the rate and all retries.
	Find func(ctx context.Context, address string) (*capture.Capture, error)
}

// UseArchives has the task's fetches go to an archive, or come from one.
func (c *Client) UseArchives(a Archives) { c.archives = a }

// A fetchFunc makes the fetch that a request describes.
type fetchFunc func(fetch.Request) (*page.Source, error)

// fetchAndJudge makes a fetch from the site or from the archive. The error is as from [Client.Judge].
func (c *Client) fetchAndJudge(ctx context.Context, req fetch.Request, run fetchFunc) (*page.Source, error) {
	if c.archives.Find != nil {
		return c.replay(req, run)
	}
	keep := c.capture(&req)
	src, err := run(req)
	err = c.Judge(ctx, src, err)
	if isRetryAfter(err) || err != nil && ctx.Err() != nil {
		return src, err // only the last try is kept
	}
	return src, cmp.Or(keep(ctx), err)
}

// capture has a request note its responses, if the job keeps them. keep stores those.
func (c *Client) capture(req *fetch.Request) (keep func(context.Context) error) {
	if c.archives.Keep == nil {
		return func(context.Context) error { return nil }
	}
	var responses []*capture.Capture
	req.Capture = func(response *capture.Capture) { responses = append(responses, response) }
	return func(ctx context.Context) error { return c.archives.Keep(ctx, responses) }
}

// replay makes a fetch whose every hop is answered from the archive.
func (c *Client) replay(req fetch.Request, run fetchFunc) (*page.Source, error) {
	transport, admit := &archiveTransport{}, req.Admit
	req.Transport = transport
	req.Admit = func(ctx context.Context, hop fetch.Hop) (err error) {
		if err := admit(ctx, hop); err != nil {
			return err
		}
		transport.next, err = c.archives.Find(ctx, hop.URL.String())
		switch {
		case err != nil:
			return tasks.AsError(err)
		case transport.next == nil:
			return c.errNotInArchive(hop.URL)
		}
		return nil
	}
	src, err := run(req)
	if err != nil {
		return src, c.Explain(err)
	}
	return src, checkChallenge(src)
}

// errNotInArchive is a failure for a page that the user has asked for. Any crawl's archive has links that lead out of it.
func (c *Client) errNotInArchive(u *url.URL) error {
	if c.ticket.Depth > 0 || c.ticket.Need == message.NeedSitemap {
		return tasks.Errorf(tasks.CodeOutsideArchive, "the archive does not have %.300s", u.Redacted())
	}
	return tasks.Errorf(tasks.CodeNotArchived, "the archive does not have %.300s; `trawl map --from` lists what it has", u.Redacted())
}

// archivedRobots returns the archive's robots.txt of u's origin, which is only good for naming sitemaps.
func (c *Client) archivedRobots(ctx context.Context, u *url.URL) (*robots.Rules, error) {
	var text []byte
	_, err := c.Stream(ctx, originOf(u)+"/robots.txt", func(_ string, body io.Reader) (err error) {
		text, err = io.ReadAll(io.LimitReader(body, robots.MaxBytes+1))
		return err
	})
	if err != nil && tasks.AsError(err).LosesWork() {
		return nil, err
	}
	return robots.Parse(text, ""), nil
}

// An archiveTransport answers a request with the response that was found when its hop was admitted.
type archiveTransport struct{ next *capture.Capture }

func (a *archiveTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	c := a.next
	header := http.Header{}
	if c.Header != nil {
		header = c.Header.Clone()
	}
	if c.EndsAt != "" {
		header.Set("Location", c.EndsAt)
	}
	body := io.Reader(bytes.NewReader(c.Body))
	if c.Lacks != "" {
		body = io.MultiReader(body, failingReader{tasks.Errorf(tasks.CodeNotArchived, "the archive does not have all of it: %s", c.Lacks)})
	}
	return &http.Response{StatusCode: c.Status, Header: header, Body: io.NopCloser(body), ContentLength: -1, Request: req}, nil
}

// A failingReader stands for the rest of a body that has not been kept.
type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }
