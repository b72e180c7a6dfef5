package extract

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An envelope is the JSON object with which a model answers.
type envelope struct {
	Found       *bool           `json:"found"`
	NeedsAction *bool           `json:"needs_action"`
	Data        json.RawMessage `json:"data"`

	// An answer is sound without these, so one of the wrong type counts as absent.
	Selects   any             `json:"selects"`
	Condition any             `json:"condition"`
	NeedsURLs any             `json:"needs_urls"`
	WorkedOut json.RawMessage `json:"worked_out"`

	value any // Data, decoded; nil if the model found nothing
}

// readPart makes at most three calls: the question, one to repair an answer
// that does not fit, and one for values that the page does not show.
func (r *reader) readPart(ctx context.Context, req llm.Request) (any, error) {
	for repaired := false; ; repaired = true {
		reply, err := r.complete(ctx, req)
		if err != nil {
			return nil, err
		}
		answer, problem := r.check(reply)
		switch {
		case errors.Is(problem, errNeedsTargets):
			return nil, problem
		case problem == nil:
			r.noteSelection(answer)
			return r.ground(ctx, req, reply, answer)
		case reply.Refusal != "":
			return nil, tasks.Errorf(tasks.CodeModel, "the model declined: %s", reply.Refusal)
		case reply.Truncated:
			return nil, tasks.Errorf(tasks.CodeModel,
				"the model's answer was cut off by its token limit; raise max_tokens, or ask for less")
		case repaired:
			return nil, tasks.Errorf(tasks.CodeSchemaMismatch, "the model's answer does not fit, even after a repair round: %v", problem)
		}
		req = r.followUp(req, reply, fmt.Sprintf("Your answer was refused: %v.", problem))
	}
}

// wantsTargets reports whether an answer shows that the question is about addresses, some of which the
// model has not seen. It says so, or else it does not say and has an address among its values.
func (r *reader) wantsTargets(answer *envelope) bool {
	if !r.lacksTargets || r.needsAction {
		return false
	}
	if needs, said := answer.NeedsURLs.(bool); said {
		return needs
	}
	return address.Match(answer.Data)
}

// address matches the start of a JSON string that is a URL or a path.
var address = regexp.MustCompile(`[:\[,]\s*"(https?:|\\?/)|^"(https?:|\\?/)`)

// noteSelection keeps what an answer says of the prompt. Of the answers for the
// parts of a page, one that says that it selects outweighs the others.
func (r *reader) noteSelection(answer *envelope) {
	selects, said := answer.Selects.(bool)
	if !said || !r.asksSelects() {
		return
	}
	if r.selects == nil || selects {
		r.selects = &selects
	}
	if condition, ok := answer.Condition.(string); ok && selects && r.asksCondition() {
		r.condition = cmp.Or(r.condition, strings.TrimSpace(condition))
	}
}

func (r *reader) followUp(req llm.Request, reply *llm.Reply, complaint string) llm.Request {
	correction := fmt.Sprintf("URL: %s\n%s Send the whole JSON object again, corrected.", r.page.URL, complaint)
	req.Messages = append(slices.Clip(req.Messages),
		llm.Message{Role: llm.RoleAssistant, Text: cmp.Or(reply.Text, "(no answer)")},
		llm.Message{Role: llm.RoleUser, Text: correction},
	)
	return req
}

// check returns the answer in a reply, or what is wrong with it.
func (r *reader) check(reply *llm.Reply) (*envelope, error) {
	answer := &envelope{}
	// Without JSON mode, the object may come inside a code fence or a sentence.
	text := reply.Text[max(strings.IndexByte(reply.Text, '{'), 0):]
	if err := json.NewDecoder(strings.NewReader(text)).Decode(answer); err != nil || answer.Found == nil {
		return nil, errors.New(`it is not a JSON object like {"found":true,"data":...}`)
	}
	if r.MayAct && *answer.Found && (answer.NeedsAction == nil || *answer.NeedsAction) {
		r.needsAction = true
	}
	if r.wantsTargets(answer) {
		return nil, errNeedsTargets
	}
	if err := r.noteSite(text); err != nil {
		return nil, err
	}
	if !*answer.Found || r.needsAction {
		return answer, nil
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
	answer.value = value
	return answer, nil
}
