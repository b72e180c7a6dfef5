package llm

import (
	"slices"
	"unicode/utf8"
)

// A server may leave out part of a request and say nothing. The only trace is
// its count of the prompt's tokens, which these hold against the text's length.
const (
	usualCharsPerToken = 4
	mostCharsPerToken  = 6 // plain English has under 5, and pages have fewer
)

// size returns the characters in a request's messages, and in its tools.
func size(req Request) (messages, tools int) {
	for _, m := range req.Messages {
		messages += utf8.RuneCountInString(m.Text)
		for _, call := range m.Calls {
			messages += utf8.RuneCountInString(call.Args)
		}
	}
	for _, tool := range req.Tools {
		tools += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	return messages, tools
}

// mayHaveMissedTools reports whether a model that answered req in words may
// never have seen the tools. llama.cpp drops them if the chat template has no
// place for them.
func mayHaveMissedTools(req Request, promptTokens int) bool {
	messages, tools := size(req)
	if promptTokens == 0 || promptTokens < messages/mostCharsPerToken {
		return false // not a count of this prompt, so it shows nothing
	}
	// Providers write tools out more briefly than their JSON, but not by half.
	if promptTokens < (messages+tools/2)/usualCharsPerToken {
		return true
	}
	// Beside a long page the tools are lost in the count. Then it takes a second miss.
	return slices.ContainsFunc(req.Messages, func(m Message) bool { return m.Role == RoleAssistant && len(m.Calls) == 0 })
}
