package httpapi

import (
	"bytes"
	"net/http"
	"strconv"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/output/proof"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const warcType = "application/gzip"

// sendWARC is listResults for the format warc.gz.
func sendWARC(c *call) (any, error) {
	query := c.URL.Query()
	following, err := strconv.ParseBool(query.Get("follow"))
	switch {
	case query.Has("follow") && err != nil:
		return nil, badRequest("follow must be true or false")
	case query.Has("status") || query.Has("change") || query.Has("q") || query.Has("explode") || query.Has("summary"):
		return nil, badRequest("warc.gz is the job's whole archive; leave out status, change, q, explode and summary")
	}
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	if err := client.CheckArchived(summary); err != nil {
		return nil, asNotFound(err)
	}
	if following {
		summary, err = c.Jobs.Await(c.Context(), summary.Job)
		if err != nil {
			return nil, err
		}
	}
	c.w.Header().Set("Content-Type", warcType)
	c.announceResults(summary, export.WARCFormat, false)
	return nil, cutShort(client.WriteWARC(c.Context(), c.Store, summary, c.w))
}

func getProof(c *call) (any, error) {
	r, err := c.result()
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	if err := client.WriteProof(c.Context(), c.Store, r, &file); err != nil {
		return nil, asNotFound(err)
	}
	c.w.Header().Set("Content-Security-Policy", proof.Policy+"; frame-ancestors 'self'; sandbox")
	c.send("text/html; charset=utf-8", file.Bytes())
	return nil, nil
}

// asNotFound gives the status 404 to an error which says that something was not archived.
func asNotFound(err error) error {
	if cause := tasks.AsError(err); cause.Code == tasks.CodeNotArchived {
		return &failure{http.StatusNotFound, cause.Code, cause.Message}
	}
	return err
}
