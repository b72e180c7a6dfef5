package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"

	openai "github.com/sashabaranov/go-openai"
)

// respond sends a recast request to the Responses API.
func respond(ctx context.Context, x *exchange, req Request, d dialect) (*Reply, error) {
	x.amend = func(body object) {
		maps.Copy(body, d.options(req.Sampling))
		// Strict mode refuses an optional property, and go-openai cannot send a false.
		body.edit("text", func(_ int, text object) {
			text.edit("format", func(_ int, format object) {
				if format["schema"] != nil {
					format["strict"] = marshal(false)
				}
			})
		})
	}
	request := encodeResponses(req, d)
	request.Model = x.endpoint.config.GetAzureDeploymentByModel(req.Model) // here the URL does not name it
	resp, err := x.endpoint.api(x).CreateResponse(ctx, request)
	ended := resp.Status == openai.ResponseStatusCompleted || resp.Status == openai.ResponseStatusIncomplete
	if err != nil || !ended {
		return nil, cmp.Or(err, errNoAnswer)
	}
	return decodeResponses(resp, req), nil
}

// The phases of an assistant's message. A model that uses them wants them back.
const (
	phaseCommentary = "commentary"
	phaseFinal      = "final_answer"
)

// An assistantMessage is an input item that go-openai has no phase for.
type assistantMessage struct {
	Role    Role   `json:"role"`
	Content string `json:"content"`
	Phase   string `json:"phase,omitempty"`
}

func encodeResponses(req Request, d dialect) openai.CreateResponseRequest {
	// By default the provider would keep every page. So reasoning travels with the history.
	out := openai.CreateResponseRequest{Store: new(false), Input: inputItems(req, d)}
	if hasTools(req) && !d.has(noCarry) {
		out.Include = []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent}
	}

	for _, tool := range req.Tools {
		function := openai.NewResponseFunctionTool(tool.function())
		function.Parameters["strict"] = false // the default here would make every argument required
		out.Tools = append(out.Tools, function)
	}
	if hasTools(req) && !d.has(noToolChoice) {
		out.ToolChoice = "required"
	}

	switch {
	case !hasSchema(req):
	case d.has(noJSONSchema):
		out.Text = &openai.ResponseTextConfig{Format: &openai.ResponseTextFormat{Type: "json_object"}}
	default:
		out.Text = &openai.ResponseTextConfig{Format: &openai.ResponseTextFormat{Type: "json_schema", Name: "answer", Schema: req.Schema}}
	}
	return out
}

func inputItems(req Request, d dialect) []any {
	var items []any
	for i, m := range req.Messages {
		var carried carry
		if len(m.Calls) > 0 {
			carried = d.carried(req, i, m.Calls[0])
		} else if d.has(usesPhases) {
			carried.Phase = phaseFinal // a turn without a call ended with its message
		}
		items = append(items, carried.Items...)
		switch {
		case m.Role == RoleTool:
			items = append(items, openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: m.CallID, Output: m.Text})
		case len(m.Image) > 0:
			items = append(items, openai.ResponseInputMessage{Role: string(m.Role), Content: []any{
				openai.ResponseInputText{Type: "input_text", Text: m.Text},
				openai.ResponseInputImage{Type: "input_image", ImageURL: dataURL(m.Image), Detail: "auto"},
			}})
		case m.Text != "" && m.Role == RoleAssistant:
			items = append(items, assistantMessage{Role: m.Role, Content: m.Text, Phase: carried.Phase})
		case m.Text != "":
			items = append(items, openai.ResponseInputMessage{Role: string(m.Role), Content: m.Text})
		}
		for _, call := range m.Calls {
			items = append(items, openai.ResponseOutputItem{
				Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: call.wholeArgs(),
			})
		}
	}
	return items
}

func decodeResponses(resp openai.CreateResponseResponse, req Request) *Reply {
	if details := resp.IncompleteDetails; details != nil && details.Reason == "content_filter" {
		return &Reply{Refusal: filtered}
	}
	reply := &Reply{Truncated: resp.Status == openai.ResponseStatusIncomplete}
	reasoning := carry{Model: req.Model}
	for _, raw := range resp.Output {
		var item struct {
			openai.ResponseOutputItem
			Encrypted string `json:"encrypted_content"`
			Phase     string `json:"phase"`
		}
		_ = json.Unmarshal(marshal(raw), &item) // an item of another shape is of no use here
		switch item.Type {
		case "reasoning":
			if item.Encrypted != "" { // otherwise it points to what was not stored
				reasoning.Items = append(reasoning.Items, raw)
			}
		case "function_call":
			reply.Calls = append(reply.Calls, ToolCall{ID: item.CallID, Name: item.Name, Args: item.Arguments})
		case "message":
			if reasoning.Phase == phaseCommentary && item.Phase == phaseFinal {
				reply.Text = "" // the commentary is no part of the answer
			}
			reasoning.Phase = item.Phase
			reply.hasPhase = item.Phase != ""
			for _, part := range item.Content {
				reply.Text += part.Text
				reply.Refusal += part.Refusal
			}
		}
	}
	if len(reply.Calls) > 0 {
		reasoning.bindTo(req)
		reply.Calls[0].Carry = reasoning.String()
	}
	return reply
}
