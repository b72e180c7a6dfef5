package llm

import (
	"crypto/rand"
	"encoding/json"
	"strings"
)

// restore is the way back from [dialect.recast]. It puts a reply in the terms
// that req asked for, whichever way the model chose to write it.
func (d dialect) restore(req Request, reply *Reply) {
	reply.Text = withoutThoughts(reply.Text)
	for i := range reply.Calls {
		call := &reply.Calls[i]
		call.Args = plainArgs(call.Args)
		// Some servers close the arguments that a token limit cut short.
		if reply.Truncated && i == len(reply.Calls)-1 && json.Valid([]byte(call.Args)) {
			call.Args = call.Args[:len(call.Args)-1]
		}
	}
	if tools := d.callable(req); len(reply.Calls) == 0 && len(tools) > 0 {
		if call, preamble, ok := writtenCall(reply.Text, tools, d.has(noTools)); ok {
			reply.Calls, reply.Text = []ToolCall{call}, preamble
		}
	}

	if d.answersByTool(req) && len(reply.Calls) > 0 {
		reply.Text, reply.Calls = reply.Calls[0].Args, nil
	}
	if hasSchema(req) {
		reply.Text = unfence(reply.Text)
	}
	renewIDs(reply.Calls, req.Messages)
}

// callable returns the tools that the model was told of, in whatever way.
func (d dialect) callable(req Request) []Tool {
	if d.answersByTool(req) {
		return []Tool{{Name: answerTool, Parameters: req.Schema}}
	}
	return req.Tools
}

// plainArgs undoes the wrappings that models put around arguments.
func plainArgs(args string) string {
	args = unfence(strings.TrimSpace(args))
	for strings.HasPrefix(args, `"`) && json.Unmarshal([]byte(args), &args) == nil {
		args = strings.TrimSpace(args)
	}
	if args == "" || args == "null" {
		return "{}"
	}
	return args
}

// wholeArgs returns arguments that may go in a history. Servers refuse one whose
// arguments they cannot parse.
func (c ToolCall) wholeArgs() string {
	if parseObject([]byte(c.Args)) == nil {
		return "{}"
	}
	return c.Args
}

// renewIDs gives each call an id that is its own in the conversation. Some
// providers send none, or the same one each time, and then refuse that.
func renewIDs(calls []ToolCall, history []Message) {
	taken := map[string]bool{"": true}
	for _, m := range history {
		for _, call := range m.Calls {
			taken[call.ID] = true
		}
	}
	for i := range calls {
		if taken[calls[i].ID] {
			calls[i].ID = rand.Text()[:9] // Mistral takes no other length
		}
		taken[calls[i].ID] = true
	}
}
