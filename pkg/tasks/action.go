package tasks

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/click"
	"github.com/trawlfleet/trawl/internal/job/secretref"
)

// An Action is one step that is taken on a page before it is read. Do says which, and so which other fields apply.
type Action struct {
	Do       string `json:"do" jsonschema:"click, type, select, press, scroll, hover, wait, screenshot, html, pdf or script"`
	Selector string `json:"selector,omitempty" jsonschema:"CSS, of the element to act on, to scroll or to wait for"`

	Count  int    `json:"count,omitempty" jsonschema:"2 for a double click"`
	Button string `json:"button,omitempty" jsonschema:"the button to click with: left or right"`

	Text      string   `json:"text,omitempty" jsonschema:"what to type or to wait for, or words of the row to scroll to"`
	Replace   string   `json:"replace,omitempty" jsonschema:"the one passage that the typed text takes the place of"`
	Append    bool     `json:"append,omitempty" jsonschema:"type the text at the end of what is there"`
	Submit    bool     `json:"submit,omitempty" jsonschema:"press Enter after typing"`
	Value     string   `json:"value,omitempty" jsonschema:"the text or value of the option to select"`
	Values    []string `json:"values,omitzero" jsonschema:"all that a multiple choice is to hold, in place of value"`
	Key       string   `json:"key,omitempty" jsonschema:"the key to press, like Enter"`
	Direction string   `json:"direction,omitempty" jsonschema:"where to scroll: down, up, left, right, top or bottom"`
	Amount    int      `json:"amount,omitempty" jsonschema:"how many pixels to scroll"`
	MS        int      `json:"ms,omitempty" jsonschema:"milliseconds to wait; with text or selector, the longest wait for it"`
	Script    string   `json:"script,omitempty" jsonschema:"JavaScript to run, if the operator allows it"`

	FullPage *bool `json:"full_page,omitempty" jsonschema:"whether the screenshot shows the whole page (default: as the job's full_page)"`

	Optional bool `json:"optional,omitempty" jsonschema:"skip the step if the page shows nothing that selector matches"`
}

// The values of [Action.Do].
const (
	DoClick      = "click"
	DoType       = "type"
	DoSelect     = "select"
	DoPress      = "press"
	DoScroll     = "scroll"
	DoHover      = "hover"
	DoWait       = "wait"
	DoScreenshot = "screenshot"
	DoHTML       = "html"
	DoPDF        = "pdf"
	DoScript     = "script"
)

// SavedName returns the name, among a result's files, of what a step of this number saves. It is "" if the step saves nothing.
func SavedName(do string, number int) string {
	format := map[string]string{DoScreenshot: "screenshot-%d.jpg", DoHTML: "page-%d.html", DoPDF: "page-%d.pdf"}[do]
	if format == "" {
		return ""
	}
	return fmt.Sprintf(format, number)
}

// actionArguments returns the arguments that an action needs, and those that it may have besides.
func actionArguments(do string) (required, optional []string, isKnown bool) {
	switch do {
	case DoClick:
		return []string{"selector"}, []string{"count", "button", "optional"}, true
	case DoHover:
		return []string{"selector"}, []string{"optional"}, true
	case DoType:
		return []string{"selector"}, []string{"text", "replace", "append", "submit", "optional"}, true
	case DoSelect:
		return []string{"selector"}, []string{"value", "values", "optional"}, true
	case DoPress:
		return []string{"key"}, nil, true
	case DoScroll:
		return nil, []string{"selector", "direction", "amount", "text", "optional"}, true
	case DoWait:
		return nil, []string{"ms", "text", "selector"}, true
	case DoScreenshot:
		return nil, []string{"full_page"}, true
	case DoHTML, DoPDF:
		return nil, nil, true
	case DoScript:
		return []string{"script"}, nil, true
	}
	return nil, nil, false
}

// Actions are the steps of a job, in order.
type Actions []Action

// UnmarshalJSON refuses an unknown argument, which would otherwise be ignored.
func (list *Actions) UnmarshalJSON(data []byte) error {
	const example = `{"do":"click","selector":"#more"}`
	var steps []json.RawMessage
	if json.Unmarshal(data, &steps) != nil {
		return fmt.Errorf("must be a list of steps, like [%s]", example)
	}
	*list = make(Actions, len(steps))
	for i, step := range steps {
		decoder := json.NewDecoder(strings.NewReader(string(step)))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&(*list)[i])
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
			return fmt.Errorf("step %d: %s must be %s", i+1, mismatch.Field, describe(mismatch.Type))
		}
		if err != nil {
			return fmt.Errorf("step %d is not a step like %s: %.100s", i+1, example, strings.TrimPrefix(err.Error(), "json: "))
		}
	}
	return nil
}

// Has reports whether any step does this.
func (list Actions) Has(do string) bool {
	return slices.ContainsFunc(list, func(a Action) bool { return a.Do == do })
}

