package tasks

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// checkFinding checks the fields that say which pages a job is about.
func (j *Job) checkFinding() error {
	if _, err := weburl.ParseGlobs(j.Include); err != nil {
		return Invalidf("include", "%v", err)
	}
	if _, err := weburl.ParseGlobs(j.Exclude); err != nil {
		return Invalidf("exclude", "%v", err)
	}
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	switch {
	case j.Search != "" && (len(j.Search) > maxSearchBytes || !strings.ContainsFunc(j.Search, isWord)):
		return Invalidf("search", "must be words, of at most %d bytes", maxSearchBytes)
	case j.Sitemap == SitemapOnly && j.Depth != nil && *j.Depth == 0:
		return Invalidf("depth", "is 0, which leaves out every page of a sitemap; remove it")
	case j.Since == SinceLast && j.Name == "" && j.RetryOf == "":
		return Invalidf("since", `"last" is the previous run of the job's name, and the job has none; give it a name`)
	case j.Since != "" && !ValidID(j.Since):
		return Invalidf("since", `%.80q must be the id of an earlier job, or "last"`, j.Since)
	}
	return nil
}

func (j *Job) checkProfile() error {
	switch {
	case j.Profile != "" && !ValidID(j.Profile):
		return Invalidf("profile", "%.80q must be a profile's name, of 1 to 64 letters, digits, hyphens or underscores; "+
			"`trawl profiles import` makes one from a file", j.Profile)
	case j.Profile != "" && j.Kind == KindAgent && j.Render == RenderNever:
		return Invalidf("render", "is never, and an agent with a profile needs a browser; set it to auto")
	}
	return nil
}

func (j *Job) checkChoices() error {
	j.Render = cmp.Or(j.Render, RenderAuto)
	err := cmp.Or(
		oneOf("kind", j.Kind, KindMap, KindScrape, KindCrawl, KindAgent),
		oneOf("render", j.Render, RenderAuto, RenderNever, RenderAlways),
		oneOf("sitemap", cmp.Or(j.Sitemap, SitemapInclude), SitemapInclude, SitemapOnly, SitemapSkip),
	)
	if field := j.browserField(); j.Render == RenderNever && field != "" {
		err = cmp.Or(err, Invalidf(field, "what it asks for needs a browser, and render is never; change one of them"))
	}
	if j.Kind == KindAgent && j.Wants(FormatSummary) {
		err = cmp.Or(err, Invalidf("formats", "an agent gives no summary of a page; ask for one in its prompt"))
	}
	for _, format := range j.Formats {
		err = cmp.Or(err, oneOf("formats", format, FormatMarkdown, FormatText, FormatChunks, FormatHTML, FormatRawHTML,
			FormatCleanHTML, FormatSummary, FormatLinks, FormatImages, FormatMetadata, FormatResponses, FormatScreenshot, FormatPDF))
	}
	if j.Formats != nil {
		j.Formats = append([]Format{}, slices.Compact(slices.Sorted(slices.Values(j.Formats)))...)
	}
	return err
}

func oneOf[T ~string](field string, value T, choices ...T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return Invalidf(field, "%.40q is not one of %q", value, choices)
}

func (j *Job) checkRanges() error {
	if j.Rate != 0 && !(j.Rate >= MinRate && j.Rate <= math.MaxInt32) {
		return Invalidf("rate", "must be a number of requests a second from %v up, or 0 for the fleet's rate, not %v", MinRate, j.Rate)
	}
	longest := Duration(maxDuration)
	return cmp.Or(
		between("limit", j.Limit, 0, math.MaxInt32),
		between("depth", j.Depth, 0, math.MaxInt32),
		between("max_concurrency", j.MaxConcurrency, 1, math.MaxInt32),
		between("chunk_tokens", j.ChunkTokens, MinChunkTokens, maxChunkTokens),
		between("screenshot_quality", j.ScreenshotQuality, 1, 100),
		between("max_steps", j.MaxSteps, 1, maxSteps),
		between("timeout", &j.Timeout, 0, longest),
		between("nav_timeout", &j.NavTimeout, 0, longest),
		between("site_patience", j.SitePatience, 0, longest),
		between("max_wait", &j.MaxWait, 0, longest),
		between("action_delay", &j.ActionDelay.Min, 0, maxDuration),
		between("action_delay", &j.ActionDelay.Max, j.ActionDelay.Min, maxDuration),
		between("budget_tokens", j.BudgetTokens, 0, 1e15),
		between("budget_usd", &j.BudgetUSD, 0, 100_000),
		between("audit", j.Audit, 0, 1),
		between("temperature", j.Temperature, 0, 2),
		between("top_p", j.TopP, 0, 1),
		between("max_tokens", j.MaxTokens, 1, 10_000_000),
		between("frequency_penalty", j.FrequencyPenalty, -2, 2),
		between("presence_penalty", j.PresencePenalty, -2, 2),
	)
}

func between[T cmp.Ordered](field string, value *T, low, high T) error {
	if value == nil || *value >= low && *value <= high {
		return nil
	}
	return Invalidf(field, "must be from %v to %v, not %v", low, high, *value)
}

