package llm

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

const maxReplyBytes = 16 << 20

func encode(req Request, d dialect) openai.ChatCompletionRequest {
	out := openai.ChatCompletionRequest{Model: req.Model}
	for _, m := range placeImages(req.Messages, d) {
		if m.Role == System && d.has(noSystemRole) {
			m.Role = User
		}
		message := openai.ChatCompletionMessage{Role: string(m.Role), Content: m.Text, ToolCallID: m.CallID}
		if len(m.Image) > 0 {
			message.Content, message.MultiContent = "", []openai.ChatMessagePart{
				{Type: openai.ChatMessagePartTypeText, Text: m.Text},
				{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: dataURL(m.Image)}},
			}
		}
		for _, call := range m.Calls {
			// Servers refuse a history whose arguments they cannot parse.
			if !json.Valid([]byte(call.Args)) {
				call.Args = "{}"
			}
			message.ToolCalls = append(message.ToolCalls, openai.ToolCall{
				ID: call.ID, Type: openai.ToolTypeFunction,
				Function: openai.FunctionCall{Name: call.Name, Arguments: call.Args},
			})
		}
		out.Messages = append(out.Messages, message)
	}

	for _, tool := range req.Tools {
		out.Tools = append(out.Tools, openai.Tool{
			Type:     openai.ToolTypeFunction,
			Function: &openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters},
		})
	}
	if len(req.Tools) > 0 && !d.has(noToolChoice) {
		out.ToolChoice = "required"
	}

	switch {
	case req.Schema == nil:
	case !d.has(noJSONSchema):
		out.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "answer", Schema: req.Schema},
		}
	case !d.has(noJSONMode):
		out.ResponseFormat = &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	}
	return out
}

func decode(choice openai.ChatCompletionChoice) *Reply {
	text := choice.Message.Content
	for _, part := range choice.Message.MultiContent {
		if part.Type == openai.ChatMessagePartTypeText {
			text += part.Text
		}
	}
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	reply := &Reply{
		Text:      strings.TrimSpace(text),
		Refusal:   choice.Message.Refusal,
		Truncated: choice.FinishReason == openai.FinishReasonLength,
	}
	for _, call := range choice.Message.ToolCalls {
		reply.Calls = append(reply.Calls, Call{
			ID:   cmp.Or(call.ID, rand.Text()[:9]), // some providers send none, yet want one back
			Name: call.Function.Name,
			Args: cmp.Or(strings.TrimSpace(call.Function.Arguments), "{}"),
		})
	}
	return reply
}

// An exchange stands between go-openai and the network for one attempt. It
// adds the sampling options itself, because go-openai drops a temperature of 0
// and vetoes others by the model's name, and it keeps the reply, because
// go-openai loses an error that comes with status 200.
type exchange struct {
	client  *http.Client
	options map[string]json.RawMessage

	sentBytes int
	status    int
	header    http.Header
	body      []byte
}

func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(req.Body).Decode(&fields); err != nil {
		return nil, err
	}
	maps.Copy(fields, x.options)
	var body bytes.Buffer
	enc := json.NewEncoder(&body)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(fields); err != nil {
		return nil, err
	}
	x.sentBytes = body.Len()
	out, err := http.NewRequestWithContext(req.Context(), req.Method, req.URL.String(), &body)
	if err != nil {
		return nil, err
	}
	out.Header = req.Header

	resp, err := x.client.Do(out)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(reply) > maxReplyBytes {
		return nil, fmt.Errorf("the reply is larger than the limit of %d MiB", maxReplyBytes>>20)
	}
	x.status, x.header, x.body = resp.StatusCode, resp.Header, reply
	kept := *resp
	kept.Body = io.NopCloser(bytes.NewReader(reply))
	return &kept, nil
}
