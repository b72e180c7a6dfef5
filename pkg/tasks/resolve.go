package tasks

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/trawlfleet/trawl/internal/job/condition"
	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// Resolve checks the job, and returns it as the fleet runs it: with vars filled
// in, every start URL in URLs in canonical form, and the defaults set. The
// error is an [*Error] that names the field and the fix.
func (j *Job) Resolve() (*Job, error) {
	r := *j
	for _, step := range []func() error{
		r.checkLabels, r.resolveRequest, r.resolveAgent, r.resolveURLs, r.resolveDomains, r.checkFinding, r.resolveCredentials,
		r.resolveSecrets, r.checkProfile, r.checkApprovals, r.checkChoices, r.checkRanges, r.checkRelevance, r.checkWhere,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	r.setDefaults()
	return &r, nil
}

func (j *Job) checkLabels() error {
	switch {
	case j.ID != "" && !ValidID(j.ID):
		return Invalidf("id", "%.80q must be 1 to 64 letters, digits, hyphens or underscores", j.ID)
	case IsReceiptID(j.ID):
		return Invalidf("id", "%q has the form job-<digits>, which the fleet keeps for itself; choose another", j.ID)
	case j.RetryOf != "" && (!ValidID(j.RetryOf) || j.RetryOf == j.ID):
		return Invalidf("retry_of", "%.80q must be the id of an earlier job; a retry has an id of its own", j.RetryOf)
	}
	for _, label := range [][2]string{{"name", j.Name}, {"model", j.Model}} {
		if len(label[1]) > maxLabelBytes || strings.ContainsFunc(label[1], unicode.IsControl) {
			return Invalidf(label[0], "must be one line of at most %d bytes", maxLabelBytes)
		}
	}
	return nil
}

func (j *Job) resolveRequest() error {
	prompt, err := j.Vars.fill(j.Prompt, maxPromptBytes, verbatim)
	if err != nil {
		return Invalidf("prompt", "%v", err)
	}
	template := &Template{strings.TrimSpace(j.Prompt), j.Vars}
	j.Prompt = strings.TrimSpace(prompt)
	if _, err := dataschema.Compile(j.Schema); err != nil {
		return Invalidf("schema", "%v", err)
	}
	switch {
	case j.Kind == "" && j.Prompt != "":
		j.Kind = KindAgent
	case j.Kind == "":
		j.Kind = KindScrape
	case j.Kind == KindAgent && j.Prompt == "":
		return Invalidf("prompt", "an agent needs a prompt that says what to do")
	}
	if j.UsesFlows() && len(j.Vars) > 0 {
		j.Template = template
	}
	return nil
}

func (j *Job) checkWhere() error {
	if j.Where == "" {
		return nil
	}
	if _, err := condition.Compile(j.Where, j.Schema); err != nil {
		return Invalidf("where", "%v", err)
	}
	return nil
}

func (j *Job) resolveURLs() error {
	given := j.URLs
	if j.URL != "" {
		given = append([]string{j.URL}, given...)
	}
	switch {
	case len(given) == 0:
		return Invalidf("url", "is missing; give a start URL in url, or several in urls")
	case len(given) > MaxURLs:
		return Invalidf("urls", "has %d entries and the limit is %d; split the job", len(given), MaxURLs)
	}
	urls := make([]string, len(given))
	for i, raw := range given {
		var err error
		urls[i], err = j.resolveURL(raw)
		if err == nil {
			continue
		}
		if i == 0 && j.URL != "" {
			return Invalidf("url", "%.100q: %v", raw, err)
		}
		return Invalidf("urls", "entry %d, %.100q: %v", i+1+len(j.URLs)-len(given), raw, err)
	}
	j.URL, j.URLs, j.Vars = "", urls, nil
	return nil
}

func (j *Job) resolveURL(raw string) (string, error) {
	filled, err := j.Vars.fill(raw, weburl.MaxLength, escapeInURL)
	if err != nil {
		return "", err
	}
	if secretref.Names(filled) != nil {
		return "", errors.New("a URL is stored and shown, so it cannot hold a secret; send that in headers or cookies")
	}
	u, err := weburl.ParseStart(filled)
	if err != nil {
		return "", err
	}
	return u.String(), nil
}

func (j *Job) resolveDomains() (err error) {
	if len(j.Scope) > MaxDomains {
		return Invalidf("scope", "has %d entries and the limit is %d", len(j.Scope), MaxDomains)
	}
	if _, err := weburl.ParseScope(j.Scope); err != nil {
		return Invalidf("scope", "%v", err)
	}
	j.Allow, err = canonicalHosts("allow", j.Allow)
	if err != nil {
		return err
	}
	j.Block, err = canonicalHosts("block", j.Block)
	return err
}

func canonicalHosts(field string, entries []string) ([]string, error) {
	if len(entries) > MaxDomains {
		return nil, Invalidf(field, "has %d entries and the limit is %d", len(entries), MaxDomains)
	}
	var hosts []string
	for _, entry := range entries {
		host, err := weburl.Host(entry)
		if err != nil {
			return nil, Invalidf(field, "%v", err)
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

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
	case j.Since == SinceLast && j.Name == "":
		return Invalidf("since", `"last" is the previous run of the job's name, and the job has none; give it a name`)
	case j.Since != "" && !ValidID(j.Since):
		return Invalidf("since", `%.80q must be the id of an earlier job, or "last"`, j.Since)
	}
	return nil
}

func (j *Job) checkProfile() error {
	switch {
	case j.Profile != "" && !ValidID(j.Profile):
		return Invalidf("profile", "%.80q must be a profile's name, of 1 to 64 letters, digits, hyphens or underscores; `trawl profiles import` makes one from a file", j.Profile)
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
	if j.Render == RenderNever && j.NeedsBrowser() {
		err = cmp.Or(err, Invalidf("formats", "a screenshot or a PDF needs a browser, and render is never; change one of them"))
	}
	for _, format := range j.Formats {
		err = cmp.Or(err, oneOf("formats", format, FormatMarkdown, FormatText, FormatHTML, FormatLinks, FormatMetadata, FormatScreenshot, FormatPDF))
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
	rules := []struct {
		applies bool
		fix     string
		given   set
	}{
		{j.Kind != KindMap, "has no effect on a map, which gives URLs and titles; use kind crawl", set{
			"prompt": j.Prompt != "", "schema": len(j.Schema) > 0, "where": j.Where != "", "formats": len(j.Formats) > 0,
		}},
		{j.Kind == KindMap, "applies only to a map; remove it, or use kind map", set{"search": j.Search != ""}},
		{j.Kind != KindAgent, "has no effect on an agent; remove it, or use kind scrape", set{"since": j.Since != ""}},
		{j.Wants(FormatMarkdown) || j.Wants(FormatText) || j.Formats == nil && j.Kind != KindMap && !j.NeedsModel(),
			"applies only to the formats markdown and text; remove it, or add one of them", set{"main_content": j.MainContent != nil}},
		{j.Wants(FormatScreenshot) || j.Kind == KindAgent && j.Vision != VisionNever, "applies only to the format screenshot; remove it, or add that", set{"screenshot_quality": j.ScreenshotQuality != nil}},
		{j.Kind.FollowsLinks(), "applies only where links are followed; remove it, or use kind crawl or map", set{
			"limit": j.Limit != nil && *j.Limit != 0, "depth": j.Depth != nil && *j.Depth != 0,
			"subdomains": j.Subdomains != nil, "ignore_query": j.IgnoreQuery,
			"include": len(j.Include) > 0, "exclude": len(j.Exclude) > 0, "sitemap": j.Sitemap != "" && j.Sitemap != SitemapSkip,
		}},
		{j.Kind != KindScrape, "has no effect on a scrape, which follows no links; use allow to fence it", set{
			"scope": len(j.Scope) > 0,
		}},
		{j.Kind == KindAgent, "applies only to an agent; remove it, or use kind agent", set{
			"max_steps": j.MaxSteps != nil, "action_delay": j.ActionDelay != Delay{}, "max_wait": j.MaxWait != 0,
			"vision": j.Vision != "", "verify": j.Verify != nil, "inputs": len(j.Inputs) > 0,
			"approve": j.Approve != "", "preapprove": len(j.Preapprove) > 0, "ask_timeout": j.AskTimeout != nil,
		}},
		{j.NeedsModel(), "has no effect without a model call; remove it, or add a prompt or a schema", set{
			"model": j.Model != "", "temperature": j.Temperature != nil, "top_p": j.TopP != nil, "max_tokens": j.MaxTokens != nil,
			"frequency_penalty": j.FrequencyPenalty != nil, "presence_penalty": j.PresencePenalty != nil,
			"learn": j.Learn != nil && *j.Learn,
		}},
		{j.UsesRecipes(), "applies only to recipes, which need a prompt or a schema, learn, and kind scrape or crawl; remove it", set{"audit": j.Audit != nil}},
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

const defaultBudgetTokens int64 = 2_000_000

func (j *Job) setDefaults() {
	if j.Kind.FollowsLinks() {
		j.Limit = cmp.Or(j.Limit, new(1000))
		j.Subdomains = cmp.Or(j.Subdomains, new(true))
		j.Sitemap = cmp.Or(j.Sitemap, SitemapInclude)
	}
	j.MainContent = cmp.Or(j.MainContent, new(true))
	j.ScreenshotQuality = cmp.Or(j.ScreenshotQuality, new(75))
	if j.Kind == KindAgent {
		j.Vision = cmp.Or(j.Vision, VisionAuto)
		j.MaxSteps = cmp.Or(j.MaxSteps, new(30))
		j.Approve = cmp.Or(j.Approve, ApproveSensitive)
		j.AskTimeout = cmp.Or(j.AskTimeout, new(Duration(10*time.Minute)))
		j.MaxWait = cmp.Or(j.MaxWait, Duration(5*time.Second))
		j.Timeout = cmp.Or(j.Timeout, Duration(10*time.Minute))
	}
	if j.Formats == nil && j.Kind != KindMap && !j.NeedsModel() {
		j.Formats = []Format{FormatMarkdown}
	}
	j.Timeout = cmp.Or(j.Timeout, Duration(2*time.Minute))
	j.NavTimeout = cmp.Or(j.NavTimeout, Duration(15*time.Second))
	j.BudgetTokens = cmp.Or(j.BudgetTokens, new(defaultBudgetTokens))
}
