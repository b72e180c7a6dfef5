// Package app owns the wiring: it turns the operator's settings into
// connections and running services, in one role's process or all in one.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/crawl/polite"
	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/fleet/agentworker"
	"github.com/trawlfleet/trawl/internal/fleet/dispatcher"
	"github.com/trawlfleet/trawl/internal/fleet/mapper"
	"github.com/trawlfleet/trawl/internal/fleet/telemetry"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/domainrules"
	"github.com/trawlfleet/trawl/internal/store/outage"
	"github.com/trawlfleet/trawl/internal/store/streams"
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
	cfg, err := s.natsConfig()
	if err != nil {
		return err
	}
	n, err := newNode(s, "trawl-"+string(role), nil, log)
	if err != nil {
		return err
	}
	defer n.close()
	if s.RedisURL == "" && role != Dispatcher {
		log.WarnContext(ctx, "REDIS_URL is not set, so this worker keeps each domain's rate alone and not with the fleet")
	}
	stopHTTP, err := n.listen(ctx, role)
	if err != nil {
		return err
	}
	defer stopHTTP()

	cfg.Name, cfg.Wait, cfg.Replicas, cfg.Logger = "trawl "+string(role), true, s.Replicas, log
	q, err := store.Open(ctx, cfg, n.telemetry)
	if errors.Is(err, streams.ErrNotClustered) {
		return badSetting("TRAWL_REPLICAS", err)
	}
	if err != nil {
		if ctx.Err() != nil {
			return nil // told to stop while waiting
		}
		return err
	}
	defer q.Close()
	n.queue.Store(q)
	log.InfoContext(ctx, "started", "role", role)
	return n.run(ctx, q, q, role)
}

// A node is what the roles in one process share, apart from the queue.
type node struct {
	settings *Settings
	person   *Person // nil but in an embedded run
	secrets  *secret.Vault
	log      *slog.Logger
	guard    *guard.Guard
	limiter  ratelimit.Limiter
	gate     *polite.Gate
	rules    *polite.Rulebook
	recipes  *recipestore.Library
	flows    *flow.Store
	allowed  *approval.Allowances
	profiles *profile.Store
	embedded bool          // it has a data directory, and so a key for profiles
	oneRun   bool          // it serves an embedded run, whose user is waiting
	redis    *redis.Client // nil without REDIS_URL
	model    *llm.Client   // nil if none is configured
	browsers *browserfleet.Pool

	telemetry *telemetry.Telemetry
	census    dispatcher.Census
	queue     atomic.Pointer[store.Store] // nil until the roles run

	configuredDoors []guard.Door
	listening       atomic.Pointer[net.TCPAddr] // nil without an HTTP server
}

// newNode checks the settings by building on them. It contacts nobody.
func newNode(s *Settings, service string, person *Person, log *slog.Logger) (_ *node, err error) {
	n := &node{settings: s, person: person, log: log, rules: &polite.Rulebook{RedisMonitor: outage.NewMonitor("Redis", log)}, telemetry: s.Traces.newTelemetry(service, log)}
	defer func() {
		if err != nil {
			n.telemetry.Close()
		}
	}()
	gate := polite.Config{
		Rules: n.rules, Limiter: s.limiter, LimiterMonitor: n.rules.RedisMonitor, Waited: n.telemetry.Waited,
		Rate: s.Rate, IgnoreRobots: s.Robots == "off",
	}
	if n.secrets, err = secret.Open(s.SecretsFile); err != nil {
		return nil, badSetting("TRAWL_SECRETS_FILE", err)
	}
	gate.Secrets = n.secrets

	if n.configuredDoors, err = configuredDoors(s); err != nil {
		return nil, err
	}
	fence := guard.Config{AllowPrivate: s.AllowPrivate, Doors: n.doors, Lists: n.rules.Lists, OnRefusal: n.telemetry.Refused}
	if person != nil {
		fence.TypedHosts = person.TypedHosts
	}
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
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	if n.model, err = newModel(s, llm.Config{Transport: n.telemetry.ModelTransport(transport), Logger: log}); err != nil {
		return nil, err
	}
	if n.redis, err = s.newRedis(); err != nil {
		return nil, err
	}
	if n.redis != nil {
		n.rules.Copy, gate.Limiter, gate.Redis = &domainrules.Copy{Redis: n.redis}, ratelimit.NewRedis(n.redis), n.redis
	}
	gate.Limiter = n.telemetry.Limiter(gate.Limiter)
	n.guard, n.limiter = gate.Guard, gate.Limiter
	n.gate, n.browsers = polite.NewGate(gate), newBrowsers(s, log)
	return n, nil
}

