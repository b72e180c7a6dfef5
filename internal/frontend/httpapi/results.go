package httpapi

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/fileformat"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// These headers repeat the summary's complete and status beside a job's results. They are trailers if those follow a running job.
const (
	completeHeader = "Trawl-Complete"
	statusHeader   = "Trawl-Status"
)

// resultTypes returns the media types of the formats.
func resultTypes() (types media) {
	for _, format := range fileformat.All() {
		if name, _, _ := strings.Cut(format.MediaType, ";"); !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return types
}

// A resultsQuery says which of a job's results a request asks for, and how.
type resultsQuery struct {
	format      string
	wanted      filter
	following   bool
	addsSummary bool
}

func (c *call) resultsQuery() (resultsQuery, error) {
	query := c.URL.Query()
	format := cmp.Or(query.Get("format"), "jsonl")
	following, badFollow := strconv.ParseBool(cmp.Or(query.Get("follow"), "false"))
	addsSummary, badSummary := strconv.ParseBool(cmp.Or(query.Get("summary"), "false"))
	wanted, err := c.filter()
	switch {
	case err != nil:
	case fileformat.Named(format).MediaType == "":
		err = badRequest("format must be %s, or warc.gz for the job's archive", fileformat.List(""))
	case badFollow != nil || badSummary != nil:
		err = badRequest("follow and summary must be true or false")
	case addsSummary && format != "jsonl":
		err = badRequest("only jsonl has a line for the summary; leave out summary or format")
	}
	return resultsQuery{format: format, wanted: wanted, following: following, addsSummary: addsSummary}, err
}

func listResults(c *call) (any, error) {
	if c.URL.Query().Get("format") == export.WARCFormat {
		return sendWARC(c)
	}
	query, err := c.resultsQuery()
	if err != nil {
		return nil, err
	}
	wanted := query.wanted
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
	opts.Explode = c.URL.Query().Get("explode")
	if wanted.isSet() {
		opts.Filter = func(r *tasks.Result) bool { return wanted.passes(store.Mark{Status: r.Status}) && wanted.matches(r) }
	}
	out, err := export.NewStream(c.w, query.format, opts)
	if err != nil {
		return nil, badRequest("%v", err)
	}
	defer out.Release()
	inThisStore := func(_ string, use func(*store.Store) error) error { return use(c.Store) }
	if err := client.PrepareTable(c.Context(), c.Store, id, out.Table(), inThisStore); err != nil {
		return nil, err
	}
	c.w.Header().Set("Content-Type", fileformat.Named(query.format).MediaType)
	awaitsEnd := query.following && summary.Status == tasks.StatusRunning
	c.announceResults(summary, query.format, awaitsEnd)
	flush := func() error {
		if !query.following {
			return nil
		}
		return http.NewResponseController(c.w).Flush()
	}
	err = flush()
	if err == nil {
		summary, err = c.Results.WalkSettled(c.Context(), id, query.following, func(m store.Mark) error {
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
		c.announceEnd(summary)
	}
	err = out.Close()
	if err == nil && query.addsSummary {
		err = json.NewEncoder(c.w).Encode(summary)
	}
	return nil, cutShort(err)
}

func (c *call) announceEnd(summary *tasks.Summary) {
	c.w.Header().Set(completeHeader, strconv.FormatBool(summary.Complete))
	c.w.Header().Set(statusHeader, string(summary.Status))
}

// announceResults sets the headers that say whether the results are complete, and what their file is called.
func (c *call) announceResults(summary *tasks.Summary, format string, awaitsEnd bool) {
	name := summary.Job + "." + format
	if awaitsEnd {
		c.w.Header().Set("Trailer", completeHeader+", "+statusHeader)
	} else {
		c.announceEnd(summary)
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
	_, err = c.Results.Walk(ctx, job, store.Walk{Skim: !wanted.needsResult()}, func(m store.Mark) (enough bool, err error) {
		if !wanted.passes(m) {
			return false, nil
		}
		var r *tasks.Result
		if offset <= 0 || wanted.needsResult() { // or its mark is enough to pass over it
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
			r.RawHTML, r.CleanHTML, r.Summary = nil, nil, nil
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
