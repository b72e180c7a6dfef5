package mcpserver

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/trawlfleet/trawl/internal/fleet/client"
)

// maxRequests is how many requests one caller may have open over HTTP.
const maxRequests = 64

// A Web offers the tools over streamable HTTP. Each caller gets a server of its own when it
// first comes, so that none can reach another's browser, agents or outputs. It must be closed.
type Web struct {
	config func() Config

	mu       sync.Mutex
	handlers map[string]http.Handler // nil once it is closed
	closers  []func()
}

// NewWeb returns a Web that makes its servers by config.
func NewWeb(config func() Config) *Web {
	return &Web{config: config, handlers: map[string]http.Handler{}}
}

// Handler returns the one for a caller, of whom there must be few.
func (w *Web) Handler(ctx context.Context, caller string, canApprove bool) (http.Handler, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.handlers == nil {
		return nil, errors.New("the server is stopping")
	}
	if handler := w.handlers[caller]; handler != nil {
		return handler, nil
	}
	cfg := w.config()
	cfg.CannotApprove = !canApprove
	host, closeHost, err := open(context.WithoutCancel(ctx), cfg)
	if err != nil {
		return nil, err
	}
	w.closers = append(w.closers, closeHost)
	w.handlers[caller] = limited(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return host }, &mcp.StreamableHTTPOptions{
		Stateless: true, PropagateRequestCancellation: true,
		DisableLocalhostProtection: true, // the API has checked the host, and lets a proxy's pass if there is a token
	}))
	return w.handlers[caller], nil
}

func limited(next http.Handler) http.Handler {
	open := semaphore.NewWeighted(maxRequests)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !open.TryAcquire(1) {
			w.Header().Set("Retry-After", strconv.Itoa(int(client.RetryAfter.Seconds())))
			http.Error(w, client.ErrBusy.Error(), http.StatusTooManyRequests)
			return
		}
		defer open.Release(1)
		next.ServeHTTP(w, r)
	})
}

// Close cancels the callers' jobs, and ends their browsers.
func (w *Web) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, closeHost := range w.closers {
		closeHost()
	}
	w.handlers, w.closers = nil, nil
}
