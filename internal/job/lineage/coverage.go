package lineage

import (
	"slices"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Coverage identifies the pages that a resolved job sets out to read. Two whole runs with the
// same coverage differ in their pages only if the site has changed, or a limit was reached.
// It is written to files that people share, so it leaves out what may hold a password:
// the values of headers and cookies, the texts of actions, and an agent's prompt.
func Coverage(j *tasks.Job) string {
	const length = 12
	names := func(pairs tasks.Pairs) tasks.Pairs {
		blank := tasks.Pairs{}
		for name := range pairs {
			blank[name] = ""
		}
		return blank
	}
	var actions tasks.Actions
	for _, action := range j.Actions {
		actions = append(actions, tasks.Action{Do: action.Do, Selector: action.Selector, Value: action.Value, Values: action.Values})
	}
	prompt := j.Prompt
	if j.Kind == tasks.KindAgent {
		prompt = ""
	}
	return Digest(&tasks.Job{
		Kind: j.Kind, URLs: slices.Sorted(slices.Values(j.URLs)), Scope: j.Scope, Allow: j.Allow, Block: j.Block,
		Per: j.Per, Sitemap: j.Sitemap,
		Depth: j.Depth, Subdomains: j.Subdomains, IgnoreQuery: j.IgnoreQuery, Include: j.Include, Exclude: j.Exclude,
		Prompt: prompt, Schema: j.Schema, Where: j.Where, IncludeTags: j.IncludeTags, ExcludeTags: j.ExcludeTags,
		Render: j.Render, Expand: j.Expand, Actions: actions, Session: j.Session, Locale: j.Locale, Device: j.Device,
		Profile: j.Profile, Headers: names(j.Headers), Cookies: names(j.Cookies), OCR: ocrOf(j), Batch: j.Batch,
		From: j.From, FromParts: j.FromParts,
	})[:length]
}
