package app

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/joho/godotenv"
	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/textfile"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Settings are the operator's choices. Each comes from a flag, else from the
// environment, else from --env-file. NAME_FILE names a file that holds NAME.
type Settings struct {
	NATSURL, RedisURL string
	Replicas          int
	DataDir           string
	NATS              NATSSettings
	Redis             RedisSettings

	LogLevel      slog.Level
	LogFormat     string
	HTTP          string // "" is off
	API, APIToken string
	Traces        TraceSettings

	Rate         float64
	Concurrency  int
	Retention    Retention
	Slots        int
	Grace        time.Duration
	AllowPrivate []string
	Robots       string
	Proxies      string
	SecretsFile  string
	MaxWaiting   int
	ProfileKey   string

	LLMAPIKey, LLMBaseURL, LLMModel string
	LLMStrongModel                  string
	LLMTimeout                      time.Duration
	LLMPatience                     time.Duration
	LLMPricesFile                   string

	BrowserBin            string
	BrowserCDPURL         string
	BrowserHeadless       bool
	BrowserArgs           string
	BrowserPoolSize       int
	BrowserAcquireTimeout time.Duration
	BrowserMaxMemoryMB    int
	BrowserIdle           time.Duration
	Session               string

	groups     Group
	envFile    string
	variable   func(name string) string // from the environment or that file, as it is
	httpChosen bool
	// limiter is shared by the runs that one process makes with these settings, so that they share each domain's rate.
	limiter *ratelimit.Local
}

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
	GroupProfiles // a command that opens or seals them
	GroupLogin    // one that opens a window behind the guard
	GroupSession  // one that finds a session of the hands-on browser
	GroupPilot    // one that starts such a session
	GroupAPI      // a service with the API and the dashboard

	// GroupFleet is what it takes to run all three roles.
	GroupFleet = GroupRate | GroupDispatcher | GroupWorker | GroupAgentWorker
)

const maxSmallFile = 1 << 20

// Annotations of the flags that Register adds.
const (
	envAnnotation = "env"
	// FleetAnnotation marks a flag that configures a role, and so cannot reach
	// a fleet that runs elsewhere.
	FleetAnnotation = "fleet"
)

