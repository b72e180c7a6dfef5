package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/output/firecrawldoc"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// onStart is the kind of an event that comes before all others. Only Firecrawl's format has it.
const onStart = "started"

// firecrawl is the format of Firecrawl's v2 API.
type firecrawl struct {
	job      *tasks.Job
	events   []string
	metadata json.RawMessage
	key      string // "" for messages without a signature
}

func newFirecrawl(cfg Config) firecrawl {
	f := firecrawl{job: cfg.Job, events: cfg.To.On, metadata: cfg.To.Metadata, key: cfg.Key}
	if f.events == nil {
		f.events = tasks.FirecrawlEvents()
	}
	if f.metadata == nil {
		f.metadata = json.RawMessage("{}")
	}
	return f
}

type firecrawlMessage struct {
	Success   bool            `json:"success"`
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	WebhookID string          `json:"webhookId"`
	Data      []any           `json:"data"`
	Metadata  json.RawMessage `json:"metadata"`
	Error     string          `json:"error,omitempty"`
}

func (f firecrawl) encode(e event) ([]byte, error) {
	m := firecrawlMessage{ID: f.job.ID, WebhookID: e.id, Data: []any{}, Metadata: f.metadata}
	name := e.kind
	switch {
	case e.result != nil && f.job.Kind == tasks.KindAgent:
		name = m.addAnswer(e.result)
	case e.result != nil:
		name = m.addPage(e.result)
	case e.summary != nil:
		name = m.addEnd(e.summary)
	}
	if !slices.Contains(f.events, name) {
		return nil, nil
	}
	m.Success, m.Type = m.Error == "", string(f.job.Kind)+"."+name
	if f.job.Kind == tasks.KindScrape {
		m.Type = "batch_scrape." + name
	}
	return shape.Marshal(m)
}

// addPage, addAnswer and addEnd fill in a message. They return the name of its event, or "" if there is nothing to tell.
func (m *firecrawlMessage) addPage(r *tasks.Result) string {
	if !firecrawldoc.IsDocument(r) && !firecrawldoc.IsError(r) {
		return ""
	}
	m.Data = append(m.Data, firecrawldoc.Of(r))
	if firecrawldoc.IsError(r) {
		m.Error = r.Error.Message
	}
	return "page"
}

func (m *firecrawlMessage) addAnswer(r *tasks.Result) string {
	switch {
	case r.Status == tasks.StatusCanceled:
		return "" // the summary tells of that
	case r.Error != nil:
		m.Error = r.Error.Message
		return string(firecrawldoc.Failed)
	}
	m.Data = append(m.Data, map[string]any{"data": r.Data})
	return string(firecrawldoc.Completed)
}

func (m *firecrawlMessage) addEnd(s *tasks.Summary) string {
	if s.Kind == tasks.KindAgent && s.Tasks > s.Counts[tasks.StatusCanceled] {
		return "" // its result has told how it ended
	}
	status, reason := firecrawldoc.StatusOf(s)
	m.Error = reason
	if status == firecrawldoc.Canceled {
		m.Error = s.Error.Message
	}
	return string(status)
}

func (f firecrawl) sign(header http.Header, _ string, body []byte) error {
	if f.key != "" {
		mac := hmac.New(sha256.New, []byte(f.key))
		mac.Write(body)
		header.Set("X-Firecrawl-Signature", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	}
	return nil
}
