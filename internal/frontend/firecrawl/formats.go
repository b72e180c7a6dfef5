package firecrawl

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A format is one of those that a page is wanted in.
type format struct {
	Type string `json:"type"`
	question
	picture

	Modes []string `json:"modes"`
	Tag   string   `json:"tag"`

	CheckPromptInjection given `json:"checkPromptInjection"`
}

const changeTracking = "changeTracking"

// plainFormats gives Trawl's format for each of those that have no options.
func plainFormats() map[string]tasks.Format {
	return map[string]tasks.Format{
		"markdown": tasks.FormatMarkdown, "html": tasks.FormatCleanHTML, "rawHtml": tasks.FormatRawHTML,
		"links": tasks.FormatLinks, "images": tasks.FormatImages, "summary": tasks.FormatSummary,
	}
}

// UnmarshalJSON takes a bare type too. It refuses an unknown type before any of its options.
func (f *format) UnmarshalJSON(data []byte) error {
	type plain format
	err := decodeShorthand(data, &f.Type, (*plain)(f), "formats.")
	isKnown := plainFormats()[f.Type] != "" || slices.Contains([]string{"json", "screenshot", changeTracking}, f.Type)
	if isKnown || f.Type == "" && err != nil {
		return err
	}
	return badRequest("formats: Trawl has no format %.40q; it has markdown, html, rawHtml, links, images, screenshot, summary, json and %s",
		f.Type, changeTracking)
}

func (o *scrapeOptions) applyFormats(job *tasks.Job) error {
	job.Formats = []tasks.Format{tasks.FormatMetadata}
	if len(o.Formats) == 0 {
		job.Formats = append(job.Formats, tasks.FormatMarkdown)
	}
	for _, f := range o.Formats {
		if err := f.applyTo(job); err != nil {
			return err
		}
	}
	if isFalse(o.OnlyMainContent) && slices.ContainsFunc(job.Formats, tasks.Format.HasMainContent) {
		job.MainContent = new(false)
	}
	return nil
}

func (f *format) applyTo(job *tasks.Job) error {
	if err := refuseIf(bool(f.CheckPromptInjection), "formats.checkPromptInjection", "it has no such check"); err != nil {
		return err
	}
	switch f.Type {
	case "json":
		return f.question.applyTo(job, "formats")
	case "screenshot":
		job.Formats, job.FullPage = append(job.Formats, tasks.FormatScreenshot), &f.FullPage
		return f.picture.applyTo(job)
	case changeTracking:
		job.Formats, job.Since = append(job.Formats, tasks.FormatMarkdown), tasks.SinceLast
		for _, mode := range f.Modes {
			if mode != "git-diff" && mode != "json" {
				return badRequest("formats.modes: %.40q is neither git-diff nor json", mode)
			}
		}
		if slices.Contains(f.Modes, "json") {
			return f.question.applyTo(job, "formats")
		}
	default:
		job.Formats = append(job.Formats, plainFormats()[f.Type])
	}
	return nil
}

// nameForChanges names a job that tracks changes, so that it is compared with the last
// that the same token has asked for the same URLs, with the same credentials and tag.
func (o *scrapeOptions) nameForChanges(c *call, job *tasks.Job) {
	i := slices.IndexFunc(o.Formats, func(f format) bool { return f.Type == changeTracking })
	if i < 0 {
		return
	}
	reading := lineage.Digest(&tasks.Job{
		Kind: job.Kind, URL: job.URL, URLs: slices.Sorted(slices.Values(job.URLs)), Headers: job.Headers, Profile: job.Profile,
		Prompt: job.Prompt, Schema: job.Schema, IncludeTags: job.IncludeTags, ExcludeTags: job.ExcludeTags, MainContent: job.MainContent,
		Locale: job.Locale, Device: job.Device, Actions: job.Actions,
	})
	job.Name = "changes-" + c.digest(reading, o.Formats[i].Tag)
}

// A question says what data is wanted.
type question struct {
	Prompt string          `json:"prompt"`
	Schema json.RawMessage `json:"schema"`
}

// schema returns nil for one that says nothing.
func (q question) schema() json.RawMessage {
	if slices.Contains([]string{"", "null", "{}"}, string(q.Schema)) {
		return nil
	}
	return q.Schema
}

// applyTo puts the question into a job. option names where it was given.
func (q question) applyTo(job *tasks.Job, option string) error {
	hasSchema := q.schema() != nil
	switch {
	case q.Prompt == "" && !hasSchema:
		return badRequest("%s: give a prompt or a schema, which says what data to take", option)
	case !hasSchema:
		// The model then chooses the fields, and no recipe could repeat that.
		q.Schema, job.Learn = json.RawMessage(`{"type":"object"}`), new(false)
	}
	if job.NeedsModel() && (job.Prompt != q.Prompt || !bytes.Equal(job.Schema, q.Schema)) {
		return refuseIf(true, option, "a page is read for one prompt and schema, so make them the same in each format")
	}
	job.Prompt, job.Schema = q.Prompt, q.Schema
	return nil
}

// A picture says how a screenshot is taken.
type picture struct {
	FullPage bool `json:"fullPage"`
	Quality  *int `json:"quality"`
	Viewport *struct {
		Width  int `json:"width"`
		Height int `json:"height"`
	} `json:"viewport"`
}

// applyTo gives a job the quality and the viewport, which all its screenshots share.
func (p picture) applyTo(job *tasks.Job) error {
	const shared = "all the screenshots of a page share one"
	var viewport string
	if p.Viewport != nil {
		viewport = fmt.Sprintf("%dx%d", p.Viewport.Width, p.Viewport.Height)
	}
	err := cmp.Or(
		refuseIf(p.Quality != nil && job.ScreenshotQuality != nil && *p.Quality != *job.ScreenshotQuality, "quality", shared),
		refuseIf(viewport != "" && job.Viewport != "" && viewport != job.Viewport, "viewport", shared),
	)
	job.ScreenshotQuality, job.Viewport = cmp.Or(p.Quality, job.ScreenshotQuality), cmp.Or(viewport, job.Viewport)
	return err
}
