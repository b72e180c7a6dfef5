package dispatcher_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/fleet/dispatcher"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A web has sites whose pages link to one another as a tree. Each page links to the next site too.
// The site "alias" redirects to the first, and the last page of each site has the content of its second.
type web struct {
	sites, pages int
	runs         atomic.Int64
	// fails, if set, picks the pages that are lost to an outage.
	fails func(page int) bool
}

func pageURL(site, page int) string { return fmt.Sprintf("https://site%d.example/%d", site, page) }

func (w *web) job(id string) *tasks.Job {
	job := &tasks.Job{ID: id, Kind: tasks.KindCrawl, Limit: new(0), Sitemap: tasks.SitemapSkip, URLs: []string{"https://alias.example/"}}
	for site := range w.sites {
		job.URLs, job.Scope = append(job.URLs, pageURL(site, 0)), append(job.Scope, fmt.Sprintf("site%d.example", site))
	}
	return job
}

func (w *web) urls() []string {
	urls := []string{"https://alias.example/"}
	for i := range w.sites * w.pages {
		urls = append(urls, pageURL(i/w.pages, i%w.pages))
	}
	return slices.Sorted(slices.Values(urls))
}

func (w *web) handle(ctx context.Context, work *worker.Work) worker.Outcome {
	w.runs.Add(1)
	var site, page int
	if _, err := fmt.Sscanf(work.Target(), "https://site%d.example/%d", &site, &page); err != nil {
		return worker.HandOff(message.NeedFetch, pageURL(0, 0), nil)
	}
	if w.fails != nil && w.fails(page) {
		return worker.OutcomeOf(outage(tasks.CodeNetwork, "down"))
	}
	found := message.Step{Links: []message.Link{{pageURL((site+1)%w.sites, page)}}}
	for next := 3*page + 1; next <= 3*page+3 && next < w.pages; next++ {
		found.Links = append(found.Links, message.Link{pageURL(site, next)})
	}
	work.Found(work.Target(), found)
	work.Result.Title = "page " + strconv.Itoa(page)

	previous, err := work.PreviousResult(ctx)
	if previous != nil {
		links, linksErr := previous.Found(ctx)
		work.Result.Title, err = fmt.Sprintf("%s had %t", previous.Title, len(links.Links) == len(found.Links)), linksErr
	}
	if err != nil {
		return worker.OutcomeOf(err)
	}
	work.Traits.Content = fmt.Sprintf("%d-%d", site, page%(w.pages-2))
	claim, err := work.ClaimContent(ctx)
	if err == nil && claim.Task != work.ID {
		work.Result.DuplicateOf = claim.URL
	}
	return worker.OutcomeOf(err)
}

func (r *rig) serve(w *web) (stop func()) {
	return r.run(func(ctx context.Context) error {
		cfg := worker.Config{Store: r.Store, Logger: slog.New(slog.DiscardHandler), Role: message.Mapper, Slots: 8, Grace: time.Minute, Handler: w.handle}
		return worker.Run(ctx, cfg)
	})
}

// A lead is a dispatcher for which a job of a few dozen URLs is large.
type lead struct {
	log   *testkit.Buffer
	stats *dispatcher.Stats
	stop  func()
}

func (r *rig) lead(shards int, dir string) lead {
	logger, log := testkit.Logger(r.t)
	cfg := dispatcher.Config{
		Store: r.Store, Rules: r.Rules, Shards: shards, SpillAfter: 16, Dir: dir,
		SweepInterval: 200 * time.Millisecond, Stats: &dispatcher.Stats{}, Logger: logger,
	}
	return lead{log, cfg.Stats, r.run(dispatcher.New(cfg).Run)}
}

func (r *rig) accept(job *tasks.Job) {
	receipt := testkit.Must(r.Jobs.Submit(r.t.Context(), job))
	testkit.Equal(r.t, "the verdict", testkit.Must(r.Jobs.Verdict(r.t.Context(), receipt)).Job, job.ID)
}

