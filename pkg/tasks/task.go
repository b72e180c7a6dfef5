package tasks

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"

	"github.com/trawlfleet/trawl/internal/weburl"
)

// A Task is the work on one URL of a job.
type Task struct {
	Job string `json:"job"`
	ID  string `json:"id"`
	URL string `json:"url"`

	// Site is the host and port of the start URL, as it was given.
	Site string `json:"site,omitempty"`
	// Root is the start URL that the task descends from, after its redirects. It sets the scope.
	Root string `json:"root"`
	// Depth counts the links followed from there.
	Depth int `json:"depth,omitempty"`
	// At is where the URL is known to redirect, and so where work continues.
	At string `json:"at,omitempty"`
	// Anchor is what the link or the sitemap that led here calls the page.
	Anchor string `json:"anchor,omitempty"`
}

// Target returns the URL to open next.
func (t *Task) Target() string {
	if t.At != "" {
		return t.At
	}
	return t.URL
}

// TaskID returns the id of this job's task for u. URLs that are the same page
// have the same id.
func (j *Job) TaskID(u *url.URL) string {
	sum := sha256.Sum256([]byte(weburl.Key(u, j.IgnoreQuery)))
	return hex.EncodeToString(sum[:8])
}

// Globs returns a resolved job's include and exclude.
func (j *Job) Globs() (include, exclude weburl.Globs) {
	include, _ = weburl.ParseGlobs(j.Include) // Resolve has checked both
	exclude, _ = weburl.ParseGlobs(j.Exclude)
	return include, exclude
}

// InScope returns the test of whether work that started at root may lead to a
// URL. The job must be resolved.
func (j *Job) InScope(root *url.URL) func(*url.URL) bool {
	scope, _ := weburl.ParseScope(j.Scope) // Resolve has checked it
	switch j.Kind {
	case KindMap, KindCrawl:
		return scope.WithDirectory(root, *j.Subdomains).Contains
	case KindAgent:
		return scope.WithDomain(root).Contains
	default:
		return func(*url.URL) bool { return true }
	}
}
