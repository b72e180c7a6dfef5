package approval

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Limits on what a person is shown of a form or a request.
const (
	maxValues     = 100
	maxValueSize  = 500
	maxActionSize = 3000
	maxEarlier    = 4 // clicks before the action
)

// An approvalRequest is something that needs approval.
type approvalRequest struct {
	action  string
	concern string
	values  []tasks.FormValue
	kinds   []tasks.RequestKind // what a person could allow for good

	// parts is nil unless a person could approve it for the rest of the job, and grant until they have.
	parts []part
	grant *grantUse

	// key is the same for two requests that a person could not tell apart, but for a countdown.
	key string
	// isSensitive is false for a script's write of which nothing more is known. A flow may repeat one, to page through a list.
	isSensitive bool
	// blocksScreenshot is set if the page can take no picture while this waits.
	blocksScreenshot bool
	// isUnchanged reports whether it is still what the person saw. It may be nil.
	isUnchanged func() bool
}

var (
	// machineField matches the fields that mean nothing to a person, and change by themselves.
	machineField = regexp.MustCompile(`(?i)csrf|xsrf|nonce|captcha|authenticity|verificationtoken|^_*token$|^__(viewstate|eventvalidation)`)
	passwordName = regexp.MustCompile(`(?i)passw|pwd|(^|\.)(pass|pin)$|senha|contrase|cvv|cvc`)
	clock        = regexp.MustCompile(`\d+:\d\d(:\d\d)?`)
)

func keyOf(action string, values []tasks.FormValue) string {
	return clock.ReplaceAllString(action, "") + noise.ReplaceAllString(fmt.Sprint(values), "")
}

func describeInput(a *browserfleet.Action) string {
	if a.Dialog == "" {
		return describeControl(a)
	}
	return fmt.Sprintf("%s in the dialog %q", describeControl(a), a.Dialog)
}

func describeControl(a *browserfleet.Action) string {
	text := fmt.Sprintf("%s %s %q", a.Input, a.Role, a.Name)
	switch a.Input {
	case "press":
		text = fmt.Sprintf("press a key that activates %s %q", a.Role, a.Name)
	case "type":
		text = fmt.Sprintf("type into %s %q", a.Role, a.Name)
	}
	if a.Row != "" {
		text += fmt.Sprintf(" in the row %q", a.Row)
	}
	return text
}

func requestForText(action, concern string) *approvalRequest {
	return &approvalRequest{action: action, concern: concern, key: keyOf(action, nil), isSensitive: true}
}

// requestForAction is for an input that has not been made yet.
func requestForAction(a *browserfleet.Action, concern string) *approvalRequest {
	req := &approvalRequest{action: describeInput(a), concern: concern, values: formValues(a.Form), isSensitive: true}
	if a.Href != "" {
		req.action += fmt.Sprintf(", which opens %q", a.Href)
	}
	if a.Form != nil && a.Submits {
		req.action += fmt.Sprintf(", which sends a form to %q", a.Form.Action)
	}
	req.key = keyOf(req.action, req.values)
	return req
}

// requestForHeld is for held requests of one action. With byItself, an approval would not cover the rest of that action.
func requestForHeld(held []*heldRequest, concern string, byItself bool) *approvalRequest {
	first := held[0]
	input := first.action.input
	var form *browserfleet.Form
	if input != nil {
		form = input.Form
	}
	req := &approvalRequest{concern: concern, isSensitive: first.Document || first.action.inForm || concern != concernWrite}
	req.action = "send the request " + first.label()
	if input != nil && (!byItself || first.Document) {
		req.action = describeInput(input) + ", which sends " + first.label()
	}
	if first.action.acted && !byItself {
		req.concern += " An approval also covers what else this action sends within a minute."
	}

	var keys []string
	for i, h := range held[:min(len(held), maxShownRequests)] {
		values := requestValues(h.Request, form)
		keys = append(keys, keyOf(h.label(), values))
		if i > 0 {
			req.action += ", and " + h.label()
		}
		if len(held) > 1 && len(values) > 0 {
			req.values = append(req.values, tasks.FormValue{Name: "in the request", Value: h.label()})
		}
		req.values = append(req.values, values...)
		if kind := kindOf(h); !byItself && !slices.Contains(req.kinds, kind) {
			req.kinds = append(req.kinds, kind)
		}
	}
	if more := len(held) - maxShownRequests; more > 0 {
		req.action += fmt.Sprintf(", and %d more", more)
	}
	if !isWrite(first.Request) && !first.Document { // it may only prepare the write that sends the form
		req.values = append(req.values, formValues(form)...)
	}
	slices.Sort(keys)
	req.key = fmt.Sprint(keys) + keyOf("", formValues(form))
	if input != nil {
		req.key += keyOf(input.Row, nil)
	}
	return req
}

func (h *heldRequest) label() string { return fmt.Sprintf("%s %q", h.Method, h.URL) }

// tickedValues names the ticked rows, unless the labels of the values that are sent do.
// A script sends only their ids, which the page may show nowhere.
func tickedValues(rows []string, sent []tasks.FormValue) (values []tasks.FormValue) {
	for _, row := range rows {
		if row == "" {
			continue
		}
		if slices.ContainsFunc(sent, func(v tasks.FormValue) bool { return slices.Contains(strings.Split(v.Label, "; "), row) }) {
			return nil
		}
		values = append(values, tasks.FormValue{Name: "ticked row", Value: row})
	}
	return values
}

