package recipe_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
)

const (
	origin        = "https://shop.example"
	tokensPerPage = 1500
)

// A fleet runs jobs against one book, on a clock of its own. A call to the model
// holds a slot for a second or two, and all else takes no time, which is the
// worst case for sampling: every page is planned before any answer is back.
type fleet struct {
	t     *testing.T
	book  *recipe.Book
	slots int
	opts  recipe.Options
	now   time.Time
	jobs  int

	fetch func(path string) *page.Page
	model func(path string) any // nil for no match
	// These two are what the model says of the prompt.
	selects   *bool
	condition string
}

func newFleet(t *testing.T, schema string, slots int) *fleet {
	t.Helper()
	book := testkit.Must(recipe.New("shop.example", "", json.RawMessage(schema)))
	return &fleet{t: t, book: book, slots: slots, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func parse(path, html string) *page.Page {
	return testkit.Must(page.Parse(page.Rendered(origin+path, 200, html)))
}

// A job is what came of a run.
type job struct {
	calls, writes, mostAtOnce int
	data                      map[string]json.RawMessage
	byRecipe                  map[string]recipe.Decision
	retired                   []recipe.Retirement
}

type call struct {
	path, task string
	page       *page.Page
	teach      bool
	ends       time.Time
}

func (f *fleet) run(paths []string) *job {
	f.t.Helper()
	f.jobs++
	j := &job{data: map[string]json.RawMessage{}, byRecipe: map[string]recipe.Decision{}}
	var waiting, flying []call
	for len(paths)+len(waiting)+len(flying) > 0 {
		// Tasks that were deferred go first, but only so many: a fleet's queue is bounded too.
		queue := waiting
		waiting = nil
		for len(flying) < f.slots && len(waiting) < 4*f.slots && len(queue)+len(paths) > 0 {
			if len(queue) == 0 {
				queue = []call{{path: paths[0], task: fmt.Sprint(f.t.Name(), f.jobs, paths[0]), page: f.fetch(paths[0])}}
				paths = paths[1:]
			}
			c := queue[0]
			queue = queue[1:]
			opts := f.opts
			opts.Task = c.task
			switch d := f.book.Plan(c.page, opts); {
			case d.Action == recipe.Apply || d.Action == recipe.Skip:
				j.data[c.path], j.byRecipe[c.path] = d.Data, d
			case d.Action == recipe.Ask || f.book.Claim(d, c.task, f.now):
				j.calls++
				f.t.Logf("call %d: %s: %s", j.calls, c.path, d.Reason)
				c.teach, c.ends = d.Teach, f.now.Add(time.Second+time.Duration(j.calls*379%1000)*time.Millisecond)
				flying = append(flying, c)
			default:
				waiting = append(waiting, c)
			}
		}
		waiting, j.mostAtOnce = append(waiting, queue...), max(j.mostAtOnce, len(flying))
		if len(flying) > 0 {
			slices.SortStableFunc(flying, func(a, b call) int { return a.ends.Compare(b.ends) })
			f.land(j, flying[0])
			flying = flying[1:]
		} else if len(waiting) > 0 {
			f.t.Fatalf("%d tasks are waiting for no one", len(waiting))
		}
	}
	return j
}

// land teaches a copy of the book, as a worker does before it swaps that in.
func (f *fleet) land(j *job, c call) {
	f.now = c.ends
	if answer := f.model(c.path); answer != nil {
		j.data[c.path] = testkit.Must(json.Marshal(answer))
	}
	if !c.teach {
		return
	}
	j.writes++
	f.book = testkit.Must(recipe.Decode(testkit.Must(f.book.Encode())))
	outcome := testkit.Must(f.book.Teach(c.page, recipe.Lesson{Task: c.task, Data: j.data[c.path], Tokens: tokensPerPage, Selects: f.selects, Condition: f.condition}, f.now))
	if outcome.Retired != nil {
		j.retired = append(j.retired, *outcome.Retired)
	}
	f.t.Logf("taught %s: %s %s %v", c.path, outcome.Template, outcome.Promoted, outcome.Retired)
}

// wrong returns the pages on which a recipe gave something other than truth does.
func (j *job) wrong(truth func(path string) any) (paths []string) {
	for path, d := range j.byRecipe {
		var got, want any
		_ = json.Unmarshal(d.Data, &got) // no data is nil
		_ = json.Unmarshal(testkit.Must(json.Marshal(truth(path))), &want)
		if fmt.Sprint(got) != fmt.Sprint(want) {
			paths = append(paths, fmt.Sprintf("%s: %s read %v, not %v", path, d.Recipe, got, want))
		}
	}
	slices.Sort(paths)
	return paths
}

func atMost(t *testing.T, what string, got, limit int) {
	t.Helper()
	t.Logf("%s: %d", what, got)
	if got > limit {
		t.Errorf("%s: got %d, want at most %d", what, got, limit)
	}
}
