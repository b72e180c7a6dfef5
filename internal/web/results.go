package web

import (
	"cmp"
	"fmt"
	"math"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/evidence/shape"
	"github.com/trawlfleet/trawl/internal/export"
	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/internal/wire"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A filter picks some of a job's results.
type filter struct {
	status tasks.Status
	text   string // in lower case
}

func (c *call) filter() (filter, error) {
	f := filter{tasks.Status(c.URL.Query().Get("status")), strings.ToLower(strings.TrimSpace(c.URL.Query().Get("q")))}
	if f.status != "" && !slices.Contains(wire.Statuses(), f.status) {
		return f, badRequest("%.40q is no result's status; use one like done, skipped, blocked or error", f.status)
	}
	return f, nil
}

func (f filter) passes(m queue.Mark) bool { return f.status == "" || m.Status == f.status }

// matches looks at the values of data, since its JSON has escapes, and the same names in every result.
func (f filter) matches(r *tasks.Result) bool {
	if f.text == "" {
		return true
	}
	texts := []string{r.URL, r.Title}
	if r.Error != nil {
		texts = append(texts, string(r.Error.Code), r.Error.Message)
	}
	if r.Data != nil {
		data, _ := shape.Decode(r.Data) // it came in a JSON object
		for leaf := range new(shape.Shape).Leaves(data) {
			texts = append(texts, fmt.Sprint(leaf.Value))
		}
	}
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), f.text) })
}

func listResults(c *call) (any, error) {
	query := c.URL.Query()
	format := cmp.Or(query.Get("format"), "jsonl")
	kind := map[string]string{"jsonl": "application/x-ndjson", "json": "application/json", "csv": "text/csv; charset=utf-8"}[format]
	following, notBool := strconv.ParseBool(cmp.Or(query.Get("follow"), "false"))
	wanted, err := c.filter()
	switch {
	case err != nil:
		return nil, err
	case kind == "":
		return nil, badRequest("format must be jsonl, json or csv")
	case notBool != nil:
		return nil, badRequest("follow must be true or false")
	}
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	record, err := c.Job(c.Context(), summary.Job)
	if err != nil {
		return nil, err
	}
	var opts export.Options
	if record != nil {
		opts = export.Options{Schema: record.Spec.Schema, Formats: record.Spec.Formats}
	}
	out, err := export.NewStream(c.w, format, opts)
	if err != nil {
		return nil, err
	}
	if c.w.Header().Set("Content-Type", kind); query.Has("format") {
		c.attach(summary.Job + "." + format)
	}
	flush := func() error {
		if !following {
			return nil
		}
		return http.NewResponseController(c.w).Flush()
	}
	if err = flush(); err == nil {
		_, err = c.Walk(c.Context(), summary.Job, queue.Walk{Follow: following}, func(m queue.Mark) (bool, error) {
			if !wanted.passes(m) {
				return false, nil
			}
			r, err := c.Read(c.Context(), summary.Job, m)
			if err != nil || !wanted.matches(r) {
				return false, err
			}
			return false, cmp.Or(out.Write(r), flush())
		})
	}
	if err != nil {
		out.Abandon()
		return nil, cutShort(err)
	}
	return nil, cutShort(out.Close())
}

func (c *call) attach(name string) {
	c.w.Header().Set("Content-Disposition", cmp.Or(mime.FormatMediaType("attachment", map[string]string{"filename": name}), "attachment"))
}

type rows struct {
	Results []*tasks.Result `json:"results"`
	// More is set if others follow these.
	More bool `json:"more"`
}

func pageResults(c *call) (any, error) {
	offset, badOffset := c.number("offset", 0, math.MaxInt32)
	limit, badLimit := c.number("limit", 50, 500)
	wanted, err := c.filter()
	if err = cmp.Or(badOffset, badLimit, err); err != nil {
		return nil, err
	}
	ctx, job, page := c.Context(), c.PathValue("id"), rows{Results: []*tasks.Result{}}
	_, err = c.Walk(ctx, job, queue.Walk{Skim: wanted.text == ""}, func(m queue.Mark) (enough bool, err error) {
		if !wanted.passes(m) {
			return false, nil
		}
		var r *tasks.Result
		if offset <= 0 || wanted.text != "" { // or its mark is enough to pass over it
			if r, err = c.Peek(ctx, job, m); err != nil || !wanted.matches(r) {
				return false, err
			}
		}
		if offset--; offset >= 0 {
			return false, nil
		}
		if page.More = len(page.Results) == limit; !page.More {
			r.Markdown, r.Text, r.HTML, r.Links, r.Metadata, r.Steps, r.Report = nil, nil, nil, nil, nil, nil, ""
			page.Results = append(page.Results, r)
		}
		return page.More, nil
	})
	return page, err
}

func (c *call) result() (*tasks.Result, error) {
	r, err := c.Result(c.Context(), c.PathValue("id"), c.PathValue("task"))
	if r == nil && err == nil {
		err = notFound("the job %.80q has no result for the task %.80q", c.PathValue("id"), c.PathValue("task"))
	}
	return r, err
}

func getOutline(c *call) (any, error) {
	r, err := c.result()
	if err != nil {
		return nil, err
	}
	if r.Markdown == nil {
		return nil, notFound("the result has no Markdown")
	}
	return outline(*r.Markdown), nil
}

// getFile never gives a site's own type, which a browser would run in the dashboard's origin.
func getFile(c *call) (any, error) {
	r, err := c.result()
	if err != nil {
		return nil, err
	}
	name := c.PathValue("name")
	i := slices.IndexFunc(r.Files, func(f tasks.File) bool { return f.Name == name || f.SHA256 == name })
	if i < 0 {
		return nil, notFound("the result has no file whose name or sha256 is %.200q", name)
	}
	data, err := c.ReadFile(c.Context(), r.Files[i])
	if err != nil {
		return nil, err
	}
	c.attach(r.Files[i].Name)
	c.send("application/octet-stream", data)
	return nil, nil
}

func (c *call) send(kind string, data []byte) {
	c.w.Header().Set("Content-Type", kind)
	c.w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	_, _ = c.w.Write(data) // or the client has gone
}

func listSteps(c *call) (any, error) {
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	task := c.URL.Query().Get("task")
	if task != "" && !tasks.ValidID(task) {
		return nil, badRequest("%.80q is no task's id", task)
	}
	steps, err := c.Trace(c.Context(), summary.Job, cmp.Or(task, "*"))
	return append([]*tasks.TraceStep{}, steps...), err
}

func getScreenshot(c *call) (any, error) {
	jpeg, err := c.PictureOf(c.Context(), c.PathValue("id"), c.URL.Query().Get("object"))
	if err != nil {
		return nil, err
	}
	if jpeg == nil {
		return nil, notFound("the job has no such screenshot")
	}
	c.w.Header().Set("Cache-Control", "private, max-age=3600") // an object never changes
	c.send("image/jpeg", jpeg)
	return nil, nil
}