// resolveActions checks the steps, and fills in their vars. It comes before resolveURLs, which drops the vars.
func (j *Job) resolveActions() error {
	if len(j.Actions) > maxActions {
		return Invalidf("actions", "has %d steps and the limit is %d", len(j.Actions), maxActions)
	}
	j.Actions = slices.Clone(j.Actions)
	for i := range j.Actions {
		if err := j.Actions[i].resolve(j.Vars); err != nil {
			return Invalidf("actions", "step %d: %v", i+1, err)
		}
	}
	return nil
}

func (a *Action) resolve(vars Pairs) (err error) {
	if err := a.checkArguments(); err != nil {
		return err
	}
	a.Values = slices.Clone(a.Values)
	for _, text := range a.texts() {
		*text, err = vars.fill(*text, maxActionBytes, verbatim)
		if err != nil {
			return err
		}
	}
	if err := a.checkInput(); err != nil {
		return err
	}
	directions := []string{"down", "up", "left", "right", "top", "bottom"}
	switch {
	case len(a.Script) > maxActionBytes:
		return fmt.Errorf("the script is longer than the limit of %d KiB", maxActionBytes>>10)
	case a.Do == DoWait && a.MS == 0 && a.Text == "" && a.Selector == "":
		return errors.New("wait needs ms, text or selector")
	case a.Do == DoWait && a.Text != "" && a.Selector != "":
		return errors.New("wait takes text or selector, and not both; make it two steps")
	case a.MS < 0 || a.MS > maxActionWaitMS:
		return fmt.Errorf("ms must be from 1 to %d, not %d", maxActionWaitMS, a.MS)
	case a.Amount < 0:
		return errors.New("amount must be a number of pixels above 0; give the way in direction")
	case a.Direction != "" && !slices.Contains(directions, a.Direction):
		return fmt.Errorf("the direction %.40q is not one of %q", a.Direction, directions)
	case a.Optional && a.Selector == "":
		return errors.New("optional needs a selector")
	case len(a.Selector) > maxSelectorBytes: // its syntax is for the browser to judge, which knows more of CSS
		return fmt.Errorf("the selector is longer than the limit of %d bytes", maxSelectorBytes)
	}
	return nil
}

// texts returns the arguments in which vars are filled in.
func (a *Action) texts() []*string {
	texts := []*string{&a.Text, &a.Replace, &a.Value}
	for i := range a.Values {
		texts = append(texts, &a.Values[i])
	}
	return texts
}

// templates returns the values of [Action.texts].
func (a *Action) templates() (templates []string) {
	for _, text := range a.texts() {
		templates = append(templates, *text)
	}
	return templates
}

// checkInput refuses a click, a text or a choice that cannot be made.
func (a *Action) checkInput() error {
	if err := click.Check(a.Count, a.Button); err != nil {
		return err
	}
	const maxValues = 100
	switch {
	case a.Append && a.Replace != "":
		return errors.New("type takes append or replace, and not both")
	case len(a.Values) > maxValues:
		return fmt.Errorf("values has %d items and the limit is %d", len(a.Values), maxValues)
	case secretref.Names(a.Replace+strings.Join(a.Values, " ")) != nil:
		return errors.New("a secret goes only into the text of type or the value of select")
	case a.Do == DoScroll && a.Text != "" && (a.Selector != "" || a.Direction != "" || a.Amount != 0):
		return errors.New("scroll takes text by itself")
	}
	return nil
}

// checkArguments refuses a step that lacks an argument, or has one that it would ignore.
func (a *Action) checkArguments() error {
	required, optional, isKnown := actionArguments(a.Do)
	if !isKnown {
		return fmt.Errorf("do is %.40q, and must be click, type, select, press, scroll, hover, wait, screenshot, html, pdf or script", a.Do)
	}
	given := map[string]bool{
		"selector": a.Selector != "", "text": a.Text != "", "submit": a.Submit, "value": a.Value != "", "key": a.Key != "",
		"direction": a.Direction != "", "amount": a.Amount != 0, "ms": a.MS != 0, "script": a.Script != "", "optional": a.Optional,
		"count": a.Count != 0, "button": a.Button != "", "replace": a.Replace != "", "append": a.Append, "values": a.Values != nil,
		"full_page": a.FullPage != nil,
	}
	if a.Do == DoSelect && given["value"] == given["values"] {
		return errors.New("select needs value or values, and not both")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		isRequired := slices.Contains(required, name)
		if isRequired && !given[name] {
			return fmt.Errorf("%s needs %s", a.Do, name)
		}
		if given[name] && !isRequired && !slices.Contains(optional, name) {
			return fmt.Errorf("%s takes no %s", a.Do, name)
		}
	}
	return nil
}

// CheckScripts returns an [*Error] if the job would run JavaScript of its own, and the operator does not allow that.
func (j *Job) CheckScripts(areAllowed bool) error {
	if areAllowed || !j.Actions.Has(DoScript) {
		return nil
	}
	return Invalidf("actions", "a script can do all that the page can, so only the operator can allow it, "+
		"with --allow-scripts (TRAWL_ALLOW_SCRIPTS)")
}
