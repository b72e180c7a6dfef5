package pipeline

import (
	"cmp"
	"context"
	"time"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// teach records readings of the task's page. The verdict on rendering is for
// the template of the first, which is the page as HTTP gave it.
func (t *Task) teach(ctx context.Context, lessons []reading, verdict recipe.Render) (last recipe.Outcome, err error) {
	var retired *recipe.Retirement
	err = t.pipeline.recipes.Update(ctx, recipestore.SubjectOf(t.Spec, lessons[0].page.URL), func(book *recipe.Book) (_ bool, err error) {
		retired = nil
		for i, read := range lessons {
			// A guess teaches no rule. A null in its place would teach that the value may be absent.
			lesson := recipe.Lesson{
				Task: t.fleetID(), Data: read.answer.AsGiven, Tokens: read.tokens, Answered: time.Now(),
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
	t.hasTaught = err == nil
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
func (t *Task) claim(ctx context.Context, d recipe.Decision, p *page.Page) (claimed bool, err error) {
	subject := recipestore.SubjectOf(t.Spec, p.URL)
	// Most are refused, and this worker's copy can tell that without a write.
	if book, err := t.pipeline.recipes.Book(ctx, subject); err != nil || !book.WouldGrant(d, t.fleetID(), time.Now()) {
		return false, err
	}
	err = t.pipeline.recipes.Update(ctx, subject, func(book *recipe.Book) (bool, error) {
		claimed = book.Claim(d, t.fleetID(), time.Now())
		return claimed, nil
	})
	return claimed, err
}

// holdClaim renews the task's claim until release is called.
func (t *Task) holdClaim(ctx context.Context, d recipe.Decision, p *page.Page) (release func()) {
	renewed := false
	stopRenewing := stopwatch.Every(ctx, recipe.ClaimTTL/3, func(holding context.Context) {
		renewed = true
		_, _ = t.claim(holding, d, p) // if it lapses, one more task asks the model
	})
	return func() {
		stopRenewing()
		if t.hasTaught && !renewed {
			return // the lesson has ended the claim
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		// If this fails, the claim lapses.
		_ = t.pipeline.recipes.Update(ctx, recipestore.SubjectOf(t.Spec, p.URL), func(book *recipe.Book) (bool, error) {
			return book.Release(t.fleetID()), nil
		})
	}
}

// awaitLearners returns the error that postpones the task while others learn, so
// that it holds no slot.
func (t *Task) awaitLearners() error {
	backoff := stopwatch.Backoff{First: 50 * time.Millisecond, Max: 2 * time.Second}
	wait := backoff.Delay(1 + t.Tries.Waits/2) // it doubles at every second wait
	t.Tries.Waits++
	return &message.RetryAfter{For: wait}
}

// fleetID tells the task from every other in the fleet.
func (t *Task) fleetID() string { return t.Job + "." + t.ID }
