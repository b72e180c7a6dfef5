package tasks

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// Per says what a crawl gives one result for.
type Per string

// The values of Per.
const (
	PerPage Per = "page"
	PerSite Per = "site" // one record for each row or start URL, merged from its site's likeliest pages
)

const (
	defaultSitePages = 12
	maxSitePages     = 100
	// perSitePatience is short, since any long list of sites has a few that are down for good.
	perSitePatience = 30 * time.Second
)

// A Conflict is another value that a page of the site gives for a field.
type Conflict struct {
	Value json.RawMessage `json:"value"`
	URL   string          `json:"url"`
}

// A SitePage is a page that was visited for a site's record.
type SitePage struct {
	URL   string `json:"url"`
	Title string `json:"title,omitempty"`
	Error *Error `json:"error,omitempty"` // why it could not be read
}

// FollowsLinks reports whether the links on the job's pages become tasks, each with a result of its own.
func (j *Job) FollowsLinks() bool {
	return j.Kind.FollowsLinks() && j.Per != PerSite && !j.WholeArchive
}

// FollowsMovedSite reports whether an agent, or a crawl per site, goes on at another domain to which its start URL
// redirects. A job with a login does not, since the domain may have changed hands. Nor does one whose URL names
// the site and has a row's values in it, since those could steer the redirect.
func (j *Job) FollowsMovedSite() bool {
	if j.Kind != KindAgent && j.Per != PerSite || j.CarriesLogin() {
		return false
	}
	template := parseURLTemplate(j.urlTemplate(), j.Vars)
	return template.leavesSiteToRow() || len(placeholdersIn(template.host, template.rest)) == 0
}

// resolvePer refuses what makes no sense for one record of many pages.
func (j *Job) resolvePer() error {
	if j.Per == "" {
		return nil
	}
	if err := oneOf("per", j.Per, PerPage, PerSite); err != nil {
		return err
	}
	if j.Per == PerPage {
		j.Per = "" // so that it is the same job as one that leaves the default out
		return nil
	}

	const noPage = "has no place in a site's record, which has only data; remove it, or remove per"
	switch {
	case j.Kind != KindCrawl:
		return Invalidf("per", "site applies only to a crawl; remove it, or use kind crawl")
	case !j.NeedsModel():
		return Invalidf("per", "site needs to know what to find; add a schema, such as with --fields, or a prompt")
	case j.Limit != nil && (*j.Limit < 1 || *j.Limit > maxSitePages):
		return Invalidf("limit", "must be from 1 to %d with per site, not %d", maxSitePages, *j.Limit)
	case len(j.Formats) > 0:
		return Invalidf("formats", noPage)
	case len(j.Download) > 0:
		return Invalidf("download", noPage)
	case len(j.Include) > 0:
		return Invalidf("include", "has no effect with per site, which chooses its own pages; use exclude to keep it from some")
	case len(j.IncludeTags) > 0:
		return Invalidf("include_tags", "cannot be used with per site, whose pages are all unlike; use exclude_tags")
	case len(j.Actions) > 0:
		return Invalidf("actions", "cannot be used with per site, whose pages are all unlike; remove them, or use an agent")
	case j.Sitemap != "" && j.Sitemap != SitemapSkip:
		return Invalidf("sitemap", "has no effect with per site, which goes by links; remove it")
	case j.Learn != nil && *j.Learn:
		return Invalidf("learn", "has no effect with per site, which reads too few pages of a site to learn from; remove it")
	case j.Audit != nil:
		return Invalidf("audit", "has no effect with per site, which uses no recipes; remove it")
	}
	j.setPerSiteDefaults()
	return nil
}

// setPerSiteDefaults sets the defaults that differ from those of a crawl per page.
func (j *Job) setPerSiteDefaults() {
	j.Limit = cmp.Or(j.Limit, new(defaultSitePages))
	j.Sitemap = SitemapSkip
	j.SitePatience = cmp.Or(j.SitePatience, new(Duration(perSitePatience)))
	// A home page's endless list of news is worth scrolling only if a list is asked for.
	if j.MaxScrolls == nil && !hasList(shape.Of(j.Schema)) {
		j.Expand = cmp.Or(j.Expand, ExpandNever)
	}
}

func hasList(s *shape.Shape) bool {
	for _, field := range s.Fields {
		if hasList(field.Shape) {
			return true
		}
	}
	return s.Kind == shape.Array
}
