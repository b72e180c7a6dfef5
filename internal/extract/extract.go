// Package extract owns reading one page with a model: a call without tools,
// whose answer is checked against the job's schema and repaired once.
package extract

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// MaxPageBytes is the most Markdown that is sent to a model. A longer page is
// refused, since an answer from part of it would pass for the whole.
const MaxPageBytes = 400 << 10

var (
	//go:embed system.txt
	systemPrompt string
	//go:embed action.txt
	actionPrompt string
)

// A Question is what to read from a page.
type Question struct {
	Prompt string // may be empty, if the schema says it all
	Schema *tasks.Schema
	// MayAct is set when a browser could take over. The model is then asked if
	// the prompt needs more than reading, and anything but "no" is no answer.
	MayAct bool
	// Only names the top-level fields to read. Empty means all.
	Only []string
	// Judgment names top-level fields that the page is not expected to spell out.
	Judgment []string
}

// An Answer is what a model read, and where the page shows it.
type Answer struct {
	Data       json.RawMessage
	Evidence   map[string]tasks.Evidence
	Ungrounded []string
}

// Read returns the data that answers q. Its error is a [*tasks.Error] or the
// model's own, and has [tasks.CodeNotFound] if the page holds no answer.
func Read(ctx context.Context, complete llm.CompleteFunc, p *page.Page, q Question) (*Answer, error) {
	markdown, err := p.Markdown(false)
	if err != nil {
		return nil, err
	}
	if len(markdown) > MaxPageBytes {
		return nil, tasks.Errorf(tasks.CodeTooLarge, "the page is %d KiB as Markdown, and the limit for a model is %d KiB", len(markdown)>>10, MaxPageBytes>>10)
	}

	req := llm.Request{Schema: answerSchema(q), Messages: []llm.Message{
		{Role: llm.System, Text: q.instructions()},
		{Role: llm.User, Text: fmt.Sprintf("Request: %s\nSchema of \"data\": %s\n\nURL: %s\n%s",
			cmp.Or(q.Prompt, "Extract what the schema describes."), q.Schema.JSON(), p.URL,
			page.Quote("Title: "+p.Title+"\n\n"+markdown))},
	}}
	for repaired := false; ; repaired = true {
		reply, err := complete(ctx, req)
		if err != nil {
			return nil, err
		}
		data, problem := q.check(reply)
		switch {
		case problem == nil && data == nil:
			return nil, tasks.Errorf(tasks.CodeNotFound, "the page does not hold what was asked for")
		case problem == nil:
			return &Answer{Data: data}, nil
		case reply.Refusal != "":
			return nil, tasks.Errorf(tasks.CodeModel, "the model declined: %s", reply.Refusal)
		case reply.Truncated:
			return nil, tasks.Errorf(tasks.CodeModel, "the model's answer was cut off by its token limit; raise max_tokens, or ask for less")
		case repaired:
			return nil, tasks.Errorf(tasks.CodeSchemaMismatch, "the model's answer does not fit, even after a repair round: %v", problem)
		}
		req.Messages = append(req.Messages,
			llm.Message{Role: llm.Assistant, Text: cmp.Or(reply.Text, "(no answer)")},
			llm.Message{Role: llm.User, Text: fmt.Sprintf("URL: %s\nYour answer was refused: %v. Send the whole JSON object again, corrected.", p.URL, problem)},
		)
	}
}

func (q Question) instructions() string {
	if q.MayAct {
		return systemPrompt + actionPrompt
	}
	return systemPrompt
}

// check returns the data of a sound reply, which is nil if it found nothing.
func (q Question) check(reply *llm.Reply) (json.RawMessage, error) {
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
	if !*answer.Found || q.MayAct && (answer.NeedsAction == nil || *answer.NeedsAction) {
		return nil, nil
	}
	if answer.Data == nil {
		return nil, errors.New(`"found" is true, but "data" is missing`)
	}
	if err := q.Schema.Check(answer.Data); err != nil {
		return nil, fmt.Errorf(`"data" breaks the schema: %w`, err)
	}
	return answer.Data, nil
}

// answerSchema returns the schema of the whole answer. The verdicts come first,
// so that a model settles them before it writes any data.
func answerSchema(q Question) json.RawMessage {
	boolean := json.RawMessage(`{"type":"boolean"}`)
	properties := []llm.Property{
		{Name: "needs_action", Schema: boolean},
		{Name: "found", Schema: boolean},
		{Name: "data", Schema: q.Schema.JSON(), Nullable: true},
	}
	if !q.MayAct {
		properties = properties[1:]
	}
	return llm.ObjectSchema(properties...)
}
