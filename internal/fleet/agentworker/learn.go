package agentworker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// errWantsRendering means that pages like this one lack values until their scripts have run.
var errWantsRendering = errors.New("the page must be rendered")

// extract gives the result the data on p: by a recipe if one is sound for the
// page, and otherwise from the model, whose answer then teaches the recipes.
func (t *task) extract(ctx context.Context, p *page.Page) error {
	for replanned := false; ; replanned = true {
		d, err := t.Plan(ctx, t.cfg.Recipes, p, t.cfg.Model == nil)
		switch {
		case err != nil:
			return err
		case t.MayRender() && t.rendering(d, p) == recipe.RenderHelps:
			return errWantsRendering
		case t.Audits != "":
			return t.auditLastStretch(ctx, d, p)
		case d.Action == recipe.Apply || d.Action == recipe.Skip:
			return t.apply(ctx, d, p)
		case t.cfg.Model == nil:
			return tasks.Errorf(tasks.CodeNoRecipe, "%s, and no model is configured to read it; set LLM_API_KEY, or LLM_BASE_URL for a local server", d.Reason)
		case d.Action == recipe.Ask:
			return t.ask(ctx, d, p)
		}

		switch claimed, err := t.claim(ctx, d, p); {
		case err != nil:
			return err
		case claimed:
			defer t.holdClaim(ctx, d, p)()
			return t.ask(ctx, d, p)
		case replanned: // the first refusal may only mean that the plan was stale
			if err := t.awaitLearners(ctx); err != nil {
				return err
			}
		}
	}
}

// apply uses a recipe, and the model for the fields that need judgment.
func (t *task) apply(ctx context.Context, d recipe.Decision, p *page.Page) error {
	if err := t.Apply(d); err != nil || len(d.Remaining) == 0 || t.cfg.Model == nil {
		return err
	}
	r := t.Result
	answer, err := t.readPage(ctx, p, extract.Question{Prompt: t.Spec.Prompt, Schema: t.schema, Only: d.Remaining, Judgment: d.Judgment})
	if err == nil && answer.Data == nil {
		// The page may lack only these fields, or be no match at all. A whole reading tells which.
		t.Unapply()
		d.Teach = true
		return t.ask(ctx, d, p)
	}
	if err == nil {
		r.Data, err = d.Complete(answer.Data)
	}
	if err != nil {
		t.Unapply()
		return err
	}
	r.Via, r.Ungrounded, r.Rejected = tasks.ViaModel, answer.Ungrounded, answer.Rejected
	maps.Copy(r.Evidence, answer.Evidence)
	return nil
}

// A reading is the model's answer for a page.
type reading struct {
	page   *page.Page
	answer *extract.Answer
	tokens int64
}

func (t *task) readWithModel(ctx context.Context, p *page.Page, judgment []string) (reading, error) {
	before := t.Result.Usage.TotalTokens
	answer, err := t.readPage(ctx, p, extract.Question{
		Prompt: t.Spec.Prompt, Schema: t.schema, MayAct: t.Spec.Kind == tasks.KindAgent, Judgment: judgment,
	})
	return reading{p, answer, t.Result.Usage.TotalTokens - before}, err
}

// ask has the model read the whole page.
func (t *task) ask(ctx context.Context, d recipe.Decision, p *page.Page) error {
	read, err := t.readWithModel(ctx, p, d.Judgment)
	if err != nil {
		return err
	}
	lessons, verdict := []reading{read}, recipe.RenderUnknown
	if t.MayRender() && t.rendering(d, p) == recipe.RenderUnknown {
		var rendered reading
		verdict, rendered, err = t.tryRendering(ctx, read, d.Judgment)
		if err != nil {
			return err
		}
		if verdict == recipe.RenderHelps {
			lessons, read, t.page = append(lessons, rendered), rendered, rendered.page
		}
	}
	if t.Spec.UsesRecipes() && (d.Teach || verdict != recipe.RenderUnknown) {
		if _, err := t.teach(ctx, lessons, verdict); err != nil {
			return err
		}
	}

	r := t.Result
	r.Rejected, r.ModelReason = read.answer.Rejected, d.Selecting
	if read.answer.Data == nil {
		return tasks.Errorf(tasks.CodeNotFound, "the page does not hold what was asked for")
	}
	r.Via, r.Data, r.Evidence, r.Ungrounded = tasks.ViaModel, read.answer.Data, read.answer.Evidence, read.answer.Ungrounded
	r.ModelFields = slices.DeleteFunc(slices.Clone(d.Judgment), func(name string) bool { return name == "" })
	return nil
}

