// Package apischema owns the JSON Schemas of what Trawl takes and gives. They are
// derived from the Go types, so that they cannot fall behind them.
package apischema

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Of returns the schema of one of Trawl's own types. It panics for a type that JSON cannot hold.
func Of(t reflect.Type) *jsonschema.Schema { return of(t, plainTypes()) }

func of(t reflect.Type, known map[reflect.Type]*jsonschema.Schema) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: known})
	if err != nil {
		panic(err)
	}
	return schema
}

// plainTypes has the types whose JSON is not that of their kind.
func plainTypes() map[reflect.Type]*jsonschema.Schema {
	text := func(example string) *jsonschema.Schema {
		return &jsonschema.Schema{Type: "string", Examples: []any{example}}
	}
	return map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Description: "Any JSON value."},
		reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
		reflect.TypeFor[tasks.Cost](): {
			Types: []string{"number", "null"}, Description: "US dollars, or null where a price is unknown.",
		},
		reflect.TypeFor[tasks.Duration](): text("90s"),
		reflect.TypeFor[tasks.Delay]():    text("1s-3s"),
	}
}

// Choices returns, by name, the values of those of a job's fields that have a fixed set.
func Choices() map[string][]string {
	return map[string][]string{
		"kind":    names(tasks.KindMap, tasks.KindScrape, tasks.KindCrawl, tasks.KindAgent),
		"per":     names(tasks.PerPage, tasks.PerSite),
		"render":  names(tasks.RenderAuto, tasks.RenderNever, tasks.RenderAlways),
		"sitemap": names(tasks.SitemapInclude, tasks.SitemapOnly, tasks.SitemapSkip),
		"vision":  names(tasks.VisionAuto, tasks.VisionNever, tasks.VisionAlways),
		"approve": names(tasks.ApproveSensitive, tasks.ApproveWrites, tasks.ApproveNone),
		"expand":  names(tasks.ExpandAuto, tasks.ExpandAlways, tasks.ExpandNever),
		"ocr":     names(tasks.OCRAuto, tasks.OCRNever),
		"session": names(tasks.SessionJob, tasks.SessionPage),
		"device":  names(tasks.DeviceDesktop, tasks.DeviceMobile),
		"formats": names(tasks.FormatMarkdown, tasks.FormatText, tasks.FormatChunks, tasks.FormatHTML,
			tasks.FormatRawHTML, tasks.FormatCleanHTML, tasks.FormatSummary, tasks.FormatLinks,
			tasks.FormatImages, tasks.FormatMetadata, tasks.FormatResponses, tasks.FormatScreenshot, tasks.FormatPDF),
	}
}

func names[T ~string](values ...T) (all []string) {
	for _, v := range values {
		all = append(all, string(v))
	}
	return all
}

// Job returns the schema of a job, without some of its fields. It describes the
// form; [tasks.Job.Resolve] has the last word.
func Job(except ...string) *jsonschema.Schema {
	all := Of(reflect.TypeFor[tasks.Job]()).Properties
	all["schema"] = &jsonschema.Schema{Type: "object"}
	all["rows"] = &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "object"}}
	job := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	choices := Choices()
	for _, field := range new(tasks.Job).Fields() {
		if slices.Contains(except, field.Name) {
			continue
		}
		schema := withoutNull(all[field.Name])
		schema.Description = field.Help
		job.Properties[field.Name], job.PropertyOrder = schema, append(job.PropertyOrder, field.Name)
		if schema.Items != nil {
			schema = schema.Items
		}
		for _, choice := range choices[field.Name] {
			schema.Enum = append(schema.Enum, choice)
		}
	}
	return job
}

// JobOf returns the schema of a job of one kind as an MCP client writes it, without the fields that it has no use for.
func JobOf(kind tasks.Kind) *jsonschema.Schema {
	links := []string{"per", "limit", "depth", "subdomains", "ignore_query", "include", "exclude", "sitemap"}
	acting := []string{"max_steps", "action_delay", "max_wait", "vision", "verify", "inputs", "dry_run"}
	reading := []string{
		"prompt", "schema", "fields", "list", "where", "formats", "main_content", "screenshot_quality", "learn", "audit",
		"budget_tokens", "budget_usd",
		"model", "temperature", "top_p", "max_tokens", "frequency_penalty", "presence_penalty",
		"include_tags", "exclude_tags", "download", "chunk_tokens", "full_page",
	}
	withoutAgent := []string{
		"search", "since", "audit", "expand", "max_scrolls", "actions", "include_tags", "exclude_tags", "download", "session",
		"archive", "from",
	}
	job := Job(append(map[tasks.Kind][]string{
		tasks.KindMap:    slices.Concat(acting, reading, []string{"per"}),
		tasks.KindScrape: slices.Concat(acting, links, []string{"search", "scope"}),
		tasks.KindCrawl:  slices.Concat(acting, []string{"search"}),
		tasks.KindAgent:  slices.Concat(links, withoutAgent),
	}[kind], "kind", "row_parts", "from_parts", "record")...)
	job.Properties["secrets"].Description = "names of the operator's secrets that the job may use as {{secret:NAME}}"
	if inputs := job.Properties["inputs"]; inputs != nil {
		inputs.Items, inputs.Description = &jsonschema.Schema{Type: "string"}, "paths of files that an agent may read or upload"
	}
	return job
}

// ForTool puts the schema of a tool's arguments into the narrow dialect that every model's provider takes.
func ForTool(s *jsonschema.Schema) *jsonschema.Schema {
	if s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{} // which must be there, even if empty
	}
	for _, property := range s.Properties {
		withoutNull(property).Examples = nil
	}
	return s
}

// withoutNull gives an optional field its one type, since many models' providers take no list of them.
func withoutNull(s *jsonschema.Schema) *jsonschema.Schema {
	if types := slices.DeleteFunc(slices.Clone(s.Types), func(t string) bool { return t == "null" }); len(types) == 1 {
		s.Type, s.Types = types[0], nil
	}
	if s.Items != nil {
		for _, property := range s.Items.Properties {
			withoutNull(property)
		}
	}
	return s
}
