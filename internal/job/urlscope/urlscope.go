// Package urlscope owns which URLs a resolved job leads to, and which of them are
// one task.
package urlscope

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// TaskID returns the id of a job's task for u. URLs that are the same page
// have the same id.
func TaskID(j *tasks.Job, u *url.URL) string {
	if j.Row != nil {
		return RowTaskID(j, j.Row.Key, u)
	}
	return RowTaskID(j, "", u)
}

// RowTaskID is TaskID for the row with this [tasks.Row.Key], which may be empty.
func RowTaskID(j *tasks.Job, rowKey string, u *url.URL) string {
	sum := sha256.Sum256([]byte(rowKey + weburl.Key(u, j.IgnoreQuery)))
	return hex.EncodeToString(sum[:8])
}

// Globs returns a job's include and exclude.
func Globs(j *tasks.Job) (include, exclude weburl.Globs) {
	include, _ = weburl.ParseGlobs(j.Include) // Resolve has checked both
	exclude, _ = weburl.ParseGlobs(j.Exclude)
	return include, exclude
}

// Scope returns the test of whether work that started at root may lead to a
// URL.
func Scope(j *tasks.Job, root *url.URL) func(*url.URL) bool {
	scope, _ := weburl.ParseScope(j.Scope) // Resolve has checked it
	switch j.Kind {
	case tasks.KindMap, tasks.KindCrawl:
		return scope.WithDirectory(root, *j.Subdomains).Contains
	case tasks.KindAgent:
		return scope.WithDomain(root).Contains
	default:
		return func(*url.URL) bool { return true }
	}
}

// StartScope is Scope for an agent or a crawl per site that started at one of some URLs: the one that was
// given, and the one that it has led to. A crawl per site has the whole of their hosts. An empty URL adds nothing.
func StartScope(j *tasks.Job, starts ...string) func(*url.URL) bool {
	scope, _ := weburl.ParseScope(j.Scope) // Resolve has checked it
	for _, start := range starts {
		u, err := url.Parse(start)
		switch {
		case err != nil || u.Host == "":
		case j.Kind == tasks.KindAgent:
			scope = scope.WithDomain(u)
		default:
			scope = scope.WithDirectory(&url.URL{Host: u.Host, Path: "/"}, *j.Subdomains)
		}
	}
	return scope.Contains
}
