package dispatcher

import (
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func releasedURLs(released []*task) (urls []string) {
	for _, t := range released {
		urls = append(urls, t.url)
	}
	return urls
}

func TestAHostThatIsDownKeepsBackOnlyItsOwnTasks(t *testing.T) {
	t.Parallel()
	sched := newScheduler(0, 1)
	j := startJob(sched, tasks.Job{URLs: append(pagesOf("shop.a.example", 4), "https://blog.a.example/0")})
	releaseAt := func(now time.Time) []*task {
		released, _ := sched.release(now)
		return released
	}
	finish(releaseAt(epoch)[0])

	report := &message.Outage{Origin: "https://shop.a.example", Reason: "502", Lasted: time.Second, Timeout: time.Hour}
	j.onStep(releaseAt(epoch)[0].id, &message.Step{Next: message.NeedFetch, Wait: message.Wait{For: time.Minute, Outage: report}}, epoch)
	since := epoch.Add(-time.Second)
	testkit.Equal(t, "waiting", j.account().progress(epoch).Waiting, []tasks.HostWait{{Host: "shop.a.example", Reason: "502", Since: since, Until: since.Add(time.Hour)}})

	other := releaseAt(epoch)
	testkit.Equal(t, "released meanwhile", releasedURLs(other), []string{"https://blog.a.example/0"})
	finish(other[0])
	none, wake := sched.release(epoch)
	testkit.Equal(t, "tickets, and when to look again", []any{len(none), wake}, []any{0, epoch.Add(time.Minute)})

	next := releaseAt(wake)
	testkit.Equal(t, "the next try is with another page", releasedURLs(next), []string{"https://shop.a.example/2"})
	testkit.Equal(t, "what its worker is told", j.hostOf(next[0], wake), message.Host{GoodPage: "https://shop.a.example/0", DownFor: 61 * time.Second})

	finish(next[0])
	testkit.Equal(t, "hosts waited for, once it is back", len(j.account().progress(wake).Waiting), 0)
}
