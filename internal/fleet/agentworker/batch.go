package agentworker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// batch returns what an approver needs to know of the task's row, or nil if it has none.
func (t *task) batch() *approval.Batch {
	if t.Spec.Row == nil {
		return nil
	}
	values := maps.Clone(t.Spec.Row.Values)
	if start, err := url.Parse(t.URL); err == nil && t.Spec.Batch.URL == "" { // the URL is a cell too
		for i, segment := range strings.Split(start.Path, "/") {
			if strings.ContainsAny(segment, "0123456789") {
				values[fmt.Sprint("the URL's segment ", i)] = segment
			}
		}
		for name, texts := range start.Query() {
			values["the URL's "+name] = texts[0]
		}
	}
	intents := t.cfg.Store.Intents
	return &approval.Batch{
		Values:   values,
		Grants:   func(ctx context.Context) ([]message.Grant, error) { return intents.Grants(ctx, t.Job) },
		PutGrant: func(ctx context.Context, grant message.Grant) error { return intents.PutGrant(ctx, t.Job, grant) },
	}
}

// askToGoOn returns nil if the task may begin. After several rows have failed, that takes a person's word.
func (t *task) askToGoOn(ctx context.Context) error {
	if t.FailedRows == 0 {
		return nil
	}
	failed := fmt.Sprintf("%d rows for %s have failed one after another", t.FailedRows, t.Site)
	answer, err := t.askPerson(ctx, &tasks.Ask{
		Kind: tasks.AskApproval, Name: t.Spec.Name, URL: t.URL,
		Action:  fmt.Sprintf("go on with the job, from row %d", t.Row.Number),
		Message: fmt.Sprintf("%s; `trawl results %s` says why. A denial stops the job.", failed, t.Job),
	})
	why, isUnanswered := errors.AsType[approval.Unanswered](err)
	switch {
	case isUnanswered:
		return tasks.Errorf(tasks.CodeRowsFailing, "%s, and the job has stopped, since %s", failed, why)
	case err != nil:
		return err
	case answer.Declines():
		return tasks.Errorf(tasks.CodeRowsFailing, "%s, and a person has stopped the job", failed)
	}
	return t.ResumeRows(ctx)
}
