// Package app owns the wiring: it turns the operator's settings into
// connections and running services, in one role's process or all in one.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"golang.org/x/sync/errgroup"

	"github.com/trawlfleet/trawl/internal/agentworker"
	"github.com/trawlfleet/trawl/internal/dispatcher"
	"github.com/trawlfleet/trawl/internal/flow"
	"github.com/trawlfleet/trawl/internal/library"
	"github.com/trawlfleet/trawl/internal/mapper"
	"github.com/trawlfleet/trawl/internal/outage"
	"github.com/trawlfleet/trawl/internal/polite"
	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/internal/textfile"
	"github.com/trawlfleet/trawl/internal/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Role is one of the fleet's three services.
type Role string

// The roles.
const (
	Dispatcher  Role = "dispatcher"
	Mapper      Role = "mapper"
	AgentWorker Role = "agent-worker"
)

const (
	mapperSlots = 32
	agentSlots  = 8

	// DefaultNATSAddress is where a role looks for NATS, and where serve offers it.
	DefaultNATSAddress = "127.0.0.1:4222"
)

// A SettingsError is a setting that cannot be used.
type SettingsError struct{ error }

func badSetting(env string, err error) error { return SettingsError{fmt.Errorf("%s: %w", env, err)} }

// RunRole runs one role of a fleet until ctx ends. It waits for NATS and Redis.
func RunRole(ctx context.Context, role Role, s *Settings, log *slog.Logger) error {
	n, err := newNode(s, nil, log)
	if err != nil {
		return err
	}
	defer n.close()
	if s.RedisURL == "" && role != Dispatcher {
		log.WarnContext(ctx, "REDIS_URL is not set, so this worker keeps each domain's rate alone and not with the fleet")
	}

	q, err := queue.Open(ctx, queue.Config{URL: cmp.Or(s.NATSURL, DefaultNATSAddress), Name: "trawl " + string(role), Wait: true, Replicas: s.Replicas, Logger: log})
	if errors.Is(err, queue.ErrNotClustered) {
		return badSetting("TRAWL_REPLICAS", err)
	}
	if err != nil {
		if ctx.Err() != nil {
			return nil // told to stop while waiting
		}
		return err
	}
	defer q.Close()
	log.InfoContext(ctx, "started", "role", role)
	return n.run(ctx, q, q, role)
}

// A node is what the roles in one process share, apart from the queue.
type node struct {
	settings *Settings
	log      *slog.Logger
	gate     *polite.Gate
	rules    *polite.Rulebook
	recipes  *library.Library
	flows    *flow.Store
	redis    *redis.Client // nil without REDIS_URL
	model    *llm.Client   // nil if none is configured
}

// go-redis has one logger for the process, which would print every failed dial.
var silenceRedis = sync.OnceFunc(logging.Disable)

// newNode checks the settings by building on them. It contacts nobody.
func newNode(s *Settings, typedHosts []string, log *slog.Logger) (n *node, err error) {
	n = &node{settings: s, log: log, rules: &polite.Rulebook{RedisMonitor: outage.NewMonitor("Redis", log)}}
	gate := polite.Config{Rules: n.rules, Limiter: &ratelimit.Local{}, LimiterMonitor: n.rules.RedisMonitor, Rate: s.Rate, IgnoreRobots: s.Robots == "off"}

	fence := guard.Config{AllowPrivate: s.AllowPrivate, Typed: typedHosts, Lists: n.rules.Lists}
	for i, raw := range strings.FieldsFunc(s.Proxies, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		proxy, err := weburl.ParseProxy(raw)
		if err != nil {
			return nil, badSetting("TRAWL_PROXIES", fmt.Errorf("entry %d %w", i+1, err))
		}
		fence.Proxies = append(fence.Proxies, proxy)
	}
	if gate.Guard, err = guard.New(fence); err != nil {
		return nil, badSetting("TRAWL_ALLOW_PRIVATE", err)
	}
	if n.model, err = newModel(s, log); err != nil {
		return nil, err
	}
	if s.RedisURL != "" {
		if n.redis, err = newRedis(s.RedisURL); err != nil {
			return nil, badSetting("REDIS_URL", err)
		}
		n.rules.Redis = ratelimit.NewRedis(n.redis)
		gate.Limiter = n.rules.Redis
	}
	n.gate = polite.NewGate(gate)
	return n, nil
}

