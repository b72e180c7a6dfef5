package llm

import (
	"encoding/json"
	"maps"
)

// unsigned is the signature that Gemini documents for a call that it did not make.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// A carry is the content of [Call.Carry]: what came with a call, and must go
// back with it for the model to keep its train of thought.
type carry struct {
	Model   string `json:"model"`             // no other can read it
	Message object `json:"message,omitempty"` // fields of the Chat message, on its first call
	Call    object `json:"call,omitempty"`    // fields of the Chat call
	Items   []any  `json:"items,omitempty"`   // the reasoning before a Responses call
}

func (c carry) String() string {
	if len(c.Message)+len(c.Call)+len(c.Items) == 0 {
		return ""
	}
	return string(marshal(c))
}

// carried returns what to send back to model with a call.
func (d dialect) carried(call ToolCall, model string) carry {
	var c carry
	if d.has(noCarry) || json.Unmarshal([]byte(call.Carry), &c) != nil || c.Model != model {
		return carry{}
	}
	return c
}

// keepCarries fills in the calls of a Chat reply from its body.
func keepCarries(calls []ToolCall, body []byte, model string) {
	var reply struct{ Choices []struct{ Message object } }
	if json.Unmarshal(body, &reply) != nil || len(reply.Choices) == 0 {
		return
	}
	message := reply.Choices[0].Message
	var raw []object
	_ = json.Unmarshal(message["tool_calls"], &raw) // there may be none
	for i := range min(len(calls), len(raw)) {
		c := carry{Model: model, Call: raw[i].pick("extra_content")}
		if i == 0 { // DeepSeek's and Fireworks', OpenRouter's, and Gemini's
			c.Message = message.pick("reasoning_content", "reasoning_details", "extra_content")
		}
		calls[i].Carry = c.String()
	}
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
			c := d.carried(m.Calls[j], req.Model)
			maps.Copy(message, c.Message)
			maps.Copy(call, c.Call)
		})
	})
}
