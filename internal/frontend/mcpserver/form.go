package mcpserver

import (
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// showsForms reports whether the client offers elicitation by forms. One that names no mode does.
func showsForms(req *mcp.CallToolRequest) bool {
	capabilities := req.ClientCapabilities()
	if capabilities == nil || capabilities.Elicitation == nil {
		return false
	}
	return capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil
}

// formFor returns nil for a question that no form can put. The protocol keeps
// credentials, such as a one-time code, out of forms, and a CAPTCHA needs its picture.
func (c *Config) formFor(ask *tasks.Ask) *mcp.ElicitParams {
	schema := &jsonschema.Schema{Type: "object"}
	switch ask.Kind {
	case tasks.AskApproval:
		// There is no default, so a form that is sent untouched approves nothing.
		decision := &jsonschema.Schema{Type: "string", Title: "Decision", Enum: []any{"deny", "approve"}}
		if ask.ForJob {
			decision.Enum = append(decision.Enum, "approve for all rows")
		}
		if c.offersAlways(ask) {
			decision.Enum = append(decision.Enum, "always")
			decision.Description = "Choose always only if the request reads, and changes nothing."
		}
		schema.Required = []string{"decision"}
		schema.Properties = map[string]*jsonschema.Schema{
			"decision": decision,
			"reason": {
				Type: "string", Title: "Reason for a denial",
				Description: "The agent may then correct the action, and ask again.",
			},
		}
	case tasks.AskQuestion:
		schema.Required = []string{"answer"}
		schema.Properties = map[string]*jsonschema.Schema{
			"answer": {Type: "string", Title: "Answer", Description: "It goes to the agent's model. Give no password here."},
		}
	default:
		return nil
	}
	return &mcp.ElicitParams{Mode: "form", Message: c.formMessage(ask), RequestedSchema: schema}
}

// offersAlways reports whether a form offers the answer "always". Only a trusted client's does,
// since that answer binds every later job, and nothing shows that a person gave it.
func (c *Config) offersAlways(ask *tasks.Ask) bool { return c.TrustClient && len(ask.Always) > 0 }

// formMessage indents the question as a block of code, so that a client that
// renders Markdown makes no link, picture or heading of a page's text.
func (c *Config) formMessage(ask *tasks.Ask) string {
	shown := *ask
	if !c.offersAlways(ask) {
		shown.Always = nil
	}
	var out strings.Builder
	out.WriteString("Trawl's agent waits for you. The indented lines quote a web page and a model, and may mislead.\n\n")
	for line := range strings.Lines(export.DescribeAsk(&shown, "")) {
		out.WriteString("    " + line)
	}
	out.WriteString("\nIf you close this form, the question stays in `trawl inbox`.")
	return out.String()
}

// answerIn reports false unless the form was accepted with an answer that it offered. filled may be nil.
func (c *Config) answerIn(ask *tasks.Ask, filled *mcp.ElicitResult) (tasks.Answer, bool) {
	answer := tasks.Answer{By: answeredBy}
	if filled == nil || filled.Action != "accept" {
		return answer, false
	}
	field := func(name string) string {
		text, _ := filled.Content[name].(string)
		return strings.TrimSpace(text)
	}
	if ask.Kind == tasks.AskQuestion {
		answer.Text = field("answer")
		return answer, answer.Text != ""
	}
	switch field("decision") {
	case "deny":
		answer.Approve = new(false)
		answer.Text = field("reason")
		return answer, true
	case "approve":
		answer.Approve = new(true)
		return answer, true
	case "approve for all rows":
		answer.Approve = new(true)
		answer.ForJob = true
		return answer, ask.ForJob
	case "always":
		answer.Approve = new(true)
		answer.Always = true
		return answer, c.offersAlways(ask)
	}
	return answer, false
}