func newRedis(url string) (*redis.Client, error) {
	if !strings.Contains(url, "://") {
		url = "redis://" + url
	}
	options, err := redis.ParseURL(url)
	if err != nil {
		// Its message may quote the password.
		return nil, errors.New("it is not a Redis URL; write it like redis://127.0.0.1:6379")
	}
	silenceRedis()
	// The monitor does the retrying.
	options.MaxRetries, options.DialerRetries = -1, 1
	options.DialTimeout, options.ReadTimeout = cmp.Or(options.DialTimeout, 2*time.Second), cmp.Or(options.ReadTimeout, 2*time.Second)
	return redis.NewClient(options), nil
}

func newModel(s *Settings, log *slog.Logger) (*llm.Client, error) {
	if s.LLMAPIKey == "" && s.LLMBaseURL == "" {
		return nil, nil
	}
	cfg := llm.Config{BaseURL: s.LLMBaseURL, APIKey: s.LLMAPIKey, Model: s.LLMModel, Timeout: s.LLMTimeout, Logger: log}
	if s.LLMPricesFile != "" {
		data, err := textfile.ReadFile(s.LLMPricesFile, maxSmallFile)
		if err == nil {
			cfg.Prices, err = llm.ParsePrices(textfile.TidyJSON(data))
		}
		if err != nil {
			return nil, badSetting("LLM_PRICES_FILE", err)
		}
	}
	client, err := llm.New(cfg)
	if err != nil {
		return nil, badSetting("LLM_BASE_URL", err)
	}
	return client, nil
}

// canRun reports whether this node has the model that job needs, or recipes or a flow in its place.
func (n *node) canRun(ctx context.Context, home Home, job *tasks.Job) error {
	refusal := agentworker.CheckModel(n.model, job)
	if refusal == nil || n.model != nil {
		return refusal
	}
	if Flows(home).Has(ctx, job, job.URLs...) {
		return nil
	}
	if ok, err := Recipes(home).CanRead(ctx, job, job.URLs); ok || err != nil {
		return err
	}
	return refusal
}

func (n *node) close() {
	n.gate.Close()
	if n.redis != nil {
		_ = n.redis.Close() // it holds nothing unsent
	}
	if n.model != nil {
		n.model.Close()
	}
}

// run runs roles until ctx ends.
func (n *node) run(ctx context.Context, q *queue.Queue, home Home, roles ...Role) error {
	n.rules.Home, n.recipes, n.flows = home.Rules, Recipes(home), Flows(home)
	group, ctx := errgroup.WithContext(ctx)
	if n.redis != nil {
		// An idle worker would not otherwise tell that its Redis is missing.
		group.Go(func() error {
			_ = n.rules.RedisMonitor.Retry(ctx, func() error { return n.redis.Ping(ctx).Err() })
			return nil
		})
	}
	for _, role := range roles {
		group.Go(func() error { return n.runRole(ctx, q, role) })
	}
	return group.Wait()
}

func (n *node) runRole(ctx context.Context, q *queue.Queue, role Role) error {
	s := n.settings
	switch role {
	case Dispatcher:
		return dispatcher.New(dispatcher.Config{Queue: q, Rules: n.rules.Rules, Rate: s.Rate, Concurrency: s.Concurrency, Logger: n.log}).Run(ctx)
	case Mapper:
		return mapper.New(mapper.Config{Queue: q, Gate: n.gate, Recipes: n.recipes, Slots: cmp.Or(s.Slots, mapperSlots), Grace: s.Grace}).Run(ctx)
	default:
		slots := cmp.Or(s.Slots, agentSlots)
		browsers := browserfleet.New(browserfleet.Config{
			Bin: s.BrowserBin, Visible: !s.BrowserHeadless, Args: splitArgs(s.BrowserArgs),
			Size: cmp.Or(s.BrowserPoolSize, slots), AcquireTimeout: s.BrowserAcquireTimeout,
			MaxMemory: int64(s.BrowserMaxMemoryMB) << 20, Logger: n.log,
		})
		defer browsers.Close()
		return agentworker.New(agentworker.Config{
			Queue: q, Gate: n.gate, Browsers: browsers, Recipes: n.recipes, Flows: n.flows,
			Model: n.model, StrongModel: s.LLMStrongModel, Slots: slots, Grace: s.Grace,
		}).Run(ctx)
	}
}

var spaceBeforeArg = regexp.MustCompile(`\s+--`)

// splitArgs splits only before a "--", so that a value may hold spaces.
func splitArgs(args string) []string {
	if args = strings.TrimSpace(args); args == "" {
		return nil
	}
	return strings.Split(spaceBeforeArg.ReplaceAllString(args, "\x00--"), "\x00")
}