// formValues returns what a form shows. form may be nil.
func formValues(form *browserfleet.Form) (values []tasks.FormValue) {
	if form == nil {
		return nil
	}
	for _, f := range form.Fields {
		if name := cmp.Or(f.Label, f.Name); f.Value != "" && !machineField.MatchString(name) {
			values = append(values, tasks.FormValue{Name: name, Value: conceal(name, f.Value, &f)})
		}
	}
	return values
}

// requestValues returns what a request sends, a line for each name, with the labels that its form has for them. form may be nil.
func requestValues(r *browserfleet.Request, form *browserfleet.Form) (values []tasks.FormValue) {
	sent := valuesOf(r)
	if !isWrite(r) {
		sent = queryValues(r.URL.RawQuery)
	}
	var names []string
	texts := map[string][]string{}
	for _, v := range sent {
		if texts[v.name] == nil && !machineField.MatchString(v.name) {
			names = append(names, v.name)
		}
		texts[v.name] = append(texts[v.name], v.text)
	}
	for _, name := range names {
		values = append(values, labeled(name, texts[name], form))
	}
	if r.Partial {
		values = append(values, tasks.FormValue{Name: "…", Value: "and a file or other data that cannot be shown"})
	}
	return values
}

func labeled(name string, texts []string, form *browserfleet.Form) tasks.FormValue {
	var fields []browserfleet.FormField
	if form != nil {
		fields = slices.DeleteFunc(slices.Clone(form.Fields), func(f browserfleet.FormField) bool {
			return f.Name == "" || f.Name != name && !strings.HasSuffix(name, "."+f.Name)
		})
	}
	v := tasks.FormValue{Name: name, Value: strings.Join(texts, ", ")}
	if len(fields) == 0 {
		v.Value = conceal(name, v.Value, &browserfleet.FormField{})
		return v
	}
	field := &fields[0]
	v.Value = conceal(name, v.Value, field)
	if field.Type != "checkbox" && field.Type != "radio" { // whose label is that of a value
		v.Name = cmp.Or(field.Label, name)
	}
	isList := field.Type == "hidden" && len(texts) == 1 && field.Choices[texts[0]] == ""
	if isList { // a custom dropdown joins its choices with commas
		texts = strings.Split(texts[0], ",")
	}
	var labels []string
	for _, text := range texts {
		if i := slices.IndexFunc(fields, func(f browserfleet.FormField) bool { return f.Choices[text] != "" }); i >= 0 {
			labels = append(labels, fields[i].Choices[text])
		}
	}
	if label := strings.Join(labels, "; "); label != v.Value && v.Value != secret.Masked {
		v.Label = label
	}
	return v
}

// conceal masks a password, a card's number and code, and what a field that holds a secret sends.
func conceal(name, text string, field *browserfleet.FormField) string {
	isSecret := field.Type == "password" || field.HasHint("cc-number") || field.HasHint("cc-csc") || passwordName.MatchString(name)
	if (isSecret || field.Value == secret.Masked) && text != "" {
		return secret.Masked
	}
	return text
}

// question returns the request as a person is shown it: masked, and only then cut to size, so that no cut leaves a part of a secret.
func (req *approvalRequest) question(job *tasks.Job, action *actionState, mask *secret.Mask) *tasks.Ask {
	clipTo := func(size int, text string) string {
		text = mask.Text(text)
		if len([]rune(text)) > size {
			return fmt.Sprintf("%.*s…", size, text)
		}
		return text
	}
	clip := func(text string) string { return clipTo(maxValueSize, text) }
	text, values := req.action, req.values
	if len(action.earlier) > 0 {
		text += ", after: " + strings.Join(action.earlier, "; ")
	}
	ask := &tasks.Ask{
		Kind: tasks.AskApproval, Message: req.concern, Action: clipTo(maxActionSize, text),
		Name: job.Name, Prompt: clip(job.Prompt), Reason: clip(action.reason), Text: clip(action.dialog), ForJob: req.parts != nil,
	}
	if a := action.input; a != nil {
		headings := slices.Compact([]string{a.Headline, a.Heading})
		ask.Heading = clip(strings.Trim(strings.Join(headings, " / "), " /"))
		ask.Text = cmp.Or(ask.Text, clip(a.Around))
		ask.Ticked = len(a.Ticked)
		values = slices.Concat(values, tickedValues(a.Ticked, values))
	}
	for _, v := range values[:min(len(values), maxValues)] {
		ask.Values = append(ask.Values, tasks.FormValue{Name: clip(v.Name), Value: clip(v.Value), Label: clip(v.Label)})
	}
	if more := len(values) - maxValues; more > 0 {
		ask.Values = append(ask.Values, tasks.FormValue{Name: "…", Value: fmt.Sprintf("and %d more", more)})
	}
	cannotBeKept := func(kind tasks.RequestKind) bool { return checkKind(kind) != nil || mask.Finds(kind.String()) }
	if !slices.ContainsFunc(req.kinds, cannotBeKept) {
		ask.Always = req.kinds
	}
	return ask
}
