// Package config owns the operator's settings: their flags and variables, their
// checks, and the clients of NATS, Redis, the model and the browser that they describe.
package config

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/joho/godotenv"
	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/crawl/robotscache"
	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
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

	LogLevel  slog.Level
	LogFormat string
	HTTP      string // "" is off
	API       string
	APITokens []apitoken.Token
	Traces    TraceSettings

	SearXNG       string
	WebhookSecret string

	Rate         float64
	Concurrency  int
	Shards       int
	SpillAfter   int
	Retention    Retention
	Slots        int
	Grace        time.Duration
	AllowPrivate []string
	OwnServers   []string
	Robots       string
	Proxies      string
	ProxyByName  bool
	Contact      string
	SecretsFile  string
	MaxWaiting   int
	MinApprove   string
	AllowScripts bool
	ProfileKey   string

	LLMAPIKey, LLMBaseURL, LLMModel string
	LLMStrongModel                  string
	LLMReasoningEffort              string
	LLMTimeout                      time.Duration
	LLMOutageTimeout                time.Duration
	LLMPricesFile                   string

	BrowserBin            string
	BrowserCDPURL         string
	BrowserHeadless       bool
	BrowserArgs           string
	BrowserSandbox        string
	BrowserPoolSize       int
	BrowserAcquireTimeout time.Duration
	BrowserMaxMemoryMB    int
	BrowserIdle           time.Duration
	Session               string

	// HTTPChosen is set if HTTP is not the default.
	HTTPChosen bool
	// Variable returns a variable as it is in the environment, or else in --env-file.
	Variable func(name string) string
	// Limiter is shared by the runs that one process makes with these settings, so that they share each domain's rate.
	Limiter *ratelimit.Local

	groups  Group
	envFile string
}

const maxSmallFile = 1 << 20

// Defaults.
const (
	DefaultMapperSlots = 32
	DefaultAgentSlots  = 8

	// DefaultNATSAddress is where a role looks for NATS, and where serve offers it.
	DefaultNATSAddress = "127.0.0.1:4222"
	// DefaultHTTPAddress is where serve offers the dashboard, the API, health and metrics.
	DefaultHTTPAddress = "127.0.0.1:8080"
)

// An Error is a setting that cannot be used.
type Error struct{ error }

// Errorf returns an [Error].
func Errorf(format string, args ...any) error { return Error{fmt.Errorf(format, args...)} }

// BadSetting returns an [Error] that names a variable or a flag.
func BadSetting(name string, err error) error { return Errorf("%s: %w", name, err) }

// Load fills in the settings that no flag has set, and checks them all.
func (s *Settings) Load(flags *pflag.FlagSet, getenv func(string) string) (err error) {
	var file map[string]string
	if s.envFile != "" {
		file, err = readEnvFile(s.envFile)
		if err != nil {
			return fmt.Errorf("--env-file: %w", err)
		}
	}
	s.Variable = func(name string) string { return cmp.Or(getenv(name), file[name]) }
	var fileErr error
	lookUp := func(name string) string {
		value, path := s.Variable(name), s.Variable(name+"_FILE")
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
		tokens, tokensErr := apitoken.Parse(lookUp("TRAWL_API_TOKEN"), lookUp("TRAWL_API_TOKENS"))
		if tokensErr != nil {
			return BadSetting("TRAWL_API_TOKENS", tokensErr)
		}
		s.APITokens = tokens
	}
	s.Traces.load(lookUp)
	s.HTTPChosen = flags.Changed("http") || lookUp("TRAWL_HTTP") != ""
	if s.HTTP == "off" {
		s.HTTP = ""
	}
	s.DataDir = cmp.Or(s.DataDir, defaultDataDir(getenv))
	return cmp.Or(fileErr, err, s.check(), s.checkProfileKey())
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
	s.Variable = os.Getenv // the other is not for several goroutines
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
		{"searxng-url", "an http or https URL, like http://searxng:8080", s.SearXNG == "" || s.SearXNGURL() != nil},
		{"webhook-secret", "the name of a secret, like HOOK", s.WebhookSecret == "" || secretref.ValidName(s.WebhookSecret)},
		{"browser-idle", "positive", s.BrowserIdle > 0},
		{"browser-sandbox", "auto, required or preferred", slices.Contains([]string{"auto", "required", "preferred"}, s.BrowserSandbox)},
		{"log-format", "text, json or auto", slices.Contains([]string{"text", "json", "auto"}, s.LogFormat)},
		{"shards", "from 1 to 64", s.Shards >= 1 && s.Shards <= streams.MaxShards},
		{"spill-after", "from 1 to 100000000", s.SpillAfter >= 1 && s.SpillAfter <= 100_000_000},
		{"concurrency", "from 1 to 10000", s.Concurrency >= 1 && s.Concurrency <= most},
		{"slots", "from 1 to 10000", s.Slots >= 0 && s.Slots <= most},
		{"max-waiting", "from 0 to 10000", s.MaxWaiting >= 0 && s.MaxWaiting <= most},
		{"min-approve", "none, sensitive or writes", slices.Contains([]string{"none", "sensitive", "writes"}, s.MinApprove)},
		{"robots", "on or off", s.Robots == "on" || s.Robots == "off"},
		{"contact", "a URL or an e-mail address in ASCII, like bot@example.com", s.Contact == "" || contactPattern.MatchString(s.Contact)},
		{"proxy-by-name", "used with --proxies (TRAWL_PROXIES)", !s.ProxyByName || s.Proxies != ""},
		{"grace", "0s or more", s.Grace >= 0},
		{
			"llm-reasoning-effort", "none, minimal, low, medium, high, xhigh or max",
			slices.Contains([]string{"", "none", "minimal", "low", "medium", "high", "xhigh", "max"}, s.LLMReasoningEffort),
		},
		{"llm-timeout", "positive", s.LLMTimeout > 0},
		{"llm-patience", "positive", s.LLMOutageTimeout >= 0},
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
			return BadSetting("TRAWL_BROWSER_CDP_URL", err)
		}
	}
	return nil
}

// SearXNGURL returns the search engine's address, or nil if there is none that can be used.
func (s *Settings) SearXNGURL() *url.URL {
	u, err := url.Parse(s.SearXNG)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil
	}
	return u
}

// contactPattern leaves out the brackets and the backslash, which would end or bend the comment in a user agent.
var contactPattern = regexp.MustCompile(`^(https?://|[!-'*-\[\]-~]{1,64}@)[!-'*-\[\]-~]{1,200}$`)

// Signature returns what ends the user agent of every request, or "" without a contact.
func (s *Settings) Signature() string {
	if s.Contact == "" {
		return ""
	}
	return fmt.Sprintf("%s (+%s)", robotscache.Token, s.Contact)
}

func isAddress(address string) bool {
	_, port, err := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil
}

// ValidRate reports whether rate can be a domain's.
func ValidRate(rate float64) bool { return rate == 0 || rate >= tasks.MinRate && rate <= math.MaxInt32 }

func (s *Settings) checkProfileKey() error {
	if s.ProfileKey == "" {
		return nil
	}
	if _, err := profile.ParseKeys(s.ProfileKey); err != nil {
		return BadSetting("TRAWL_PROFILE_KEY", err)
	}
	return nil
}