// browserConfig returns how any browser is started, whether for a worker, for `trawl browser` or for a login.
func browserConfig(s *Settings, log *slog.Logger) browserfleet.Config {
	return browserfleet.Config{
		Bin:     s.BrowserBin,
		CDPURL:  s.BrowserCDPURL,
		Visible: !s.BrowserHeadless,
		Args:    splitArgs(s.BrowserArgs),
		Sandbox: browserfleet.SandboxPolicy(s.BrowserSandbox),
		Logger:  log,
	}
}

func newBrowsers(s *Settings, log *slog.Logger) *browserfleet.Pool {
	cfg := browserConfig(s, log)
	cfg.Size = cmp.Or(s.BrowserPoolSize, s.Slots, agentSlots)
	cfg.AcquireTimeout = s.BrowserAcquireTimeout
	cfg.MaxMemory = int64(s.BrowserMaxMemoryMB) << 20
	return browserfleet.NewPool(cfg)
}

// newModel completes cfg from the settings. It returns nil if they name no model.
func newModel(s *Settings, cfg llm.Config) (*llm.Client, error) {
	if s.LLMAPIKey == "" && s.LLMBaseURL == "" {
		return nil, nil
	}
	cfg.BaseURL, cfg.APIKey, cfg.Model, cfg.Timeout = s.LLMBaseURL, s.LLMAPIKey, s.LLMModel, s.LLMTimeout
	cfg.ReasoningEffort = s.LLMReasoningEffort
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

// patience does not keep a user long with a model that has never given a usable
// reply, which is more likely the wrong one than down.
func (n *node) patience() agentworker.Patience {
	known := cmp.Or(n.settings.LLMPatience, day)
	if n.oneRun {
		return agentworker.Patience{Known: known, Stranger: cmp.Or(n.settings.LLMPatience, 30*time.Second)}
	}
	return agentworker.Patience{Known: known, Stranger: known}
}

func (n *node) close() {
	n.browsers.Close()
	n.telemetry.Close()
	n.gate.Close()
	if n.redis != nil {
		_ = n.redis.Close() // it holds nothing unsent
	}
	if n.model != nil {
		n.model.Close()
	}
}

// run runs roles until ctx ends.
func (n *node) run(ctx context.Context, q *store.Store, home Home, roles ...Role) error {
	n.rules.Home, n.recipes, n.flows = home.Rules, Recipes(home), Flows(home)
	n.allowed = Allowances(home)
	n.profiles = n.lendProfiles(q, home)
	defer n.profiles.Close()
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

func (n *node) runRole(ctx context.Context, q *store.Store, role Role) error {
	s := n.settings
	switch role {
	case Dispatcher:
		return dispatcher.New(dispatcher.Config{
			Queue: q, Rules: n.rules.Rules, Rate: s.Rate, Concurrency: s.Concurrency, MinApprove: tasks.Approve(s.MinApprove),
			Retention: n.retention(), Census: &n.census, Logger: n.log,
		}).Run(ctx)
	case Mapper:
		return mapper.New(mapper.Config{
			Queue: q, Gate: n.gate, Recipes: n.recipes, Profiles: n.profiles,
			Slots: cmp.Or(s.Slots, mapperSlots), Grace: s.Grace, Observer: n.telemetry, Logger: n.log,
		}).Run(ctx)
	default:
		return agentworker.New(agentworker.Config{
			Queue: q, Gate: n.gate, Browsers: n.browsers, Recipes: n.recipes, Flows: n.flows, Profiles: n.profiles, Allowances: n.allowed,
			MaxWaiting: s.MaxWaiting, Unattended: n.person != nil && !n.person.CanBeAsked, OffersWindows: n.person != nil,
			Model: n.model, StrongModel: s.LLMStrongModel, Patience: n.patience(), Logger: n.log, Slots: cmp.Or(s.Slots, agentSlots), Grace: s.Grace,
			MinApprove: tasks.Approve(s.MinApprove), Observer: n.telemetry,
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
