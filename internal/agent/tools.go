package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/page"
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

// args holds the arguments of any tool.
type args struct {
	Ref       string `json:"ref"`
	From      string `json:"from"`
	To        string `json:"to"`
	X         *int   `json:"x"`
	Y         *int   `json:"y"`
	Text      string `json:"text"`
	Submit    bool   `json:"submit"`
	Value     string `json:"value"`
	Key       string `json:"key"`
	Direction string `json:"direction"`
	Amount    int    `json:"amount"`
	URL       string `json:"url"`
	MS        int    `json:"ms"`
	Query     string `json:"query"`
	Part      int    `json:"part"`
	File      string `json:"file"`
	N         int    `json:"n"`
	Question  string `json:"question"`
	Why       string `json:"why"`

	Irreversible bool `json:"irreversible"`

	Data      json.RawMessage `json:"data"`
	WorkedOut json.RawMessage `json:"worked_out"`
	Wants     string          `json:"wants"`
	All       *bool           `json:"all"`
	Judged    *bool           `json:"judged"`
	Reason    string          `json:"reason"`

	given    map[string]any // as they were written
	replayed bool           // by a flow
	timedOut bool           // the browser ran out of time for it
	passage  string         // what read has to show, which is too long for an outcome
	selected string         // what a dropdown shows after select
	scrolled int            // pixels, after scroll
	source   *page.Source   // the page before the action, if the flow may need it
}

// fields returns the arguments that say what to do: not the reason, nor the answer.
func (a *args) fields() map[string]any {
	fields := maps.Clone(a.given)
	maps.DeleteFunc(fields, func(name string, value any) bool {
		return name == "reason" || name == "data" || value == nil || value == "" && name != "text"
	})
	return fields
}

// A tool is one thing that the model can do.
type tool struct {
	name, help string
	params     []param
	run        func(*run, context.Context, *args) (outcome string, err error)
}

// A param is one argument. It yields both what the model is told and the check
// on what it sends, so the two cannot drift apart.
type param struct {
	Type string   `json:"type"`
	Enum []string `json:"enum,omitempty"`

	name     string
	optional bool
	// expected is for an optional one that the model is asked for all the same.
	expected bool
	isRef    bool
	max      int             // the most characters, or the highest number
	schema   json.RawMessage // replaces the fields above, and is checked by the tool
}

var refPattern = regexp.MustCompile(`^e\d{1,9}$`)

// tools returns those that are offered now. Their definitions go with every
// request, so each word of help must earn its place.
func (r *run) tools() []tool {
	optional := func(p param) param {
		p.optional = true
		return p
	}
	text := func(name string, limit int) param { return param{name: name, Type: "string", max: limit} }
	number := func(name string, limit int) param {
		return param{name: name, Type: "integer", max: limit, optional: true}
	}
	element := func(name string) param { return param{name: name, Type: "string", max: maxShortChars, isRef: true} }
	ref, longestWait := element("ref"), int(time.Duration(r.Job.MaxWait).Milliseconds())
	x, y := number("x", maxPixels), number("y", maxPixels)

	click := tool{"click", "", []param{ref}, (*run).click}
	if r.sighted {
		click.help, click.params = "By ref, or else at x and y of the screenshot.", []param{optional(ref), x, y}
	}
	irreversible := param{name: "irreversible", Type: "boolean", optional: true}
	click.params = append(click.params, irreversible)
	tools := []tool{
		click,
		{"type", "Replace a field's content; submit presses Enter.", []param{ref, text("text", maxTypedChars), {name: "submit", Type: "boolean", optional: true}}, (*run).typeText},
		{"select", "Choose by text, in any dropdown or autocomplete.", []param{ref, text("value", maxShortChars)}, (*run).choose},
		{"press", "Like Enter or Control+a.", []param{text("key", maxShortChars)}, (*run).press},
		{"hover", "", []param{ref}, (*run).hover},
		{"drag", "Takes refs.", []param{element("from"), element("to")}, (*run).drag},
		{"scroll", "The page or ref; amount in pixels.", []param{
			{name: "direction", Type: "string", Enum: []string{"down", "up", "left", "right", "top", "bottom"}, max: maxShortChars, optional: true},
			number("amount", maxPixels), optional(ref),
		}, (*run).scroll},
		{"read", "The whole page with its links' URLs, or a file; query finds lines.", []param{
			optional(text("query", maxShortChars)), number("part", maxParts), optional(text("file", maxShortChars)),
		}, (*run).read},
		{"goto", "", []param{text("url", maxURLChars), irreversible}, (*run).goTo},
		{"back", "", nil, (*run).back},
		{"reload", "", nil, (*run).reload},
		{"tab", "", []param{{name: "n", Type: "integer", max: browserfleet.MaxTabs}}, (*run).tab},
		{"wait", fmt.Sprintf("For text to appear, or up to %d ms.", longestWait), []param{number("ms", longestWait), optional(text("text", maxShortChars))}, (*run).wait},
		{"ask_human", "", []param{text("question", maxShortChars)}, (*run).askHuman},
		r.doneTool(),
		{"give_up", "", []param{optional(text("why", maxShortChars))}, (*run).giveUp},
	}
	if len(r.Job.Inputs) > 0 {
		tools = append(tools, tool{"upload", "Attach a file with the field or button ref.", []param{ref, text("file", maxShortChars)}, (*run).upload})
	}
	for i := range tools {
		tools[i].params = append(tools[i].params, optional(text("reason", maxTypedChars)))
	}
	return tools
}

