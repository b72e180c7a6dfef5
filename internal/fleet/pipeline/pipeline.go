// Package pipeline owns the way from a fetched or rendered page to its outcome:
// which links to follow, whether the page needs a browser, whether the job wants it,
// where its data comes from, and whether it has changed. The mapper and the agent
// worker both call it, and differ only in their [Capabilities].
package pipeline

import (
	"context"
	"slices"

	"github.com/trawlfleet/trawl/internal/browser/trials"
	"github.com/trawlfleet/trawl/internal/crawl/access"
	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/lrumap"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Pipeline holds what the tasks of one worker share. It is safe for concurrent use.
type Pipeline struct {
	policy   *access.Policy
	recipes  *recipestore.Store
	profiles *profile.Store
	trials   *trials.Memory
	browsers *browserfleet.Pool // nil in a mapper
	// probed remembers whether rendering added values, for pages that have no template.
	probed lrumap.Map[section, recipe.Render]
	saved  lrumap.Map[savedFile, tasks.File]
	// ended has the canonical pages that are known to have a result. Many sites name the same one on every page.
	ended lrumap.Map[taskKey, struct{}]
}

// New returns a Pipeline.
func New(policy *access.Policy, recipes *recipestore.Store, profiles *profile.Store, trials *trials.Memory) *Pipeline {
	const maxSections, maxFiles, maxEnded = 10_000, 10_000, 1000
	return &Pipeline{
		policy: policy, recipes: recipes, profiles: profiles, trials: trials,
		probed: lrumap.New[section, recipe.Render](maxSections),
		saved:  lrumap.New[savedFile, tasks.File](maxFiles),
		ended:  lrumap.New[taskKey, struct{}](maxEnded),
	}
}

// FetchVia gives the pipeline browsers for the replies that net/http refuses. Call it before Run.
func (pl *Pipeline) FetchVia(browsers *browserfleet.Pool) { pl.browsers = browsers }

// Capabilities lists what a worker can do for a page. A function is nil if the worker cannot do that.
type Capabilities struct {
	// Fetch gets another page over HTTP, and processes it in place of this one.
	Fetch func(ctx context.Context, target string, cookies []page.Cookie) worker.Outcome
	// AskModel has the model answer a question about a page. The worker adds the job's prompt and schema.
	AskModel func(context.Context, *page.Page, extract.Question) (*extract.Answer, error)
	// Summarize has the model summarize a page. A worker with AskModel must have it too.
	Summarize func(context.Context, *page.Page) (string, error)
	// Render opens a fetched page in a browser, and reports whether its scripts
	// added any words. A worker with AskModel must have it too.
	Render func(ctx context.Context, fetched *page.Page) (rendered *page.Page, hasNewWords bool, err error)
	// HandsOffModelWork passes a page that needs a model to another worker.
	// Without it and without AskModel, recipes are all that can read a page.
	HandsOffModelWork bool
}

// A Task is one stage of a task, with what its steps share.
type Task struct {
	*worker.Work
	Access *access.Client
	// Profile is nil unless the job has one.
	Profile *profile.Handle
	// Cookies keeps what sites set. It is nil if the job has a profile, which does that.
	Cookies *cookiejar.Session
	// Refreshes is how many meta refreshes this stage has followed.
	Refreshes int

	pipeline *Pipeline
	can      Capabilities

	site *siteTask // nil unless the job is per site

	earlier  *store.PreviousResult // nil unless an earlier job read the page
	reusable bool                  // the earlier job read the page as this one would
	// removedTo is where the page redirected to, if an earlier job found it removed for that.
	removedTo string

	// cookieMask finds the credentials that sites have set and that Keys does not know, for the job's archive.
	cookieMask secret.Mask

	scopeAt       string     // the first of the stubs that have kept a start URL in its scope
	resultPage    *page.Page // a probe may replace the fetched page with the rendered one
	recipeDoc     *dom.Doc   // the page as a recipe has read it, or nil
	sharesCookies bool       // with the job's other tasks
	hasTaught     bool       // a reading of the page is in the recipe book
}

// A Worker is the part of a stage that differs between the mapper and the agent worker.
type Worker interface {
	Capabilities() Capabilities
	// RunStage gets the task's page, and passes it to [Task.Process].
	RunStage(context.Context) worker.Outcome
}

// Run runs one stage. It fills in t, leases the job's profile, and calls w, which
// works on t. If the task ends there, Run applies the job's where and compares the
// result with the earlier job's.
func (pl *Pipeline) Run(ctx context.Context, t *Task, w Worker) worker.Outcome {
	t.pipeline, t.can = pl, w.Capabilities()
	if err := t.prepare(ctx); err != nil {
		return worker.OutcomeOf(err)
	}
	return t.withProfile(ctx, func(ctx context.Context) worker.Outcome {
		outcome := w.RunStage(ctx)
		denied := append(t.Access.Denied(), t.Result.Denied...)
		slices.Sort(denied)
		t.Result.Denied = slices.Compact(denied)

		hasExtras := t.Result.Tier == tasks.TierBrowser || t.Result.Partial != nil
		if hasExtras && outcome.Kind == worker.HandedOff && outcome.Page != nil && outcome.Need != message.NeedBrowser {
			outcome.Page = t.withExtras(outcome.Page)
		}
		if t.site != nil && outcome.EndsTask() {
			outcome = t.leaveSitePage(ctx, outcome)
		}
		readsForResult := t.Audits == "" && t.Need != message.NeedSitemap && t.Need != message.NeedListing
		if !outcome.EndsTask() || !readsForResult {
			return outcome
		}
		return worker.OutcomeOf(t.finish(ctx, outcome.Err))
	})
}

// prepare gives the task its access to sites, its secrets and the earlier job's result.
func (t *Task) prepare(ctx context.Context) (err error) {
	if t.Spec.Per == tasks.PerSite {
		if err := t.enterSite(ctx); err != nil {
			return err
		}
	}
	t.Access, err = t.pipeline.policy.NewClient(t.Spec, &t.Ticket)
	if err != nil {
		return err
	}
	t.Access.FetchVia(t.pipeline.browsers)
	t.UseKeys(t.Access.Keys())
	t.useArchives()
	if t.Page != nil {
		t.Result.HTTPStatus = t.Page.Status
		t.Page.Extras.AddTo(t.Result)
	}
	if t.Audits != "" {
		return nil // an audit reads the page afresh, and has no result to compare
	}
	earlier, err := t.PreviousResult(ctx)
	if t.site != nil {
		t.site.noteEarlier(earlier)
		return err
	}
	if earlier != nil && earlier.Status == tasks.StatusDone {
		t.earlier = earlier
		t.reusable, err = earlier.ReadsLike(ctx, t.Spec)
	}
	if earlier != nil && earlier.Change == tasks.ChangeRemoved && earlier.FinalURL != earlier.URL {
		t.removedTo = earlier.FinalURL
	}
	return err
}

// finish completes the result of a task that has ended with err, which may be nil. It returns the result's error.
func (t *Task) finish(ctx context.Context, err error) error {
	if t.Traits.Content != "" && t.Traits.Tier != t.Result.Tier {
		t.Traits.Likeness = message.Likeness{} // it is of the page before its scripts ran
	}
	if err == nil {
		err = t.applyWhere()
	}
	if err := t.noteRemoval(ctx, err); err != nil {
		return err
	}
	if err := t.checkCommon(); err != nil {
		return err
	}
	return t.compare(ctx)
}

// withExtras returns a page for the next stage, with what this one has put into the result.
func (t *Task) withExtras(src *page.Source) *page.Source {
	t.Keys.All.Result(t.Result)
	handed := *src
	handed.Extras = page.ExtrasOf(t.Result)
	return &handed
}
