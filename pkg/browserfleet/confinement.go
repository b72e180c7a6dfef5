package browserfleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

const noSandboxFlag = "--no-sandbox"

// nobody is the user and the group that an unprivileged browser runs as.
const nobody = 65534

// A SandboxPolicy says whether a browser may run where its sandbox cannot start.
type SandboxPolicy string

// The policies. Each uses the sandbox wherever it can start.
const (
	// SandboxAuto is SandboxPreferred for root, which is usually in a container, and SandboxRequired for any other user.
	SandboxAuto SandboxPolicy = "auto"
	// SandboxRequired starts no browser without its sandbox.
	SandboxRequired SandboxPolicy = "required"
	// SandboxPreferred starts the browser without its sandbox if it must, and logs a warning.
	SandboxPreferred SandboxPolicy = "preferred"
)

func (p SandboxPolicy) allowsFallback() bool {
	switch p {
	case SandboxPreferred:
		return true
	case SandboxAuto, "":
		return os.Geteuid() == 0
	}
	return false
}

// A Confinement is what holds a page that has taken over its part of the browser.
type Confinement struct {
	// Sandbox is set if Chromium's own is on.
	Sandbox bool
	// SandboxFailed is set if the browser runs without its sandbox because that could not start.
	SandboxFailed bool
	// Unprivileged is set if root has started the browser as the user nobody, without this process's environment.
	Unprivileged bool
}

// String completes "The browser runs".
func (c Confinement) String() string {
	sandbox := "without its sandbox"
	if c.Sandbox {
		sandbox = "in its sandbox"
	}
	switch {
	case c.Unprivileged:
		return "as the user nobody, " + sandbox
	case os.Geteuid() == 0:
		return "as root, " + sandbox
	}
	return sandbox
}

// ErrNoSandbox means that the browser's sandbox cannot start, and the [SandboxPolicy] does not let it run without.
var ErrNoSandbox = errors.New("its sandbox cannot start")

var (
	errSandboxDenied = fmt.Errorf("%w for this user; allow user namespaces or install its helper (on Debian: chromium-sandbox), "+
		"or set TRAWL_BROWSER_SANDBOX=preferred to go without", ErrNoSandbox)
	errSandboxAsRoot = fmt.Errorf("%w as root; run as another user, "+
		"or use a headless browser and a TMPDIR that the user nobody can reach", ErrNoSandbox)
	errSandboxOff = fmt.Errorf("%w with --no-sandbox; take that out of TRAWL_BROWSER_ARGS, "+
		"since TRAWL_BROWSER_SANDBOX is required", ErrNoSandbox)

	// errOutOfReach means that a launcher script could not run the browser.
	errOutOfReach = errors.New("a file that it needs is missing, or out of this user's reach")
	// errNoOtherUser means that files cannot be given to the user nobody, as in a container that has only root.
	errNoOtherUser = errors.New("there is no unprivileged user")
)

// launch starts a browser, as closely confined as it can be. Chromium refuses to
// make a sandbox for root, so root starts it as another user.
func launch(ctx context.Context, cfg Config) (*browser, error) {
	if cfg.CDPURL != "" {
		return attachBrowser(ctx, cfg)
	}
	if os.Geteuid() != 0 {
		return launchSandboxed(ctx, cfg, Confinement{})
	}
	if !cfg.Visible { // root's display admits no other user
		b, err := launchSandboxed(ctx, cfg, Confinement{Unprivileged: true})
		if !needsRoot(err) {
			return b, err
		}
	}
	if !cfg.Sandbox.allowsFallback() {
		return nil, fmt.Errorf("start the browser: %w", errSandboxAsRoot)
	}
	return launchConfined(ctx, cfg, Confinement{})
}

// launchSandboxed starts a browser in its sandbox, or without it where cfg allows that.
func launchSandboxed(ctx context.Context, cfg Config, confinement Confinement) (*browser, error) {
	if slices.Contains(cfg.Args, noSandboxFlag) {
		if cfg.Sandbox == SandboxRequired {
			return nil, fmt.Errorf("start the browser: %w", errSandboxOff)
		}
		return launchConfined(ctx, cfg, confinement)
	}

	confinement.Sandbox = true
	b, err := launchConfined(ctx, cfg, confinement)
	if !mayBeTheSandbox(ctx, err) || !cfg.Sandbox.allowsFallback() {
		return b, err
	}
	// A browser that has not blamed its sandbox may only have been killed as it started.
	if !errors.Is(err, ErrNoSandbox) {
		b, err = launchConfined(ctx, cfg, confinement)
		if !mayBeTheSandbox(ctx, err) {
			return b, err
		}
	}
	confinement.Sandbox = false
	confinement.SandboxFailed = true
	return launchConfined(ctx, cfg, confinement)
}

// mayBeTheSandbox reports whether a start has failed in a way that the sandbox could have caused.
func mayBeTheSandbox(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !needsRoot(err) && !errors.Is(err, ErrNoBrowser)
}

// blamesSandbox reports whether a line of Chromium's standard error says that its sandbox cannot start.
func blamesSandbox(line string) bool {
	signs := []string{"No usable sandbox", "Failed to move to new namespace", "SUID sandbox helper", "sys_chroot"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(line, sign) })
}

// needsRoot reports whether a start has failed because there is no other user
// to be, or because only root can reach the browser or the temporary directory.
func needsRoot(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, errNoOtherUser) || errors.Is(err, errOutOfReach)
}

// publicEnvironment returns the variables that a headless browser has use for, which hold no secret.
func publicEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return !hasAnyPrefix(variable, "PATH=", "LANG=", "LANGUAGE=", "LC_", "TZ=", "TMPDIR=",
			"LD_LIBRARY_PATH=", "FONTCONFIG_", "CHROME_", "CHROMIUM_")
	})
}

// environmentWithoutSettings returns the variables other than Trawl's, which hold keys and
// passwords. Even inside the sandbox, a process can read the environment that it was started with.
func environmentWithoutSettings() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return hasAnyPrefix(variable, "TRAWL_", "LLM_", "OPENAI_", "NATS_", "REDIS_", "OTEL_")
	})
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// Confinement returns that of the browser which the pool is running. ok is false if it runs none of its own.
func (p *Pool) Confinement() (_ Confinement, ok bool) {
	p.lock <- struct{}{}
	defer func() { <-p.lock }()
	if p.current == nil || p.current.attached {
		return Confinement{}, false
	}
	return p.current.confinement, true
}
