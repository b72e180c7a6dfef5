package pipeline

import (
	"context"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Plan returns what the site's recipes make of p. Every worker draws the same
// pages for an audit.
func (v *Visit) Plan(ctx context.Context, recipes *recipestore.Library, p *page.Page, noModel bool) (recipe.Decision, error) {
	if !v.Spec.UsesRecipes() {
		return recipe.Decision{Action: recipe.Ask}, nil
	}
	book, err := recipes.Book(ctx, recipestore.SubjectOf(v.Spec, p.URL))
	if err != nil {
		return recipe.Decision{}, err
	}
	opts := recipe.Options{Task: v.Job, Position: v.Position, Fetched: v.Fetched, Audit: v.Spec.Audit, NoModel: noModel}
	if v.Audits != "" {
		opts.Audit = new(0.0) // so that the plan shows which recipe reads the page
	}
	d := book.Plan(p, opts)
	if noModel || d.Action != recipe.Apply && d.Action != recipe.Skip {
		return d, nil
	}
	needsModel, err := v.needsSecondOpinion(ctx, d)
	if needsModel {
		d.Action, d.Teach = recipe.Ask, true
	}
	return d, err
}

// needsSecondOpinion reports whether a plan to apply a recipe, or to skip the page,
// goes against an earlier result. A recipe alone does not say whether a record has gone. A
// result in doubt is settled by a recipe only if that is a new one, and agrees with it.
func (v *Visit) needsSecondOpinion(ctx context.Context, d recipe.Decision) (bool, error) {
	if d.Action == recipe.Skip && v.hadRecord() || v.ModelOnly {
		return true, nil
	}
	if v.hadRecord() {
		if err := v.earlier.Fetch(ctx); err != nil {
			return false, err
		}
		if mayBeGone(v.earlier.Data, d.Data, d.Remaining) {
			return true, nil
		}
	}
	if v.Corrects == "" {
		return false, nil
	}
	doubted, err := v.Doubted(ctx)
	return doubted == nil || doubted.Recipe == d.Recipe || diffData(doubted.Data, d.Data) != nil, err
}

// Key tells the task from every other in the fleet.
func (v *Visit) Key() string { return v.Job + "." + v.ID }

// MayRender reports whether the page has come over HTTP, and a browser may still be tried.
func (v *Visit) MayRender() bool {
	return v.Spec.Render == tasks.RenderAuto && v.Result.Tier == tasks.TierHTTP
}

// Apply puts into the result a plan to apply a recipe or to skip the page.
func (v *Visit) Apply(d recipe.Decision) error {
	r := v.Result
	r.Recipe, r.TokensSaved = d.Recipe, d.Tokens
	v.ReadBy(d.Recipe)
	if d.Action == recipe.Skip {
		return tasks.Errorf(tasks.CodeNotFound, "%s", d.Reason)
	}
	r.Via, r.Data, r.Evidence, r.ModelFields = tasks.ViaRecipe, d.Data, d.Evidence, d.Remaining
	return nil
}

// Unapply takes back what Apply has put into the result.
func (v *Visit) Unapply() {
	r := v.Result
	r.Recipe, r.TokensSaved = "", 0
	r.Via, r.Data, r.Evidence, r.ModelFields = "", nil, nil, nil
	v.ReadBy("")
}
