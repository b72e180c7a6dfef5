package agent

import (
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

	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Limits on a tool's arguments, in characters. The answer's is [tasks.MaxDataBytes].
const (
	MaxTypedChars = 10_000
	maxShortChars = 1000 // a value, a key, a text to wait for, or a reason to give up
	maxURLChars   = 8192
	maxPixels     = 10_000_000
)

// args holds the arguments of any tool.
type args struct {
	Ref       string          `json:"ref"`
	Text      string          `json:"text"`
	Submit    bool            `json:"submit"`
	Value     string          `json:"value"`
	Key       string          `json:"key"`
	Direction string          `json:"direction"`
	Amount    int             `json:"amount"`
	URL       string          `json:"url"`
	MS        int             `json:"ms"`
	Data      json.RawMessage `json:"data"`
	Why       string          `json:"why"`
	Reason    string          `json:"reason"`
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
	Help string   `json:"description,omitempty"`
	Enum []string `json:"enum,omitempty"`

	name     string
	optional bool
	max      int             // the most characters, or the highest number
	schema   json.RawMessage // replaces the fields above, and is checked by the tool
}

var refPattern = regexp.MustCompile(`^e\d{1,9}$`)

// toolsFor returns the tools for a job.
func toolsFor(job *tasks.Job, schema *tasks.Schema) []tool {
	ref := param{name: "ref", Type: "string", max: maxShortChars}
	optional := func(p param) param {
		p.optional = true
		return p
	}
	text := func(name, help string, limit int) param {
		return param{name: name, Type: "string", Help: help, max: limit}
	}
	longestWait := int(time.Duration(job.MaxWait).Milliseconds())

	tools := []tool{
		{"click", "Click an element.", []param{ref}, (*run).click},
		{"type", "Replace the content of a field.", []param{
			ref,
			text("text", fmt.Sprintf("At most %d characters.", MaxTypedChars), MaxTypedChars),
			{name: "submit", Type: "boolean", Help: "Press Enter afterwards.", optional: true},
		}, (*run).typeText},
		{"select", "Choose one of the options listed for a combobox.", []param{ref, text("value", "The option's text.", maxShortChars)}, (*run).choose},
		{"press", "Press a key in the focused element.", []param{text("key", "Like Enter, Escape, Tab, ArrowDown or Control+a.", maxShortChars)}, (*run).press},
		{"hover", "Move the mouse over an element.", []param{ref}, (*run).hover},
		{"scroll", "Scroll the page, or the area that holds ref.", []param{
			{name: "direction", Type: "string", Enum: []string{"down", "up", "left", "right", "top", "bottom"}, max: maxShortChars, optional: true},
			{name: "amount", Type: "integer", Help: "Pixels; one screen if left out.", max: maxPixels, optional: true},
			optional(ref),
		}, (*run).scroll},
		{"goto", "Open a URL, which may be relative to the current page.", []param{text("url", "", maxURLChars)}, (*run).goTo},
		{"wait", "Wait for a text to appear, or for a time. Every action already waits for the page to load.", []param{
			{name: "ms", Type: "integer", Help: fmt.Sprintf("At most %d.", longestWait), max: longestWait, optional: true},
			optional(text("text", "", maxShortChars)),
		}, (*run).wait},
		{"done", "Finish, with the answer or an account of what was done.", []param{
			{name: "data", schema: schema.JSON(), optional: len(job.Schema) == 0},
		}, (*run).done},
		{"give_up", "Stop, because the task cannot be done.", []param{optional(text("why", "", maxShortChars))}, (*run).giveUp},
	}
	for i := range tools {
		tools[i].params = append(tools[i].params, optional(text("reason", "", MaxTypedChars)))
	}
	return tools
}

// definition describes t to the model.
func (t *tool) definition() llm.Tool {
	var properties []llm.Property
	for _, p := range t.params {
		schema := p.schema
		if schema == nil {
			schema, _ = json.Marshal(p) // strings always encode
		}
		properties = append(properties, llm.Property{Name: p.name, Schema: schema, Optional: p.optional})
	}
	return llm.Tool{Name: t.name, Description: t.help, Parameters: llm.ObjectSchema(properties...)}
}

// parse checks the model's arguments. A null counts as left out.
func (t *tool) parse(raw string) (*args, error) {
	var given map[string]json.RawMessage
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
	return &a, json.Unmarshal([]byte(raw), &a)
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
		case p.name == "ref" && !refPattern.MatchString(s):
			return errors.New(`must be an element's ref from the page, like "e12"`)
		}
	}
	return nil
}
