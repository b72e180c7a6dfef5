package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/page"
)

// A toolCall is one use of a tool, by the model or by a flow.
type toolCall struct {
	tool     string
	replayed bool
	// given has all the arguments as they were written.
	given map[string]any
	// action has the arguments of a browser action. It is nil for the agent's own tools.
	action action.Action

	// These arguments are for the agent, and not for the browser.
	Reason       string          `tool:"reason"`
	Irreversible bool            `tool:"irreversible"`
	Query        string          `tool:"query"`
	Part         int             `tool:"part"`
	File         string          `tool:"file"`
	Question     string          `tool:"question"`
	Why          string          `tool:"why"`
	Data         json.RawMessage `tool:"data"`
	WorkedOut    json.RawMessage `tool:"worked_out"`
	Wants        string          `tool:"wants"`
	All          *bool           `tool:"all"`
	Judged       *bool           `tool:"judged"`

	// The rest is set as the call is carried out.
	result   action.Result
	timedOut bool
	// foundRow is set if read has brought the one row of a virtual list that matches into view.
	foundRow bool
	// excerpt is text for the model alone, such as what read has found. It is kept out of the outcome.
	excerpt string
	// source is the page before the action, if the flow may need it.
	source *page.Source
}

// text returns an argument that is a string, or "".
func (c *toolCall) text(name string) string {
	text, _ := c.given[name].(string)
	return text
}

// fields returns the arguments that say what to do: not the reason, nor the answer.
func (c *toolCall) fields() map[string]any {
	fields := maps.Clone(c.given)
	maps.DeleteFunc(fields, func(name string, value any) bool {
		if name == "value" || name == "values" { // either may be empty, if the other is not what counts
			return value == nil || name != c.choiceArgument() && isEmpty(value)
		}
		isDefault := slices.Contains([]string{"count", "dx", "dy"}, name) && value == 0.0 || name == "append" && value == false
		return name == "reason" || name == "data" || value == nil || value == "" && name != "text" || isDefault
	})
	return fields
}

// choiceArgument names the argument of select that says what to choose.
func (c *toolCall) choiceArgument() string {
	if c.given["values"] != nil && c.text("value") == "" {
		return "values"
	}
	return "value"
}

func isEmpty(value any) bool {
	list, isList := value.([]any)
	return value == "" || isList && len(list) == 0
}

// choice returns the tool that a flow or the model has chosen, and its arguments as they were written.
func (t turn) choice() (name string, written any) {
	if t.move != nil {
		return t.move.Tool, t.move.Args
	}
	return t.call().Name, t.call().Args
}

// arguments returns what a flow or the model has given to the tool, not yet checked.
func (t turn) arguments() (arguments map[string]json.RawMessage, err error) {
	if t.move == nil {
		written := cmp.Or(strings.TrimSpace(t.call().Args), "{}") // some models write nothing for a tool that takes none
		if json.Unmarshal([]byte(written), &arguments) != nil {
			return nil, errors.New("the arguments are not a whole JSON object")
		}
		return arguments, nil
	}
	arguments = map[string]json.RawMessage{}
	for name, value := range t.move.Args {
		arguments[name], _ = json.Marshal(value) // a flow holds only what JSON can
	}
	return arguments, nil
}

// newCall checks a turn's arguments against the tool's parameters. A flow's step passes the same checks as the model's.
func (t *tool) newCall(turn turn) (*toolCall, error) {
	arguments, err := turn.arguments()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, p := range t.params {
		names = append(names, p.name)
		value, ok := arguments[p.name]
		switch {
		case ok && p.schema != nil:
		case ok && string(value) != "null": // a null counts as left out
			if err := p.check(value); err != nil {
				return nil, fmt.Errorf("%q %w", p.name, err)
			}
		case !p.optional:
			return nil, fmt.Errorf("%s needs the argument %q", t.name, p.name)
		}
	}
	call := &toolCall{tool: t.name, replayed: turn.move != nil, given: map[string]any{}, action: t.action}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%s has no argument %.40q; it takes %s", t.name, name, strings.Join(names, ", "))
		}
		var value any
		if err := json.Unmarshal(arguments[name], &value); err != nil {
			return nil, err
		}
		call.given[name] = value
	}
	return call, errors.Join(action.Decode(arguments, call), action.Decode(arguments, call.action))
}

var refPattern = regexp.MustCompile(`^e\d{1,9}$`)

func (p *param) check(value json.RawMessage) error {
	switch p.Type {
	case "boolean":
		if json.Unmarshal(value, new(bool)) != nil {
			return errors.New("must be true or false")
		}
	case "integer":
		var n, least int
		if p.signed {
			least = -p.max
		}
		if json.Unmarshal(value, &n) != nil || n < least || n > p.max {
			return fmt.Errorf("must be a whole number from %d to %d", least, p.max)
		}
	case "array":
		var items []json.RawMessage
		if json.Unmarshal(value, &items) != nil || len(items) > p.max {
			return fmt.Errorf("must be a list of up to %d strings", p.max)
		}
		for _, item := range items {
			if err := p.Items.check(item); err != nil {
				return fmt.Errorf("has an item that %w", err)
			}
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
		case action.IsRef(p.name) && !refPattern.MatchString(s):
			return errors.New(`must be an element's ref from the page, like "e12"`)
		}
	}
	return nil
}