// checkRelevance refuses a field that would have no effect on this job.
func (j *Job) checkRelevance() error {
	type set = map[string]bool
	defaultsToMarkdown := j.Formats == nil && j.Kind != KindMap && !j.NeedsModel()
	rules := []struct {
		applies bool
		fix     string
		given   set
	}{
		{j.Kind != KindMap, "has no effect on a map, which gives URLs and titles; use kind crawl", set{
			"prompt": j.Prompt != "", "schema": len(j.Schema) > 0, "where": j.Where != "", "formats": len(j.Formats) > 0,
			"include_tags": len(j.IncludeTags) > 0, "exclude_tags": len(j.ExcludeTags) > 0, "download": len(j.Download) > 0,
		}},
		{j.Kind == KindMap, "applies only to a map; remove it, or use kind map", set{"search": j.Search != ""}},
		{j.Kind != KindAgent, "has no effect on an agent; remove it, or use kind scrape", set{
			"since": j.Since != "", "expand": j.Expand != "", "max_scrolls": j.MaxScrolls != nil, "actions": len(j.Actions) > 0,
			"include_tags": len(j.IncludeTags) > 0, "exclude_tags": len(j.ExcludeTags) > 0, "download": len(j.Download) > 0,
			"session": j.Session != "", "archive": j.Archive,
		}},
		{j.Expand != ExpandNever && j.Render != RenderNever, "has no effect, since no page is expanded; remove it", set{
			"max_scrolls": j.MaxScrolls != nil,
		}},
		{j.Render != RenderNever, "applies only to a browser, and render is never; change one of them", set{
			"timezone": j.Timezone != "", "viewport": j.Viewport != "",
		}},
		{slices.ContainsFunc(j.Formats, Format.HasMainContent) || defaultsToMarkdown,
			"applies only to the formats markdown, text, chunks, clean_html and summary; remove it, or add one of them",
			set{"main_content": j.MainContent != nil}},
		{j.Wants(FormatChunks), "applies only to the format chunks; remove it, or add that", set{"chunk_tokens": j.ChunkTokens != nil}},
		{j.Wants(FormatScreenshot) || j.Actions.Has(DoScreenshot) || j.Kind == KindAgent && j.Vision != VisionNever,
			"applies only to the format screenshot; remove it, or add that", set{"screenshot_quality": j.ScreenshotQuality != nil}},
		{j.Wants(FormatScreenshot) || j.Actions.Has(DoScreenshot),
			"applies only to the format screenshot; remove it, or add that", set{"full_page": j.FullPage != nil}},
		{j.Kind.FollowsLinks() || j.WholeArchive, "applies only where links are followed; remove it, or use kind crawl or map", set{
			"limit": j.Limit != nil && *j.Limit != 0, "depth": j.Depth != nil && *j.Depth != 0,
			"subdomains": j.Subdomains != nil, "ignore_query": j.IgnoreQuery,
			"include": len(j.Include) > 0, "exclude": len(j.Exclude) > 0, "sitemap": j.Sitemap != "" && j.Sitemap != SitemapSkip,
		}},
		{j.Kind != KindScrape, "has no effect on a scrape, which follows no links; use allow to fence it", set{
			"scope": len(j.Scope) > 0,
		}},
		{j.Kind == KindAgent, "applies only to an agent; remove it, or use kind agent", set{
			"max_steps": j.MaxSteps != nil, "action_delay": j.ActionDelay != Delay{}, "max_wait": j.MaxWait != 0,
			"dry_run": j.DryRun, "vision": j.Vision != "", "verify": j.Verify != nil, "inputs": len(j.Inputs) > 0 && !j.ConvertsFiles(),
			"record": j.Record,
		}},
		{!j.Record, "has no effect while a person does the job; remove it, or give it to the replay", set{
			"max_steps": j.MaxSteps != nil, "action_delay": j.ActionDelay != Delay{}, "max_wait": j.MaxWait != 0, "vision": j.Vision != "",
			"model": j.Model != "", "temperature": j.Temperature != nil, "top_p": j.TopP != nil, "max_tokens": j.MaxTokens != nil,
			"frequency_penalty": j.FrequencyPenalty != nil, "presence_penalty": j.PresencePenalty != nil,
			"budget_tokens": j.BudgetTokens != nil, "budget_usd": j.BudgetUSD != 0,
		}},
		{j.Kind == KindAgent || j.CarriesLogin() && j.Expand != ExpandNever && j.Render != RenderNever || len(j.Actions) > 0,
			"applies only to an agent, to actions, and to lists that are expanded with a login; remove it", set{
				"approve": j.Approve != "", "preapprove": len(j.Preapprove) > 0, "ask_timeout": j.AskTimeout != nil,
			}},
		{j.CallsModel(), "has no effect without a model call; remove it, or add a prompt or a schema", set{
			"model": j.Model != "", "temperature": j.Temperature != nil, "top_p": j.TopP != nil, "max_tokens": j.MaxTokens != nil,
			"frequency_penalty": j.FrequencyPenalty != nil, "presence_penalty": j.PresencePenalty != nil,
			"learn": j.Learn != nil && *j.Learn,
		}},
		{j.UsesRecipes(), "applies only to recipes, which need a prompt or a schema, learn, and kind scrape or crawl; remove it", set{
			"audit": j.Audit != nil,
		}},
	}
	for _, field := range j.Fields() {
		for _, rule := range rules {
			if !rule.applies && rule.given[field.Name] {
				return Invalidf(field.Name, "%s", rule.fix)
			}
		}
	}
	return nil
}
