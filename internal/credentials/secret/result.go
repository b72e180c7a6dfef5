package secret

import (
	"encoding/json"
	"regexp"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// JSON is Text for each string of a JSON value, which keeps its order.
func (m *Mask) JSON(data json.RawMessage) json.RawMessage {
	if m.IsEmpty() || data == nil {
		return data
	}
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		var text string
		if json.Unmarshal(quoted, &text) == nil && m.Finds(text) {
			quoted, _ = json.Marshal(m.Text(text)) // strings always encode
		}
		return quoted
	})
}

// Each masks some texts in place. Any may be nil.
func (m *Mask) Each(texts ...*string) {
	for _, text := range texts {
		if text != nil {
			*text = m.Text(*text)
		}
	}
}

// List masks the texts of a list in place.
func (m *Mask) List(texts []string) {
	for i := range texts {
		texts[i] = m.Text(texts[i])
	}
}

// Error returns a failure with its message masked.
func (m *Mask) Error(err error) error {
	if err == nil || !m.Finds(err.Error()) {
		return err
	}
	masked := *tasks.AsError(err)
	m.Each(&masked.Message)
	return &masked
}

// Result masks all of r that may have come from a page or a model.
func (m *Mask) Result(r *tasks.Result) {
	if m.IsEmpty() {
		return
	}
	m.Each(&r.FinalURL, &r.DuplicateOf, &r.Title, &r.ETag, &r.LastModified, r.Markdown, r.Text, r.HTML, &r.Report)
	m.Each(&r.Published, &r.Modified, r.RawHTML, r.CleanHTML, r.Summary)
	if r.Error != nil {
		r.Error = tasks.AsError(m.Error(r.Error))
	}
	if r.Partial != nil {
		m.Each(&r.Partial.Message)
	}
	for i := range r.Chunks {
		m.Each(&r.Chunks[i].Text, &r.Chunks[i].URL)
		m.List(r.Chunks[i].Headings)
	}
	for i := range r.Images {
		m.Each(&r.Images[i].URL, &r.Images[i].Alt)
	}
	for i := range r.Responses {
		response := &r.Responses[i]
		m.Each(&response.Method, &response.URL, &response.Omitted)
		response.Body = m.JSON(response.Body)
	}
	m.List(r.Links)
	m.List(r.Denied)
	m.List(r.Ungrounded)
	for pointer, found := range r.Evidence {
		m.Each(&found.Text, &found.Selector, &found.URL)
		r.Evidence[pointer] = found
	}
	m.siteRecord(r)
	for i := range r.Steps {
		m.Step(&r.Steps[i])
	}
	if r.WouldSend != nil {
		m.approval(r.WouldSend)
	}
	for i := range r.Files {
		m.Each(&r.Files[i].Name, &r.Files[i].URL, &r.Files[i].Unreadable)
	}
	for pointer, guess := range r.Rejected {
		r.Rejected[pointer] = m.JSON(guess)
	}
	r.Data = m.JSON(r.Data)
	r.Diff = m.JSON(r.Diff)
	r.Previous = m.JSON(r.Previous)
	if data, err := json.Marshal(r.Metadata); err == nil && m.Finds(string(data)) {
		r.Metadata = nil
		_ = json.Unmarshal(m.JSON(data), &r.Metadata) // it has just been encoded
	}
}

// siteRecord masks what only the result of a job per site has.
func (m *Mask) siteRecord(r *tasks.Result) {
	for _, conflicts := range r.Conflicts {
		for i := range conflicts {
			m.Each(&conflicts[i].URL)
			conflicts[i].Value = m.JSON(conflicts[i].Value)
		}
	}
	for i := range r.Pages {
		visited := &r.Pages[i]
		m.Each(&visited.URL, &visited.Title)
		if visited.Error != nil {
			visited.Error = tasks.AsError(m.Error(visited.Error))
		}
	}
}

// Step masks a step.
func (m *Mask) Step(s *tasks.Step) {
	m.Each(&s.URL, &s.Action, &s.Reason, &s.Outcome)
	s.Args, s.Value = m.JSON(s.Args), m.JSON(s.Value)
	m.List(s.Denied)
	for i := range s.Approvals {
		m.approval(&s.Approvals[i])
	}
}

func (m *Mask) approval(a *tasks.Approval) {
	m.Each(&a.Action, &a.By)
	m.values(a.Values)
}

// Ask masks a question for a person.
func (m *Mask) Ask(a *tasks.Ask) {
	m.Each(&a.URL, &a.Title, &a.Message, &a.Action, &a.Heading, &a.Text, &a.Prompt, &a.Reason)
	m.values(a.Values)
}

func (m *Mask) values(values []tasks.FormValue) {
	for i := range values {
		m.Each(&values[i].Name, &values[i].Value, &values[i].Label)
	}
}
