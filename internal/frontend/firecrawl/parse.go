package firecrawl

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An upload is a file to parse, with the options that came beside it.
type upload struct {
	name    string
	content []byte
	options scrapeOptions
}

func (s *server) parse(c *call) (any, error) {
	job, options, err := s.storeUpload(c)
	if err != nil {
		return nil, err
	}
	defer c.waitAtMost(options.Timeout)()
	r, err := s.runOne(c, job)
	if err != nil {
		return nil, err
	}
	doc, err := c.document(r)
	return success{true, doc}, err
}

// storeUpload sends the call's file to the store, and returns the job that converts it.
func (s *server) storeUpload(c *call) (job tasks.Job, _ *scrapeOptions, err error) {
	if !s.uploads.TryAcquire(1) {
		return job, nil, failf(http.StatusTooManyRequests, "busy", "%d files are being sent already; try again shortly", maxUploads)
	}
	defer s.uploads.Release(1)
	sent, err := readUpload(c)
	if err != nil {
		return job, nil, err
	}
	file := attachment.Describe(sent.name, sent.content)
	file.URL = weburl.OfFile("/" + sent.name)
	job = tasks.Job{Kind: tasks.KindScrape, Inputs: []tasks.File{file}}
	if err := sent.options.applyTo(&job); err != nil {
		return job, nil, err
	}
	err = cmp.Or(
		refuseIf(job.Since != "", changeTracking, "a file has no earlier reading"),
		refuseIf(job.Wants(tasks.FormatScreenshot), "screenshot", "a file is not opened in a browser"),
	)
	if err != nil {
		return job, nil, err
	}
	job.NavTimeout, job.Expand = 0, "" // timeout and fastMode have set them for a site
	if _, err := job.Resolve(); err != nil {
		return job, nil, err
	}
	ctx, cancel := context.WithTimeout(c.Context(), storeTimeout)
	defer cancel()
	return job, &sent.options, c.Files.SendInput(ctx, file, sent.content)
}

func readUpload(c *call) (*upload, error) {
	defer c.limitBody(page.MaxBytes + maxBody)()
	parts, err := c.MultipartReader()
	if err != nil {
		return nil, badRequest("the body must be multipart/form-data, with the parts file and options")
	}
	sent := &upload{}
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, brokenBody(err)
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return nil, brokenBody(err)
		}
		if err := sent.add(part.FormName(), part.FileName(), content); err != nil {
			return nil, err
		}
	}
	if sent.name == "" {
		return nil, badRequest("file: is missing; send it as a part of that name")
	}
	return sent, nil
}

func (u *upload) add(part, fileName string, content []byte) error {
	switch {
	case part == "options":
		return decodeBody(content, &u.options)
	case part != "file":
		return badRequest("%.80s: Trawl takes only the parts file and options", part)
	case u.name != "":
		return badRequest("file: is given twice; send one file in a request")
	}
	u.name, u.content = path.Base(path.Clean("/"+strings.ReplaceAll(fileName, `\`, "/"))), content
	if u.name == "/" {
		u.name = "upload"
	}
	return nil
}