// follow returns a job's results by URL, of which each must come once.
func (r *rig) follow(id string) (map[string]*tasks.Result, *tasks.Summary) {
	ctx, cancel := context.WithTimeout(r.t.Context(), 8*testkit.Timeout)
	defer cancel()
	results := map[string]*tasks.Result{}
	summary := testkit.Must(r.Results.Each(ctx, id, true, func(result *tasks.Result) error {
		if results[result.URL] != nil {
			r.t.Errorf("%s came twice", result.URL)
		}
		results[result.URL] = result
		return nil
	}))
	testkit.Equal(r.t, "the summary's count", summary.Tasks, len(results))
	return results, summary
}

func sortedKeys(results map[string]*tasks.Result) []string { return slices.Sorted(maps.Keys(results)) }

// messagesIn counts those of a job that the logs of so many shards still have on a topic.
func (r *rig) messagesIn(shards int, topic streams.Topic, id string) (count int) {
	for shard := range shards {
		conn := r.Conn.Shard(shard)
		count += len(testkit.Must(conn.Subjects(r.t.Context(), conn.LogName(), topic.Subject(id, ">"))))
	}
	return count
}

func forShards(t *testing.T, test func(r *rig, shards int)) {
	t.Helper()
	for _, shards := range []int{1, 3} {
		t.Run(fmt.Sprint(shards, " shards"), func(t *testing.T) {
			t.Parallel()
			test(setup(t), shards)
		})
	}
}

func TestALargeJobHasEachResultOnceThroughTakeovers(t *testing.T) {
	t.Parallel()
	forShards(t, func(r *rig, shards int) {
		t := r.t
		w, dir := &web{sites: 6, pages: 150}, t.TempDir()
		leader := r.lead(shards, dir)
		r.accept(w.job("a"))
		r.serve(w)
		followed := make(chan map[string]*tasks.Result, 1)
		go func() {
			results, _ := r.follow("a")
			followed <- results
		}()
		for i, nextDir := range []string{dir, t.TempDir(), dir} { // its own disk, none, and an old one
			for w.runs.Load() < int64(220*(i+1)) && t.Context().Err() == nil {
				time.Sleep(time.Millisecond)
			}
			leader.stop()
			testkit.Lacks(t, leader.log.String(), "level=WARN")
			leader = r.lead(shards, nextDir)
		}
		testkit.Equal(t, "what a follower got", sortedKeys(<-followed), w.urls())

		results, summary := r.follow("a")
		testkit.Equal(t, "the record", sortedKeys(results), w.urls())
		testkit.Equal(t, "the summary", []any{summary.Complete, summary.Counts}, []any{true, map[tasks.Status]int{tasks.StatusDone: 900, tasks.StatusSkipped: 1}})
		testkit.Equal(t, "the alias", results["https://alias.example/"].DuplicateOf, pageURL(0, 0))
		for _, result := range results {
			testkit.Equal(t, "a result by its id", testkit.Must(r.Results.Get(t.Context(), "a", result.Task)).URL, result.URL)
		}
		if left := r.messagesIn(shards, streams.TopicOut, "a"); left > 700 {
			t.Errorf("the logs still have %d results", left)
		}
		testkit.Lacks(t, leader.log.String(), "level=WARN")
		testkit.Eventually(t, "the disk is empty", func() bool { return len(testkit.Must(os.ReadDir(dir))) == 0 })
	})
}

func TestAFoldedClaimStillHolds(t *testing.T) {
	t.Parallel()
	r, w := setup(t), &web{sites: 1, pages: 600}
	r.lead(1, t.TempDir())
	r.accept(w.job("a"))
	r.serve(w)
	results, _ := r.follow("a")
	testkit.Equal(t, "the last page's twin", results[pageURL(0, 599)].DuplicateOf, pageURL(0, 1))
}

