package config

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
)

// A Group is a set of settings that a command has use for.
type Group uint

// The groups.
const (
	GroupNATS Group = 1 << iota
	GroupDataDir
	GroupRedis
	GroupRate
	GroupDispatcher
	GroupWorker
	GroupGrace
	GroupAgentWorker
	GroupRole // a role in a process of its own
	GroupServe
	GroupProfiles       // a command that opens or seals them
	GroupLogin          // one that opens a window behind the guard
	GroupSession        // one that finds a session of the hands-on browser
	GroupBrowserSession // one that starts such a session
	GroupAPI            // a service with the API and the dashboard

	// GroupFleet is what it takes to run all three roles.
	GroupFleet = GroupRate | GroupDispatcher | GroupWorker | GroupAgentWorker
)

// Annotations of the flags that Register adds.
const (
	envAnnotation = "env"
	// FleetAnnotation marks a flag that configures a role, and so cannot reach
	// a fleet that runs elsewhere.
	FleetAnnotation = "fleet"
)

// Register adds the flags of some groups to flags. Call Load after parsing them.
func (s *Settings) Register(flags *pflag.FlagSet, groups Group, logLevel slog.Level) {
	s.groups, s.Limiter = groups, &ratelimit.Local{}
	add := func(group Group, define func(*pflag.FlagSet)) {
		set := pflag.NewFlagSet("", pflag.ContinueOnError)
		set.SortFlags = false
		define(set)
		if group != 0 && groups&group == 0 {
			return
		}
		set.VisitAll(func(f *pflag.Flag) {
			env := envName(f.Name)
			f.Usage += " [$" + env + "]"
			f.Annotations = map[string][]string{envAnnotation: {env}}
			if group&GroupFleet != 0 {
				f.Annotations[FleetAnnotation] = nil
			}
			flags.AddFlag(f)
		})
	}
	add(GroupNATS, func(f *pflag.FlagSet) {
		f.StringVar(&s.NATSURL, "nats-url", "", "the fleet's NATS server")
		s.NATS.register(f)
	})
	add(GroupRole|GroupServe, func(f *pflag.FlagSet) {
		address := "off"
		if groups&GroupServe != 0 {
			address = DefaultHTTPAddress
		}
		f.StringVar(&s.HTTP, "http", address, "the `address` for health, metrics and any API and dashboard, or off")
	})
	add(GroupAPI, func(f *pflag.FlagSet) {
		f.StringVar(&s.API, "api", "on",
			"serve the API and the dashboard, which off loopback need $TRAWL_API_TOKEN: on, off, or auto for wherever they may be")
		f.StringVar(&s.SearXNG, "searxng-url", "", "the `URL` of a SearXNG that answers in JSON, for /v2/search (default: none)")
		f.StringVar(&s.WebhookSecret, "webhook-secret", "",
			"the `name` of the secret that signs the webhooks of /v2 (default: none are signed)")
	})
	add(GroupSession, func(f *pflag.FlagSet) {
		f.StringVar(&s.Session, "session", "", "the session's `name` (default: one for the working directory)")
	})
	add(GroupBrowserSession, func(f *pflag.FlagSet) {
		f.DurationVar(&s.BrowserIdle, "browser-idle", 30*time.Minute, "how long a session waits for a command before it ends")
	})
	add(GroupAgentWorker|GroupBrowserSession, func(f *pflag.FlagSet) {
		f.StringVar(&s.BrowserCDPURL, "browser-cdp-url", "",
			"the DevTools address of a browser on this machine, to use in place of starting one")
		f.BoolVar(&s.BrowserHeadless, "browser-headless", true, "run the browser without a window")
	})
	add(GroupRole, func(f *pflag.FlagSet) {
		f.IntVar(&s.Replicas, "replicas", 1, "NATS servers that keep a copy of everything stored; 3 in a cluster of three")
	})
	add(GroupRedis, func(f *pflag.FlagSet) {
		f.StringVar(&s.RedisURL, "redis-url", "", "the fleet's Redis server, whose password comes from $REDIS_PASSWORD")
		s.Redis.TLS.register(f, "redis", "Redis")
	})
	add(GroupDataDir, func(f *pflag.FlagSet) {
		f.StringVar(&s.DataDir, "data-dir", "",
			"where an embedded fleet keeps its store, and a dispatcher large frontiers (default: the user's data directory)")
	})
	add(GroupRate, func(f *pflag.FlagSet) {
		f.Float64Var(&s.Rate, "rate", 2, "page requests a second per domain; 0 is unlimited")
	})
	add(GroupDispatcher, func(f *pflag.FlagSet) {
		f.IntVar(&s.Concurrency, "concurrency", 4, "tasks at once per domain")
		f.IntVar(&s.Shards, "shards", 1, "how many streams and leases a new job's domains are split over")
		f.IntVar(&s.SpillAfter, "spill-after", 10_000, "the URLs beyond which a job keeps its frontier on disk and its results in segments")
		s.Retention = Retention(7 * Day)
		f.Var(&s.Retention, "retention", "how long a finished job is kept, unless it is its name's latest run; 0 is for ever")
	})
	add(GroupDispatcher|GroupAgentWorker, func(f *pflag.FlagSet) {
		f.StringVar(&s.MinApprove, "min-approve", "none",
			"the least that a job's approve may be: none, sensitive or writes; the last two rule out preapprove")
		f.BoolVar(&s.AllowScripts, "allow-scripts", false, "let a job's actions run its own JavaScript in pages")
	})
	add(GroupWorker, func(f *pflag.FlagSet) {
		f.IntVar(&s.Slots, "slots", 0,
			fmt.Sprintf("tasks at once per worker (default %d for a mapper, %d for an agent worker)",
				DefaultMapperSlots, DefaultAgentSlots))
		f.StringVar(&s.Robots, "robots", "on", "obey robots.txt and nofollow: on or off")
	})
	add(GroupDispatcher|GroupWorker, func(f *pflag.FlagSet) {
		f.StringVar(&s.SecretsFile, "secrets-file", "", "a JSON `file` of secrets, and the domains that each may be given to")
	})
	add(GroupWorker|GroupLogin, func(f *pflag.FlagSet) {
		f.StringVar(&s.Contact, "contact", "", "a URL or an e-mail address; every request then names Trawl and this in its user agent")
	})
	add(GroupDispatcher|GroupWorker|GroupLogin, func(f *pflag.FlagSet) {
		f.StringSliceVar(&s.AllowPrivate, "allow-private", nil, "CIDRs or hosts that are exempt from the ban on private addresses")
		f.StringSliceVar(&s.OwnServers, "own-servers", nil, "more host:port pairs that no job may reach, whatever --allow-private says")
		f.StringVar(&s.Proxies, "proxies", "", "proxy URLs, separated by commas, over which domains are spread")
		f.BoolVar(&s.ProxyByName, "proxy-by-name", false, "ask those proxies for a host's name, and not for the address that was checked")
	})
	add(GroupGrace, func(f *pflag.FlagSet) {
		f.DurationVar(&s.Grace, "grace", 20*time.Second, "how long running tasks may go on after a signal to stop")
	})
	add(GroupAgentWorker, s.registerAgentWorker)
	add(GroupAgentWorker|GroupLogin, func(f *pflag.FlagSet) {
		f.StringVar(&s.BrowserBin, "browser-bin", "", "the browser's executable (default: Chrome, Chromium, Brave or Edge, as found)")
		f.StringVar(&s.BrowserArgs, "browser-args", "", "more arguments for the browser, like '--lang=pt-BR'")
		f.StringVar(&s.BrowserSandbox, "browser-sandbox", "auto",
			"required, or preferred to go without the browser's sandbox where it cannot start; auto is preferred only for root")
	})
	add(0, func(f *pflag.FlagSet) {
		f.TextVar(&s.LogLevel, "log-level", logLevel, "the least `level` to log: debug, info, warn or error")
		f.StringVar(&s.LogFormat, "log-format", "auto", "text, json, or auto: json for a service that is not at a terminal")
	})
	flags.StringVar(&s.envFile, "env-file", "", "a `file` of NAME=value lines to read settings from")
	if groups&GroupGrace == 0 {
		s.Grace = 0
	}
}

