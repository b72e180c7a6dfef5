package inprocess

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func (u *user) schedule(order, name string) (schedule tasks.Schedule) {
	u.t.Helper()
	testkit.Check(u.t, json.Unmarshal([]byte(u.run(0, "schedules", order, name, "--json").stdout.String()), &schedule))
	return schedule
}

func (u *user) awaitSchedule(name, what string, holds func(tasks.Schedule) bool) (schedule tasks.Schedule) {
	u.t.Helper()
	testkit.Eventually(u.t, what, func() bool {
		time.Sleep(100 * time.Millisecond)
		schedule = u.schedule("show", name)
		return holds(schedule)
	})
	return schedule
}

func TestAScheduleRunsUntilItIsPausedOrRemoved(t *testing.T) {
	t.Parallel()
	var visits atomic.Int64
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			testkit.Pages{"/": fmt.Sprint("<p>Visit number ", visits.Add(1))}.ServeHTTP(w, r)
		}
	}))
	u := newUser(t).serve()
	const name = "Prices, daily/EU"
	submit := []string{"scrape", site.URL, "--name", name, "--schedule", "@every 1s", "--since", "last"}
	testkit.Contains(t, u.run(0, submit...).stdout.String(), "Schedule "+name, "Next run")
	u.awaitSchedule(name, "three runs", func(s tasks.Schedule) bool { return len(s.Runs) >= 3 })

	u.schedule("pause", name)
	testkit.Contains(t, u.run(0, submit...).stdout.String(), "It is paused.")
	paused := u.awaitSchedule(name, "the last run to end", func(s tasks.Schedule) bool { return s.Running() == nil })
	testkit.Equal(t, "one visit for each run", int(visits.Load()), len(paused.Runs))
	testkit.Equal(t, "the last run", []any{paused.Runs[0].Complete, paused.Runs[0].Changes}, []any{true, map[tasks.Change]int{tasks.ChangeChanged: 1}})
	testkit.Contains(t, u.run(0, "schedules").stdout.String(), name, "@every 1s", "paused", paused.Runs[0].Job)

	byHand := strings.TrimSpace(u.run(0, "schedules", "run", name).stdout.String())
	testkit.Contains(t, *u.job(0, "results", byHand, "--follow").Results[0].Markdown, fmt.Sprint("number ", len(paused.Runs)+1))
	testkit.Equal(t, "resumed", u.schedule("resume", name).Next.IsZero(), false)
	u.awaitSchedule(name, "another tick", func(s tasks.Schedule) bool { return s.Runs[0].Job != byHand })

	u.run(0, "schedules", "remove", name)
	testkit.Contains(t, u.run(1, "schedules", "show", name).stderr.String(), "there is no schedule")
	testkit.Equal(t, "the list", u.run(0, "schedules", "list", "--json").stdout.String(), "")
}

func TestARunThatIsStillGoingSkipsTicks(t *testing.T) {
	t.Parallel()
	site, u := testkit.NewSite(t, testkit.Pages{"/": "hang"}), newUser(t).serve()
	u.run(0, "scrape", site.URL, "--name", "slow", "--schedule", "@every 1s", "--nav-timeout", "1h")
	stuck := u.awaitSchedule("slow", "ticks are skipped", func(s tasks.Schedule) bool { return s.Skipped >= 2 })
	testkit.Equal(t, "runs", len(stuck.Runs), 1)
	testkit.Contains(t, u.run(1, "schedules", "run", "slow").stderr.String(), "still going", stuck.Runs[0].Job)
	u.run(0, "cancel", stuck.Runs[0].Job)
	next := u.awaitSchedule("slow", "the next run", func(s tasks.Schedule) bool { return len(s.Runs) == 2 })
	testkit.Equal(t, "the first run", next.Runs[1].Status, tasks.StatusCanceled)
}

func TestAScheduleWhoseLoginIsRejectedPausesItself(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	u := newUser(t).serve()
	u.run(0, "scrape", site.URL, "--name", "orders", "--schedule", "@every 1s", "--render", "never", "--headers", "Authorization=Bearer stale")
	paused := u.awaitSchedule("orders", "it pauses", func(s tasks.Schedule) bool { return s.Paused })
	testkit.Contains(t, paused.PauseReason, "was rejected", "401")
	testkit.Equal(t, "runs", len(paused.Runs), 1)
}

func TestAScheduleOutlastsTheRetentionOfItsJobs(t *testing.T) {
	t.Parallel()
	site, u := testkit.NewSite(t, testkit.Pages{"/a": "page"}), newUser(t).serve("--retention", "200ms")
	rows := u.file("rows.csv", "url\n"+site.URL+"/a\n")
	u.run(0, "scrape", "--rows", rows, "--name", "sheet", "--schedule", "@yearly")
	u.run(0, "scrape", "--rows", rows, "--id", "same-rows", "--detach")
	testkit.Eventually(t, "the other job expires", func() bool { return u.run(0, "jobs", "--json").stdout.String() == "" })
	u.run(0, "scrape", site.URL+"/a", "--id", "later", "--detach")
	testkit.Eventually(t, "the janitor has passed again", func() bool { return u.run(0, "jobs", "--json").stdout.String() == "" })
	testkit.Equal(t, "a run", u.job(0, "results", u.schedule("run", "sheet").Runs[0].Job, "--follow").Summary.Counts[tasks.StatusDone], 1)
}

func TestSchedulesThatAreRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const url = "http://127.0.0.1:1/"
	for want, args := range map[string][]string{
		"start one with `trawl serve`": {"scrape", url, "--name", "a", "--schedule", "@daily"},
		"needs a fleet that stays up":  {"schedules", "list"},
		"name: is missing":             {"scrape", url, "--schedule", "@daily"},
		`write it like "0 6 * * *"`:    {"scrape", url, "--name", "a", "--schedule", "every day"},
		"a day that never comes":       {"scrape", url, "--name", "a", "--schedule", "0 6 30 2 *"},
		`in a schedule, give "last"`:   {"scrape", url, "--name", "a", "--schedule", "@daily", "--since", "monday"},
		"say where results go":         {"scrape", url, "--name", "a", "--schedule", "@daily", "-o", t.TempDir() + "/a.csv"},
	} {
		testkit.Contains(t, u.run(2, args...).stderr.String(), want)
	}
}
