package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/llm"
)

// Limits on a tool's arguments, in characters. The answer's is [dataschema.MaxDataBytes].
const (
	maxTypedChars = 10_000
	maxShortChars = 1000 // a value, a key, a text to wait for, or a reason to give up
	maxURLChars   = 8192
	maxParts      = 100_000
	maxPixels     = 10_000_000
)

// A tool is one thing that the model can do.
type tool struct {
	name, help string
	params     []param
	// action is a blank action for the arguments to be decoded into. It is nil for a tool of the agent's own, like done.
	action action.Action
	run    func(*run, context.Context, *toolCall) (outcome string, err error)
}

func actionTool(name, help string, blank action.Action, params ...param) tool {
	return tool{name: name, help: help, params: params, action: blank, run: (*run).perform}
}

// A param is one argument. It yields both what the model is told and the check
// on what it sends, so the two cannot drift apart.
type param struct {
	Type string   `json:"type"`
	Enum []string `json:"enum,omitempty"`
	// Items is set for a list.
	Items *param `json:"items,omitempty"`

	name     string
	optional bool
	// expected marks an optional argument that the model is told is required.
	expected bool
	max      int             // the most characters or items, or the highest number
	signed   bool            // whether a number may be as far below zero
	schema   json.RawMessage // replaces the fields above, and is checked by the tool
}

func textParam(name string, limit int) param   { return param{name: name, Type: "string", max: limit} }
func numberParam(name string, limit int) param { return param{name: name, Type: "integer", max: limit} }
func flagParam(name string) param              { return param{name: name, Type: "boolean", optional: true} }

func listParam(name string, limit int, item param) param {
	return param{name: name, Type: "array", Items: &item, max: limit, optional: true}
}

// offsetParams returns the two arguments of a distance in pixels.
func offsetParams() []param {
	return []param{
		{name: "dx", Type: "integer", max: maxPixels, signed: true, optional: true},
		{name: "dy", Type: "integer", max: maxPixels, signed: true, optional: true},
	}
}

// withOffset lets a tool of the mouse aim at a point of its element, if the page has a surface on which that matters.
func (r *run) withOffset(t tool) tool {
	isSurface := func(e *browserfleet.Element) bool { return e.Role == "surface" }
	if slices.ContainsFunc(r.page.Elements(), isSurface) {
		t.help = strings.TrimSpace(t.help + " dx, dy: pixels from the middle of a surface.")
		t.params = append(t.params, offsetParams()...)
	}
	return t
}

func optional(p param) param {
	p.optional = true
	return p
}

