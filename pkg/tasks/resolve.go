package tasks

import (
	"cmp"
	"errors"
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
	j, err := j.withSchemaWrittenOut()
	if err != nil {
		return nil, err
	}
	if j.HasRows() && j.Record {
		return nil, Invalidf("record", "is for one run; record with one row's values as vars, and the rows then replay that flow")
	}
	if j.HasRows() {
		return j.resolveRows()
	}
	if j.URLColumn != "" {
		return nil, Invalidf("url_column", "has no effect without rows; remove it")
	}
	r := *j
	r.Archive = j.Archive || slices.ContainsFunc(j.Deliver, Destination.takesArchive)
	for _, step := range []func() error{
		r.checkLabels, r.resolveFrom, r.resolveRequest, r.resolveAgent, r.resolveActions, r.resolveURLs, r.resolveDomains, r.checkFinding,
		r.resolveCredentials, r.resolveSecrets, r.checkProfile, r.checkApprovals, r.checkChoices, r.checkReading, r.checkRanges,
		r.resolvePer, r.checkRelevance, r.checkWhere, r.checkRecord, r.checkSchedule,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if err := j.checkVars(); err != nil { // last, so that a mistyped name is reported as a placeholder without a value
		return nil, err
	}
	r.setDefaults()
	if err := r.Deliver.CheckFor(&r); err != nil {
		return nil, err
	}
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
	if err := dataschema.CheckSpelling(j.Schema); err != nil {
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
	if j.ConvertsFiles() {
		return j.resolveFiles()
	}
	given := j.URLs
	if j.URL != "" {
		given = append([]string{j.URL}, given...)
	}
	switch {
	case len(given) == 0 && !j.WholeArchive:
		return Invalidf("url", "is missing; give a start URL in url, or several in urls")
	case len(given) > MaxURLs:
		return Invalidf("urls", "has %d entries and the limit is %d; split the job", len(given), MaxURLs)
	}
	urls := make([]string, len(given))
	for i, raw := range given {
		var err error
		urls[i], err = j.ResolveURL(raw)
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

// ResolveURL returns one start URL as [Job.Resolve] would, with the job's vars filled in.
func (j *Job) ResolveURL(raw string) (string, error) {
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

const defaultBudgetTokens int64 = 2_000_000

func (j *Job) setDefaults() {
	if j.WholeArchive {
		j.Limit = cmp.Or(j.Limit, new(0))
	}
	if j.Kind.FollowsLinks() {
		j.Limit = cmp.Or(j.Limit, new(1000))
		j.Subdomains = cmp.Or(j.Subdomains, new(true))
		j.Sitemap = cmp.Or(j.Sitemap, SitemapInclude)
	}
	j.MainContent = cmp.Or(j.MainContent, new(true))
	j.ScreenshotQuality = cmp.Or(j.ScreenshotQuality, new(75))
	if j.Record {
		j.AskTimeout = cmp.Or(j.AskTimeout, new(Duration(30*time.Minute)))
	}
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
