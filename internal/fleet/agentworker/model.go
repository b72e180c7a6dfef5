package agentworker

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// CheckModel reports, without calling it, whether a worker with this model can
// run a resolved job. model is nil if none is configured.
func CheckModel(model *llm.Client, job *tasks.Job) error {
	if !job.CallsModel() || job.Record {
		return nil
	}
	if model == nil {
		what := "a prompt or a schema"
		if job.Wants(tasks.FormatSummary) {
			what = "a summary"
		}
		return tasks.Errorf(tasks.CodeNoModel, "%s needs a model, and none is configured; "+
			"set LLM_API_KEY, or LLM_BASE_URL for a local server", what)
	}
	name := model.Model(job.Model)
	if job.BudgetUSD > 0 && !model.KnowsCost(name) {
		return unknownPrice(name)
	}
	return nil
}

func unknownPrice(model string) error {
	err := tasks.Errorf(tasks.CodeUnknownPrice, "budget_usd: the price of the model %q is unknown; "+
		"use budget_tokens, or give the price in LLM_PRICES_FILE", model)
	err.Field = "budget_usd"
	return err
}

// complete calls the model on the job's behalf: with its options, and within
// the budget that the whole fleet shares.
func (t *task) complete(ctx context.Context, req llm.Request) (*llm.Reply, error) {
	req.Model = cmp.Or(req.Model, t.Spec.Model)
	if len(req.Tools) > 0 {
		return t.completeTurn(ctx, req)
	}
	return t.completeCounted(ctx, req)
}

// completeTurn gets an agent's next move. A model that answers twice in a row
// without calling a tool may be babbling. If it is, the agent waits for it.
func (t *task) completeTurn(ctx context.Context, req llm.Request) (*llm.Reply, error) {
	noCall := tasks.Errorf(tasks.CodeModel, "the model answers without calling a tool")
	var reply *llm.Reply
	err := t.withWorkingModel(ctx, req.Model, func() (_ *knownGoodRequest, err error) {
		reply, err = t.completeCounted(ctx, req)
		switch {
		case err != nil:
			return nil, err
		case callsTool(reply):
			return &knownGoodRequest{request: req, isRight: callsTool}, nil
		case lastTurnHadNoCall(req):
			return nil, noCall
		}
		return nil, nil
	})
	if errors.Is(err, noCall) {
		return reply, nil // the agent tells the model what is wrong with it
	}
	return reply, err
}

func callsTool(reply *llm.Reply) bool { return len(reply.Calls) > 0 }

func lastTurnHadNoCall(req llm.Request) bool {
	for _, m := range slices.Backward(req.Messages) {
		if m.Role == llm.RoleAssistant {
			return len(m.Calls) == 0
		}
	}
	return false
}

// completeCounted makes a call that counts in the task's usage.
func (t *task) completeCounted(ctx context.Context, req llm.Request) (*llm.Reply, error) {
	req.Sampling.MaxTokens = t.Spec.MaxTokens
	reply, err := t.completeInBudget(ctx, req)
	if reply != nil {
		t.Result.Usage.Add(reply.Usage)
	}
	return reply, err
}

// completeTest makes a call that tests the model, off the task's clock. It has
// no limit on its tokens, since a job's own may be what cuts the replies off.
func (t *task) completeTest(ctx context.Context, req llm.Request) (*llm.Reply, error) {
	began := stopwatch.Running(ctx)
	defer func() { stopwatch.Extend(ctx, max(stopwatch.Running(ctx)-began, 0)) }()
	return t.completeInBudget(ctx, req)
}

// completeInBudget makes a call with the job's options, and charges it to the
// job's budget. If only that fails, it returns the reply with the error.
func (t *task) completeInBudget(ctx context.Context, req llm.Request) (*llm.Reply, error) {
	job := t.Spec
	spent, err := t.cfg.Store.Jobs.Spent(ctx, job.ID)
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
	req.Sampling.Temperature = job.Temperature
	req.Sampling.TopP = job.TopP
	req.Sampling.FrequencyPenalty = job.FrequencyPenalty
	req.Sampling.PresencePenalty = job.PresencePenalty

	name := t.cfg.Model.Model(req.Model)
	reply, err := t.callModel(ctx, req)
	if err != nil {
		return nil, explainModel(name, err)
	}
	if err := t.cfg.Store.Jobs.Spend(ctx, job.ID, reply.Usage); err != nil {
		return reply, err
	}
	if job.BudgetUSD > 0 && reply.Usage.CostUSD.Unknown && req.Model == job.Model {
		return reply, unknownPrice(name) // the endpoint was trusted to report it
	}
	return reply, nil
}

func explainModel(name string, err error) error {
	failure, ok := errors.AsType[*llm.Error](err)
	switch {
	case !ok:
		return err
	case failure.IsBilling():
		return tasks.Errorf(tasks.CodeModelRejected, "%v; add credit to the account of LLM_API_KEY, "+
			"or raise its limit on spending", failure)
	case failure.Kind == llm.KindRejected:
		return tasks.Errorf(tasks.CodeModelRejected, "%v; check LLM_API_KEY, LLM_BASE_URL and LLM_MODEL", failure)
	case failure.Kind == llm.KindTooLong:
		return tasks.Errorf(tasks.CodeTooLarge, "the page does not fit the model's context: %v", failure)
	}
	return tasks.Errorf(tasks.CodeModel, "%v (model %q)", failure, name)
}