func TestAReaderGoesOnFromAnyPlace(t *testing.T) {
	t.Parallel()
	forShards(t, func(r *rig, shards int) {
		t := r.t
		w := &web{sites: 5, pages: 60}
		r.lead(shards, t.TempDir())
		r.accept(w.job("a"))
		r.serve(w)
		r.follow("a")
		read := func(after uint64, skim bool) (urls []string, places []uint64) {
			testkit.Must(r.Results.Walk(t.Context(), "a", store.Walk{After: after, Skim: skim}, func(m store.Mark) (bool, error) {
				urls, places = append(urls, testkit.Must(r.Results.Read(t.Context(), "a", m)).URL), append(places, m.Seq)
				return false, nil
			}))
			return urls, places
		}
		all, places := read(0, false)
		testkit.Equal(t, "results, and whether their places rise", []any{len(all), slices.IsSorted(places)}, []any{301, true})
		for i := 0; i < len(all)-1; i += 23 {
			rest, _ := read(places[i], i%2 == 0)
			testkit.Equal(t, "the rest", rest, all[i+1:])
			rest = nil
			testkit.Check(t, r.Results.After(t.Context(), "a", places[i+1]-1, func(s store.Stored) (bool, error) {
				rest = append(rest, s.URL)
				return false, nil
			}))
			testkit.Equal(t, "the rest, without a consumer", rest, all[i+1:])
		}
	})
}

func TestSinceAndRetryReadAFoldedJobThatHadAnotherNumberOfShards(t *testing.T) {
	t.Parallel()
	forShards(t, func(r *rig, shards int) {
		t := r.t
		broken := &web{sites: 4, pages: 80, fails: func(page int) bool { return page%7 == 5 }}
		first, stopWork := r.lead(shards, t.TempDir()), r.serve(broken)
		r.accept(broken.job("a"))
		before, summary := r.follow("a")
		testkit.Equal(t, "complete", summary.Complete, false)
		first.stop()
		stopWork()

		w := &web{sites: 4, pages: 80}
		r.lead(2, t.TempDir())
		r.serve(w)
		retry, since := w.job("retry"), w.job("since")
		retry.RetryOf, since.Since = "a", "a"
		since.Scope = nil // with one, it would run in a single shard
		r.accept(retry)
		rest, summary := r.follow("retry")
		maps.DeleteFunc(before, func(_ string, result *tasks.Result) bool { return result.Status == tasks.StatusError })
		testkit.Equal(t, "the job and its retry", slices.Sorted(slices.Values(append(sortedKeys(before), sortedKeys(rest)...))), w.urls())
		testkit.Equal(t, "the retry is complete", summary.Complete, true)

		r.accept(since)
		again, _ := r.follow("since")
		for url, result := range again {
			if before[url] != nil && before[url].Status == tasks.StatusDone {
				testkit.Equal(t, url, result.Title, "page "+path.Base(url)+" had true")
			} else {
				testkit.Lacks(t, result.Title, "had")
			}
		}
		testkit.Equal(t, "pages", len(again), 321)
	})
}

func TestErasingALargeJobLeavesNothing(t *testing.T) {
	t.Parallel()
	forShards(t, func(r *rig, shards int) {
		t := r.t
		w := &web{sites: 5, pages: 100}
		leader := r.lead(shards, t.TempDir())
		r.accept(w.job("a"))
		r.serve(w)
		r.follow("a")
		testkit.Eventually(t, "every part has ended", func() bool {
			_, jobs, _ := leader.stats.Read()
			return jobs == 0
		})
		leader.stop()
		// An object whose writer has died has chunks and no description.
		testkit.Check(t, r.Conn.PutObject(t.Context(), "segments/a/cut-short", []byte("a page")))
		testkit.Check(t, r.Conn.Chunks.Purge(t.Context(), jetstream.WithPurgeSubject(streams.MetaSubject("segments/a/cut-short"))))
		testkit.Check(t, r.Expiry.Erase(t.Context(), "a"))
		names := []string{streams.StateStream, streams.BlobStream}
		for shard := range shards {
			names = append(names, r.Conn.Shard(shard).LogName())
		}
		for _, name := range names {
			left := slices.DeleteFunc(testkit.Must(r.Conn.Subjects(t.Context(), name, ">")), func(subject string) bool {
				return strings.Contains(subject, "checkpoint") || strings.Contains(subject, "lease")
			})
			testkit.Equal(t, "left in "+name, len(left), 0)
		}
	})
}
