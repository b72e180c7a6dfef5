package llm

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"strings"
)

// unsigned is the signature that Gemini documents for a call that it did not make.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// A carry is the content of [Call.Carry]: what came with a call, and must go
// back with it for the model to keep its train of thought.
type carry struct {
	Model   string `json:"model"`             // no other model can read the carry
	Message object `json:"message,omitempty"` // fields of the Chat message, on its first call
	Call    object `json:"call,omitempty"`    // fields of the Chat call
	Items   []any  `json:"items,omitempty"`   // the reasoning before a Responses call
	Phase   string `json:"phase,omitempty"`   // the phase of the Responses message before the call

	// History is the digest of the request that the call answered, if its
	// reasoning is signed for that very request.
	History string `json:"history,omitempty"`
}

func (c carry) String() string {
	if len(c.Message)+len(c.Call)+len(c.Items)+len(c.Phase) == 0 {
		return ""
	}
	return string(marshal(c))
}

// bindTo records the request that the reasoning answers, if it is Claude's.
// Claude signs its thinking together with the tools and every earlier message,
// and refuses it once any of them has changed.
func (c *carry) bindTo(req Request) {
	isClaude := strings.Contains(strings.ToLower(req.Model), "claude") ||
		c.Message["thinking_blocks"] != nil ||
		bytes.Contains(c.Message["reasoning_details"], []byte(`"anthropic-`))
	if isClaude {
		c.History = digest(req.Tools, req.Messages)
	}
}

// digest identifies what a model has been shown, apart from its own reasoning.
func digest(tools []Tool, messages []Message) string {
	hash := sha256.New()
	hash.Write(marshal(tools))
	for _, m := range messages {
		hash.Write(marshal([]any{m.Role, m.Text, m.CallID, len(m.Image)}))
		hash.Write(m.Image)
		for _, call := range m.Calls {
			hash.Write(marshal([]string{call.ID, call.Name, call.Args}))
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// carried returns what to send back with a call in the message of req at an index.
func (d dialect) carried(req Request, index int, call ToolCall) carry {
	var c carry
	if json.Unmarshal([]byte(call.Carry), &c) != nil || c.Model != req.Model {
		return carry{}
	}
	historyChanged := c.History != "" && c.History != digest(req.Tools, req.Messages[:index])
	if historyChanged || d.has(noCarry) {
		return carry{Phase: c.Phase}
	}
	return c
}

// keepCarries fills in the calls of a Chat reply to req from its body.
func keepCarries(calls []ToolCall, body []byte, req Request) {
	var reply struct{ Choices []struct{ Message object } }
	if json.Unmarshal(body, &reply) != nil || len(reply.Choices) == 0 {
		return
	}
	message := reply.Choices[0].Message
	var raw []object
	_ = json.Unmarshal(message["tool_calls"], &raw) // there may be none
	for i := range min(len(calls), len(raw)) {
		c := carry{Model: req.Model, Call: raw[i].pick("extra_content")}
		if i == 0 {
			c.Message = reasoningOf(message)
			c.bindTo(req)
		}
		calls[i].Carry = c.String()
	}
}

// reasoningOf returns the fields of a Chat message that hold its reasoning:
// DeepSeek's and Fireworks', OpenRouter's, LiteLLM's and Gemini's. Ollama,
// vLLM and LocalAI say "reasoning", which beside one of the others only repeats it.
func reasoningOf(message object) object {
	fields := message.pick("reasoning_content", "reasoning_details", "thinking_blocks", "extra_content")
	if len(fields) == 0 {
		return message.pick("reasoning")
	}
	return fields
}

// returnCarries adds to the body of a Chat request what its calls came with. A
// turn that is another model's, or the caller's own, gets a stand-in where the
// endpoint insists.
func (d dialect) returnCarries(body object, req Request) {
	body.edit("messages", func(i int, message object) {
		m := req.Messages[i]
		if m.Role == RoleAssistant && d.has(needsReasoning) {
			message["reasoning_content"] = marshal("")
		}
		message.edit("tool_calls", func(j int, call object) {
			if j == 0 && d.has(needsSignatures) {
				call["extra_content"] = json.RawMessage(unsigned)
			}
			c := d.carried(req, i, m.Calls[j])
			maps.Copy(message, c.Message)
			maps.Copy(call, c.Call)
		})
	})
}
