package browsercmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/job/textfile"
)

// An Action is a pointer to a command's arguments: an [action.Action], or one of this package's runners.
// The tags of its fields describe them to the command line and to MCP, as package action
// explains. The cli tag may also say that an argument is a "path".
type Action any

// A runner is a command that is more than one browser action, and finds its own session if it needs one.
type runner interface {
	run(context.Context, *Driver) (*Reply, error)
}

// A pageRunner is a command that needs an open page.
type pageRunner interface {
	runOn(context.Context, *Driver, *browserSession) (*Reply, error)
}

// These never fail, and return an error only to fit their interface.
var (
	_ runner     = (*statusArgs)(nil)
	_ runner     = (*closeArgs)(nil)
	_ pageRunner = (*tabsArgs)(nil)
)

// An Effect says what a command may do, at the most.
type Effect int

// The effects.
const (
	Looks Effect = iota // changes nothing
	Moves               // changes only what the session shows
	Acts                // may change or remove something, at a site or on disk
)

// A Command describes one command of `trawl browser`.
type Command struct {
	Name, Help, Example string
	Effect              Effect
	// Starts is set if it starts a session where there is none.
	Starts bool

	blank Action
}

// Commands returns them all, in the order in which to list them.
func Commands() []Command {
	return []Command{
		{"open", "Open a URL, and show a snapshot of the page", "localhost:3000", Moves, true, &openArgs{}},
		{"snapshot", "Show the page's text and elements, with the refs that other commands take",
			"--max 50000", Looks, false, &snapshotArgs{}},
		{"read", "Show all of the page, with the rows that a virtual list has not drawn, or search it",
			"SKU-4321", Moves, false, &readArgs{}},
		{"click", "Click an element", "e12 --count 2", Acts, false, &action.Click{}},
		{"type", "Set a field, an editor, a grid's cell or a slider", "'#search' lantern --submit", Acts, false, &action.Type{}},
		{"press", "Press a key in the focused element", "Control+a", Acts, false, &action.Press{}},
		{"hover", "Move the mouse over an element", "'nav .account'", Moves, false, &action.Hover{}},
		{"select", "Choose one or several options of a list", "e7 Portugal Spain", Acts, false, &action.Select{}},
		{"upload", "Choose files for a file field", "'input[type=file]' a.pdf b.pdf", Acts, false, &uploadArgs{}},
		{"scroll", "Scroll the page, or to an element", "--to '#pricing'", Moves, false, &scrollArgs{}},
		{"back", "Go to the previous page", "", Moves, false, &action.Back{}},
		{"wait", "Wait until all the conditions hold", "--url /dashboard --text Welcome", Looks, false, &waitArgs{}},
		{"eval", "Run JavaScript in the page, and show its value", "'document.title'", Acts, false, &evalArgs{}},
		{"screenshot", "Take a picture of the page", "--full --file page.png", Acts, false, &screenshotArgs{}},
		{"html", "Show the markup of the page, or of an element", "main", Looks, false, &htmlArgs{}},
		{"pdf", "Print the page as a PDF", "--file page.pdf", Acts, false, &pdfArgs{}},
		{"resize", "Set the size of the viewport", "--mobile", Moves, true, &resizeArgs{}},
		{"tabs", "List the open tabs", "", Looks, false, &tabsArgs{}},
		{"tab", "Turn to another tab", "2", Moves, false, &action.SwitchTab{}},
		{"cookies", "List cookies, without their values, or remove them", "example.com --clear", Acts, false, &cookiesArgs{}},
		{"console", "Show what the page has logged, its uncaught errors and its dialogs", "--tail 20", Looks, false, &consoleArgs{}},
		{"network", "List the page's requests, and what became of them", "--tail 20", Looks, false, &networkArgs{}},
		{"show", "Move the session into a window, so that a person can sign in", "https://shop.example/login", Moves, true, &showArgs{}},
		{"hide", "Move the session out of its window, and save the login to a profile", "--profile shop", Acts, false, &hideArgs{}},
		{"status", "Say whether the session is open, and where", "", Looks, false, &statusArgs{}},
		{"close", "End the session", "", Acts, false, &closeArgs{}},
	}
}

// New returns the command's arguments, none of them set.
func (c Command) New() Action { return reflect.New(c.Type()).Interface() }

// Type returns the struct that holds the command's arguments.
func (c Command) Type() reflect.Type { return reflect.TypeOf(c.blank).Elem() }

// Parse reads the command's arguments from a JSON object. Its error is a [UsageError].
func (c Command) Parse(data json.RawMessage) (Action, error) {
	args := c.New()
	var given map[string]json.RawMessage
	if len(data) > 0 {
		err := textfile.DecodeStrict(data, args)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, usagef("%s cannot be a JSON %s; see the schema of %s", cmp.Or(wrong.Field, "the arguments"), wrong.Value, c.Name)
		} else if err != nil {
			return nil, usagef("the arguments of %s cannot be read: %s", c.Name, strings.TrimPrefix(err.Error(), "json: "))
		}
		_ = json.Unmarshal(data, &given) // it has just been read
	}
	for _, p := range Params(args) {
		if p.Required && (given[p.Name] == nil || string(given[p.Name]) == "null") {
			return nil, usagef("%s needs %s: %s", c.Name, p.Name, p.Help)
		}
	}
	return args, nil
}

// A Param is one of an action's arguments.
type Param struct {
	Name, Help                   string
	Required, Positional, IsPath bool
	Value                        any // a pointer to the field

	isTarget bool
}

// Params lists an action's arguments.
func Params(args Action) (params []Param) {
	for field, value := range reflect.ValueOf(args).Elem().Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" {
			continue
		}
		kind := strings.Split(field.Tag.Get("cli"), ",")
		params = append(params, Param{
			Name: name, Help: field.Tag.Get("jsonschema"), Value: value.Addr().Interface(),
			Required: options == "", Positional: slices.Contains(kind, "arg"),
			IsPath: slices.Contains(kind, "path"), isTarget: slices.Contains(kind, "target"),
		})
	}
	return params
}
