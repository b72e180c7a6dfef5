package llm

import (
	"bytes"
	"cmp"
	"encoding/json"

	openai "github.com/sashabaranov/go-openai"
)

const brokenStream = `{"error":{"message":"the reply's stream broke off before its end"}}`

// joinStream returns the one reply, or the error, that a stream of events adds
// up to. Any other body comes back as it is.
func joinStream(body []byte) []byte {
	s := stream{byIndex: map[int]*streamedCall{}}
	for line := range bytes.Lines(body) {
		data, ok := bytes.CutPrefix(line, []byte("data:"))
		if !ok {
			continue
		}
		s.begun = true
		if string(bytes.TrimSpace(data)) == "[DONE]" {
			s.finish = cmp.Or(s.finish, openai.FinishReasonStop)
			break
		}
		// OpenRouter follows an answer that reached its token limit with an error that says so.
		if readProblem(data).stated && s.finish != openai.FinishReasonLength {
			return data
		}
		var chunk openai.ChatCompletionStreamResponse
		if json.Unmarshal(data, &chunk) != nil {
			return []byte(brokenStream)
		}
		s.add(chunk)
		s.addUnknown(parseObject(data))
	}
	switch {
	case !s.begun:
		return body
	case s.finish == "":
		return []byte(brokenStream)
	}
	return s.body()
}

// A stream gathers the pieces of a reply.
type stream struct {
	begun                    bool
	text, reasoning, refusal []byte
	calls                    []*streamedCall
	byIndex                  map[int]*streamedCall
	finish                   openai.FinishReason

	// What go-openai has no place for: the whole of the usage, and reasoning under its other name.
	usage          json.RawMessage
	plainReasoning []byte
}

type streamedCall struct {
	id, name string
	args     []byte
}

func (s *stream) add(chunk openai.ChatCompletionStreamResponse) {
	if len(chunk.Choices) == 0 {
		return
	}
	delta := chunk.Choices[0].Delta
	s.finish = cmp.Or(chunk.Choices[0].FinishReason, s.finish)
	s.text = append(s.text, delta.Content...)
	s.reasoning = append(s.reasoning, delta.ReasoningContent...)
	s.refusal = append(s.refusal, delta.Refusal...)
	for _, piece := range delta.ToolCalls {
		index := *cmp.Or(piece.Index, new(len(s.calls))) // a call without one comes whole
		call := s.byIndex[index]
		if call == nil {
			call = &streamedCall{id: piece.ID, name: piece.Function.Name}
			s.calls, s.byIndex[index] = append(s.calls, call), call
		}
		call.args = append(call.args, piece.Function.Arguments...)
	}
}

func (s *stream) addUnknown(chunk object) {
	if parseObject(chunk["usage"]) != nil {
		s.usage = chunk["usage"]
	}
	delta := parseObject(firstOf(chunk["choices"])["delta"])
	s.plainReasoning = append(s.plainReasoning, delta.text("reasoning")...)
}

// body returns the reply as a server would have sent it in one piece.
func (s *stream) body() []byte {
	body := parseObject(marshal(s.reply()))
	if s.usage != nil {
		body["usage"] = s.usage
	}
	if len(s.plainReasoning) > 0 {
		body.edit("choices", func(_ int, choice object) {
			choice.edit("message", func(_ int, message object) {
				message["reasoning"] = marshal(string(s.plainReasoning))
			})
		})
	}
	return marshal(body)
}

func (s *stream) reply() openai.ChatCompletionResponse {
	message := openai.ChatCompletionMessage{Content: string(s.text), ReasoningContent: string(s.reasoning), Refusal: string(s.refusal)}
	for _, call := range s.calls {
		function := openai.FunctionCall{Name: call.name, Arguments: string(call.args)}
		message.ToolCalls = append(message.ToolCalls, openai.ToolCall{ID: call.id, Function: function})
	}
	return openai.ChatCompletionResponse{Choices: []openai.ChatCompletionChoice{{Message: message, FinishReason: s.finish}}}
}
