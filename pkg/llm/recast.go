package llm

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var (
	//go:embed prompts/tools.txt
	toolsPrompt string
	//go:embed prompts/json.txt
	jsonPrompt string
	//go:embed prompts/answer.txt
	answerPrompt string
)

// answerTool carries a schema to a model that takes one only as a tool's parameters.
const answerTool = "answer"

// recast returns req in the terms that d has left. A schema goes as a response
// format, else as a tool, else in the prompt, with JSON mode while that lasts.
// Tools go as tools, else in the prompt, with a schema that admits only a call.
func (d dialect) recast(req Request) Request {
	if d.has(noTools) {
		req.Messages = spellOutCalls(req.Messages)
	}
	switch {
	case hasTools(req) && d.has(noTools):
		req.Messages = instruct(req.Messages, describeTools(req.Tools))
		req.Tools, req.Schema = nil, callSchema(req.Tools)
	case d.answersByTool(req):
		req.Tools, req.Schema = []Tool{{Name: answerTool, Description: strings.TrimSpace(answerPrompt), Parameters: req.Schema}}, nil
	case hasSchema(req) && d.has(noJSONSchema):
		req.Messages = instruct(req.Messages, jsonPrompt+string(req.Schema))
	}
	if d.has(noJSONSchema) && d.has(noJSONMode) {
		req.Schema = nil
	}

	req.Messages = placeImages(req.Messages, d)
	if d.has(noSystemRole) || d.has(noTools) {
		req.Messages = alternate(req.Messages, d)
	}
	return req
}

func (d dialect) answersByTool(req Request) bool {
	return hasSchema(req) && !hasTools(req) && d.has(noJSONSchema) && !d.has(noTools)
}

// instruct adds to the system message, as many chat templates allow only one.
func instruct(messages []Message, text string) []Message {
	if len(messages) == 0 || messages[0].Role != RoleSystem {
		return slices.Concat([]Message{{Role: RoleSystem, Text: text}}, messages)
	}
	messages = slices.Clone(messages)
	messages[0].Text = paragraphs(messages[0].Text, text)
	return messages
}

func describeTools(tools []Tool) string {
	var out strings.Builder
	out.WriteString(toolsPrompt)
	for _, tool := range tools {
		fmt.Fprintf(&out, "- %s: %s %s\n", tool.Name, tool.Description, tool.Parameters)
	}
	return out.String()
}

// callSchema returns the schema of a written call of any one of tools.
func callSchema(tools []Tool) json.RawMessage {
	var calls []json.RawMessage
	defs := object{}
	for _, tool := range tools {
		parameters := parseObject(tool.Parameters)
		if parameters == nil {
			tool.Parameters = ObjectSchema()
		}
		maps.Copy(defs, parseObject(parameters["$defs"])) // references start at the root
		calls = append(calls, fmt.Appendf(nil,
			`{"type":"object","properties":{"name":{"enum":[%s]},"arguments":%s},`+
				`"required":["name","arguments"],"additionalProperties":false}`,
			marshal(tool.Name), tool.Parameters))
	}
	schema := object{"anyOf": marshal(calls)}
	if len(defs) > 0 {
		schema["$defs"] = marshal(defs)
	}
	return marshal(schema)
}

// spellOutCalls rewrites past calls as the model is asked to write them, and
// their results as the user's words.
func spellOutCalls(messages []Message) []Message {
	var out []Message
	for _, m := range messages {
		for _, call := range m.Calls {
			m.Text = paragraphs(m.Text, fmt.Sprintf(`{"name": %s, "arguments": %s}`, marshal(call.Name), call.wholeArgs()))
		}
		if m.Role == RoleTool {
			m.Role = RoleUser
		}
		out = append(out, Message{Role: m.Role, Text: m.Text, Image: m.Image})
	}
	return out
}

// alternate joins user messages that follow one another, which the templates of
// the plainer models refuse.
func alternate(messages []Message, d dialect) []Message {
	var out []Message
	for _, m := range messages {
		if m.Role == RoleSystem && d.has(noSystemRole) {
			m.Role = RoleUser
		}
		if last := len(out) - 1; last >= 0 && m.Role == RoleUser && out[last].Role == RoleUser && len(out[last].Image) == 0 {
			out[last].Text, out[last].Image = paragraphs(out[last].Text, m.Text), m.Image
		} else {
			out = append(out, m)
		}
	}
	return out
}

func paragraphs(first, second string) string {
	return strings.TrimLeft(strings.TrimRight(first, "\n")+"\n\n"+second, "\n")
}
