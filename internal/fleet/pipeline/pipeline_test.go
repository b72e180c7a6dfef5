package pipeline_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/trawlfleet/trawl/internal/browser/trials"
	"github.com/trawlfleet/trawl/internal/crawl/access"
	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/fleet/pipeline"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	site   = "https://shop.example"
	schema = `{"type":"object","properties":{"name":{"type":"string"},"price":{"type":["number","null"]}},"required":["name","price"]}`
	shell  = `<title>Shop</title><div id="root"></div><script src="/app.js"></script>`
)

var asMapper = pipeline.Capabilities{HandsOffModelWork: true}

// product returns a page with a script, enough text not to be a shell, and a price unless that is "".
func product(name, price string) string {
	const layout = `<title>%s</title><main><h1>%[1]s</h1><p class="price">%s</p><p>%s</p></main><script src="/app.js"></script>`
	return fmt.Sprintf(layout, name, price, strings.Repeat("It is made by hand, and lasts for years. ", 40))
}

var priceInPage = regexp.MustCompile(`class="price">([\d.]+)<`)

// readProduct stands in for the model.
func readProduct(_ context.Context, p *page.Page, _ extract.Question) (*extract.Answer, error) {
	price := "null"
	if found := priceInPage.FindStringSubmatch(p.HTML()); found != nil {
		price = found[1]
	}
	data := json.RawMessage(fmt.Sprintf(`{"name":%q,"price":%s}`, p.Title, price))
	return &extract.Answer{Data: data, AsGiven: data}, nil
}

func source(url, html string) *page.Source {
	return &page.Source{URL: url, Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(html)}
}

// A stage is a worker that has its page already. No test sends a request.
type stage struct {
	pipeline.Task
	can     pipeline.Capabilities
	src     *page.Source
	outcome worker.Outcome
}

func (s *stage) Capabilities() pipeline.Capabilities         { return s.can }
func (s *stage) RunStage(ctx context.Context) worker.Outcome { return s.Process(ctx, s.src) }

func (s *stage) code() tasks.Code { return tasks.AsError(s.outcome.Err).Code }

// A rig runs the pages of one job through one pipeline.
type rig struct {
	t        *testing.T
	store    *store.Store
	pipeline *pipeline.Pipeline
	pages    int
}

func setup(t *testing.T, job tasks.Job) *rig {
	t.Helper()
	logger, _ := testkit.Logger(t)
	s := testkit.Must(store.Open(t.Context(), streams.Config{URL: testkit.NATS(t), Logger: logger}, nil))
	t.Cleanup(s.Close)
	job.ID, job.URL = "job", site
	testkit.Check(t, s.Jobs.Put(t.Context(), &message.JobRecord{Spec: testkit.Must(job.Resolve())}))
	policy := access.NewPolicy(access.Config{Guard: testkit.Must(guard.New(guard.Config{}))})
	t.Cleanup(policy.Close)
	return &rig{t: t, store: s, pipeline: pipeline.New(policy, recipestore.New(docstore.Dir(t.TempDir())), nil, trials.New(docstore.Dir(t.TempDir()), slog.Default()))}
}

// process takes a page to its outcome in a worker with some capabilities.
func (r *rig) process(html string, can pipeline.Capabilities) *stage {
	r.t.Helper()
	r.pages++
	id := fmt.Sprint(r.pages)
	s := &stage{can: can, src: source(site+"/item/"+id, html)}
	ticket := message.Ticket{Task: message.Task{Job: "job", ID: id, URL: s.src.URL, Root: site}, Need: message.NeedFetch, Position: r.pages}
	testkit.Check(r.t, r.store.Tickets.Release(r.t.Context(), []message.Ticket{ticket}))

	ctx, stop := context.WithCancel(r.t.Context())
	handle := func(ctx context.Context, w *worker.Work) worker.Outcome {
		defer stop()
		s.Work = w
		s.outcome = r.pipeline.Run(ctx, &s.Task, s)
		return s.outcome
	}
	cfg := worker.Config{Store: r.store, Logger: r.store.Conn.Logger, Role: message.Mapper, Slots: 1, Grace: time.Minute, Handler: handle}
	testkit.Check(r.t, worker.Run(ctx, cfg))
	return s
}

func rendersAs(html string) func(context.Context, *page.Page) (*page.Page, bool, error) {
	return func(_ context.Context, fetched *page.Page) (*page.Page, bool, error) {
		p, err := page.Parse(source(fetched.URL, html))
		return p, html != fetched.HTML(), err
	}
}

func TestWhatComesNextForAFetchedPage(t *testing.T) {
	t.Parallel()
	lamp := product("Lamp", "12.5")
	for name, c := range map[string]struct {
		job  tasks.Job
		html string
		kind worker.OutcomeKind
		need message.Need
	}{
		"a plain page":                {tasks.Job{}, lamp, worker.Done, ""},
		"a shell":                     {tasks.Job{}, shell, worker.HandedOff, message.NeedBrowser},
		"a shell, with render never":  {tasks.Job{Render: tasks.RenderNever}, shell, worker.Done, ""},
		"any page with render always": {tasks.Job{Render: tasks.RenderAlways}, lamp, worker.HandedOff, message.NeedBrowser},
		"a page with no recipe":       {tasks.Job{Schema: []byte(schema)}, lamp, worker.HandedOff, message.NeedModel},
		"a page that search misses":   {tasks.Job{Kind: tasks.KindMap, Search: "kettle"}, lamp, worker.Failed, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := setup(t, c.job).process(c.html, asMapper)
			testkit.Equal(t, "outcome", []any{s.outcome.Kind, s.outcome.Need}, []any{c.kind, c.need})
			testkit.Equal(t, "the page is passed on", s.outcome.Page == s.src, c.kind == worker.HandedOff)
		})
	}
}