// teach records readings of the task's page. The verdict on rendering is for
// the template of the first, which is the page as HTTP gave it.
func (t *task) teach(ctx context.Context, lessons []reading, verdict recipe.Render) (last recipe.Outcome, err error) {
	var retired *recipe.Retirement
	err = t.cfg.Recipes.Update(ctx, recipestore.SubjectOf(t.Spec, lessons[0].page.URL), func(book *recipe.Book) (_ bool, err error) {
		retired = nil
		for i, read := range lessons {
			// A guess teaches no rule. A null in its place would teach that the value may be absent.
			lesson := recipe.Lesson{
				Task: t.Key(), Data: read.answer.AsGiven, Tokens: read.tokens, Answered: time.Now(),
				Selects: read.answer.Selects, Condition: read.answer.Condition,
			}
			// An audit vouches for the time at which its page was fetched, and no later.
			last, err = book.Teach(read.page, lesson, t.Fetched)
			if err != nil {
				return false, err
			}
			retired = cmp.Or(last.Retired, retired)
			if i == 0 && verdict != recipe.RenderUnknown {
				book.SetRender(last.Template, verdict)
			}
		}
		return true, nil
	})
	t.taught = err == nil
	switch {
	case err != nil:
	case retired != nil:
		t.Retire(tasks.Doubt{Recipe: retired.Recipe, Reason: retired.Reason, Since: retired.Since.UTC()})
	case last.Vouches:
		t.Vouch(last.Agreed)
	}
	return last, err
}

// claim asks for one of the few turns with the model that a cold template has, or renews it.
func (t *task) claim(ctx context.Context, d recipe.Decision, p *page.Page) (claimed bool, err error) {
	subject := recipestore.SubjectOf(t.Spec, p.URL)
	// Most are refused, and this worker's copy can tell that without a write.
	if book, err := t.cfg.Recipes.Book(ctx, subject); err != nil || !book.WouldGrant(d, t.Key(), time.Now()) {
		return false, err
	}
	err = t.cfg.Recipes.Update(ctx, subject, func(book *recipe.Book) (bool, error) {
		claimed = book.Claim(d, t.Key(), time.Now())
		return claimed, nil
	})
	return claimed, err
}

// holdClaim renews the task's claim until release is called.
func (t *task) holdClaim(ctx context.Context, d recipe.Decision, p *page.Page) (release func()) {
	holding, stop := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewed := false
	renewer.Go(func() {
		for stopwatch.Sleep(holding, recipe.ClaimTTL/3) == nil {
			renewed = true
			_, _ = t.claim(holding, d, p) // if it lapses, one more task asks the model
		}
	})
	return func() {
		stop()
		renewer.Wait()
		if t.taught && !renewed {
			return // the lesson has ended the claim
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = t.cfg.Recipes.Update(ctx, recipestore.SubjectOf(t.Spec, p.URL), func(book *recipe.Book) (bool, error) { // or it lapses
			return book.Release(t.Key()), nil
		})
	}
}

// awaitLearners returns the error that puts the task off while others learn, so
// that it holds no slot. A task that would lose its pictures that way waits here.
func (t *task) awaitLearners(ctx context.Context) error {
	const first, longest = 50 * time.Millisecond, 2 * time.Second
	wait := min(first<<min(t.Tries.Waits/2, 8), longest)
	t.Tries.Waits++
	if t.Result.Screenshot != nil || t.Result.PDF != nil {
		defer stopwatch.Pause(ctx)()
		return stopwatch.Sleep(ctx, wait)
	}
	return &message.RetryAfter{For: wait}
}

var errHandedOn = errors.New("the task goes on in another stage")
