package config

import (
	"cmp"
	"log/slog"
	"regexp"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// BrowserConfig returns how any browser is started, whether for a worker, for `trawl browser` or for a login.
func (s *Settings) BrowserConfig(log *slog.Logger) browserfleet.Config {
	return browserfleet.Config{
		Bin:       s.BrowserBin,
		CDPURL:    s.BrowserCDPURL,
		Visible:   !s.BrowserHeadless,
		Args:      splitArgs(s.BrowserArgs),
		Sandbox:   browserfleet.SandboxPolicy(s.BrowserSandbox),
		Signature: s.Signature(),
		Logger:    log,
	}
}

// NewBrowserPool returns an agent worker's pool, which starts no browser until one is needed.
func (s *Settings) NewBrowserPool(log *slog.Logger) *browserfleet.Pool {
	cfg := s.BrowserConfig(log)
	cfg.Size = cmp.Or(s.BrowserPoolSize, s.Slots, DefaultAgentSlots)
	cfg.AcquireTimeout = s.BrowserAcquireTimeout
	cfg.MaxMemory = int64(s.BrowserMaxMemoryMB) << 20
	return browserfleet.NewPool(cfg)
}

var spaceBeforeArg = regexp.MustCompile(`\s+--`)

// splitArgs splits only before a "--", so that a value may hold spaces.
func splitArgs(args string) []string {
	args = strings.TrimSpace(args)
	if args == "" {
		return nil
	}
	return strings.Split(spaceBeforeArg.ReplaceAllString(args, "\x00--"), "\x00")
}
