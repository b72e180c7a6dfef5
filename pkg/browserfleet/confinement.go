package browserfleet

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

const noSandboxFlag = "--no-sandbox"

// nobody is the user and the group that an unprivileged browser runs as.
const nobody = 65534

// A Confinement is what holds a page that has taken over its part of the browser.
type Confinement struct {
	// Sandbox is set if Chromium's own is on.
	Sandbox bool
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

var (
	// errOutOfReach means that a launcher script could not run the browser.
	errOutOfReach = errors.New("a file that it needs is missing, or out of this user's reach")
	// errNoOtherUser means that files cannot be given to the user nobody, as in a container that has only root.
	errNoOtherUser = errors.New("there is no unprivileged user")
)

// launch starts a browser, as closely confined as it can be. Chromium refuses to
// make a sandbox for root, so root starts it as another user.
func launch(ctx context.Context, cfg Config) (*browser, error) {
	if cfg.CDPURL != "" {
		return attachBrowser(ctx, cfg.CDPURL, cfg.Personal)
	}
	wantsSandbox := !slices.Contains(cfg.Args, noSandboxFlag)
	if os.Geteuid() != 0 {
		return launchConfined(ctx, cfg, Confinement{Sandbox: wantsSandbox})
	}
	if cfg.Visible {
		return launchConfined(ctx, cfg, Confinement{}) // root's display admits no other user
	}

	b, err := launchConfined(ctx, cfg, Confinement{Unprivileged: true, Sandbox: wantsSandbox})
	if err != nil && wantsSandbox && ctx.Err() == nil && !needsRoot(err) {
		// A container seldom allows the user namespaces that the sandbox is made of.
		b, err = launchConfined(ctx, cfg, Confinement{Unprivileged: true})
	}
	if needsRoot(err) {
		return launchConfined(ctx, cfg, Confinement{})
	}
	return b, err
}

// needsRoot reports whether a start has failed because there is no other user
// to be, or because only root can reach the browser or the temporary directory.
func needsRoot(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, errNoOtherUser) || errors.Is(err, errOutOfReach)
}

// publicEnvironment returns the variables that a browser has use for, which hold no secret.
func publicEnvironment() []string {
	prefixes := []string{"PATH=", "LANG=", "LANGUAGE=", "LC_", "TZ=", "TMPDIR=", "LD_LIBRARY_PATH=", "FONTCONFIG_", "CHROME_", "CHROMIUM_"}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
}
