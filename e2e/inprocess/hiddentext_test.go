package inprocess

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A trip is a record of a timetable, all of whose values are texts.
type trip struct {
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	Note string `json:"note,omitempty"`
}

func tripOf(i int) trip { return trip{From: fmt.Sprint("Port P", i), To: fmt.Sprint("Quay Q", i)} }

// A timetable is a site that changes in ways that leave its structure as it was.
type timetable struct {
	site  *testkit.Site
	model *testkit.Model
	// isRefused makes the model answer 401.
	isRefused atomic.Bool
	truth     sync.Map // by path, the trip that was last served there
}

// newTimetable serves /t/0, /t/1 and so on. show returns a page's trip, which is empty if it has none, and its HTML.
func newTimetable(t *testing.T, pages int, show func(i int) (trip, string)) *timetable {
	t.Helper()
	table := &timetable{}
	table.site = testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		i, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/t/"))
		switch {
		case r.URL.Path == "/":
			for i := range pages {
				fmt.Fprintf(w, `<li><a href="/t/%d">Trip</a>`, i)
			}
		case err != nil:
			http.NotFound(w, r)
		default:
			record, html := show(i)
			table.truth.Store(r.URL.Path, record)
			fmt.Fprintf(w, "<title>Ferries</title><main>%s</main>", html)
		}
	}))
	table.model = testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if table.isRefused.Load() {
			return testkit.Answer{Status: http.StatusUnauthorized}
		}
		if record, ok := table.truth.Load(pathOf(r.URL())); ok && record != (trip{}) {
			return testkit.Found(record)
		}
		return testkit.NotFound()
	})
	return table
}

func (table *timetable) command(fields string, args ...string) []string {
	return append([]string{"crawl", table.site.URL, "--fields", fields, "--render", "never", "--limit", "0"}, args...)
}

// check fails the test unless the results have each trip that was served, and no other.
func (table *timetable) check(t *testing.T, feed *testkit.Feed) {
	t.Helper()
	got, want := map[string]trip{}, map[string]trip{}
	for _, r := range feed.Results {
		if r.Status == tasks.StatusDone {
			var record trip
			testkit.Check(t, json.Unmarshal(r.Data, &record))
			got[pathOf(r.URL)] = record
		}
	}
	for path, record := range table.truth.Range {
		if record, _ := record.(trip); record != (trip{}) {
			want[fmt.Sprint(path)] = record
		}
	}
	testkit.Equal(t, "trips", got, want)
}

// swappable shows a trip with its two ends in either order.
func swappable(i int, isSwapped bool) (trip, string) {
	record := tripOf(i)
	first, second := record.From, record.To
	if isSwapped {
		first, second = second, first
	}
	return record, fmt.Sprintf("<h1>Ferry</h1><p class=a>%s<p class=b>%s", first, second)
}

func TestTextsThatSwapPlacesMidwayAreCorrected(t *testing.T) {
	t.Parallel()
	for _, served := range []int64{12, 40, 90, 145} {
		t.Run(fmt.Sprint("after ", served, " pages"), func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int64
			table := newTimetable(t, 150, func(i int) (trip, string) { return swappable(i, requests.Add(1) > served) })
			table.check(t, newUser(t).withModel(table.model).job(0, table.command("from,to")...))
		})
	}
}

func TestASmallJobAuditsARecipeThatItWasLeft(t *testing.T) {
	t.Parallel()
	var isSwapped atomic.Bool
	table := newTimetable(t, 8, func(i int) (trip, string) { return swappable(i, isSwapped.Load()) })
	u := newUser(t).withModel(table.model)
	u.job(0, table.command("from,to")...)
	testkit.Equal(t, "requests, with the audit", len(table.site.Hits()), 9)
	isSwapped.Store(true)
	table.check(t, u.job(0, table.command("from,to")...))
}

func TestResultsThatCouldNotBeAuditedAreNotTakenForRight(t *testing.T) {
	t.Parallel()
	for name, mend := range map[string]func(command []string) []string{
		"by a retry":   func([]string) []string { return []string{"retry", "tuesday"} },
		"by a recrawl": func(command []string) []string { return append(command, "--since", "tuesday") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var isSwapped atomic.Bool
			table := newTimetable(t, 6, func(i int) (trip, string) { return swappable(i, isSwapped.Load()) })
			u, command := newUser(t).withModel(table.model), []string{"scrape", "--fields", "from,to", "--render", "never", "--audit", "0.000001"}
			for i := range 6 {
				command = append(command, fmt.Sprint(table.site.URL, "/t/", i))
			}
			u.job(0, command...)
			isSwapped.Store(true)
			table.isRefused.Store(true)
			summary := u.job(3, append(command, "--id", "tuesday")...).Summary
			testkit.Equal(t, "unaudited results", summary.Unaudited, 6)
			testkit.Contains(t, summary.Incomplete.Message, "could not be audited")

			table.isRefused.Store(false)
			table.check(t, u.job(0, mend(command)...))
		})
	}
}

func TestARareValueIsNotLost(t *testing.T) {
	t.Parallel()
	for name, texts := range map[string][2]string{
		"in a paragraph of its own": {"<p>On foot only", "<p>On foot only<p>%s"},
		"in place of other words":   {"<p>On foot only", "<p>%s"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			table := newTimetable(t, 120, func(i int) (trip, string) {
				record, html := swappable(i, false)
				html += "<h2>Boarding</h2>"
				if i%37 != 36 {
					return record, html + texts[0]
				}
				record.Note = fmt.Sprint("Closed in week ", i)
				return record, html + fmt.Sprintf(texts[1], record.Note)
			})
			table.check(t, newUser(t).withModel(table.model).job(0, table.command("from,to,note")...))
		})
	}
}

func TestAnApologyInAProductsPlaceIsARemoval(t *testing.T) {
	t.Parallel()
	var isGone atomic.Bool
	table := newTimetable(t, 30, func(i int) (trip, string) {
		if isGone.Load() && i%10 == 5 {
			return trip{}, "<h1>Ferry</h1><p class=a>Sorry<p class=b>It no longer sails"
		}
		return swappable(i, false)
	})
	u, command := newUser(t).withModel(table.model), table.command("from,to", "--name", "ferries", "--since", "last")
	u.job(0, command...)
	isGone.Store(true)
	feed := u.job(0, command...)
	table.check(t, feed)
	testkit.Equal(t, "changes", feed.Summary.Changes, map[tasks.Change]int{tasks.ChangeSame: 27, tasks.ChangeRemoved: 3})
}
