package agent

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/flow"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const masked = "***"

// Passwords is what a run has typed into password fields. A prompt, a reason or
// the page itself may repeat one.
type Passwords struct{ secret, public []string }

func (p *Passwords) note(text string, isPassword bool) {
	switch {
	case !isPassword:
		p.public = append(p.public, text)
	// To mask the user's name, or the word itself, would only point it out.
	case text != "" && !slices.Contains(p.public, text) && !strings.EqualFold(text, "password"):
		quoted, _ := json.Marshal(text) // strings always encode
		p.secret = append(p.secret, text, url.QueryEscape(text), string(quoted[1:len(quoted)-1]))
	}
}

// Mask returns text without them.
func (p *Passwords) Mask(text string) string {
	for _, password := range p.secret {
		text = flow.ReplaceWord(text, password, masked)
	}
	return text
}

func (p *Passwords) maskStep(s *tasks.Step) {
	s.URL, s.Reason, s.Outcome = p.Mask(s.URL), p.Mask(s.Reason), p.Mask(s.Outcome)
	var fields map[string]any
	if len(p.secret) == 0 || json.Unmarshal(s.Args, &fields) != nil {
		return
	}
	for name, value := range fields {
		if text, ok := value.(string); ok {
			fields[name] = p.Mask(text)
		}
	}
	s.Args, _ = json.Marshal(fields) // they came from JSON
}

// maskResult goes over every step again, since one may have named a password before it was typed.
func (p *Passwords) maskResult(r *tasks.Result) {
	r.FinalURL, r.Title = p.Mask(r.FinalURL), p.Mask(r.Title)
	for i := range r.Steps {
		p.maskStep(&r.Steps[i])
	}
}
