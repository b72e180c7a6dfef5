package agentworker

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// readPage has the model answer a question about a page. If its replies are of
// no use for any page, the task waits as in any other outage, so the error may
// be a [*message.RetryAfter].
func (t *task) readPage(ctx context.Context, p *page.Page, q extract.Question) (*extract.Answer, error) {
	q.Prompt, q.Schema = t.Spec.PromptForModel(), t.schema
	if q.MayAct {
		// Where this fails the agent takes over, and its replies are watched.
		return extract.Read(ctx, t.complete, p, q)
	}

	var answer *extract.Answer
	madeUp := tasks.Errorf(tasks.CodeModel, "none of the values in the model's answer is on the page")
	err := t.withWorkingModel(ctx, t.Spec.Model, func() (latest *knownGoodRequest, err error) {
		complete := func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
			reply, err := t.complete(ctx, req)
			if err == nil && readingIn(reply) != nil {
				latest = knownGoodReading(req, reply)
			}
			return reply, err
		}
		answer, err = extract.Read(ctx, complete, p, q)
		switch {
		case err != nil:
			return nil, err
		case isAllMadeUp(answer):
			return nil, madeUp
		}
		return latest, nil
	})
	if err != nil && !errors.Is(err, madeUp) {
		return nil, err
	}
	return answer, nil
}

// isAllMadeUp reports whether an answer has several values, and the page bears
// out none. That is what babble looks like when a server forces it into the schema.
func isAllMadeUp(answer *extract.Answer) bool {
	return answer.Data != nil && len(answer.Rejected) > 1 && len(answer.Evidence) == 0 && len(answer.Ungrounded) == 0
}

// A readingReply is the part of a reply that says what a page holds.
type readingReply struct {
	Found *bool
	Data  any
}

// readingIn returns what a reply says of a page, or nil if it is no reading.
func readingIn(reply *llm.Reply) *readingReply {
	start := strings.IndexByte(reply.Text, '{')
	if start < 0 {
		return nil
	}
	var read readingReply
	if err := json.NewDecoder(strings.NewReader(reply.Text[start:])).Decode(&read); err != nil || read.Found == nil {
		return nil
	}
	return &read
}

// knownGoodReading expects the same reading of the same request.
func knownGoodReading(req llm.Request, reply *llm.Reply) *knownGoodRequest {
	first := readingIn(reply)
	return &knownGoodRequest{request: req, isRight: func(again *llm.Reply) bool {
		return reflect.DeepEqual(readingIn(again), first)
	}}
}

func (t *task) summarize(ctx context.Context, p *page.Page) (string, error) {
	return extract.Summarize(ctx, t.complete, p, *t.Spec.MainContent)
}
