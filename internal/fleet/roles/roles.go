// Package roles owns the wiring: it turns the operator's settings into running
// services, in one role's process or all in one.
package roles

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/trawlfleet/trawl/internal/browser/trials"
	"github.com/trawlfleet/trawl/internal/fleet/agentworker"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/delivery"
	"github.com/trawlfleet/trawl/internal/fleet/dispatcher"
	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/fleet/mapper"
	"github.com/trawlfleet/trawl/internal/fleet/schedules"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/streams"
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

// All returns the three roles.
func All() []Role { return []Role{Dispatcher, Mapper, AgentWorker} }

// Run runs one role of a fleet until ctx ends. It waits for NATS and Redis.
func Run(ctx context.Context, role Role, s *config.Settings, api API, log *slog.Logger) error {
	cfg, err := s.NATSConfig()
	if err != nil {
		return err
	}
	n, err := NewNode(s, "trawl-"+string(role), nil, log)
	if err != nil {
		return err
	}
	defer n.Close()
	if s.RedisURL == "" && role != Dispatcher {
		log.WarnContext(ctx, "REDIS_URL is not set, so this worker keeps each domain's rate alone and not with the fleet")
	}
	stopHTTP, err := n.Listen(ctx, api, role)
	if err != nil {
		return err
	}
	defer stopHTTP()

	cfg.Name, cfg.Wait, cfg.Replicas, cfg.Shards, cfg.Logger = "trawl "+string(role), true, s.Replicas, s.Shards, log
	q, err := store.Open(ctx, cfg, n.Telemetry)
	if errors.Is(err, streams.ErrNotClustered) {
		return config.BadSetting("TRAWL_REPLICAS", err)
	}
	if err != nil {
		if ctx.Err() != nil {
			return nil // told to stop while waiting
		}
		return err
	}
	defer q.Close()
	n.store.Store(q)
	log.InfoContext(ctx, "started", "role", role)
	return n.run(ctx, q, q, role)
}

// Start runs roles on an embedded store, until stop is called.
func (n *Node) Start(ctx context.Context, q *store.Store, home Home, roles ...Role) (stop func()) {
	n.embedded = true
	n.store.Store(q)
	return stopwatch.Go(context.WithoutCancel(ctx), func(ctx context.Context) {
		if err := n.run(ctx, q, home, roles...); err != nil {
			n.log.ErrorContext(ctx, "the embedded fleet stopped", "error", err)
		}
	})
}

// BindSecrets gives an embedded run the secrets that its user has named for a resolved job.
func (n *Node) BindSecrets(job *tasks.Job) error {
	return n.person.bindSecrets(n.secrets, n.settings, job)
}

// CheckCanRun returns why an embedded run lacks a secret, a model or a profile for a resolved job, or nil.
func (n *Node) CheckCanRun(ctx context.Context, home Home, job *tasks.Job) error {
	if err := n.BindSecrets(job); err != nil {
		return err
	}
	if err := n.secrets.Check(job); err != nil {
		return err
	}
	if err := n.checkModel(ctx, home, job); err != nil {
		return err
	}
	return n.checkProfile(ctx, home, job)
}

// checkModel reports whether this node has the model that job needs, or recipes or a flow in its place.
func (n *Node) checkModel(ctx context.Context, home Home, job *tasks.Job) error {
	refusal := agentworker.CheckModel(n.model, job)
	if refusal == nil || n.model != nil || job.Wants(tasks.FormatSummary) {
		return refusal
	}
	// Which flow a row needs is known only to its worker, which then says what is missing.
	if Flows(home).Has(ctx, job, job.URLs...) || job.HasRows() && job.UsesFlows() {
		return nil
	}
	if ok, err := Recipes(home).CanRead(ctx, job, job.KnownURLs()); ok || err != nil {
		return err
	}
	return refusal
}

// modelOutageTimeouts does not keep a user long with a model that has never given a usable
// reply, which is more likely the wrong one than down.
func (n *Node) modelOutageTimeouts() agentworker.OutageTimeouts {
	known := cmp.Or(n.settings.LLMOutageTimeout, config.Day)
	if n.OneRun {
		return agentworker.OutageTimeouts{Proven: known, Unproven: cmp.Or(n.settings.LLMOutageTimeout, 30*time.Second)}
	}
	return agentworker.OutageTimeouts{Proven: known, Unproven: known}
}

// run runs roles until ctx ends.
func (n *Node) run(ctx context.Context, q *store.Store, home Home, roles ...Role) error {
	n.rules.Home, n.recipes, n.flows = home.Rules, Recipes(home), Flows(home)
	n.allowed = Allowances(home)
	n.trials = trials.New(home.DocumentsWithoutHistory("trials"), n.log)
	n.profiles = n.workerProfiles(q, home)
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

func (n *Node) newDispatcher(q *store.Store) *dispatcher.Dispatcher {
	s := n.settings
	cfg := dispatcher.Config{
		Store: q, Rules: n.rules.Rules, Rate: s.Rate, Concurrency: s.Concurrency, MinApprove: tasks.Approve(s.MinApprove),
		Shards: s.Shards, SpillAfter: s.SpillAfter, Dir: filepath.Join(cmp.Or(n.StoreDir, s.DataDir), "frontier"),
		AllowScripts: s.AllowScripts, Stats: &n.stats, Logger: n.log,
		Destinations: n.destinations, Deliverer: delivery.New(delivery.Config{Store: q, Opener: n.destinations, Logger: n.log}),
	}
	if !n.OneRun { // whose store expires as a whole
		cfg.Retention = time.Duration(s.Retention)
		cfg.Scheduler = schedules.New(schedules.Config{Store: q, Logger: n.log})
	}
	if n.embedded {
		cfg.Runs = embedded.NewRuns(s, n.log)
	}
	n.deliverer.Store(cfg.Deliverer)
	n.scheduler.Store(cfg.Scheduler)
	return dispatcher.New(cfg)
}

func (n *Node) runRole(ctx context.Context, q *store.Store, role Role) error {
	s := n.settings
	switch role {
	case Dispatcher:
		if !n.OneRun {
			// A search reports whatever has failed here.
			stopListing := stopwatch.Every(ctx, time.Second, func(ctx context.Context) { _ = q.Jobs.RefreshListing(ctx) })
			defer stopListing()
		}
		return n.newDispatcher(q).Run(ctx)
	case Mapper:
		return mapper.New(mapper.Config{
			Store: q, Policy: n.Policy, Recipes: n.recipes, Profiles: n.profiles, Trials: n.trials,
			Slots: cmp.Or(s.Slots, config.DefaultMapperSlots), Grace: s.Grace, Observer: n.Telemetry, Logger: n.log,
		}).Run(ctx)
	default:
		return agentworker.New(agentworker.Config{
			Store: q, Policy: n.Policy, Browsers: n.browsers,
			Recipes: n.recipes, Flows: n.flows, Profiles: n.profiles, Allowances: n.allowed, Trials: n.trials,
			MaxWaiting: s.MaxWaiting, Unattended: n.person != nil && !n.person.CanBeAsked, OffersWindows: n.person != nil,
			Model: n.model, StrongModel: s.LLMStrongModel, OutageTimeouts: n.modelOutageTimeouts(),
			Logger: n.log, Slots: cmp.Or(s.Slots, config.DefaultAgentSlots), Grace: s.Grace,
			MinApprove: tasks.Approve(s.MinApprove), AllowScripts: s.AllowScripts, Observer: n.Telemetry,
		}).Run(ctx)
	}
}
