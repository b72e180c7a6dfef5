// Package browserfleet owns the browser: finding it, running it, and driving a
// page in it.
//
// A [Pool] starts Chromium when a task first needs it, gives each task a
// [Session] that shares nothing with any other, and replaces a browser that
// has crashed, frozen or grown. No browser outlives the process that started it.
//
// A session sends every request through a proxy, such as one that package guard
// starts. [Session.Snapshot] describes its page as lines of text, and gives each
// element a ref, which [Session.Click] and the other actions take. The hooks in
// [SessionOptions] can stop a navigation, an action or a request before it happens.
package browserfleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// Errors that a Pool and its sessions wrap.
var (
	ErrNoBrowser = errors.New("no browser was found")
	ErrBusy      = errors.New("the browser pool is full")
	ErrCrashed   = errors.New("the browser crashed")
	ErrClosed    = errors.New("the browser pool is closed")
)

// Config describes a pool.
type Config struct {
	// Bin is the browser's executable. Default: what [Find] finds.
	Bin string

	// CDPURL is the DevTools address of a browser on loopback, to use in place of
	// one that the pool starts. Bin, Visible, Args, Sandbox and MaxMemory then do not apply.
	CDPURL string

	// Personal has sessions open their tabs among those of the person at CDPURL,
	// with that person's cookies. No proxy can be set for such a tab, so only Admit
	// and Hold bind it. A session closes its own tabs, and touches no other.
	Personal bool

	// Signature is added to the end of the browser's user agent. Default: nothing is.
	Signature string

	// Visible shows the browser's windows. Default: headless.
	Visible bool

	// Args are added to the browser's command line. --no-sandbox here turns its
	// sandbox off, unless Sandbox is [SandboxRequired].
	Args []string

	// Sandbox says whether the browser may run where its sandbox cannot start.
	// [Pool.Confinement] tells how it does run. Default: [SandboxAuto].
	Sandbox SandboxPolicy

	// Size is the most sessions open at once. Default: 4.
	Size int

	// AcquireTimeout is how long Acquire waits for room. Default: 2 minutes.
	AcquireTimeout time.Duration

	// MaxMemory is the resident size of all its processes, in bytes, beyond
	// which a browser is replaced. Default: 1 GiB, and 256 MiB for each of Size.
	MaxMemory int64

	// Logger hears when a browser starts or is replaced. Default: none.
	Logger *slog.Logger
}

// A Pool hands out sessions. It is safe for concurrent use.
type Pool struct {
	cfg   Config
	slots chan struct{}
	// lock guards the fields below. It is a channel, so that a task can stop
	// waiting for it while another starts the browser.
	lock    chan struct{}
	current *browser         // takes new sessions; nil until needed
	users   map[*browser]int // open sessions, of the current browser and retired ones
	closed  bool

	background sync.WaitGroup // the goroutines that watch a browser, or stop one
}

// NewPool returns a Pool. It starts no browser yet.
func NewPool(cfg Config) *Pool {
	cfg.Size = cmp.Or(cfg.Size, 4)
	cfg.AcquireTimeout = cmp.Or(cfg.AcquireTimeout, 2*time.Minute)
	cfg.MaxMemory = cmp.Or(cfg.MaxMemory, 1<<30+int64(cfg.Size)<<28)
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	return &Pool{cfg: cfg, slots: make(chan struct{}, cfg.Size), lock: make(chan struct{}, 1), users: map[*browser]int{}}
}

// Acquire opens a session, which lasts until ctx ends and must be closed.
func (p *Pool) Acquire(ctx context.Context, opts SessionOptions) (*Session, error) {
	if err := p.waitForRoom(ctx); err != nil {
		return nil, err
	}
	s, err := p.open(ctx, opts)
	// A browser may have died idle, just too recently to have been noticed.
	if errors.Is(err, ErrCrashed) {
		s, err = p.open(ctx, opts)
	}
	if err != nil {
		<-p.slots
	}
	return s, err
}

