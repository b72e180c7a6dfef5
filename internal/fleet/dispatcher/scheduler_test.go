package dispatcher

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/diskmap"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func newSmallJob(record *message.JobRecord) *job {
	return newJob(record, 0, newSpill(1<<20, diskmap.New("", nil)))
}

func startJob(sched *scheduler, spec tasks.Job) *job {
	spec.Session = cmp.Or(spec.Session, tasks.SessionPage) // so that no first page goes alone
	resolved := testkit.Must(spec.Resolve())
	j := newSmallJob(&message.JobRecord{Spec: resolved})
	j.attach(sched)
	j.cursor = 1
	j.start(resolved.URLs, map[string]int{})
	return j
}

func pagesOf(host string, n int) (urls []string) {
	for i := range n {
		urls = append(urls, fmt.Sprintf("https://%s/%d", host, i))
	}
	return urls
}

func finish(t *task, links ...string) {
	j, step := t.job(), &message.Step{Stage: t.stage}
	for _, link := range links {
		step.Links = append(step.Links, message.Link{link, "text"})
	}
	if t.isSitemap() {
		step.End = &message.SitemapEnd{Read: true}
	}
	j.onStep(t.id, step, epoch)
	j.onResult(t.id, &store.Tally{Status: tasks.StatusDone, HTTPStatus: 200, Via: tasks.ViaRecipe, Recipe: "r@1", Data: []byte(`{"a":null}`)})
}

// drain finishes each task as it is released, and returns when each was.
func drain(sched *scheduler) map[string]time.Duration {
	times := map[string]time.Duration{}
	for now := epoch; ; {
		released, wake := sched.release(now)
		for _, t := range released {
			times[t.url] = now.Sub(epoch)
			finish(t)
		}
		if len(released) == 0 {
			now = wake
			if wake.IsZero() {
				return times
			}
		}
	}
}

func urlsOf(released []*task, _ time.Time) (urls []string) {
	for _, t := range released {
		urls = append(urls, t.url)
	}
	return urls
}

func TestASlowDomainHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	sched := newScheduler(10, 4)
	sched.rules.Rates = map[string]float64{"slow.example": 0.5}
	startJob(sched, tasks.Job{URLs: slices.Concat(pagesOf("slow.example", 1000), pagesOf("a.fast.example", 5), pagesOf("b.fast.example", 5))})
	times := drain(sched)
	testkit.Equal(t, "the last slow page", times["https://slow.example/999"], 1998*time.Second)
	testkit.Equal(t, "the last page of a domain with two hosts", times["https://b.fast.example/4"], 900*time.Millisecond)
}

func TestJobsShareADomainInTurn(t *testing.T) {
	t.Parallel()
	sched := newScheduler(1, 4)
	startJob(sched, tasks.Job{URLs: pagesOf("big.site.example", 100)})
	startJob(sched, tasks.Job{URLs: pagesOf("small.site.example", 3)})
	times := drain(sched)
	testkit.Equal(t, "the small job's last page", times["https://small.site.example/2"], 5*time.Second)
	testkit.Equal(t, "the big job's", times["https://big.site.example/99"], 102*time.Second)
}

func TestAJobOnManyDomainsGetsNoMoreWorkersForThat(t *testing.T) {
	t.Parallel()
	sched := newScheduler(0, 4)
	var wide []string
	for i := range 1000 {
		wide = append(wide, fmt.Sprintf("https://site%d.example/", i))
	}
	big := startJob(sched, tasks.Job{URLs: wide})
	out, _ := sched.release(epoch)
	for small := startJob(sched, tasks.Job{URLs: pagesOf("small.example", 20)}); small.open > 0; {
		finish(out[0])
		released, _ := sched.release(epoch)
		out = append(out[1:], released...)
	}
	if done := len(wide) - big.open; done < 20 || done > 20+minTickets {
		t.Errorf("the big job did %d pages while the small one did 20", done)
	}
}

func TestAJobInFourShardsGetsNoMoreWorkersForThat(t *testing.T) {
	t.Parallel()
	const slots, smallPages = 16, 400
	var leaders []*leader
	for shard := range 4 {
		l := &leader{sched: newScheduler(0, 100)}
		l.jobs = map[string]*job{"split": startJob(l.sched, tasks.Job{URLs: pagesOf(fmt.Sprintf("site%d.example", shard), smallPages)})}
		l.jobs["split"].record.Parts = []int{0, 1, 2, 3}
		leaders = append(leaders, l)
	}
	small := startJob(leaders[2].sched, tasks.Job{URLs: pagesOf("small.example", smallPages)})
	leaders[2].jobs["small"] = small

	splitPages := 0
	for queue := []*task{}; small.open > 0; queue = queue[1:] {
		for _, l := range leaders {
			l.sched.setSlots(message.Mapper, slots)
			l.sched.shareWithShards(message.Mapper, len(queue), l.claim())
			released, _ := l.sched.release(epoch)
			queue = append(queue, released...)
		}
		if queue[0].job() != small {
			splitPages++
		}
		finish(queue[0])
	}
	if splitPages < smallPages*9/10 || splitPages > smallPages*12/10 {
		t.Errorf("the split job did %d pages while the small one did %d", splitPages, smallPages)
	}
}