func TestAMetaRefreshIsFollowedByAWorkerThatFetches(t *testing.T) {
	t.Parallel()
	fetch := func(_ context.Context, target string, _ []page.Cookie) worker.Outcome {
		return worker.HandOff(message.NeedFetch, target, nil)
	}
	s := setup(t, tasks.Job{}).process(`<meta http-equiv="refresh" content="0; url=/new">`, pipeline.Capabilities{Fetch: fetch})
	testkit.Equal(t, "fetched", s.outcome.At, site+"/new")
}

func TestWhereAppliesToTheModelsAnswer(t *testing.T) {
	t.Parallel()
	r := setup(t, tasks.Job{Schema: []byte(schema), Where: "price < 20"})
	can := pipeline.Capabilities{AskModel: readProduct}
	testkit.Equal(t, "data", string(r.process(product("Lamp", "12.5"), can).Result.Data), `{"name":"Lamp","price":12.5}`)
	testkit.Equal(t, "code", r.process(product("Desk", "99.5"), can).code(), tasks.CodeNoMatch)
}

func TestAWorkerWithOnlyRecipesFailsAPageThatHasNone(t *testing.T) {
	t.Parallel()
	s := setup(t, tasks.Job{Schema: []byte(schema)}).process(product("Lamp", "12.5"), pipeline.Capabilities{})
	testkit.Equal(t, "code", s.code(), tasks.CodeNoRecipe)
}

func TestARecipeThatOneWorkerLearnsServesAnother(t *testing.T) {
	t.Parallel()
	r := setup(t, tasks.Job{Schema: []byte(schema), Audit: new(0.0)})
	for i := range 8 {
		s := r.process(product(fmt.Sprint("Lamp ", i), fmt.Sprint(10+i, ".5")), pipeline.Capabilities{AskModel: readProduct})
		testkit.Check(t, s.outcome.Err)
	}
	s := r.process(product("Lamp 99", "30.5"), asMapper)
	testkit.Equal(t, "result", []any{s.Result.Via, string(s.Result.Data)}, []any{tasks.ViaRecipe, `{"name":"Lamp 99","price":30.5}`})
}

func TestAModelThatIsDownPostponesTheTask(t *testing.T) {
	t.Parallel()
	down := func(context.Context, *page.Page, extract.Question) (*extract.Answer, error) {
		return nil, &message.RetryAfter{For: time.Minute}
	}
	s := setup(t, tasks.Job{Schema: []byte(schema)}).process(product("Lamp", "12.5"), pipeline.Capabilities{AskModel: down})
	testkit.Equal(t, "outcome", []any{s.outcome.Kind, s.outcome.Wait.For}, []any{worker.Postponed, time.Minute})
}

func TestAProbeThatFindsAValueSendsLikePagesToTheBrowser(t *testing.T) {
	t.Parallel()
	r := setup(t, tasks.Job{Schema: []byte(schema), Learn: new(false)})
	can := pipeline.Capabilities{AskModel: readProduct, Render: rendersAs(product("Lamp", "12.5"))}
	testkit.Equal(t, "data", string(r.process(product("Lamp", ""), can).Result.Data), `{"name":"Lamp","price":12.5}`)
	testkit.Equal(t, "the next page needs", r.process(product("Desk", ""), can).outcome.Need, message.NeedBrowser)
}

func TestAProbeThatFindsNothingIsNotRepeated(t *testing.T) {
	t.Parallel()
	for name, failure := range map[string]error{"no new words": nil, "no browser": errors.New("no browser")} {
		r, probes := setup(t, tasks.Job{Schema: []byte(schema), Learn: new(false)}), 0
		render := func(_ context.Context, p *page.Page) (*page.Page, bool, error) {
			probes++
			return p, false, failure
		}
		for range 2 {
			s := r.process(product("Lamp", ""), pipeline.Capabilities{AskModel: readProduct, Render: render})
			testkit.Equal(t, name+": data", string(s.Result.Data), `{"name":"Lamp","price":null}`)
		}
		testkit.Equal(t, name+": probes", probes, 1)
	}
}

func TestAProbeThatMeetsAnOutageLeavesTheWaitToABrowserStage(t *testing.T) {
	t.Parallel()
	down := func(context.Context, *page.Page) (*page.Page, bool, error) {
		return nil, false, &message.RetryAfter{For: time.Second, Outage: &message.Outage{Origin: site}}
	}
	s := setup(t, tasks.Job{Schema: []byte(schema)}).process(product("Lamp", ""), pipeline.Capabilities{AskModel: readProduct, Render: down})
	testkit.Equal(t, "need", s.outcome.Need, message.NeedBrowser)
}
