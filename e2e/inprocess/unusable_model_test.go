package inprocess

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// babbles are the ways in which a model that takes calls can be of no use.
func babbles() map[string]testkit.Answer {
	return map[string]testkit.Answer{
		"words":        testkit.Say("the the of of and"),
		"nothing":      testkit.Say(""),
		"another type": testkit.Found([]int{1, 2}),
		"without end":  {Body: `{"choices":[{"message":{"content":"{\"found\":tr tr tr"},"finish_reason":"length"}]}`},
	}
}

func TestNoPageIsLostToAModelThatBabblesForAWhile(t *testing.T) {
	t.Parallel()
	for name, babble := range babbles() {
		for when, goodReplies := range map[string]int64{"from the start": 0, "later": 3} {
			t.Run(name+" "+when, func(t *testing.T) {
				t.Parallel()
				var calls, tests atomic.Int64
				model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
					if isTestPage(r) {
						tests.Add(1)
					}
					if calls.Add(1) > goodReplies && tests.Load() <= 2 {
						return babble
					}
					return readText(r)
				})
				site := testkit.NewSite(t, starOfPages(9))
				feed := newUser(t).withModel(model).run(0, readEveryPage(site.URL, "--slots", "1")...).feed()
				testkit.Equal(t, "counts", feed.Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 10})
			})
		}
	}
}

func TestBabbleThatFitsTheSchemaIsAnOutageToo(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer {
		return testkit.Found(map[string]any{"name": "of of the", "price": 777})
	})
	site := testkit.NewSite(t, starOfPages(9))
	feed := newUser(t).withModel(model).job(1, "crawl", site.URL, "--fields", "name,price:number", "--render", "never", "--llm-patience", "1s")
	testkit.Equal(t, "results", len(feed.Results), 10)
	for _, r := range feed.Results {
		testkit.Equal(t, r.URL, []any{r.Error.Code, r.Error.Outage}, []any{tasks.CodeModel, true})
	}
}

func TestAModelThatKeepsBabblingIsGivenUp(t *testing.T) {
	t.Parallel()
	const pages = 60
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return babbles()["words"] })
	site := testkit.NewSite(t, starOfPages(pages-1))
	feed := newUser(t).withModel(model).run(1, readEveryPage(site.URL, "--llm-patience", "1s")...).feed()

	testkit.Equal(t, "results", len(feed.Results), pages)
	for _, r := range feed.Results {
		testkit.Equal(t, r.URL, []any{r.Error.Code, r.Error.Outage}, []any{tasks.CodeSchemaMismatch, true})
		testkit.Contains(t, r.Error.Message, `the model "default" gives no usable reply`, "LLM_PATIENCE")
	}
	pageCalls := 0
	for _, r := range model.Requests() {
		if !isTestPage(r) {
			pageCalls++
		}
	}
	testkit.Equal(t, "calls in the summary", int(feed.Summary.Usage.Calls), len(model.Requests()))
	if pageCalls >= pages {
		t.Errorf("%d pages cost %d calls", pages, pageCalls)
	}
}

func TestPagesThatTheModelCannotReadAreNoOutage(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		passesTest bool
		unreadable []string
	}{
		"every page, while it reads the test page": {true, []string{"/", "/1", "/2", "/3"}},
		"the first page":   {false, []string{"/"}},
		"all but one page": {false, []string{"/", "/1", "/3"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := testkit.NewSite(t, starOfPages(3))
			want := outcomes{"/": "done", "/1": "done", "/2": "done", "/3": "done"}
			for _, path := range c.unreadable {
				want[path] = "schema_mismatch"
			}
			model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
				if isTestPage(r) && c.passesTest {
					return testkit.Found(map[string]string{"code": r.Find(`Product code: (\w+)`)})
				}
				if want[strings.TrimPrefix(r.URL(), site.URL)] == "schema_mismatch" {
					return babbles()["words"]
				}
				return readText(r)
			})
			status := 3
			if len(c.unreadable) == len(want) {
				status = 1
			}
			feed := newUser(t).withModel(model).run(status, readEveryPage(site.URL)...).feed()
			testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), want)
			for _, r := range feed.Results {
				testkit.Equal(t, r.URL+" is put down to an outage", r.Error != nil && r.Error.Outage, false)
			}
		})
	}
}

func TestAnAgentWaitsForAModelThatBabbles(t *testing.T) {
	t.Parallel()
	var tests atomic.Int64
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if isTestPage(r) {
			tests.Add(1)
		}
		switch hasMoved := strings.HasSuffix(r.URL(), "/1"); {
		case tests.Load() < 2 && (hasMoved || tests.Load() > 0):
			return babbles()["words"]
		case hasMoved:
			return testkit.Call("done", "data", "page")
		}
		return testkit.Call("goto", "url", "/1")
	})
	site := testkit.NewSite(t, starOfPages(1))
	r := newUser(t).withModel(model).withBrowser().job(0, "agent", site.URL, "Open the first page", "--render", "always").Results[0]
	testkit.Equal(t, "steps, of which one was babble", len(r.Steps), 3)
}
