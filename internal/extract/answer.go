package extract

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/evidence/shape"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxNamed is how many of the values that were not found a model is told of.
const maxNamed = 20

// readPart makes at most three calls: the question, one to repair an answer
// that does not fit, and one for values that the page does not show.
func (r *reader) readPart(ctx context.Context, req llm.Request) (any, error) {
	for repaired := false; ; repaired = true {
		reply, err := r.complete(ctx, req)
		if err != nil {
			return nil, err
		}
		value, problem := r.check(reply)
		switch {
		case problem == nil:
			return r.ground(ctx, req, reply, value)
		case reply.Refusal != "":
			return nil, tasks.Errorf(tasks.CodeModel, "the model declined: %s", reply.Refusal)
		case reply.Truncated:
			return nil, tasks.Errorf(tasks.CodeModel, "the model's answer was cut off by its token limit; raise max_tokens, or ask for less")
		case repaired:
			return nil, tasks.Errorf(tasks.CodeSchemaMismatch, "the model's answer does not fit, even after a repair round: %v", problem)
		}
		req = r.followUp(req, reply, fmt.Sprintf("Your answer was refused: %v.", problem))
	}
}

// ground gives values that the page does not show one more chance. The first
// answer stands unless the second is at least as good.
func (r *reader) ground(ctx context.Context, req llm.Request, reply *llm.Reply, value any) (any, error) {
	missing := r.missing(value)
	if len(missing) == 0 {
		return value, nil
	}
	reply, err := r.complete(ctx, r.followUp(req, reply, fmt.Sprintf(
		"The page does not show the values at %s. Copy each as the page writes it, or make it null if the page lacks it. "+
			"Keep one only if the request calls for your own words or judgment.", strings.Join(missing[:min(len(missing), maxNamed)], ", "))))
	if err != nil {
		return value, context.Cause(ctx)
	}
	if second, problem := r.check(reply); problem == nil && second != nil && len(r.missing(second)) <= len(missing) {
		return second, nil
	}
	return value, nil
}

// missing returns the pointers of the values that the page should show, and does not.
func (r *reader) missing(value any) (pointers []string) {
	if _, isProse := value.(string); isProse && r.MayAct {
		return nil // an agent answers in its own words
	}
	for leaf := range r.shape.Leaves(value) {
		isJudged := slices.Contains(r.Judgment, "") || slices.Contains(r.Judgment, shape.Top(leaf.Pointer))
		if !leaf.Choice && !isJudged && len(r.finder.Find(leaf.Value)) == 0 {
			pointers = append(pointers, "/data"+leaf.Pointer)
		}
	}
	return pointers
}

func (r *reader) followUp(req llm.Request, reply *llm.Reply, complaint string) llm.Request {
	req.Messages = append(slices.Clip(req.Messages),
		llm.Message{Role: llm.RoleAssistant, Text: cmp.Or(reply.Text, "(no answer)")},
		llm.Message{Role: llm.RoleUser, Text: fmt.Sprintf("URL: %s\n%s Send the whole JSON object again, corrected.", r.page.URL, complaint)},
	)
	return req
}

// check returns the decoded data of a sound reply, which is nil if it found nothing.
func (r *reader) check(reply *llm.Reply) (any, error) {
	var answer struct {
		Found       *bool           `json:"found"`
		NeedsAction *bool           `json:"needs_action"`
		Data        json.RawMessage `json:"data"`
	}
	// Without JSON mode, the object may come inside a code fence or a sentence.
	text := reply.Text[max(strings.IndexByte(reply.Text, '{'), 0):]
	if err := json.NewDecoder(strings.NewReader(text)).Decode(&answer); err != nil || answer.Found == nil {
		return nil, errors.New(`it is not a JSON object like {"found":true,"data":...}`)
	}
	if !*answer.Found || r.MayAct && (answer.NeedsAction == nil || *answer.NeedsAction) {
		return nil, nil
	}
	value, err := shape.Decode(answer.Data)
	if err != nil {
		return nil, errors.New(`"found" is true, but "data" is missing`)
	}
	problem := r.schema.Check(answer.Data)
	if object, ok := value.(map[string]any); ok && len(r.Only) > 0 {
		// Fields that were not asked for are no reason for another call.
		maps.DeleteFunc(object, func(name string, _ any) bool { return r.omits(name) })
		if problem != nil {
			problem = r.schema.Check(r.shape.Encode(object))
		}
	}
	if problem != nil {
		return nil, fmt.Errorf(`"data" breaks the schema: %w`, problem)
	}
	return value, nil
}