// Register adds the flags of some groups to flags. Call Load after parsing them.
func (s *Settings) Register(flags *pflag.FlagSet, groups Group, logLevel slog.Level) {
	s.groups, s.limiter = groups, &ratelimit.Local{}
	add := func(group Group, define func(*pflag.FlagSet)) {
		set := pflag.NewFlagSet("", pflag.ContinueOnError)
		set.SortFlags = false
		if define(set); group != 0 && groups&group == 0 {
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
		f.StringVar(&s.API, "api", "on", "serve the API and the dashboard, which off loopback need $TRAWL_API_TOKEN: on, off, or auto for wherever they may be")
	})
	add(GroupSession, func(f *pflag.FlagSet) {
		f.StringVar(&s.Session, "session", "", "the session's `name` (default: one for the working directory)")
	})
	add(GroupPilot, func(f *pflag.FlagSet) {
		f.DurationVar(&s.BrowserIdle, "browser-idle", 30*time.Minute, "how long a session waits for a command before it ends")
	})
	add(GroupAgentWorker|GroupPilot, func(f *pflag.FlagSet) {
		f.StringVar(&s.BrowserCDPURL, "browser-cdp-url", "", "the DevTools address of a browser on this machine, to use in place of starting one")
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
		f.StringVar(&s.DataDir, "data-dir", "", "where an embedded fleet keeps its store (default: the user's data directory)")
	})
	add(GroupRate, func(f *pflag.FlagSet) {
		f.Float64Var(&s.Rate, "rate", 2, "page requests a second per domain; 0 is unlimited")
	})
	add(GroupDispatcher, func(f *pflag.FlagSet) {
		f.IntVar(&s.Concurrency, "concurrency", 4, "tasks at once per domain")
		s.Retention = Retention(7 * day)
		f.Var(&s.Retention, "retention", "how long a finished job is kept, unless it is its name's latest run; 0 is for ever")
	})
	add(GroupWorker, func(f *pflag.FlagSet) {
		f.IntVar(&s.Slots, "slots", 0, fmt.Sprintf("tasks at once per worker (default %d for a mapper, %d for an agent worker)", mapperSlots, agentSlots))
		f.StringVar(&s.SecretsFile, "secrets-file", "", "a JSON `file` of secrets, and the domains that each may be given to")
		f.StringVar(&s.Robots, "robots", "on", "obey robots.txt and nofollow: on or off")
	})
	add(GroupWorker|GroupLogin, func(f *pflag.FlagSet) {
		f.StringSliceVar(&s.AllowPrivate, "allow-private", nil, "CIDRs or hosts that are exempt from the ban on private addresses")
		f.StringVar(&s.Proxies, "proxies", "", "proxy URLs, separated by commas, over which domains are spread")
	})
	add(GroupGrace, func(f *pflag.FlagSet) {
		f.DurationVar(&s.Grace, "grace", 20*time.Second, "how long running tasks may go on after a signal to stop")
	})
	add(GroupAgentWorker, s.registerAgentWorker)
	add(GroupAgentWorker|GroupLogin, func(f *pflag.FlagSet) {
		f.StringVar(&s.BrowserBin, "browser-bin", "", "the browser's executable (default: Chrome, Chromium, Brave or Edge, as found)")
		f.StringVar(&s.BrowserArgs, "browser-args", "", "more arguments for the browser, like '--lang=pt-BR --no-sandbox'")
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
	f.StringVar(&s.LLMStrongModel, "llm-strong-model", "", "the model that takes over from an agent that is going in circles (default: none)")
	f.DurationVar(&s.LLMTimeout, "llm-timeout", llm.DefaultTimeout, "time limit for one attempt at a model call")
	f.DurationVar(&s.LLMPatience, "llm-patience", 0, "how long work waits for a model that is down (default: 24h; in an embedded run, 30s for one that has never answered)")
	f.StringVar(&s.LLMPricesFile, "llm-prices-file", "", "a JSON `file` of prices that add to the built-in ones")
	f.IntVar(&s.MaxWaiting, "max-waiting", 16, "tasks per worker that may give up their slots to wait for a person")
	f.IntVar(&s.BrowserPoolSize, "browser-pool-size", 0, "browser sessions at once (default: one per slot)")
	f.DurationVar(&s.BrowserAcquireTimeout, "browser-acquire-timeout", 2*time.Minute, "how long a task waits for a browser session")
	f.IntVar(&s.BrowserMaxMemoryMB, "browser-max-memory-mb", 0, "size at which the browser is replaced (default: 1024, and 256 per session)")
}

func envName(flag string) string {
	name := strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
	if prefix, _, _ := strings.Cut(name, "_"); prefix == "NATS" || prefix == "REDIS" || prefix == "LLM" {
		return name
	}
	return "TRAWL_" + name
}

// Load fills in the settings that no flag has set, and checks them all.
func (s *Settings) Load(flags *pflag.FlagSet, getenv func(string) string) (err error) {
	var file map[string]string
	if s.envFile != "" {
		if file, err = readEnvFile(s.envFile); err != nil {
			return fmt.Errorf("--env-file: %w", err)
		}
	}
	s.variable = func(name string) string { return cmp.Or(getenv(name), file[name]) }
	var fileErr error
	lookUp := func(name string) string {
		value, path := s.variable(name), s.variable(name+"_FILE")
		if value == "" && path != "" {
			data, err := textfile.ReadFile(strings.TrimSpace(path), maxSmallFile)
			value, fileErr = string(data), cmp.Or(fileErr, unreadable(name+"_FILE", err))
		}
		return strings.TrimSpace(value)
	}

	flags.VisitAll(func(f *pflag.Flag) {
		env := f.Annotations[envAnnotation]
		if env == nil || f.Changed || lookUp(env[0]) == "" || err != nil {
			return
		}
		if f.Value.Set(lookUp(env[0])) != nil {
			err = fmt.Errorf("%s: %q is not a valid value for: %s", env[0], lookUp(env[0]), f.Usage)
		}
	})
	// A program reads no secret that it has no use for.
	if s.groups&GroupAgentWorker != 0 {
		s.LLMAPIKey = cmp.Or(lookUp("LLM_API_KEY"), lookUp("OPENAI_API_KEY"))
	}
	if s.groups&(GroupWorker|GroupProfiles) != 0 {
		s.ProfileKey = lookUp("TRAWL_PROFILE_KEY")
	}
	if s.groups&GroupNATS != 0 {
		s.NATS.Password, s.NATS.Token = lookUp("NATS_PASSWORD"), lookUp("NATS_TOKEN")
	}
	if s.groups&GroupRedis != 0 {
		s.Redis.Password = lookUp("REDIS_PASSWORD")
	}
	if s.groups&GroupAPI != 0 {
		s.APIToken = lookUp("TRAWL_API_TOKEN")
	}
	s.Traces.load(lookUp)
	if s.httpChosen = flags.Changed("http") || lookUp("TRAWL_HTTP") != ""; s.HTTP == "off" {
		s.HTTP = ""
	}
	s.DataDir = cmp.Or(s.DataDir, defaultDataDir(getenv))
	return cmp.Or(fileErr, err, s.check(), s.checkProfileKey())
}

// Given returns, by variable, the loaded settings that bear on a browser session and are not at their defaults.
func Given(flags *pflag.FlagSet) map[string]string {
	given := map[string]string{}
	flags.VisitAll(func(f *pflag.Flag) {
		env := f.Annotations[envAnnotation]
		if env == nil || f.Value.String() == f.DefValue || slices.Contains([]string{"session", "data-dir", "log-level", "log-format"}, f.Name) {
			return
		}
		given[env[0]] = f.Value.String()
		if list, ok := f.Value.(pflag.SliceValue); ok {
			given[env[0]] = strings.Join(list.GetSlice(), ",")
		}
	})
	return given
}

// FromVariables returns the settings of some groups for a program that has no flags: those
// given, and others from the environment. One that is given and has no use is an error.
func FromVariables(groups Group, given map[string]string) (*Settings, error) {
	s, flags := &Settings{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	s.Register(flags, groups, slog.LevelWarn)
	unused := maps.Clone(given)
	err := s.Load(flags, func(name string) string {
		delete(unused, name)
		if value, ok := given[name]; ok {
			return value
		}
		return os.Getenv(name)
	})
	if err == nil && len(unused) > 0 {
		err = fmt.Errorf("%s is no setting, or has no effect here", slices.Min(slices.Collect(maps.Keys(unused))))
	}
	s.variable = os.Getenv // the other is not for several goroutines
	return s, err
}

func readEnvFile(path string) (map[string]string, error) {
	data, err := textfile.ReadFile(path, maxSmallFile)
	if err != nil {
		return nil, err
	}
	values, err := godotenv.UnmarshalBytes(data)
	if _, nameless := values[""]; err != nil || nameless {
		// godotenv's own message would quote the rest of the file, keys and all.
		return nil, fmt.Errorf("%s has a line that is not NAME=value, or a quote that is not closed", path)
	}
	return values, nil
}

func defaultDataDir(getenv func(string) string) string {
	var base string
	switch home := getenv("HOME"); {
	case runtime.GOOS == "windows":
		base = getenv("LocalAppData")
	case getenv("XDG_DATA_HOME") != "":
		base = getenv("XDG_DATA_HOME")
	case home != "" && runtime.GOOS == "darwin":
		base = filepath.Join(home, "Library", "Application Support")
	case home != "":
		base = filepath.Join(home, ".local", "share")
	}
	if base == "" {
		return filepath.Join(os.TempDir(), fmt.Sprintf("trawl-%d", os.Getuid()))
	}
	return filepath.Join(base, "trawl")
}

func (s *Settings) check() error {
	const most = 10_000
	for _, c := range []struct {
		flag, want string
		ok         bool
	}{
		{"rate", fmt.Sprintf("0, or from %v up", tasks.MinRate), ValidRate(s.Rate)},
		{"replicas", "from 1 to 5", s.Replicas >= 1 && s.Replicas <= 5},
		{"http", "off, or an address like " + DefaultHTTPAddress, s.HTTP == "" || isAddress(s.HTTP)},
		{"api", "on, off or auto", slices.Contains([]string{"on", "off", "auto"}, s.API)},
		{"browser-idle", "positive", s.BrowserIdle > 0},
		{"log-format", "text, json or auto", slices.Contains([]string{"text", "json", "auto"}, s.LogFormat)},
		{"concurrency", "from 1 to 10000", s.Concurrency >= 1 && s.Concurrency <= most},
		{"slots", "from 1 to 10000", s.Slots >= 0 && s.Slots <= most},
		{"max-waiting", "from 0 to 10000", s.MaxWaiting >= 0 && s.MaxWaiting <= most},
		{"robots", "on or off", s.Robots == "on" || s.Robots == "off"},
		{"grace", "0s or more", s.Grace >= 0},
		{"llm-timeout", "positive", s.LLMTimeout > 0},
		{"llm-patience", "positive", s.LLMPatience >= 0},
		{"browser-pool-size", "from 1 to 10000", s.BrowserPoolSize >= 0 && s.BrowserPoolSize <= most},
		{"browser-acquire-timeout", "positive", s.BrowserAcquireTimeout > 0},
		{"browser-max-memory-mb", "positive", s.BrowserMaxMemoryMB >= 0 && s.BrowserMaxMemoryMB <= math.MaxInt32},
	} {
		if !c.ok {
			return fmt.Errorf("--%s (%s) must be %s", c.flag, envName(c.flag), c.want)
		}
	}
	if s.BrowserCDPURL != "" {
		if err := browserfleet.CheckCDPURL(s.BrowserCDPURL); err != nil {
			return badSetting("TRAWL_BROWSER_CDP_URL", err)
		}
	}
	return nil
}

func isAddress(address string) bool {
	_, port, err := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil
}

// ValidRate reports whether rate can be a domain's.
func ValidRate(rate float64) bool { return rate == 0 || rate >= tasks.MinRate && rate <= math.MaxInt32 }
