package roles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/telemetry"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
)

// readyTimeout is how long the servers have to answer for /readyz.
const readyTimeout = 2 * time.Second

// Listen serves the node's routes at TRAWL_HTTP, if that is set, until stop is
// called. The node is not ready once ctx has ended.
func (n *Node) Listen(ctx context.Context, api API, roles ...Role) (stop func(), err error) {
	if n.settings.HTTP == "" {
		return func() {}, nil
	}
	hasAPI, err := n.hasAPI(ctx, roles)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", n.settings.HTTP)
	if err != nil && !n.settings.HTTPChosen { // many a local model is there too
		n.log.WarnContext(ctx, "the default HTTP address cannot be had, so a free port is taken", "error", err)
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --http (TRAWL_HTTP), or none with --http off", err)
	}
	n.listening.Store(listener.Addr().(*net.TCPAddr))
	mux := n.routes(ctx, roles)
	var closers []func()
	if hasAPI {
		backend := n.backend(roles)
		backend.OnClose = func(closer func()) { closers = append(closers, closer) }
		mux.Handle("/", api(backend))
	}
	// Closing the server does not reach a WebSocket, and ending its context does.
	open, shut := context.WithCancel(context.WithoutCancel(ctx))
	server := &http.Server{
		Handler:           guard.Protect(mux),
		BaseContext:       func(net.Listener) context.Context { return open },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(n.log.Handler(), slog.LevelWarn),
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // it ends only when the server is closed
	n.log.InfoContext(ctx, "serving HTTP", "url", "http://"+listener.Addr().String(), "dashboard", hasAPI)
	return func() {
		shut()
		_ = server.Close()
		serving.Wait()
		for _, closer := range closers {
			closer()
		}
	}, nil
}

// hasAPI reports whether the node serves the API, or why it must not.
func (n *Node) hasAPI(ctx context.Context, roles []Role) (bool, error) {
	switch s := n.settings; {
	case !slices.Contains(roles, Dispatcher) || s.API == "off":
		return false, nil
	case len(s.APITokens) > 0 || weburl.IsLoopback(s.HTTP):
		return true, nil
	case s.API == "auto":
		n.log.InfoContext(ctx, "the API and the dashboard are off until TRAWL_API_TOKEN is set")
		return false, nil
	}
	return false, config.Errorf("whoever can reach %s could run jobs and approve their actions; set TRAWL_API_TOKEN "+
		"(make one with: openssl rand -hex 32), listen on %s, or keep to health and metrics with --api off",
		n.settings.HTTP, config.DefaultHTTPAddress)
}

// An API returns the handler of the HTTP API and the dashboard, which a front end provides.
type API func(Backend) http.Handler

// A Backend is what an [API] may use of its process.
type Backend struct {
	// Store returns nil until the process has reached NATS.
	Store func() *store.Store
	// Limiter is the one that the workers use, or nil if this process cannot see it.
	Limiter ratelimit.Limiter
	// IsWholeFleet is set if the process has every role.
	IsWholeFleet bool
	// OnClose has a function called once the server has stopped. It may be used only while the handler is made.
	OnClose func(func())
}

func (n *Node) backend(roles []Role) Backend {
	backend := Backend{Store: n.store.Load, IsWholeFleet: slices.Equal(roles, All())}
	if n.redis != nil || slices.Contains(roles, Mapper) {
		backend.Limiter = n.limiter
	}
	return backend
}

func (n *Node) routes(running context.Context, roles []Role) *http.ServeMux {
	gauges := telemetry.Gauges{Servers: n.checkServers}
	if slices.Contains(roles, Dispatcher) {
		gauges.Store, gauges.Frontier = n.store.Load, n.stats.Read
		gauges.Deliverer, gauges.Scheduler = n.deliverer.Load, n.scheduler.Load
	}
	if slices.Contains(roles, AgentWorker) {
		gauges.Browser = n.browsers.Usage
	}

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", n.Telemetry.Handler(gauges))
	// A restart mends no outage, so this asks nothing of the servers.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if running.Err() != nil {
			http.Error(w, "stopping", http.StatusServiceUnavailable)
			return
		}
		servers := n.checkServers(r.Context())
		if slices.Equal(roles, []Role{Dispatcher}) {
			delete(servers, "redis") // it takes no turns, and finds the rules in NATS
		}
		var faults []string
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			if servers[name] != nil {
				faults = append(faults, fmt.Sprintf("%s: %v", name, servers[name]))
			}
		}
		if faults != nil {
			http.Error(w, strings.Join(faults, "\n"), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	return mux
}

// checkServers asks each server that the node uses, and returns its failure or nil.
func (n *Node) checkServers(ctx context.Context) map[string]error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	var asking sync.WaitGroup
	natsErr := errors.New("waiting for the server or its streams; the log says why")
	if q := n.store.Load(); q != nil {
		asking.Go(func() { _, natsErr = q.Tickets.Load(ctx, message.Mapper) })
	}
	servers := map[string]error{}
	if n.redis != nil {
		servers["redis"] = n.redis.Ping(ctx).Err()
	}
	asking.Wait()
	servers["nats"] = natsErr
	return servers
}

// CheckReady asks the process that has the same settings whether it is ready.
// It is a health check for an image that has no HTTP client.
func CheckReady(ctx context.Context, s *config.Settings) error {
	host, port, err := net.SplitHostPort(s.HTTP)
	if err != nil {
		return config.BadSetting("TRAWL_HTTP", errors.New("it must be set, to the address of the process to ask"))
	}
	if host == "0.0.0.0" || host == "::" {
		host = ""
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)+"/readyz", nil)
	if err != nil {
		return err
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 2 * readyTimeout}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<10))
		return fmt.Errorf("not ready: %s", strings.TrimSpace(string(reason)))
	}
	return nil
}
