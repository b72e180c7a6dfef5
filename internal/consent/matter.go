package consent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/secret"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Limits on what a person is shown of a form or a request.
const (
	maxValues    = 50
	maxValueSize = 500
)

// A matter is something that needs approval, as a person is shown it.
type matter struct {
	action  string
	concern string
	values  []tasks.FormValue

	isRequest bool
}

var (
	// plumbing matches the fields that mean nothing to a person, and change by themselves.
	plumbing     = regexp.MustCompile(`(?i)csrf|xsrf|nonce|captcha|authenticity|verificationtoken|^_*token$|^__(viewstate|eventvalidation)`)
	passwordName = regexp.MustCompile(`(?i)passw|pwd|^pass$|senha|contrase|cvv|cvc`)
	clock        = regexp.MustCompile(`\d+:\d\d(:\d\d)?`)
)

// key is the same for two matters that a person could not tell apart, but for a countdown.
func (m *matter) key() string { return clock.ReplaceAllString(m.action, "") + fmt.Sprint(m.values) }

func (m *matter) add(name, value string) {
	if passwordName.MatchString(name) && value != "" {
		value = secret.Masked
	}
	if !plumbing.MatchString(name) {
		m.values = append(m.values, tasks.FormValue{Name: name, Value: value})
	}
}

// shown returns m masked, and only then cut to size, so that no cut leaves a part of a secret.
func (m *matter) shown(mask *secret.Mask) matter {
	clip := func(text string) string {
		if text = mask.Text(text); len([]rune(text)) > maxValueSize {
			return fmt.Sprintf("%.*s…", maxValueSize, text)
		}
		return text
	}
	shown := matter{action: mask.Text(m.action), concern: m.concern}
	for _, v := range m.values[:min(len(m.values), maxValues)] {
		shown.values = append(shown.values, tasks.FormValue{Name: clip(v.Name), Value: clip(v.Value)})
	}
	if more := len(m.values) - maxValues; more > 0 {
		shown.values = append(shown.values, tasks.FormValue{Name: "…", Value: fmt.Sprintf("and %d more", more)})
	}
	return shown
}

func matterOfAction(a *browserfleet.Action, concern string) *matter {
	m := &matter{action: fmt.Sprintf("%s %s %q", a.Input, a.Role, a.Name), concern: concern}
	if a.Input == "press" {
		m.action = fmt.Sprintf("press a key that activates %s %q", a.Role, a.Name)
	}
	if a.Row != "" {
		m.action += fmt.Sprintf(" in the row %q", a.Row)
	}
	if a.Dialog != "" {
		m.action += fmt.Sprintf(" in the dialog %q", a.Dialog)
	}
	if a.Href != "" {
		m.action += fmt.Sprintf(", which opens %q", a.Href)
	}
	if a.Form == nil {
		return m
	}
	if a.Submits {
		m.action += fmt.Sprintf(", which sends a form to %q", a.Form.Action)
	}
	for _, f := range a.Form.Fields {
		if f.Value != "" {
			m.add(cmp.Or(f.Label, f.Name), f.Value)
		}
	}
	return m
}

func matterOfRequest(r *browserfleet.Request, concern string) *matter {
	m := &matter{action: fmt.Sprintf("send the request %s %q", r.Method, r.URL), concern: concern, isRequest: true}
	media, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	var object map[string]json.RawMessage
	fields, err := url.ParseQuery(r.Body)
	switch {
	case r.Body == "":
	case media == "multipart/form-data":
		m.addParts(multipart.NewReader(strings.NewReader(r.Body), params["boundary"]))
	case json.Unmarshal([]byte(r.Body), &object) == nil:
		for _, name := range slices.Sorted(maps.Keys(object)) {
			text := string(object[name])
			_ = json.Unmarshal(object[name], &text) // a string is shown without its quotes
			m.add(name, text)
		}
	case err == nil && strings.Contains(r.Body, "="):
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			m.add(name, strings.Join(fields[name], ", "))
		}
	default:
		m.add("body", strings.ToValidUTF8(r.Body, "?"))
	}
	return m
}

func (m *matter) addParts(parts *multipart.Reader) {
	for {
		part, err := parts.NextPart()
		if err != nil {
			return
		}
		value, _ := io.ReadAll(part) // what could be read is shown
		m.add(part.FormName(), cmp.Or(part.FileName(), string(value)))
	}
}
