package pipeline

import (
	"context"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// plan returns what the site's recipes make of p. Every worker draws the same
// pages for an audit.
func (t *Task) plan(ctx context.Context, p *page.Page) (recipe.Decision, error) {
	// Unrelated documents have the same markup, so a recipe could not tell which of them it fits.
	if !t.Spec.UsesRecipes() || p.IsDocument() {
		return recipe.Decision{Action: recipe.Ask}, nil
	}
	book, err := t.pipeline.recipes.Book(ctx, recipestore.SubjectOf(t.Spec, p.URL))
	if err != nil {
		return recipe.Decision{}, err
	}
	opts := recipe.Options{Task: t.Job, Position: t.Position, Fetched: t.Fetched, Audit: t.Spec.Audit, NoModel: t.hasOnlyRecipes()}
	if t.Audits != "" {
		opts.Audit = new(0.0) // the plan then shows which recipe reads the page
	}
	d := book.Plan(p, opts)
	if opts.NoModel || d.Action != recipe.Apply && d.Action != recipe.Skip {
		return d, nil
	}
	needsModel, err := t.needsSecondOpinion(ctx, d)
	if needsModel {
		d.Action, d.Teach = recipe.Ask, true
	}
	return d, err
}

// needsSecondOpinion reports whether a plan to apply a recipe, or to skip the page,
// goes against an earlier result. A recipe alone does not say whether a record has gone. A
// result in doubt is settled by a recipe only if that is a new one, and agrees with it.
func (t *Task) needsSecondOpinion(ctx context.Context, d recipe.Decision) (bool, error) {
	if d.Action == recipe.Skip && t.hadRecord() || t.ModelOnly {
		return true, nil
	}
	if t.hadRecord() {
		if err := t.earlier.Fetch(ctx); err != nil {
			return false, err
		}
		if mayBeGone(t.earlier.Data, d.Data, d.Remaining) {
			return true, nil
		}
	}
	if t.Corrects == "" {
		return false, nil
	}
	doubted, err := t.Doubted(ctx)
	return doubted == nil || doubted.Recipe == d.Recipe || diffData(doubted.Data, d.Data) != nil, err
}

// applyRecipe puts into the result a plan to apply a recipe or to skip the page.
func (t *Task) applyRecipe(d recipe.Decision) error {
	r := t.Result
	r.Recipe, r.TokensSaved = d.Recipe, d.Tokens
	t.ReadBy(d.Recipe)
	if d.Action == recipe.Skip {
		return tasks.Errorf(tasks.CodeNotFound, "%s", d.Reason)
	}
	r.Via, r.Data, r.Evidence, r.ModelFields = tasks.ViaRecipe, d.Data, d.Evidence, d.Remaining
	t.recipeDoc = d.Doc
	return nil
}
