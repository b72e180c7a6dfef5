// Package llm owns the conversation with a model behind any OpenAI-compatible
// endpoint: timeouts, retries, what the endpoint supports, and what a call cost.
package llm

import (
	"context"
	"encoding/json"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Role says who wrote a message.
type Role string

// The roles.
const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// A Message is one turn of a conversation.
type Message struct {
	Role   Role
	Text   string
	Calls  []ToolCall // the tools that a message of RoleAssistant calls
	CallID string     // the call that a message of RoleTool answers

	// Image is a JPEG to show with a message of RoleUser or RoleTool. It is left out
	// for a model that takes none; see [Client.TakesImages].
	Image []byte
}

// A Tool is something that the model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"` // a JSON Schema
}

// A ToolCall is the model's use of a tool.
type ToolCall struct {
	ID   string
	Name string
	Args string // as the model wrote them, so not always JSON, and never if they were cut off

	// Carry is what the provider wants back with the call, such as its reasoning
	// or a signature. Put the call in the history with it unchanged.
	Carry string
}

// Sampling holds the options that are sent only when set.
type Sampling struct {
	Temperature      *float64 `json:"temperature,omitempty"`
	TopP             *float64 `json:"top_p,omitempty"`
	MaxTokens        *int     `json:"max_tokens,omitempty"`
	FrequencyPenalty *float64 `json:"frequency_penalty,omitempty"`
	PresencePenalty  *float64 `json:"presence_penalty,omitempty"`

	// ReasoningEffort is in the provider's words, such as "low". Default: the client's.
	ReasoningEffort string `json:"reasoning_effort,omitempty"`
}

// A Request asks for the next message of a conversation.
type Request struct {
	Model    string // default: the client's
	Messages []Message
	Sampling Sampling

	// Tools are offered to the model, which is asked to call one. A model that
	// has no tool calling is asked in the prompt, and its reply looks the same.
	Tools []Tool

	// Schema asks for a reply in JSON of this shape. Not every endpoint can
	// enforce it, so describe it in the messages too, and check the reply.
	Schema json.RawMessage
}

// A Reply is the model's answer.
type Reply struct {
	Text      string // without any reasoning that came before it
	Calls     []ToolCall
	Refusal   string // why the model or a content filter declined to answer
	Truncated bool   // the reply was cut off by a token limit
	Usage     tasks.Usage

	hasPhase bool // its message was labelled as commentary or as the final answer
}

// A CompleteFunc is [Client.Complete], or a wrapper around it.
type CompleteFunc func(context.Context, Request) (*Reply, error)
