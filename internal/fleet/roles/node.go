package roles

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/browser/trials"
	"github.com/trawlfleet/trawl/internal/crawl/access"
	"github.com/trawlfleet/trawl/internal/crawl/pacing"
	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/delivery"
	"github.com/trawlfleet/trawl/internal/fleet/dispatcher"
	"github.com/trawlfleet/trawl/internal/fleet/schedules"
	"github.com/trawlfleet/trawl/internal/fleet/telemetry"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/output/destination"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/domainrules"
	"github.com/trawlfleet/trawl/internal/store/outage"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
)

// A Node is what the roles in one process share, apart from the store.
type Node struct {
	settings *config.Settings
	person   *Person // nil but in an embedded run
	secrets  *secret.Vault
	log      *slog.Logger
	Guard    *guard.Guard
	limiter  ratelimit.Limiter
	Policy   *access.Policy
	rules    *domainrules.Cache
	recipes  *recipestore.Store
	flows    *flow.Store
	allowed  *approval.Allowances
	profiles *profile.Store
	trials   *trials.Memory
	embedded bool          // it has a data directory, and so a key for profiles
	OneRun   bool          // it serves an embedded run, whose user is waiting
	StoreDir string        // that of its embedded store, which then has the dispatcher's files too
	redis    *config.Redis // nil without REDIS_URL
	model    *llm.Client   // nil if none is configured
	browsers *browserfleet.Pool

	// destinations has a guard of its own, so that a host that was typed for results is not open to pages.
	destinations destination.Opener
	deliverer    atomic.Pointer[delivery.Deliverer]  // nil until the dispatcher runs
	scheduler    atomic.Pointer[schedules.Scheduler] // likewise, and in an embedded run

	Telemetry *telemetry.Telemetry
	stats     dispatcher.Stats
	store     atomic.Pointer[store.Store] // nil until the roles run

	configuredDoors []guard.Door
	listening       atomic.Pointer[net.TCPAddr] // nil without an HTTP server
}

// NewNode checks the settings by building on them. It contacts nobody.
func NewNode(s *config.Settings, service string, person *Person, log *slog.Logger) (_ *Node, err error) {
	n := &Node{
		settings: s, person: person, log: log,
		rules:     &domainrules.Cache{RedisMonitor: outage.NewMonitor("Redis", log)},
		Telemetry: s.Traces.NewTelemetry(service, log),
	}
	defer func() {
		if err != nil {
			n.Telemetry.Close()
		}
	}()
	policy := access.Config{
		Pacer: pacing.Pacer{
			Rules: n.rules, Rate: s.Rate, Limiter: s.Limiter, LimiterMonitor: n.rules.RedisMonitor, Waited: n.Telemetry.Waited,
		},
		IgnoreRobots: s.Robots == "off", Signature: s.Signature(),
	}
	n.secrets, err = secret.Open(s.SecretsFile)
	if err != nil {
		return nil, config.BadSetting("TRAWL_SECRETS_FILE", err)
	}
	policy.Secrets = n.secrets

	n.configuredDoors, err = configuredDoors(s)
	if err != nil {
		return nil, err
	}
	fence := guard.Config{
		AllowPrivate: s.AllowPrivate, Doors: n.doors, Lists: n.rules.Lists, ProxyByName: s.ProxyByName, OnRefusal: n.Telemetry.Refused,
	}
	if person != nil {
		fence.TypedHosts = person.TypedHosts
	}
	for i, raw := range strings.FieldsFunc(s.Proxies, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		proxy, err := weburl.ParseProxy(raw)
		if err != nil {
			return nil, config.BadSetting("TRAWL_PROXIES", fmt.Errorf("entry %d %w", i+1, err))
		}
		fence.Proxies = append(fence.Proxies, proxy)
	}
	policy.Guard, err = guard.New(fence)
	if err != nil {
		return nil, config.BadSetting("TRAWL_ALLOW_PRIVATE", err)
	}
	fence.Proxies, fence.ProxyByName = nil, false // they are for sites, and must not see results or a database's login
	if person != nil {
		fence.TypedHosts = person.TypedDestinations
	}
	n.destinations.Guard, err = guard.New(fence)
	if err != nil {
		return nil, config.BadSetting("TRAWL_ALLOW_PRIVATE", err)
	}
	n.destinations.Secrets = n.secrets
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	n.model, err = s.NewModel(llm.Config{Transport: n.Telemetry.ModelTransport(transport), Logger: log})
	if err != nil {
		return nil, err
	}
	n.redis, err = s.NewRedis()
	if err != nil {
		return nil, err
	}
	if n.redis != nil {
		n.rules.Copy, policy.Pacer.Limiter, policy.Redis = &domainrules.Copy{Redis: n.redis}, ratelimit.NewRedis(n.redis), n.redis
	}
	policy.Pacer.Limiter = n.Telemetry.Limiter(policy.Pacer.Limiter)
	n.Guard, n.limiter = policy.Guard, policy.Pacer.Limiter
	n.Policy, n.browsers = access.NewPolicy(policy), s.NewBrowserPool(log)
	return n, nil
}

// UseRules has the node go by the rules for domains in a home. Running a role does so by itself.
func (n *Node) UseRules(home Home) { n.rules.Home = home.Rules }

// Close ends the browser, and the connections to Redis and the model.
func (n *Node) Close() {
	n.browsers.Close()
	n.Telemetry.Close()
	n.Policy.Close()
	if n.redis != nil {
		_ = n.redis.Close() // it holds nothing unsent
	}
	if n.model != nil {
		n.model.Close()
	}
}
