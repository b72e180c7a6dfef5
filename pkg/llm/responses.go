package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"

	openai "github.com/sashabaranov/go-openai"
)

// respond sends a recast request to the Responses API.
func respond(ctx context.Context, x *exchange, req Request, d dialect) (*Reply, openai.Usage, error) {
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
		return nil, openai.Usage{}, cmp.Or(err, errNoAnswer)
	}

	var usage openai.Usage
	if u := resp.Usage; u != nil {
		usage = openai.Usage{PromptTokens: u.InputTokens, CompletionTokens: u.OutputTokens, TotalTokens: u.TotalTokens}
		if u.InputTokensDetails != nil {
			usage.PromptTokensDetails = &openai.PromptTokensDetails{CachedTokens: u.InputTokensDetails.CachedTokens}
		}
	}
	return decodeResponses(resp, req.Model), usage, nil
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
	for _, m := range req.Messages {
		if len(m.Calls) > 0 {
			items = append(items, d.carried(m.Calls[0], req.Model).Items...)
		}
		switch {
		case m.Role == RoleTool:
			items = append(items, openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: m.CallID, Output: m.Text})
		case len(m.Image) > 0:
			items = append(items, openai.ResponseInputMessage{Role: string(m.Role), Content: []any{
				openai.ResponseInputText{Type: "input_text", Text: m.Text},
				openai.ResponseInputImage{Type: "input_image", ImageURL: dataURL(m.Image), Detail: "auto"},
			}})
		case m.Text != "":
			items = append(items, openai.ResponseInputMessage{Role: string(m.Role), Content: m.Text})
		}
		for _, call := range m.Calls {
			items = append(items, openai.ResponseOutputItem{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: call.wholeArgs()})
		}
	}
	return items
}

func decodeResponses(resp openai.CreateResponseResponse, model string) *Reply {
	if details := resp.IncompleteDetails; details != nil && details.Reason == "content_filter" {
		return &Reply{Refusal: filtered}
	}
	reply := &Reply{Truncated: resp.Status == openai.ResponseStatusIncomplete}
	reasoning := carry{Model: model}
	for _, raw := range resp.Output {
		var item struct {
			openai.ResponseOutputItem
			Encrypted string `json:"encrypted_content"`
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
			for _, part := range item.Content {
				reply.Text += part.Text
				reply.Refusal += part.Refusal
			}
		}
	}
	if len(reply.Calls) > 0 {
		reply.Calls[0].Carry = reasoning.String()
	}
	return reply
}
