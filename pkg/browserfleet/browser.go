package browserfleet

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/browser/memory"
)

const (
	launchTimeout = time.Minute
	// controlTimeout bounds a call that a healthy browser answers at once.
	controlTimeout = 30 * time.Second
)

// A browser is one running Chromium.
type browser struct {
	bin     string
	profile *profileDir
	pid     int
	killed  sync.Once
	family  *family
	exited  chan struct{}
	// An attached browser is somebody else's. It may not see this process's files.
	attached, cannotSeeFiles bool
	visible, personal        bool // as in Config
	confinement              Confinement

	pipe                          *pipe  // nil for an attached browser
	url                           string // the address of an attached browser's DevTools socket
	control                       *connection
	version, userAgent, signature string
}

func launchConfined(ctx context.Context, cfg Config, confinement Confinement) (_ *browser, err error) {
	b := &browser{bin: cfg.Bin, visible: cfg.Visible, signature: cfg.Signature, confinement: confinement}
	if b.bin == "" {
		b.bin, err = Find(cfg.Visible)
		if err != nil {
			return nil, err
		}
	}
	b.profile, err = newProfileDir(confinement)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			b.stop()
			err = fmt.Errorf("start %s: %w", b.bin, err)
		}
	}()

	if err := b.writePreferences(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, launchTimeout, fmt.Errorf("it was not ready within %s", launchTimeout))
	defer cancel()
	if err := b.start(ctx, arguments(cfg, b.profile.Name(), confinement)); err != nil {
		return nil, err
	}
	return b, b.openControl(ctx)
}

// openControl opens the control connection, and learns the browser's version.
func (b *browser) openControl(ctx context.Context) (err error) {
	b.control, err = b.connect(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	info, err := proto.BrowserGetVersion{}.Call(b.control.Context(ctx))
	if err != nil {
		return err
	}
	_, b.version, _ = strings.Cut(info.Product, "/")
	b.userAgent = strings.TrimSpace(strings.ReplaceAll(info.UserAgent, "HeadlessChrome", "Chrome") + " " + b.signature)
	return nil
}

// writePreferences has a PDF downloaded, and not shown in a viewer that no script can read.
func (b *browser) writePreferences() error {
	if err := b.profile.addDir("Default"); err != nil {
		return err
	}
	return b.profile.addFile("Default/Preferences", []byte(`{"plugins":{"always_open_pdf_externally":true}}`))
}

// arguments departs from rod's launcher, which would turn site isolation off,
// turn the sandbox off in any container, and announce automation to every page.
func arguments(cfg Config, profile string, confinement Confinement) []string {
	args := []string{
		"--user-data-dir=" + profile,
		"--remote-debugging-pipe",
		"--no-first-run", "--no-default-browser-check",
		"--password-store=basic", "--use-mock-keychain", "--mute-audio", "--disable-dev-shm-usage",
		"--site-per-process",
		"--disable-blink-features=AutomationControlled",

		// Every page is in the background, and none may be slowed for it.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",

		// Nothing leaves except through a session's proxy, which does the resolving.
		"--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
		shellWebRTCFlag, fullWebRTCFlag,
		"--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-default-apps", "--disable-extensions", "--disable-breakpad", "--no-pings",

		// The first three each start a renderer that no task uses. A prerendered
		// or cached page would be entered without asking Admit. The last two only add work to each navigation.
		"--disable-features=SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup," +
			"Prerender2,BackForwardCache,MediaRouter,Translate,OptimizationHints," +
			"HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,RenderDocument,PaintHolding",
	}
	if !cfg.Visible {
		args = append(args, "--headless")
	} else {
		args = append(args, "--test-type") // or a bar in each window warns of the flags above
	}
	if !slices.ContainsFunc(cfg.Args, func(arg string) bool { return strings.HasPrefix(arg, appFlag) }) {
		args = append(args, "--no-startup-window")
	}
	if !confinement.Sandbox {
		args = append(args, noSandboxFlag)
	}
	return append(args, cfg.Args...)
}

// start runs the browser, and returns once it answers on its pipe.
func (b *browser) start(ctx context.Context, args []string) error {
	output, stderr, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd := exec.Command(b.bin, args...) //nolint:noctx // it outlives the task that needs it first
	cmd.Env = environmentWithoutSettings()
	cmd.Stderr = stderr
	err = b.startWithPipe(cmd)
	err = errors.Join(err, stderr.Close())
	if err != nil {
		return errors.Join(err, output.Close())
	}

	whyItExited := make(chan error, 1)
	go func() { whyItExited <- readExitReason(output) }()
	whileRunning, cancel := context.WithCancel(ctx)
	defer cancel()
	b.pid, b.exited = cmd.Process.Pid, make(chan struct{})
	go func() {
		_ = cmd.Wait() // its standard error says more
		close(b.exited)
		cancel()
		time.AfterFunc(50*time.Millisecond, func() { _ = output.Close() }) // once its last lines have been read
	}()
	if b.pipe.awaitBrowser(whileRunning) == nil {
		return nil
	}

	select {
	case <-b.exited:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	err = <-whyItExited
	// A shell and a loader end with these when they cannot run a program.
	if status := cmd.ProcessState.ExitCode(); status == 126 || status == 127 {
		return fmt.Errorf("%w: %w", errOutOfReach, err)
	}
	return err
}

func (b *browser) startWithPipe(cmd *exec.Cmd) error {
	pipe, browserReads, browserWrites, err := openPipe()
	if err != nil {
		return err
	}
	defer browserReads.Close()
	defer browserWrites.Close()
	b.pipe = pipe
	if err := passPipe(cmd, browserReads, browserWrites); err != nil {
		return err
	}
	b.family, err = startFamily(cmd, b.profile.Name(), b.confinement)
	return err
}

// readExitReason reads a browser's standard error to its end, since a full pipe
// would block the browser. It returns what that says of why the browser exited.
func readExitReason(output io.Reader) error {
	defer func() { _, _ = io.Copy(io.Discard, output) }()
	var lastLines []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		// Chromium's own advice is a flag, which a user would try on our command line.
		if blamesSandbox(lines.Text()) {
			return errSandboxDenied
		}
		lastLines = append(lastLines[max(len(lastLines)-3, 0):], lines.Text())
	}
	return fmt.Errorf("it exited, saying: %.600s", strings.Join(lastLines, " "))
}

func (b *browser) hasExited() bool {
	select {
	case <-b.exited:
		return true
	default:
		return false
	}
}

// memory returns the resident size of the browser's processes, or 0 if it does
// not answer. Pages that they share count once for each.
func (b *browser) memory() (bytes int64) {
	if b.attached {
		return 0 // its process ids may be those of another container
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	info, err := proto.SystemInfoGetProcessInfo{}.Call(b.control.Context(ctx))
	if err != nil {
		return 0
	}
	for _, p := range info.ProcessInfo {
		bytes += memory.Bytes(ctx, p.ID)
	}
	return bytes
}

func (b *browser) kill() {
	if b.family != nil {
		b.killed.Do(b.family.kill)
	}
}

// stop kills the browser, whose profile holds nothing worth a clean exit.
func (b *browser) stop() {
	if b.control != nil {
		b.control.close()
	}
	b.kill()
	if b.exited != nil {
		<-b.exited
	}
	// A living browser would let go of the requests that it holds when its pipe closes.
	if b.pipe != nil {
		b.pipe.close()
	}
	if b.profile != nil {
		b.profile.remove()
	}
}