// doneTool also asks what kind of task it was, if the run is to leave a flow.
func (r *run) doneTool() tool {
	done := tool{"done", "Finish, with the answer.", []param{{name: "data", schema: r.answerSchema().JSON(), optional: len(r.Job.Schema) == 0}}, (*run).done}
	if r.toldOfGuesses {
		done.params = append(done.params, param{name: "worked_out", schema: json.RawMessage(evidence.DerivationsSchema), optional: true})
	}
	if !r.Job.UsesFlows() {
		return done
	}
	done.help += " wants: answer if the task asks to be told anything. judged: you had to pick, filter, limit or calculate yourself. all: it is for every such file or row."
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

// parse checks the model's arguments. A null counts as left out.
func (t *tool) parse(raw string) (*args, error) {
	var given map[string]json.RawMessage
	raw = cmp.Or(strings.TrimSpace(raw), "{}") // as some models write a call that takes none
	if json.Unmarshal([]byte(raw), &given) != nil {
		return nil, errors.New("the arguments are not a whole JSON object")
	}
	var names []string
	for _, p := range t.params {
		names = append(names, p.name)
		value, ok := given[p.name]
		delete(given, p.name)
		switch {
		case ok && p.schema != nil:
		case ok && string(value) != "null":
			if err := p.check(value); err != nil {
				return nil, fmt.Errorf("%q %w", p.name, err)
			}
		case !p.optional:
			return nil, fmt.Errorf("%s needs the argument %q", t.name, p.name)
		}
	}
	if unknown := slices.Sorted(maps.Keys(given)); len(unknown) > 0 {
		return nil, fmt.Errorf("%s has no argument %.40q; it takes %s", t.name, unknown[0], strings.Join(names, ", "))
	}
	var a args
	return &a, cmp.Or(json.Unmarshal([]byte(raw), &a), json.Unmarshal([]byte(raw), &a.given))
}

func (p *param) check(value json.RawMessage) error {
	switch p.Type {
	case "boolean":
		if json.Unmarshal(value, new(bool)) != nil {
			return errors.New("must be true or false")
		}
	case "integer":
		var n int
		if json.Unmarshal(value, &n) != nil || n < 0 || n > p.max {
			return fmt.Errorf("must be a whole number from 0 to %d", p.max)
		}
	default:
		var s string
		switch {
		case json.Unmarshal(value, &s) != nil:
			return errors.New("must be a string")
		case s == "" && p.optional:
		case utf8.RuneCountInString(s) > p.max:
			return fmt.Errorf("is longer than the limit of %d characters", p.max)
		case p.Enum != nil && !slices.Contains(p.Enum, s):
			return fmt.Errorf("must be one of %s", strings.Join(p.Enum, ", "))
		case p.isRef && !refPattern.MatchString(s):
			return errors.New(`must be an element's ref from the page, like "e12"`)
		}
	}
	return nil
}
