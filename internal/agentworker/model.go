package agentworker

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// CheckModel reports, without calling it, whether a worker with this model can
// run a resolved job. model is nil if none is configured.
func CheckModel(model *llm.Client, job *tasks.Job) error {
	if !job.NeedsModel() {
		return nil
	}
	if model == nil {
		return tasks.Errorf(tasks.CodeNoModel, "a prompt or a schema needs a model, and none is configured; set LLM_API_KEY, or LLM_BASE_URL for a local server")
	}
	name := model.Model(job.Model)
	if _, known := model.Price(name); job.BudgetUSD > 0 && !known {
		err := tasks.Errorf(tasks.CodeUnknownPrice, "budget_usd: the price of the model %q is unknown; use budget_tokens, or give the price in LLM_PRICES_FILE", name)
		err.Field = "budget_usd"
		return err
	}
	return nil
}

// complete calls the model on the job's behalf: with its options, and within
// the budget that the whole fleet shares.
func (t *task) complete(ctx context.Context, req llm.Request) (*llm.Reply, error) {
	job := t.Spec
	spent, err := t.cfg.Queue.Spent(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	if job.OverBudget(spent) {
		return nil, tasks.Errorf(tasks.CodeBudget, "the job has used up its budget (%s); raise budget_tokens or budget_usd", spent)
	}

	// No secret should have come this far. This is the last place to stop one.
	req.Messages = slices.Clone(req.Messages)
	for i := range req.Messages {
		t.Keys.Strict.Each(&req.Messages[i].Text)
	}
	req.Model = cmp.Or(req.Model, job.Model)
	req.Sampling = llm.Sampling{
		Temperature: job.Temperature, TopP: job.TopP, MaxTokens: job.MaxTokens,
		FrequencyPenalty: job.FrequencyPenalty, PresencePenalty: job.PresencePenalty,
	}
	reply, err := t.callModel(ctx, req)
	if err != nil {
		return nil, explainModel(err)
	}
	t.Result.Usage.Add(reply.Usage)
	return reply, t.cfg.Queue.Spend(ctx, job.ID, reply.Usage)
}

func explainModel(err error) error {
	failure, ok := errors.AsType[*llm.Error](err)
	switch {
	case !ok:
		return err
	case failure.Kind == llm.KindRejected:
		return tasks.Errorf(tasks.CodeModelRejected, "%v; check LLM_API_KEY, LLM_BASE_URL and LLM_MODEL", failure)
	case failure.Kind == llm.KindTooLong:
		return tasks.Errorf(tasks.CodeTooLarge, "the page does not fit the model's context: %v", failure)
	}
	return tasks.Errorf(tasks.CodeModel, "%v", failure)
}
