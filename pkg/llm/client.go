package llm

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// Defaults for [Config].
const (
	DefaultBaseURL     = "https://api.openai.com/v1"
	DefaultModel       = "gpt-6-luna"
	DefaultTimeout     = 2 * time.Minute
	DefaultMaxAttempts = 5
)

// retryBackoff makes the first pause 250 to 500 ms, and the longest 16 to 32 s.
var retryBackoff = stopwatch.Backoff{First: 375 * time.Millisecond, Max: 24 * time.Second, Jitter: 1.0 / 3}

const (
	// A provider that asks for a longer pause has run out of quota.
	maxRetryAfter = 5 * time.Minute
	// maxModels bounds what is remembered by model. Jobs choose the names, and some servers accept any.
	maxModels = 1000
)

// Config describes an endpoint.
type Config struct {
	// BaseURL is the endpoint, up to and without /chat/completions. Default: OpenAI.
	// One that ends in /responses is always spoken to in that API. Azure is known by
	// its host, or by a path that ends in /openai/deployments/NAME.
	BaseURL string

	// APIKey is sent as a bearer token, or in Azure's header. A local server needs none.
	APIKey string

	// Model serves requests that name none. Default: DefaultModel at OpenAI, the
	// deployment in an Azure URL, and elsewhere "default", which suits a server that
	// holds a single model.
	Model string

	// ReasoningEffort serves requests that name none. Default: the model's own.
	ReasoningEffort string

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
	cfg      Config
	endpoint *endpoint
	http     *http.Client

	mu       sync.Mutex
	dialects map[string]dialect // the key is the model
	windows  map[string]window  // the key is the model

	reportsCost atomic.Bool // a reply has said what it cost
}

// New returns a Client. It contacts nobody.
func New(cfg Config) (*Client, error) {
	cfg.APIKey = strings.TrimSpace(cfg.APIKey)
	endpoint, err := newEndpoint(cfg)
	if err != nil {
		return nil, err
	}
	cfg.Timeout = cmp.Or(cfg.Timeout, DefaultTimeout)
	cfg.MaxAttempts = cmp.Or(cfg.MaxAttempts, DefaultMaxAttempts)
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	if shared, ok := http.DefaultTransport.(*http.Transport); ok && cfg.Transport == nil {
		own := shared.Clone()
		own.MaxIdleConnsPerHost = own.MaxIdleConns
		cfg.Transport = own
	}
	return &Client{
		cfg:      cfg,
		endpoint: endpoint,
		http:     &http.Client{Transport: cfg.Transport, CheckRedirect: stayAtOrigin},
		dialects: map[string]dialect{},
		windows:  map[string]window{},
	}, nil
}

// Close drops the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Model returns the model that serves a request which names the given one.
func (c *Client) Model(named string) string { return cmp.Or(named, c.endpoint.model) }

// TakesImages reports whether a model is shown the images in its requests. That
// holds until the endpoint refuses one.
func (c *Client) TakesImages(model string) bool { return !c.dialect(c.Model(model)).has(noImages) }

// Complete asks the model for its next message. A failure is an [*Error], or
// the cause of ctx.
//
// It retries passing failures, waiting as long as Retry-After asks. When the
// endpoint refuses or ignores a feature, it tries again another way, and remembers.
func (c *Client) Complete(ctx context.Context, req Request) (*Reply, error) {
	req.Model = c.Model(req.Model)
	req.Sampling.ReasoningEffort = cmp.Or(req.Sampling.ReasoningEffort, c.cfg.ReasoningEffort)
	first, err := c.negotiate(ctx, req, c.dialect(req.Model))
	if err != nil {
		return nil, err
	}
	c.remember(ctx, req.Model, first.lasting)
	if !first.missedTools {
		return first.Reply, nil
	}

	// The evidence is only a count, so the other way must prove itself.
	second, err := c.negotiate(ctx, req, first.lasting|noTools)
	if err != nil {
		c.cfg.Logger.DebugContext(ctx, "describing the tools in the prompt did not help", "error", err)
		return first.Reply, nil
	}
	if len(second.Calls) > 0 && !second.lasting.has(callsTools) {
		c.remember(ctx, req.Model, second.lasting)
	}
	first.Usage.Add(second.Usage)
	if len(second.Calls) == 0 {
		return first.Reply, nil
	}
	second.Usage = first.Usage
	return second.Reply, nil
}

// An outcome is a reply, and what it showed of the model.
type outcome struct {
	*Reply
	lasting     dialect // what to assume from now on
	missedTools bool    // the model may not have been shown the tools

	sent         Request // the request after recasting
	dialect      dialect // the dialect that it was sent in
	promptTokens int     // the server's count, or 0
	fromOllama   bool
}

// negotiate repeats a request, starting from d, until it is answered or nothing
// is left to wait for or to give up.
func (c *Client) negotiate(ctx context.Context, req Request, d dialect) (*outcome, error) {
	lasting := d
	for attempt := 1; ; {
		out, failure := c.attempt(ctx, req, d)
		if failure == nil {
			failure = c.checkWhole(ctx, req, out)
		}
		switch {
		case failure == nil:
			out.lasting |= lasting
			return out, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		}
		if flag, lasts := d.concession(req, failure); flag != 0 {
			c.cfg.Logger.DebugContext(ctx, "changing a model call", "using", flag.String(), "error", failure)
			d |= flag
			if lasts {
				lasting |= flag
			}
			continue
		}
		if failure.Kind != KindUnavailable || attempt >= c.cfg.MaxAttempts || failure.RetryAfter > maxRetryAfter {
			return nil, failure
		}

		pause := cmp.Or(failure.RetryAfter, retryBackoff.Delay(attempt))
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

func (c *Client) attempt(ctx context.Context, req Request, d dialect) (*outcome, *Error) {
	ctx, cancel := context.WithTimeout(ctx, c.cfg.Timeout)
	defer cancel()

	send := chat
	if d.speaksResponses() {
		send = respond
	}
	x, sent := &exchange{client: c.http, endpoint: c.endpoint}, d.recast(req)
	reply, err := send(ctx, x, sent, d)
	if err != nil {
		failure := c.explain(x, err)
		reply = failure.asReply()
		if reply == nil {
			return nil, failure
		}
	}

	bill := readBill(x.body)
	out := &outcome{Reply: reply, sent: sent, dialect: d, promptTokens: int(bill.prompt)}
	out.fromOllama = parseObject(x.body).text("system_fingerprint") == "fp_ollama" || c.endpoint.isOllama
	if len(reply.Calls) > 0 {
		out.lasting |= callsTools
	}
	if reply.hasPhase {
		out.lasting |= usesPhases
	}
	reply.Usage = c.meter(sent, bill, reply, len(x.body))
	d.restore(req, reply)
	out.missedTools = hasTools(req) && len(reply.Calls) == 0 && reply.Refusal == "" &&
		!d.has(noTools|callsTools) && mayHaveMissedTools(sent, out.promptTokens)
	return out, nil
}

func (c *Client) dialect(model string) dialect {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.endpoint.dialect | c.dialects[model]
}

func (c *Client) remember(ctx context.Context, model string, d dialect) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, ok := c.dialects[model]
	if !ok && len(c.dialects) >= maxModels {
		return
	}
	c.dialects[model] = known | d
	if added := d &^ (known | c.endpoint.dialect | habits); added != 0 {
		c.cfg.Logger.WarnContext(ctx, "the model does not take requests as they are, so they are changed from now on",
			"model", model, "using", added.String())
	}
}
