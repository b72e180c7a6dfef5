package llm

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/trawlfleet/trawl/internal/stopwatch"
)

// Defaults for [Config].
const (
	DefaultBaseURL     = "https://api.openai.com/v1"
	DefaultModel       = "gpt-5.4-mini"
	DefaultTimeout     = 2 * time.Minute
	DefaultMaxAttempts = 5
)

const (
	firstBackoff = 500 * time.Millisecond
	// A provider that asks for a longer pause has run out of quota, not of breath.
	maxRetryAfter = 5 * time.Minute
)

// Config describes an endpoint.
type Config struct {
	// BaseURL is the endpoint, up to and without /chat/completions. Default: OpenAI.
	BaseURL string

	// APIKey is sent as a bearer token. A local server needs none.
	APIKey string

	// Model serves requests that name none. Default: DefaultModel at OpenAI, and
	// elsewhere "default", which suits a server that holds a single model.
	Model string

	// Timeout bounds one attempt. Default: DefaultTimeout.
	Timeout time.Duration

	// MaxAttempts bounds the tries at a call that fails for a passing reason.
	// Default: DefaultMaxAttempts.
	MaxAttempts int

	// Prices add to the built-in prices, and override them.
	Prices Prices

	// Transport carries the requests. Default: a copy of [http.DefaultTransport].
	Transport http.RoundTripper

	// Logger hears of retries, and of options that an endpoint refused. Default: none.
	Logger *slog.Logger
}

// A Client calls one endpoint. It is safe for concurrent use.
type Client struct {
	cfg  Config
	http *http.Client

	mu       sync.Mutex
	dialects map[string]dialect // by model
}

// New returns a Client. It contacts nobody.
func New(cfg Config) (*Client, error) {
	base := strings.TrimRight(cmp.Or(cfg.BaseURL, DefaultBaseURL), "/")
	cfg.BaseURL = strings.TrimSuffix(base, "/chat/completions")
	if u, err := url.Parse(cfg.BaseURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an http or https URL; write it like http://localhost:8080/v1", cfg.BaseURL)
	}
	if cfg.BaseURL == DefaultBaseURL {
		cfg.Model = cmp.Or(cfg.Model, DefaultModel)
	}
	cfg.APIKey = strings.TrimSpace(cfg.APIKey)
	cfg.Model = cmp.Or(cfg.Model, "default")
	cfg.Timeout = cmp.Or(cfg.Timeout, DefaultTimeout)
	cfg.MaxAttempts = cmp.Or(cfg.MaxAttempts, DefaultMaxAttempts)
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	if shared, ok := http.DefaultTransport.(*http.Transport); ok && cfg.Transport == nil {
		own := shared.Clone()
		own.MaxIdleConnsPerHost = own.MaxIdleConns
		cfg.Transport = own
	}
	return &Client{cfg: cfg, http: &http.Client{Transport: cfg.Transport}, dialects: map[string]dialect{}}, nil
}

// Close drops the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Model returns the model that serves a request which names the given one.
func (c *Client) Model(named string) string { return cmp.Or(named, c.cfg.Model) }

// TakesImages reports whether a model is shown the images in its requests. That
// holds until the endpoint refuses one.
func (c *Client) TakesImages(model string) bool { return !c.dialect(c.Model(model)).has(noImages) }

// Complete asks the model for its next message. A failure is an [*Error], or
// the cause of ctx.
//
// It retries passing failures, waiting as long as Retry-After asks. When the
// endpoint refuses an option, it tries again without, and remembers.
func (c *Client) Complete(ctx context.Context, req Request) (*Reply, error) {
	req.Model = c.Model(req.Model)
	d := c.dialect(req.Model)
	for attempt := 1; ; {
		reply, failure := c.attempt(ctx, req, d)
		switch {
		case failure == nil:
			c.remember(req.Model, d)
			return reply, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case failure.Kind == KindBadRequest:
			if !d.adapt(req, failure) {
				return nil, failure
			}
			continue
		case failure.Kind != KindUnavailable || attempt >= c.cfg.MaxAttempts || failure.retryAfter > maxRetryAfter:
			return nil, failure
		}

		backoff := firstBackoff << min(attempt-1, 6)
		pause := cmp.Or(failure.retryAfter, backoff/2+rand.N(backoff/2))
		c.cfg.Logger.DebugContext(ctx, "retrying a model call", "after", pause, "error", failure)
		if err := sleepOffTheClock(ctx, pause); err != nil {
			return nil, err
		}
		attempt++
	}
}

func sleepOffTheClock(ctx context.Context, d time.Duration) error {
	defer stopwatch.Pause(ctx)()
	return stopwatch.Sleep(ctx, d)
}

func (c *Client) attempt(ctx context.Context, req Request, d dialect) (*Reply, *Error) {
	ctx, cancel := context.WithTimeout(ctx, c.cfg.Timeout)
	defer cancel()

	x := &exchange{client: c.http, options: d.options(req)}
	config := openai.DefaultConfig(c.cfg.APIKey)
	config.BaseURL, config.HTTPClient = c.cfg.BaseURL, x
	resp, err := openai.NewClientWithConfig(config).CreateChatCompletion(ctx, encode(req, d))
	if err != nil || len(resp.Choices) == 0 {
		return nil, c.explain(x, err)
	}

	reply := decode(resp.Choices[0])
	reply.Usage = c.meter(req.Model, resp.Usage, x)
	return reply, nil
}

func (c *Client) dialect(model string) dialect {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.dialects[model]
}

func (c *Client) remember(model string, d dialect) {
	const maxModels = 1000 // jobs choose the names, and some servers accept any
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.dialects[model]; known|d != known && len(c.dialects) < maxModels {
		c.dialects[model] = known | d
		c.cfg.Logger.Warn("the model refuses some options, so they are left out or renamed", "model", model, "options", known|d)
	}
}
