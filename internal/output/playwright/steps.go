package playwright

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/agent/flow"
)

// argumentsOf returns the arguments of a tool that a test follows, and the elements that it needs.
func argumentsOf(tool string) (arguments, elements []string) {
	ref := []string{"ref"}
	switch tool {
	case "click":
		return []string{"count", "button", "irreversible"}, ref
	case "type":
		return []string{"text", "submit", "append", "replace"}, ref
	case "select":
		return []string{"value", "values"}, ref
	case "upload":
		return []string{"file"}, ref
	case "hover":
		return nil, ref
	case "drag":
		return nil, []string{"from", "to"}
	}
	return map[string][]string{
		"press": {"key"}, "scroll": {"direction", "amount"}, "goto": {"url", "irreversible"}, "tab": {"n"}, "wait": {"text", "ms"},
	}[tool], nil
}

// check returns why no test can take a step, or nil.
func check(step flow.Step) error {
	switch {
	case step.Repeat != nil:
		return errors.New("is repeated until a list ends, which takes Trawl's own reading of the list")
	case step.Tool == "read":
		return errors.New("searches a list that draws only some of its rows, which takes Trawl's own reading of the list")
	case step.Replay == flow.Never:
		return errors.New("is one that a model decides each time; show the job with `trawl record` instead")
	case step.Replay == flow.SameDay:
		return errors.New("holds only for the day and the vars of its recording; " +
			"put its value in the prompt or in a var, and run the job again")
	}
	arguments, elements := argumentsOf(step.Tool)
	if step.Outside {
		arguments, elements = []string{"x", "y"}, nil
	}
	for _, name := range slices.Sorted(maps.Keys(step.Args)) {
		if !slices.Contains(arguments, name) {
			return fmt.Errorf("has the argument %.40q, for which a test has nothing", name)
		}
	}
	for _, name := range elements {
		if step.Elements[name] == nil {
			return fmt.Errorf("lacks its element %q", name)
		}
	}
	return nil
}

// action returns the statement that takes a step.
func (t *test) action(step flow.Step) (string, error) {
	if err := check(step); err != nil {
		return "", err
	}
	text := func(name string) string {
		value, _ := step.Args[name].(string)
		return value
	}
	number := func(name string) int {
		value, _ := step.Args[name].(float64)
		return int(value)
	}
	element := t.element(step.Elements["ref"])
	var call string
	switch step.Tool {
	case "click":
		call = fmt.Sprintf("(await site.find(%s)).click(%s)", element, clickOptions(number("count"), text("button")))
		if step.Outside {
			call = fmt.Sprintf("site.clickOutside(%d, %d)", number("x"), number("y"))
		}
	case "type":
		call = fmt.Sprintf("site.type(%s, %s%s)", element, t.text(text("text")), t.typingOptions(step.Args))
	case "select":
		choice := t.text(text("value"))
		if values, ok := step.Args["values"].([]any); ok {
			choice = t.list(values)
		} else if text("values") != "" {
			choice = "items(" + t.text(text("values")) + ")"
		}
		call = fmt.Sprintf("site.select(%s, %s)", element, choice)
	case "upload":
		call = fmt.Sprintf("site.upload(%s, %s)", element, t.file(text("file")))
	case "hover":
		call = fmt.Sprintf("(await site.find(%s)).hover()", element)
	case "drag":
		from, to := t.element(step.Elements["from"]), t.element(step.Elements["to"])
		call = fmt.Sprintf("(await site.find(%s)).dragTo(await site.find(%s))", from, to)
	case "press":
		call = fmt.Sprintf("site.page.keyboard.press(%s)", quote(keyName(text("key"))))
	case "scroll":
		x, y := scrollBy(text("direction"), number("amount"))
		call = fmt.Sprintf("site.scroll(%d, %d, %s)", x, y, element)
	case "goto":
		call = fmt.Sprintf("site.page.goto(new URL(%s, base).href)", t.address(text("url")))
	case "back":
		call = "site.back()"
	case "reload":
		call = "site.page.reload()"
	case "tab":
		call = fmt.Sprintf("site.turnToTab(%d)", number("n"))
	case "wait":
		call = fmt.Sprintf("site.page.waitForTimeout(%d)", cmp.Or(number("ms"), 1000))
		if text("text") != "" {
			call = fmt.Sprintf("site.page.getByText(%s).first().waitFor()", t.text(text("text")))
		}
	default:
		return "", errors.New("is of a tool for which a test has nothing")
	}
	return "await " + call + ";", nil
}

// element returns the expression that describes an element, which may be nil.
func (t *test) element(l *flow.Locator) string {
	if l == nil {
		return "undefined"
	}
	properties := []string{"role: " + quote(l.Role), "name: " + t.text(l.Name)}
	if len(l.Row) > 0 {
		var words []any
		for _, word := range l.Row {
			words = append(words, word)
		}
		properties = append(properties, "row: "+t.list(words))
	}
	if l.Key != "" {
		properties = append(properties, "key: "+t.text(l.Key))
	}
	if l.Href != "" {
		properties = append(properties, "href: "+t.text(l.Href))
	}
	return object(properties)
}

func object(properties []string) string {
	if properties == nil {
		return ""
	}
	return "{ " + strings.Join(properties, ", ") + " }"
}

func (t *test) list(templates []any) string {
	var items []string
	for _, template := range templates {
		items = append(items, t.text(fmt.Sprint(template)))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// file returns the expression for the path of a file to upload. A name is never taken for one, since a flow could then send any file.
func (t *test) file(template string) string {
	if parts := t.Parts(template); len(parts) == 1 && parts[0].Kind != flow.PartText {
		return t.text(template)
	}
	return t.variable(flow.Part{Kind: flow.PartInput, Text: "_" + template})
}

func clickOptions(count int, button string) string {
	var properties []string
	if count > 1 {
		properties = append(properties, fmt.Sprint("clickCount: ", count))
	}
	if button != "" {
		properties = append(properties, "button: "+quote(button))
	}
	return object(properties)
}

// typingOptions returns "", or a comma and the last argument of a call.
func (t *test) typingOptions(args map[string]any) string {
	var properties []string
	for _, flag := range []string{"submit", "append"} {
		if args[flag] == true {
			properties = append(properties, flag+": true")
		}
	}
	if passage, _ := args["replace"].(string); passage != "" {
		properties = append(properties, "replace: "+t.text(passage))
	}
	if properties == nil {
		return ""
	}
	return ", " + object(properties)
}

func scrollBy(direction string, amount int) (x, y int) {
	const screen, wholeWay = 720, 1_000_000 // pixels
	amount = cmp.Or(amount, screen)
	switch direction {
	case "left":
		return -amount, 0
	case "right":
		return amount, 0
	case "up":
		return 0, -amount
	case "top":
		return 0, -wholeWay
	case "bottom":
		return 0, wholeWay
	}
	return 0, amount
}

// keyName spells a key as Playwright does. The tool press takes any case, and some short names.
func keyName(key string) string {
	spellings := map[string]string{
		"ctrl": "Control", "cmd": "Meta", "return": "Enter", "esc": "Escape",
		"up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight",
	}
	const names = "Control Shift Alt Meta Enter Tab Escape Space Backspace Delete " +
		"ArrowUp ArrowDown ArrowLeft ArrowRight Home End PageUp PageDown"
	for name := range strings.FieldsSeq(names) {
		spellings[strings.ToLower(name)] = name
	}
	parts := strings.Split(key, "+")
	for i, part := range parts {
		parts[i] = cmp.Or(spellings[strings.ToLower(part)], part)
	}
	return strings.Join(parts, "+")
}
