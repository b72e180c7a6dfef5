package tasks

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// MaxWARCBytes is the size of the largest WARC file that a job can read.
const MaxWARCBytes = 8 << 30

const maxFromParts = 1024

// IsWARCName reports whether a name ends as that of a WARC file does.
func IsWARCName(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".warc") || strings.HasSuffix(name, ".warc.gz")
}

// ReadsArchive reports whether the job takes its pages from an archive, and so sends no request to any site.
func (j *Job) ReadsArchive() bool { return j.From != "" || len(j.FromParts) > 0 }

// resolveFrom checks a job that reads an archive. It leaves the job no field that only a request or a browser could serve.
func (j *Job) resolveFrom() error {
	j.WholeArchive = false
	if !j.ReadsArchive() {
		return nil
	}
	j.Kind = cmp.Or(j.Kind, KindScrape)
	j.WholeArchive = j.URL == "" && len(j.URLs) == 0
	return cmp.Or(j.checkFromSource(), j.checkNeedsNoSite(), j.checkWholeArchive())
}

func (j *Job) checkFromSource() error {
	isUnsent := func(f File) bool { return f.Path != "" || f.Object != "" || !sha256Pattern.MatchString(f.SHA256) }
	switch {
	case j.From != "" && len(j.FromParts) > 0:
		return Invalidf("from", "cannot be given beside from_parts; keep one")
	case IsWARCName(j.From):
		return Invalidf("from", "%.100q is a file, and a fleet reads no path; give it to --from, or send it for from_parts", j.From)
	case len(j.From) > maxLabelBytes || strings.ContainsFunc(j.From, unicode.IsControl):
		return Invalidf("from", "must be the id or the name of an archived job")
	case j.From != "" && j.From == j.ID:
		return Invalidf("from", "the job %s cannot read itself; give the new job another id", j.ID)
	case len(j.FromParts) > maxFromParts:
		return Invalidf("from_parts", "has %d files and the limit is %d", len(j.FromParts), maxFromParts)
	case slices.ContainsFunc(j.FromParts, isUnsent):
		return Invalidf("from_parts", "has a file that has not been sent, and a fleet reads no path; use --from")
	}
	return nil
}

func (j *Job) checkNeedsNoSite() error {
	switch {
	case j.Kind == KindAgent:
		return Invalidf("from", "an agent acts on a live site, and cannot read an archive; use kind scrape or crawl")
	case len(j.Actions) > 0:
		return Invalidf("actions", "need a live page, and from reads an archive, whose pages are as their own job's actions left them; "+
			"remove one of them")
	case j.browserField() == "formats":
		return Invalidf("formats", "screenshot, pdf and responses need a live page, and from reads an archive; remove one of them")
	}
	return j.refuseGiven("has no effect with from, which sends no request and opens no browser; remove it", map[string]bool{
		"headers": len(j.Headers) > 0, "cookies": len(j.Cookies) > 0, "proxy": j.Proxy != "", "profile": j.Profile != "",
		"session": j.Session != "", "device": j.Device != "", "timezone": j.Timezone != "", "rate": j.Rate != 0,
		"expand": j.Expand != "", "max_scrolls": j.MaxScrolls != nil, "nav_timeout": j.NavTimeout != 0,
		"site_patience": j.SitePatience != nil, "approve": j.Approve != "", "preapprove": len(j.Preapprove) > 0,
		"ask_timeout": j.AskTimeout != nil, "viewport": j.Viewport != "",
	})
}

func (j *Job) checkWholeArchive() error {
	if !j.WholeArchive {
		return nil
	}
	return j.refuseGiven("is about links, and a job with from and no URL follows none; remove it, or give a start URL", map[string]bool{
		"per": j.Per == PerSite, "depth": j.Depth != nil, "subdomains": j.Subdomains != nil, "scope": len(j.Scope) > 0,
		"sitemap": j.Sitemap != "",
	})
}

// refuseGiven refuses the first of the job's fields that is marked as given.
func (j *Job) refuseGiven(reason string, given map[string]bool) error {
	for _, field := range j.Fields() {
		if given[field.Name] {
			return Invalidf(field.Name, "%s", reason)
		}
	}
	return nil
}
