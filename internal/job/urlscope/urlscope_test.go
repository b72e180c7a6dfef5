package urlscope_test

import (
	"net/url"
	"testing"

	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func parse(raw string) *url.URL { return testkit.Must(url.Parse(raw)) }

func TestOnePageHasOneTaskID(t *testing.T) {
	t.Parallel()
	id := func(job tasks.Job, raw string) string { return urlscope.TaskID(&job, parse(raw)) }
	const page = "https://example.com/a"
	want := id(tasks.Job{}, page)
	testkit.Equal(t, "length", len(want), 16)
	testkit.Equal(t, "with a fragment", id(tasks.Job{}, page+"#top"), want)
	testkit.Equal(t, "with a query", id(tasks.Job{}, page+"?p=2") == want, false)
	testkit.Equal(t, "with a query that is ignored", id(tasks.Job{IgnoreQuery: true}, page+"?p=2"), want)
}

func TestScopeDependsOnTheKind(t *testing.T) {
	t.Parallel()
	const start = "https://example.com/docs/"
	targets := []string{start + "a", "https://example.com/blog", "https://example.org/"}
	for name, tt := range map[string]struct {
		job  tasks.Job
		want []bool
	}{
		"crawl":       {tasks.Job{Kind: tasks.KindCrawl}, []bool{true, false, false}},
		"wider crawl": {tasks.Job{Kind: tasks.KindCrawl, Scope: []string{"example.org"}}, []bool{true, false, true}},
		"agent":       {tasks.Job{Prompt: "Find the price"}, []bool{true, true, false}},
		"scrape":      {tasks.Job{}, []bool{true, true, true}},
	} {
		tt.job.URL = start
		contains := urlscope.Scope(testkit.Must(tt.job.Resolve()), parse(start))
		for i, target := range targets {
			testkit.Equal(t, name+" "+target, contains(parse(target)), tt.want[i])
		}
	}
}

func TestGlobs(t *testing.T) {
	t.Parallel()
	include, exclude := urlscope.Globs(&tasks.Job{Include: []string{"/p/**"}, Exclude: []string{"/cart"}})
	product := parse("https://example.com/p/1")
	testkit.Equal(t, "included and excluded", []bool{include.Match(product), exclude.Match(product)}, []bool{true, false})
}
