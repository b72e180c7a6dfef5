package firecrawl

import (
	"encoding/json"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A webhook is told of a job's pages and of its end.
type webhook struct {
	URL      string            `json:"url"`
	Headers  map[string]string `json:"headers"`
	Metadata *json.RawMessage  `json:"metadata"`
	Events   []string          `json:"events"`
}

// UnmarshalJSON takes a bare URL too.
func (w *webhook) UnmarshalJSON(data []byte) error {
	type plain webhook
	return decodeShorthand(data, &w.URL, (*plain)(w), "webhook.")
}

// destinations returns the webhook, which may be nil, for a job's deliver. secret names the one that signs it, or is "".
func (w *webhook) destinations(secret string) tasks.Destinations {
	if w == nil {
		return nil
	}
	to := tasks.Destination{To: w.URL, Format: tasks.WebhookFirecrawl, On: w.Events, Headers: w.Headers, Secret: secret}
	if w.Metadata != nil {
		to.Metadata = *w.Metadata
	}
	return tasks.Destinations{to}
}
