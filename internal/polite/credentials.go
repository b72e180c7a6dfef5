package polite

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// IsOwnSite reports whether the job's headers and cookies may go to u: the host
// of the task's start URL or a subdomain, on the same port, and not in the
// clear if the start URL was not.
func (p *Pass) IsOwnSite(u *url.URL) bool {
	return len(p.job.Headers)+len(p.job.Cookies) > 0 && p.ownSite.Contains(u) && (u.Scheme == "https" || !strings.HasPrefix(p.ticket.Root, "https:"))
}

// addCredentials leaves alone a cookie that the site has set itself on the way.
func addCredentials(header http.Header, job *tasks.Job) {
	for name, value := range job.Headers {
		header.Set(name, value)
	}
	cookies := header.Get("Cookie")
	for _, name := range slices.Sorted(maps.Keys(job.Cookies)) {
		if !strings.Contains("; "+cookies, "; "+name+"=") {
			cookies = strings.TrimPrefix(cookies+"; "+name+"="+job.Cookies[name], "; ")
		}
	}
	if cookies != "" {
		header.Set("Cookie", cookies)
	}
}
