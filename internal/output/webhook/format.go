package webhook

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A format is a form of message. Its methods may be called concurrently.
type format interface {
	// encode returns a message's JSON body, or nil if the format has none for the event.
	encode(event) ([]byte, error)
	// sign adds the headers that identify a message and prove its sender. It is called for each try.
	sign(header http.Header, id string, body []byte) error
}

func formatFor(cfg Config) (format, error) {
	if cfg.To.Format == tasks.WebhookFirecrawl {
		return newFirecrawl(cfg), nil
	}
	signer, err := newStandard(cfg)
	if err != nil {
		return nil, err
	}
	if cfg.To.Format == tasks.WebhookSlack {
		return slack{signer, cfg.Job, shape.Of(cfg.Job.Schema).Records()}, nil
	}
	return signer, nil
}

// standard is the format of Standard Webhooks.
type standard struct {
	key *standardwebhooks.Webhook // nil for messages without a signature
}

func newStandard(cfg Config) (standard, error) {
	if cfg.Key == "" {
		return standard{}, nil
	}
	key, err := standardwebhooks.NewWebhook(strings.TrimSpace(cfg.Key))
	if err != nil {
		return standard{}, sink.Refusef("the secret %s is no key for Standard Webhooks, which is base64, perhaps after whsec_; "+
			"make one with `echo whsec_$(openssl rand -base64 32)`", cfg.To.Secret)
	}
	return standard{key}, nil
}

func (standard) encode(e event) ([]byte, error) {
	body := struct {
		Type      string    `json:"type"`
		Timestamp time.Time `json:"timestamp"`
		Data      any       `json:"data"`
	}{e.kind, e.time.UTC(), e.result}
	switch {
	case e.ask != nil:
		body.Data = e.ask
	case e.summary != nil:
		body.Data = e.summary
	}
	return shape.Marshal(body)
}

func (f standard) sign(header http.Header, id string, body []byte) error {
	now := time.Now()
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if f.key == nil {
		return nil
	}
	signature, err := f.key.Sign(id, now, body)
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return err
}
