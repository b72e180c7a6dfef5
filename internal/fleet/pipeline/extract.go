package pipeline

import (
	"context"
	"maps"
	"slices"

	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// extract gives the result the data on p, by the cheapest way that works: from the earlier
// job's result, by a recipe, or from the model, whose answer then teaches the recipes.
func (t *Task) extract(ctx context.Context, p *page.Page) worker.Outcome {
	if recalled, err := t.recall(ctx, p); recalled || err != nil {
		return worker.OutcomeOf(err)
	}
	for replanned := false; ; replanned = true {
		d, err := t.plan(ctx, p)
		t.noteUnrenderedData(d, p)
		recipeIsEnough := d.Action == recipe.Skip || d.Action == recipe.Apply && (len(d.Remaining) == 0 || t.hasOnlyRecipes())
		switch {
		case err != nil:
			return worker.OutcomeOf(err)
		case t.dataNeedsBrowser(d, p):
			return worker.HandOff(message.NeedBrowser, t.Page.URL, t.Page)
		case recipeIsEnough && t.Audits == "":
			return worker.OutcomeOf(t.applyRecipe(d))
		case t.can.HandsOffModelWork:
			return worker.HandOff(message.NeedModel, t.Page.URL, t.Page)
		case t.Audits != "":
			return worker.OutcomeOf(t.auditLastStretch(ctx, d, p))
		case t.hasOnlyRecipes():
			const advice = "set LLM_API_KEY, or LLM_BASE_URL for a local server"
			return worker.OutcomeOf(tasks.Errorf(tasks.CodeNoRecipe, "%s, and no model is configured to read it; %s", d.Reason, advice))
		case d.Action == recipe.Apply:
			return t.completeRecipe(ctx, d, p)
		case d.Action == recipe.Ask:
			return t.extractWithModel(ctx, d, p)
		}

		// The template has no recipe yet, and only a few tasks at a time may teach it one.
		switch claimed, err := t.claim(ctx, d, p); {
		case err != nil:
			return worker.OutcomeOf(err)
		case claimed:
			defer t.holdClaim(ctx, d, p)()
			return t.extractWithModel(ctx, d, p)
		case replanned: // the first refusal may only mean that the plan was stale
			return worker.OutcomeOf(t.awaitLearners())
		}
	}
}

// hasOnlyRecipes reports whether neither this worker nor a later one will ask a model.
func (t *Task) hasOnlyRecipes() bool { return t.can.AskModel == nil && !t.can.HandsOffModelWork }

// completeRecipe applies a recipe, and asks the model for the fields that the recipe leaves out.
func (t *Task) completeRecipe(ctx context.Context, d recipe.Decision, p *page.Page) worker.Outcome {
	answer, err := t.can.AskModel(ctx, p, extract.Question{Only: d.Remaining, Judgment: d.Judgment})
	if err != nil {
		return worker.OutcomeOf(err)
	}
	if answer.Data == nil {
		// The page may lack only these fields, or be no match at all. A whole reading tells which.
		d.Teach = true
		return t.extractWithModel(ctx, d, p)
	}
	d.Data, err = d.Complete(answer.Data)
	if err != nil {
		return worker.OutcomeOf(err)
	}
	maps.Copy(d.Evidence, answer.Evidence)
	err = t.applyRecipe(d)
	r := t.Result
	r.Via, r.Ungrounded, r.Rejected = tasks.ViaModel, answer.Ungrounded, answer.Rejected
	return worker.OutcomeOf(err)
}

// A reading is the model's answer for a page.
type reading struct {
	page   *page.Page
	answer *extract.Answer
	tokens int64
}

func (t *Task) readWithModel(ctx context.Context, p *page.Page, judgment []string) (reading, error) {
	before := t.Result.Usage.TotalTokens
	answer, err := t.can.AskModel(ctx, p, extract.Question{MayAct: t.Spec.Kind == tasks.KindAgent, Judgment: judgment})
	return reading{p, answer, t.Result.Usage.TotalTokens - before}, err
}

// extractWithModel has the model read the whole page, and the rendered page too if that may hold more.
func (t *Task) extractWithModel(ctx context.Context, d recipe.Decision, p *page.Page) worker.Outcome {
	read, err := t.readWithModel(ctx, p, d.Judgment)
	if err != nil {
		return worker.OutcomeOf(err)
	}
	lessons, verdict := []reading{read}, recipe.RenderUnknown
	if t.isWorthProbing(d, read) {
		probe, outcome := t.probe(ctx, read, d.Judgment)
		if outcome.Kind != worker.Done {
			return outcome
		}
		verdict = probe.verdict
		if verdict == recipe.RenderHelps {
			read = probe.rendered
			lessons = append(lessons, read)
		}
	}
	if t.Spec.UsesRecipes() && (d.Teach || verdict != recipe.RenderUnknown) {
		if _, err := t.teach(ctx, lessons, verdict); err != nil {
			return worker.OutcomeOf(err)
		}
	}

	t.resultPage = read.page
	r := t.Result
	r.Rejected, r.ModelReason = read.answer.Rejected, d.Selecting
	if read.answer.Data == nil {
		return worker.OutcomeOf(tasks.Errorf(tasks.CodeNotFound, "the page does not hold what was asked for"))
	}
	r.Via, r.Data, r.Evidence, r.Ungrounded = tasks.ViaModel, read.answer.Data, read.answer.Evidence, read.answer.Ungrounded
	r.ModelFields = slices.DeleteFunc(slices.Clone(d.Judgment), func(name string) bool { return name == "" })
	return worker.Outcome{Kind: worker.Done}
}
