package llm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

// filtered stands in for the words of a model whose provider withheld them.
const filtered = "the provider's content filter withheld the answer"

// errNoAnswer marks a 200 whose body says what went wrong, if anything does.
var errNoAnswer = errors.New("the reply holds no answer")

// chat sends a recast request to Chat Completions.
func chat(ctx context.Context, x *exchange, req Request, d dialect) (*Reply, error) {
	x.mend = mendChat
	x.amend = func(body object) {
		maps.Copy(body, d.options(req.Sampling))
		d.returnCarries(body, req)
	}
	resp, err := x.endpoint.api(x).CreateChatCompletion(ctx, encodeChat(req, d))
	if err != nil || len(resp.Choices) == 0 || readProblem(x.body).stated {
		return nil, cmp.Or(err, errNoAnswer)
	}
	reply, err := decodeChat(resp.Choices[0])
	if err == nil {
		keepCarries(reply.Calls, x.body, req)
	}
	return reply, err
}

func encodeChat(req Request, d dialect) openai.ChatCompletionRequest {
	out := openai.ChatCompletionRequest{Model: req.Model}
	for _, m := range req.Messages {
		message := openai.ChatCompletionMessage{Role: string(m.Role), Content: m.Text, ToolCallID: m.CallID}
		if len(m.Image) > 0 {
			message.Content, message.MultiContent = "", []openai.ChatMessagePart{
				{Type: openai.ChatMessagePartTypeText, Text: m.Text},
				{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: dataURL(m.Image)}},
			}
		}
		for _, call := range m.Calls {
			message.ToolCalls = append(message.ToolCalls, openai.ToolCall{
				ID: call.ID, Type: openai.ToolTypeFunction,
				Function: openai.FunctionCall{Name: call.Name, Arguments: call.wholeArgs()},
			})
		}
		out.Messages = append(out.Messages, message)
	}

	for _, tool := range req.Tools {
		out.Tools = append(out.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: new(tool.function())})
	}
	if hasTools(req) && !d.has(noToolChoice) {
		out.ToolChoice = "required"
	}

	switch {
	case !hasSchema(req):
	case d.has(noJSONSchema):
		out.ResponseFormat = &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	default:
		out.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "answer", Schema: req.Schema},
		}
	}
	return out
}

func (t Tool) function() openai.FunctionDefinition {
	return openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.Parameters}
}

func decodeChat(choice openai.ChatCompletionChoice) (*Reply, error) {
	message := choice.Message
	reply := &Reply{Text: message.Content, Refusal: message.Refusal}
	// Gemini adds a colon and the details.
	switch reason, _, _ := strings.Cut(string(choice.FinishReason), ":"); reason {
	case "error", "insufficient_system_resource":
		return nil, errNoAnswer
	case "content_filter", "refusal":
		return &Reply{Refusal: cmp.Or(message.Refusal, filtered)}, nil // what came before it is only a part
	case "length", "model_length", "max_tokens":
		reply.Truncated = true
	}

	for _, part := range message.MultiContent {
		if part.Type == openai.ChatMessagePartTypeText {
			reply.Text += part.Text
		}
	}
	for _, call := range message.ToolCalls {
		reply.Calls = append(reply.Calls, ToolCall{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
	}
	return reply, nil
}

// mendChat rewrites the replies that go-openai cannot read: a stream that
// nobody asked for, and arguments that are an object and not a string.
func mendChat(body []byte) []byte {
	reply := parseObject(body)
	if reply == nil {
		return joinStream(body)
	}
	reply.edit("choices", func(_ int, choice object) {
		choice.edit("message", func(_ int, message object) {
			message.edit("tool_calls", func(_ int, call object) {
				call.edit("function", func(_ int, function object) {
					if args := function["arguments"]; len(args) > 0 && !bytes.HasPrefix(args, []byte(`"`)) {
						function["arguments"] = marshal(string(args))
					}
				})
			})
		})
	})
	return marshal(reply)
}