func (p *Pool) waitForRoom(ctx context.Context) error {
	defer stopwatch.Pause(ctx)()
	select {
	case p.slots <- struct{}{}:
		return nil
	case <-time.After(p.cfg.AcquireTimeout):
		return fmt.Errorf("%w: all %d sessions stayed in use for %s", ErrBusy, p.cfg.Size, p.cfg.AcquireTimeout)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *Pool) open(ctx context.Context, opts SessionOptions) (*Session, error) {
	b, err := p.join(ctx)
	if err != nil {
		return nil, err
	}
	s, err := openSession(ctx, b, opts)
	switch {
	case err == nil:
		s.freeSlot = sync.OnceFunc(func() { <-p.slots })
		s.owner = p
		s.release = func() {
			p.leave(b, p.unfit(b))
			s.freeSlot()
		}
		return s, nil
	case ctx.Err() != nil:
		p.leave(b, "")
		return nil, context.Cause(ctx)
	default:
		p.leave(b, "it could not open a page")
		return nil, fmt.Errorf("%w: %w", ErrCrashed, err)
	}
}

// join returns the current browser, starting one if need be, and counts a user of it.
func (p *Pool) join(ctx context.Context) (*browser, error) {
	select {
	case p.lock <- struct{}{}:
		defer func() { <-p.lock }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if p.closed {
		return nil, ErrClosed
	}
	if p.current != nil && p.current.hasExited() {
		p.retire(p.current, "it crashed")
	}
	if p.current == nil {
		b, err := launch(ctx, p.cfg)
		if err != nil && ctx.Err() == nil && !errors.Is(err, ErrNoBrowser) {
			b, err = launch(ctx, p.cfg) // it may have been killed as it started
		}
		if err != nil {
			return nil, err
		}
		p.cfg.Logger.InfoContext(ctx, "browser started", "bin", b.bin, "version", b.version, "pid", b.pid, "runs", b.confinement.String())
		if b.confinement.SandboxFailed {
			p.cfg.Logger.WarnContext(ctx, "the browser runs without its sandbox, which cannot start here; "+
				"`trawl doctor` says what it needs")
		}
		p.current = b
		p.background.Go(b.killIfFrozen)
	}
	p.users[p.current]++
	return p.current, nil
}

// unfit returns why b should take no more sessions, or "".
func (p *Pool) unfit(b *browser) string {
	switch memory := b.memory(); {
	case b.hasExited():
		return "it crashed"
	case memory > p.cfg.MaxMemory:
		return fmt.Sprintf("it has grown to %d MiB", memory>>20)
	}
	return ""
}

// takesSessions reports whether b is fit, and is not being replaced.
func (p *Pool) takesSessions(b *browser) bool {
	if p.unfit(b) != "" {
		return false
	}
	p.lock <- struct{}{}
	defer func() { <-p.lock }()
	return b == p.current
}

// leave uncounts a user of b, and retires b if there is a reason to.
func (p *Pool) leave(b *browser, reason string) {
	p.lock <- struct{}{}
	defer func() { <-p.lock }()
	if p.closed {
		return
	}
	p.users[b]--
	if reason != "" || b != p.current {
		p.retire(b, reason)
	}
}

// retire gives b no more sessions, and stops it once the last has closed.
func (p *Pool) retire(b *browser, reason string) {
	if b == p.current {
		p.cfg.Logger.Warn("replacing the browser", "reason", reason, "pid", b.pid)
		p.current = nil
	}
	if p.users[b] == 0 {
		delete(p.users, b)
		p.background.Go(b.stop)
	}
}

// Close stops every browser and removes its files. Open sessions fail.
func (p *Pool) Close() {
	p.lock <- struct{}{}
	for b := range p.users {
		p.background.Go(b.stop)
	}
	p.closed, p.current, p.users = true, nil, nil
	<-p.lock
	p.background.Wait()
}
