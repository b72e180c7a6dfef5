package dispatcher_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func awaitShares(t *testing.T, want []int, leads ...lead) {
	t.Helper()
	testkit.Eventually(t, "the shards are shared out", func() bool {
		var counts []int
		for _, l := range leads {
			shards, _, _ := l.stats.Read()
			counts = append(counts, shards)
		}
		return slices.Equal(counts, want)
	})
}

func TestDispatchersShareTheShardsAndTakeOverThoseOfOneThatStops(t *testing.T) {
	t.Parallel()
	r := setup(t)
	first := r.lead(4, t.TempDir())
	awaitShares(t, []int{4}, first)
	second := r.lead(1, t.TempDir()) // it leads the shards that are there, whatever it would give a new job
	awaitShares(t, []int{2, 2}, first, second)
	first.stop()
	awaitShares(t, []int{4}, second)
}

func TestTheNumberOfShardsChangesWhileAJobRuns(t *testing.T) {
	t.Parallel()
	r, w := setup(t), &web{sites: 12, pages: 10}
	for i, shards := range []int{4, 1, 2} {
		leader := r.lead(shards, t.TempDir())
		id := string(rune('a' + i))
		r.accept(w.job(id))
		testkit.Equal(t, "the parts of "+id, len(testkit.Must(r.Jobs.Record(t.Context(), id)).AllParts()), shards)
		leader.stop()
	}
	r.lead(1, t.TempDir())
	r.serve(w)
	for _, id := range []string{"a", "b", "c"} {
		results, _ := r.follow(id)
		testkit.Equal(t, "the pages of "+id, sortedKeys(results), w.urls())
	}
}

func TestALimitHoldsForEachSiteThoughItsLinksCrossShards(t *testing.T) {
	t.Parallel()
	r, w := setup(t), &web{sites: 8, pages: 200}
	r.lead(4, t.TempDir())
	r.serve(w)
	job := w.job("a")
	job.URLs, job.Limit = job.URLs[1:], new(15)
	r.accept(job)
	_, summary := r.follow("a")
	for host, site := range summary.Sites {
		testkit.Equal(t, host, []any{site.Counts[tasks.StatusDone], site.LimitReached}, []any{15, true})
	}
	testkit.Equal(t, "sites", len(summary.Sites), 8)
}

func TestAHaltReachesEveryShard(t *testing.T) {
	t.Parallel()
	for code, want := range map[tasks.Code]tasks.Status{tasks.CodeCanceled: tasks.StatusCanceled, tasks.CodeBudget: tasks.StatusBudget} {
		r, w := setup(t), &web{sites: 12}
		r.lead(4, t.TempDir())
		r.accept(w.job("a"))
		testkit.Eventually(t, "all parts have begun", func() bool { return testkit.Must(r.Jobs.Status(t.Context(), "a")).Open == 13 })
		testkit.Check(t, r.Jobs.Halt(t.Context(), "a", tasks.Errorf(code, "stop")))
		_, summary := r.follow("a")
		testkit.Equal(t, "the summary", []any{summary.Status, summary.Unstarted}, []any{want, 13})
	}
}

func TestAHaltCountsThoughTheLastResultOvertakesIt(t *testing.T) {
	t.Parallel()
	r := setup(t)
	r.lead(4, t.TempDir())
	r.work(func(context.Context, *worker.Work) error { return tasks.Errorf(tasks.CodeBudget, "spent") })
	for site := range 12 {
		id := fmt.Sprint("job", site)
		r.accept(&tasks.Job{ID: id, URL: pageURL(site, 0)})
		_, summary := r.follow(id)
		testkit.Equal(t, id, summary.Status, tasks.StatusBudget)
	}
}

func TestADomainIsAlwaysInTheSameShard(t *testing.T) {
	t.Parallel()
	r := setup(t)
	r.lead(4, t.TempDir())
	var mu sync.Mutex
	shardsOf := map[string]map[int]bool{}
	r.work(func(_ context.Context, w *worker.Work) error {
		mu.Lock()
		defer mu.Unlock()
		domain := w.Site[len(w.Site)-len("a.example"):]
		if shardsOf[domain] == nil {
			shardsOf[domain] = map[int]bool{}
		}
		shardsOf[domain][w.Shard] = true
		return nil
	})
	rows := &tasks.Job{ID: "rows"}
	list := &tasks.Job{ID: "list"}
	for _, host := range []string{"a.example", "b.example", "c.example", "d.example", "e.example", "www.a.example", "shop.b.example"} {
		list.URLs, rows.Rows = append(list.URLs, host), append(rows.Rows, []byte(`{"url":"https://`+host+`/row"}`))
	}
	rows.Rows = append(rows.Rows, []byte(`{"url":""}`))
	for job, want := range map[*tasks.Job]int{list: 7, rows: 8, {ID: "one", URL: "c.example"}: 1} {
		r.accept(job)
		_, summary := r.follow(job.ID)
		testkit.Equal(t, "results of "+job.ID, summary.Tasks, want)
	}
	mu.Lock()
	defer mu.Unlock()
	for domain, shards := range shardsOf {
		testkit.Equal(t, domain, slices.Collect(maps.Keys(shards)), []int{message.ShardOf(domain, 4)})
	}
}