// tools returns the tools that are offered now. Their definitions go with every request, so their help is kept short.
func (r *run) tools() []tool {
	ref, irreversible := textParam("ref", maxShortChars), flagParam("irreversible")
	direction := param{name: "direction", Type: "string", Enum: action.Directions(), max: maxShortChars, optional: true}
	maxWait := time.Duration(r.Job.MaxWait)
	count := optional(numberParam("count", browserfleet.MaxClickCount))
	button := param{name: "button", Type: "string", Enum: []string{"left", "right"}, max: maxShortChars, optional: true}
	click := actionTool("click", "", &action.Click{}, ref, count, button, irreversible)
	if r.hasScreenshot || r.Flow.ClicksOutside() {
		click = actionTool("click", "By ref, or else at x and y of the screenshot.", &action.Click{},
			optional(ref), optional(numberParam("x", maxPixels)), optional(numberParam("y", maxPixels)), count, button, irreversible)
	}
	value := textParam("value", maxShortChars)
	tools := []tool{
		r.withOffset(click),
		actionTool("type", "Set a field, editor, grid cell or slider. replace: only this old passage. submit presses Enter.",
			&action.Type{}, ref, textParam("text", maxTypedChars),
			optional(textParam("replace", maxTypedChars)), flagParam("append"), flagParam("submit")),
		actionTool("select", "Choose by text in any dropdown or autocomplete, unopened. values: all of a multiple choice.",
			&action.Select{}, ref, optional(value), listParam("values", action.MaxValues, value)),
		actionTool("press", "Like Enter or Control+a.", &action.Press{}, textParam("key", maxShortChars)),
		r.withOffset(actionTool("hover", "", &action.Hover{}, ref)),
		actionTool("drag", "To a ref, or by pixels.", &action.Drag{},
			append([]param{textParam("from", maxShortChars), optional(textParam("to", maxShortChars))}, offsetParams()...)...),
		actionTool("highlight", "", &action.Highlight{}, textParam("text", maxShortChars), optional(ref)),
		actionTool("scroll", "The page or ref; amount in pixels.", &action.Scroll{},
			direction, optional(numberParam("amount", maxPixels)), optional(ref)),
		{name: "read", help: "The whole page with its links' URLs, or a file; query finds lines.", run: (*run).read, params: []param{
			optional(textParam("query", maxShortChars)), optional(numberParam("part", maxParts)),
			optional(textParam("file", maxShortChars)),
		}},
		actionTool("goto", "", &action.Goto{}, textParam("url", maxURLChars), irreversible),
		actionTool("back", "", &action.Back{}),
		actionTool("reload", "", &action.Reload{}),
		actionTool("tab", "", &action.SwitchTab{}, numberParam("n", browserfleet.MaxTabs)),
		actionTool("wait", fmt.Sprintf("For text to appear, or up to %d ms.", maxWait.Milliseconds()), &action.Wait{Limit: maxWait},
			optional(numberParam("ms", int(maxWait.Milliseconds()))), optional(textParam("text", maxShortChars))),
		{name: "ask_human", run: (*run).askHuman, params: []param{textParam("question", maxShortChars)}},
		r.doneTool(),
		{name: "give_up", run: (*run).giveUp, params: []param{optional(textParam("why", maxShortChars))}},
	}
	if len(r.Job.Inputs) > 0 {
		const help = "Attach a file with the field or button ref."
		tools = append(tools, actionTool("upload", help, &action.Upload{}, ref, textParam("file", maxShortChars)))
	}
	for i := range tools {
		tools[i].params = append(tools[i].params, optional(textParam("reason", maxTypedChars)))
	}
	return tools
}

// doneTool also asks what kind of task it was, if the run is to leave a flow.
func (r *run) doneTool() tool {
	data := param{name: "data", schema: r.answerSchema().JSON(), optional: len(r.Job.Schema) == 0}
	done := tool{name: "done", help: "Finish, with the answer.", params: []param{data}, run: (*run).done}
	if r.toldOfGuesses {
		done.params = append(done.params, param{name: "worked_out", schema: json.RawMessage(evidence.DerivationsSchema), optional: true})
	}
	if !r.Job.UsesFlows() {
		return done
	}
	done.help += " wants: answer if the task asks to be told anything." +
		" judged: you had to pick, filter, limit or calculate yourself. all: it is for every such file or row."
	wants := []string{string(flow.WantsFile), string(flow.WantsAction), string(flow.WantsAnswer)}
	done.params = append(done.params,
		param{name: "wants", Type: "string", Enum: wants, max: maxShortChars, optional: true, expected: true},
		param{name: "judged", Type: "boolean", optional: true, expected: true},
		param{name: "all", Type: "boolean", optional: true, expected: true})
	return done
}

// definition describes t to the model.
func (t *tool) definition() llm.Tool {
	var properties []llm.Property
	for _, p := range t.params {
		schema := p.schema
		if schema == nil {
			schema, _ = json.Marshal(p) // strings always encode
		}
		properties = append(properties, llm.Property{Name: p.name, Schema: schema, Optional: p.optional && !p.expected})
	}
	return llm.Tool{Name: t.name, Description: t.help, Parameters: llm.ObjectSchema(properties...)}
}