func (s *Settings) registerAgentWorker(f *pflag.FlagSet) {
	f.StringVar(&s.LLMBaseURL, "llm-base-url", "", "an OpenAI-compatible endpoint (default: OpenAI); its key comes from $LLM_API_KEY")
	f.StringVar(&s.LLMModel, "llm-model", "", "the model for jobs that name none (default at OpenAI: "+llm.DefaultModel+")")
	f.StringVar(&s.LLMStrongModel, "llm-strong-model", "",
		"the model that takes over from an agent that is going in circles (default: none)")
	f.StringVar(&s.LLMReasoningEffort, "llm-reasoning-effort", "",
		"how hard a reasoning model thinks: none, minimal, low, medium, high, xhigh or max (default: the model's own)")
	f.DurationVar(&s.LLMTimeout, "llm-timeout", llm.DefaultTimeout, "time limit for one attempt at a model call")
	f.DurationVar(&s.LLMOutageTimeout, "llm-patience", 0,
		"how long work waits for a model that is down (default: 24h; in an embedded run, 30s for one that has never given a usable reply)")
	f.StringVar(&s.LLMPricesFile, "llm-prices-file", "", "a JSON `file` of prices that add to the built-in ones")
	f.IntVar(&s.MaxWaiting, "max-waiting", 16, "tasks per worker that may give up their slots to wait for a person")
	f.IntVar(&s.BrowserPoolSize, "browser-pool-size", 0, "browser sessions at once (default: one per slot)")
	f.DurationVar(&s.BrowserAcquireTimeout, "browser-acquire-timeout", 2*time.Minute, "how long a task waits for a browser session")
	f.IntVar(&s.BrowserMaxMemoryMB, "browser-max-memory-mb", 0,
		"size at which the browser is replaced (default: 1024, and 256 per session)")
}

func envName(flag string) string {
	name := strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
	if prefix, _, _ := strings.Cut(name, "_"); prefix == "NATS" || prefix == "REDIS" || prefix == "LLM" {
		return name
	}
	return "TRAWL_" + name
}

// Given returns, by variable, the loaded settings that bear on a browser session and are not at their defaults.
func Given(flags *pflag.FlagSet) map[string]string {
	given := map[string]string{}
	flags.VisitAll(func(f *pflag.Flag) {
		env := f.Annotations[envAnnotation]
		isIrrelevant := slices.Contains([]string{"session", "data-dir", "log-level", "log-format"}, f.Name)
		if env == nil || f.Value.String() == f.DefValue || isIrrelevant {
			return
		}
		given[env[0]] = f.Value.String()
		if list, ok := f.Value.(pflag.SliceValue); ok {
			given[env[0]] = strings.Join(list.GetSlice(), ",")
		}
	})
	return given
}
