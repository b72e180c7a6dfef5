package httpapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/fileformat"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A filter picks some of a job's results.
type filter struct {
	status tasks.Status
	text   string // in lower case
}

func (c *call) filter() (filter, error) {
	f := filter{tasks.Status(c.URL.Query().Get("status")), strings.ToLower(strings.TrimSpace(c.URL.Query().Get("q")))}
	if f.status != "" && !slices.Contains(tasks.Statuses(), f.status) {
		return f, badRequest("%.40q is no result's status; use one like done, skipped, blocked or error", f.status)
	}
	return f, nil
}

func (f filter) passes(m store.Mark) bool { return f.status == "" || m.Status == f.status }

// matches looks at the values of data, since its JSON has escapes, and the same names in every result.
func (f filter) matches(r *tasks.Result) bool {
	if f.text == "" {
		return true
	}
	texts := []string{r.URL, r.Title}
	if r.Error != nil {
		texts = append(texts, string(r.Error.Code), r.Error.Message)
	}
	for _, raw := range []json.RawMessage{r.Data, r.Previous} {
		data, _ := shape.Decode(raw) // it came in a JSON object, or is missing
		for leaf := range new(shape.Shape).Leaves(data) {
			texts = append(texts, fmt.Sprint(leaf.Value))
		}
	}
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), f.text) })
}

// completeHeader repeats the summary's complete beside a job's results. It is a trailer if they follow a running job.
const completeHeader = "Trawl-Complete"

// resultTypes returns the media types of the formats.
func resultTypes() (types media) {
	for _, format := range fileformat.All() {
		if name, _, _ := strings.Cut(format.MediaType, ";"); !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return types
}

func listResults(c *call) (any, error) {
	query := c.URL.Query()
	format := cmp.Or(query.Get("format"), "jsonl")
	kind := fileformat.Named(format).MediaType
	following, notBool := strconv.ParseBool(cmp.Or(query.Get("follow"), "false"))
	wanted, err := c.filter()
	switch {
	case err != nil:
		return nil, err
	case kind == "":
		return nil, badRequest("format must be %s", fileformat.List(""))
	case notBool != nil:
		return nil, badRequest("follow must be true or false")
	}
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	id := summary.Job
	record, err := c.Jobs.Record(c.Context(), id)
	if err != nil {
		return nil, err
	}
	var opts export.Options
	if record != nil {
		opts = export.OptionsFor(record.Spec)
	}
	opts.Explode = query.Get("explode")
	if wanted != (filter{}) {
		opts.Filter = func(r *tasks.Result) bool { return wanted.passes(store.Mark{Status: r.Status}) && wanted.matches(r) }
	}
	out, err := export.NewStream(c.w, format, opts)
	if err != nil {
		return nil, badRequest("%v", err)
	}
	defer out.Release()
	inThisStore := func(_ string, use func(*store.Store) error) error { return use(c.Store) }
	if err := client.PrepareTable(c.Context(), c.Store, id, out.Table(), inThisStore); err != nil {
		return nil, err
	}
	c.w.Header().Set("Content-Type", kind)
	awaitsEnd := following && summary.Status == tasks.StatusRunning
	c.announceResults(summary, format, awaitsEnd)
	flush := func() error {
		if !following {
			return nil
		}
		return http.NewResponseController(c.w).Flush()
	}
	err = flush()
	if err == nil {
		summary, err = c.Results.WalkSettled(c.Context(), id, following, func(m store.Mark) error {
			if !wanted.passes(m) {
				return nil
			}
			r, err := c.Results.Read(c.Context(), id, m)
			if err != nil || !wanted.matches(r) {
				return err
			}
			return cmp.Or(out.Write(r), flush())
		})
	}
	if err != nil {
		return nil, cutShort(err)
	}
	if awaitsEnd {
		c.w.Header().Set(completeHeader, strconv.FormatBool(summary.Complete))
	}
	return nil, cutShort(out.Close())
}

// announceResults sets the headers that say whether the results are complete, and what their file is called.
func (c *call) announceResults(summary *tasks.Summary, format string, awaitsEnd bool) {
	name := summary.Job + "." + format
	if awaitsEnd {
		c.w.Header().Set("Trailer", completeHeader)
	} else {
		c.w.Header().Set(completeHeader, strconv.FormatBool(summary.Complete))
	}
	if !awaitsEnd && !summary.Complete {
		name = export.Variant(name, "partial")
	}
	if c.URL.Query().Has("format") {
		c.attach(name)
	}
}

type rows struct {
	Results []*tasks.Result `json:"results"`
	// More is set if others follow these.
	More bool `json:"more"`
	// Chunks is set if the job asks for chunks, and so has the format chunks.jsonl.
	Chunks bool `json:"chunks,omitempty"`
}

func pageResults(c *call) (any, error) {
	offset, badOffset := c.number("offset", 0, math.MaxInt32)
	limit, badLimit := c.number("limit", 50, 500)
	wanted, err := c.filter()
	err = cmp.Or(badOffset, badLimit, err)
	if err != nil {
		return nil, err
	}
	ctx, job, page := c.Context(), c.PathValue("id"), rows{Results: []*tasks.Result{}}
	record, err := c.Jobs.Record(ctx, job)
	if err != nil {
		return nil, err
	}
	page.Chunks = record != nil && record.Spec.Wants(tasks.FormatChunks)
	_, err = c.Results.Walk(ctx, job, store.Walk{Skim: wanted.text == ""}, func(m store.Mark) (enough bool, err error) {
		if !wanted.passes(m) {
			return false, nil
		}
		var r *tasks.Result
		if offset <= 0 || wanted.text != "" { // or its mark is enough to pass over it
			r, err = c.Results.Peek(ctx, job, m)
			if err != nil || !wanted.matches(r) {
				return false, err
			}
		}
		offset--
		if offset >= 0 {
			return false, nil
		}
		page.More = len(page.Results) == limit
		if !page.More {
			r.Markdown, r.Text, r.HTML, r.Links, r.Metadata, r.Steps, r.Report = nil, nil, nil, nil, nil, nil, ""
			r.Images, r.Responses, r.Chunks, r.RemovedChunks = nil, nil, nil, nil
			page.Results = append(page.Results, r)
		}
		return page.More, nil
	})
	return page, err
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
