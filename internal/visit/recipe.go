package visit

import (
	"context"

	"github.com/trawlfleet/trawl/internal/library"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/recipe"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Plan returns what the site's recipes make of p. Every worker draws the same
// pages for an audit.
func (v *Visit) Plan(ctx context.Context, recipes *library.Library, p *page.Page, noModel bool) (recipe.Decision, error) {
	if !v.Spec.UsesRecipes() {
		return recipe.Decision{Action: recipe.Ask}, nil
	}
	book, err := recipes.Book(ctx, library.SubjectOf(v.Spec, p.URL))
	if err != nil {
		return recipe.Decision{}, err
	}
	return book.Plan(p, recipe.Options{Task: v.Job, Position: v.Position, Audit: v.Spec.Audit, NoModel: noModel}), nil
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
	if d.Action == recipe.Skip {
		return tasks.Errorf(tasks.CodeNotFound, "pages like this one do not hold what was asked for")
	}
	r.Via, r.Data, r.Evidence, r.ModelFields = tasks.ViaRecipe, d.Data, d.Evidence, d.Remaining
	return nil
}
