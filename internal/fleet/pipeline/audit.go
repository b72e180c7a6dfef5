package pipeline

import (
	"context"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// auditLastStretch has the model read one of the last pages that a recipe read
// for a job that is about to end. d is the plan for that page as it is now. If the
// audit shows nothing either way, the dispatcher tries another page.
func (t *Task) auditLastStretch(ctx context.Context, d recipe.Decision, p *page.Page) error {
	if t.can.AskModel == nil {
		t.EndAudit()
		return nil
	}
	book, err := t.pipeline.recipes.Book(ctx, recipestore.SubjectOf(t.Spec, p.URL))
	if err != nil {
		return err
	}
	if !book.Trusts(t.Audits) {
		t.Suspect(tasks.Doubt{Recipe: t.Audits, Reason: "the model has disagreed with it since its last passed audit"})
		return nil
	}
	if d.Recipe != t.Audits {
		return nil // the page has changed, and the recipe would not read it now
	}

	read, err := t.readWithModel(ctx, p, d.Judgment)
	if err != nil {
		return err
	}
	outcome, err := t.teach(ctx, []reading{read}, recipe.RenderUnknown)
	switch {
	case err != nil || outcome.Retired != nil:
	case outcome.Agreed == t.Audits:
		t.EndAudit()
	case outcome.Dispute != "":
		t.Suspect(tasks.Doubt{Recipe: t.Audits, Reason: outcome.Dispute})
	}
	return err
}