func TestAJobGetsNoTicketWhileItsIndexIsMade(t *testing.T) {
	t.Parallel()
	sched := newScheduler(0, 4)
	recrawl := startJob(sched, tasks.Job{URL: "https://a.example/"})
	recrawl.indexing.used++
	startJob(sched, tasks.Job{URL: "https://b.example/"})
	testkit.Equal(t, "meanwhile", urlsOf(sched.release(epoch)), []string{"https://b.example/"})
	sched.leave(&recrawl.indexing)
	testkit.Equal(t, "afterwards", urlsOf(sched.release(epoch)), []string{"https://a.example/"})
}

func TestSuspectsRunOneAtATime(t *testing.T) {
	t.Parallel()
	sched := newScheduler(0, 4)
	j := startJob(sched, tasks.Job{URLs: slices.Concat(pagesOf("a.example", 2), pagesOf("b.example", 2))})
	first, _ := sched.release(epoch)
	for i, lost := range []int{3, 4, 3, 2} {
		j.onStep(first[i].id, &message.Step{Next: message.NeedFetch, Tries: message.Tries{Lost: lost}}, epoch)
	}
	again, _ := sched.release(epoch)
	testkit.Equal(t, "released", urlsOf(again, epoch), []string{first[0].url, first[3].url})
	finish(first[0])
	testkit.Equal(t, "once the first is cleared", len(urlsOf(sched.release(epoch))), 1)
}

func TestTheLinksOfALateRunAreFollowed(t *testing.T) {
	t.Parallel()
	const site = "https://a.example/"
	sched := newScheduler(0, 4)
	j := startJob(sched, tasks.Job{Kind: tasks.KindMap, URL: site, Sitemap: tasks.SitemapSkip})
	root, _ := sched.release(epoch)
	j.onStep(root[0].id, &message.Step{Next: message.NeedFetch}, epoch)
	j.onStep(root[0].id, &message.Step{Links: []message.Link{{site + "a"}}}, epoch)
	j.onResult(root[0].id, &store.Tally{Status: tasks.StatusDone})
	testkit.Equal(t, "released", urlsOf(sched.release(epoch)), []string{site + "a"})
}

func TestAJobCanOnlyLowerTheRate(t *testing.T) {
	t.Parallel()
	sched := newScheduler(2, 4)
	startJob(sched, tasks.Job{URLs: pagesOf("a.example", 3), Rate: 0.1})
	startJob(sched, tasks.Job{URLs: pagesOf("b.example", 3), Rate: 100})
	times := drain(sched)
	testkit.Equal(t, "times", []time.Duration{times["https://a.example/2"], times["https://b.example/2"]}, []time.Duration{20 * time.Second, time.Second})
}

func TestWindowsAndSlotsBoundWhatIsOut(t *testing.T) {
	t.Parallel()
	sched := newScheduler(0, 2)
	startJob(sched, tasks.Job{URLs: pagesOf("a.example", 10)})
	first, _ := sched.release(epoch)
	testkit.Equal(t, "one domain", len(first), 2)
	finish(first[1])
	testkit.Equal(t, "once one is done", urlsOf(sched.release(epoch)), []string{"https://a.example/2"})

	var many []string
	for i := range 100 {
		many = append(many, fmt.Sprintf("https://site%d.example/", i))
	}
	startJob(sched, tasks.Job{URLs: many})
	sched.setSlots(message.Mapper, 10)
	testkit.Equal(t, "many domains", len(urlsOf(sched.release(epoch))), 2*10-2)
}

func TestWithADepthLimitALevelWaitsForTheOneAbove(t *testing.T) {
	t.Parallel()
	const site = "https://a.example/"
	sched := newScheduler(0, 4)
	startJob(sched, tasks.Job{Kind: tasks.KindMap, URL: site, Depth: new(3), Sitemap: tasks.SitemapSkip})
	root, _ := sched.release(epoch)
	finish(root[0], site+"quick", site+"slow")
	level, _ := sched.release(epoch)
	finish(level[0], site+"deeper")
	testkit.Equal(t, "while a page above is open", urlsOf(sched.release(epoch)), nil)
	finish(level[1])
	testkit.Equal(t, "afterwards", urlsOf(sched.release(epoch)), []string{site + "deeper"})
}

