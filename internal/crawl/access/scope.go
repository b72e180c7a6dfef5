package access

import (
	"net/url"

	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// scopeOf returns where a ticket's requests may go, and the paths that are left out of that. root is the ticket's.
// The guard, with the operator's lists and the job's, applies whatever the scope.
func scopeOf(job *tasks.Job, ticket *message.Ticket, root *url.URL) (inScope func(*url.URL) bool, exclude weburl.Globs) {
	anywhere := func(*url.URL) bool { return true }
	isAgent, isPerSite := job.Kind == tasks.KindAgent, job.Per == tasks.PerSite
	// An agent's start URL is fetched once before it acts, so nothing that it does can widen its scope.
	isStart := isAgent && ticket.Need == message.NeedFetch || isPerSite && ticket.Depth == 0
	_, excluded := urlscope.Globs(job)
	switch {
	case job.FollowsLinks() && ticket.Depth == 0, isStart && job.FollowsMovedSite():
		// Wherever a start URL redirects is where the site is, and a sitemap may be anywhere.
		return anywhere, exclude
	case job.WholeArchive:
		return anywhere, exclude
	case isPerSite && isStart:
		scope, _ := weburl.ParseScope(job.Scope) // Resolve has checked it
		return scope.WithDomain(root).Contains, exclude
	case isPerSite:
		return urlscope.StartScope(job, ticket.Root, ticket.Tries.Site.Home), excluded
	case job.FollowsMovedSite():
		return urlscope.StartScope(job, ticket.Root, ticket.At), excluded
	}
	return urlscope.Scope(job, root), excluded
}