func TestAnIDIsUsedAgainRightAfterItsJobIsErased(t *testing.T) {
	t.Parallel()
	r, w := setup(t), &web{sites: 8, pages: 3}
	r.lead(4, t.TempDir())
	r.serve(w)
	for range 3 {
		r.accept(w.job("a"))
		results, _ := r.follow("a")
		testkit.Equal(t, "pages", sortedKeys(results), w.urls())
		testkit.Check(t, r.Expiry.Erase(t.Context(), "a"))
	}
}

func TestAPartRechecksOnlyItsOwnPages(t *testing.T) {
	t.Parallel()
	r, w := setup(t), &web{sites: 8, pages: 10}
	r.lead(4, t.TempDir())
	stop := r.serve(w)
	job := w.job("a")
	job.URLs, job.Scope = job.URLs[1:], nil
	r.accept(job)
	r.follow("a")
	stop()

	r.work(succeed) // now no page has a link
	job.ID, job.Since = "b", "a"
	r.accept(job)
	_, summary := r.follow("b")
	testkit.Equal(t, "it is split", testkit.Must(r.Jobs.Record(t.Context(), "b")).IsSplit(), true)
	testkit.Equal(t, "results", summary.Tasks, 80)
	for host, site := range summary.Sites {
		testkit.Equal(t, host, site.Counts[tasks.StatusDone], 10)
	}
}

func TestAPageThatASlowSiteLeadsToIsNotRecheckedForAnotherSite(t *testing.T) {
	t.Parallel()
	r := setup(t)
	r.lead(4, t.TempDir())
	// The shared pages belong to the shard of the quick site, and only the slow one links to them.
	layout := message.Layout{Shards: 4, Parts: []int{0, 1, 2, 3}}
	sitesOf := map[int][]int{}
	for site := range 40 {
		part := layout.PartFor(fmt.Sprintf("site%d.example", site))
		sitesOf[part] = append(sitesOf[part], site)
	}
	slow, quick, shared := sitesOf[0][0], sitesOf[1][0], sitesOf[1][1]
	r.work(func(ctx context.Context, work *worker.Work) error {
		if work.URL == pageURL(slow, 0) {
			work.Found(work.URL, message.Step{Links: []message.Link{{pageURL(shared, 1)}, {pageURL(shared, 2)}}})
			return stopwatch.Sleep(ctx, time.Second)
		}
		return nil
	})
	for _, job := range []tasks.Job{{ID: "a"}, {ID: "b", Since: "a"}} {
		job.Kind, job.Sitemap, job.Scope = tasks.KindCrawl, tasks.SitemapSkip, []string{"*"}
		job.URLs = []string{pageURL(slow, 0), pageURL(quick, 0)}
		r.accept(&job)
		_, summary := r.follow(job.ID)
		done := func(site int) int { return summary.Sites[fmt.Sprintf("site%d.example", site)].Counts[tasks.StatusDone] }
		testkit.Equal(t, "the pages of each site in "+job.ID, []int{done(slow), done(quick)}, []int{3, 1})
	}
}

func TestThePagesBehindEachOfASitesStartURLsAreRechecked(t *testing.T) {
	t.Parallel()
	r := setup(t)
	r.lead(4, t.TempDir())
	const sites = 8
	var urls []string
	for site := range sites {
		urls = append(urls, pageURL(site, 0), pageURL(site, 1))
	}
	// Each site's two start URLs redirect to two other domains, whose links are gone in the second job.
	r.work(func(_ context.Context, work *worker.Work) error {
		if work.Depth > 0 {
			return nil
		}
		movedTo := sites + slices.Index(urls, work.URL)
		var found message.Step
		if work.Job == "a" {
			found.Links = []message.Link{{pageURL(movedTo, 1)}}
		}
		work.Found(pageURL(movedTo, 0), found)
		return nil
	})
	for _, job := range []tasks.Job{{ID: "a"}, {ID: "b", Since: "a"}} {
		job.Kind, job.Sitemap, job.URLs = tasks.KindCrawl, tasks.SitemapSkip, urls
		r.accept(&job)
		_, summary := r.follow(job.ID)
		testkit.Equal(t, "the results of "+job.ID, summary.Tasks, 2*len(urls))
	}
}

func TestTheRetryOfASplitCrawlCannotAddSinceToItsScope(t *testing.T) {
	t.Parallel()
	r, w := setup(t), &web{sites: 8, pages: 10, fails: func(page int) bool { return page == 5 }}
	r.lead(4, t.TempDir())
	r.serve(w)
	r.accept(w.job("a"))
	r.follow("a")
	retry := w.job("b")
	retry.RetryOf, retry.Since = "a", "a"
	verdict := testkit.Must(r.Jobs.Verdict(t.Context(), testkit.Must(r.Jobs.Submit(t.Context(), retry))))
	testkit.Fails(t, testkit.Must(r.Jobs.Status(t.Context(), verdict.Job)).Error, "cannot have since with scope")
}