func TestATaskThatIsPutOffHoldsUpOnlyWhatItSays(t *testing.T) {
	t.Parallel()
	for domain, want := range map[bool]time.Duration{false: 0, true: time.Minute} {
		sched := newScheduler(1, 4)
		j := startJob(sched, tasks.Job{URLs: slices.Concat(pagesOf("a.example", 2), pagesOf("b.example", 2))})
		first, _ := sched.release(epoch)
		j.onStep(first[0].id, &message.Step{Next: message.NeedFetch, Wait: message.Wait{For: time.Minute, Domain: domain}}, epoch)
		finish(first[1])

		times := drain(sched)
		testkit.Equal(t, "the next page of its domain", times["https://a.example/1"], want)
		testkit.Equal(t, "another domain", times["https://b.example/1"], time.Second)
		if again := times["https://a.example/0"]; again < time.Minute {
			t.Errorf("it was released again after %s", again)
		}
	}
}

func TestAPageThatWasNotFetchedGivesItsTurnBack(t *testing.T) {
	t.Parallel()
	sched := newScheduler(1, 4)
	j := startJob(sched, tasks.Job{URLs: pagesOf("a.example", 2)})
	first, _ := sched.release(epoch)
	j.onResult(first[0].id, &store.Tally{Status: tasks.StatusBlocked})
	testkit.Equal(t, "released at once", urlsOf(sched.release(epoch)), []string{"https://a.example/1"})
}

func TestReplayingTheJournalGivesTheSameJob(t *testing.T) {
	t.Parallel()
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		link := func() string {
			shape := []string{"%d", "%d", "%d", "photo%d.jpg", "calendar/20%02d/05", "other/%d"}[random.IntN(6)]
			return fmt.Sprintf("https://site%d.example/"+shape, random.IntN(3), random.IntN(40))
		}
		sched := newScheduler(0, 4)
		lived := startJob(sched, tasks.Job{Kind: tasks.KindCrawl, URLs: []string{"https://site0.example/", "https://site1.example/"}, Limit: new(30), Include: []string{"/*", "/calendar/**"}})
		var out []*task
		for range random.IntN(150) {
			released, _ := sched.release(epoch)
			out = append(out, released...)
			if len(out) == 0 {
				break
			}
			i := random.IntN(len(out))
			if task := out[i]; task.stage == 0 && !task.isSitemap() && random.IntN(3) == 0 {
				lived.onStep(task.id, &message.Step{At: link(), Next: message.NeedBrowser, Tries: message.Tries{Failures: 1}}, epoch)
			} else {
				finish(task, link(), link(), link(), link(), link(), link())
			}
			out = slices.Delete(out, i, i+1)
		}

		var stored entry
		testkit.Check(t, json.Unmarshal(testkit.Must(json.Marshal(entry{lived.cursor, lived.pending})), &stored))
		replayed := newSmallJob(&message.JobRecord{Spec: lived.spec})
		replayed.replay(stored)
		testkit.Equal(t, fmt.Sprint("the summary for seed ", seed), replayed.account().progress(epoch), lived.account().progress(epoch))
		testkit.Equal(t, fmt.Sprint("the tasks for seed ", seed), ticketsOf(replayed), ticketsOf(lived))
	}
}

func ticketsOf(j *job) map[taskID]*message.Ticket {
	tickets := map[taskID]*message.Ticket{}
	for id, t := range j.tasks {
		tickets[id] = nil
		if t != nil {
			tickets[id] = new(t.ticket())
		}
	}
	return tickets
}

func TestAStartURLTakesItsScopeAlongARedirect(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"https://a.example/", "https://b.example/en/home", "https://b.example/"},
		{"https://a.example/docs", "https://a.example/manual/v2/", "https://a.example/manual/v2/"},
	} {
		got := rootOfLinks(&task{origin: &origin{root: c[0]}, progress: &progress{at: c[1]}})
		testkit.Equal(t, c[0], got, c[2])
	}
}

func TestAJobKeepsToItsOwnConcurrency(t *testing.T) {
	t.Parallel()
	sched := newScheduler(0, 4)
	startJob(sched, tasks.Job{URLs: append(pagesOf("a.example", 3), pagesOf("b.example", 3)...), MaxConcurrency: new(2)})
	startJob(sched, tasks.Job{URLs: pagesOf("c.example", 3)})
	first, _ := sched.release(epoch)
	testkit.Equal(t, "at first", len(first), 2+3)
	for _, task := range first {
		finish(task)
	}
	testkit.Equal(t, "once those are done", len(urlsOf(sched.release(epoch))), 2)
}
