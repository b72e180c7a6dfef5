// Package browsercmd owns the hands-on browser: one session that lasts from command
// to command, for `trawl browser` and for the MCP server's browser tools.
//
// It is bound by the guard as any task is. It takes no turns at the limiter and
// asks for no approvals, since each action is somebody's own command.
package browsercmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/guard"
)

// Config describes a [Driver].
type Config struct {
	// Name tells this session from the user's others. It is a valid id.
	Name string

	// Browser says which browser to start. One at its CDPURL is the user's own.
	Browser browserfleet.Config

	Guard *guard.Guard
	// ByHand is set if the URLs of commands are typed by the operator, whose own hosts are then exempt.
	ByHand bool

	// Profiles returns a new store, whose leases end when it is closed.
	Profiles func() *profile.Store

	// OpenFile opens the files that commands name, as [os.OpenFile] does.
	OpenFile func(name string, flag int, perm os.FileMode) (*os.File, error)
	// Downloads is the directory for what pages download, and for pictures that are given no name.
	Downloads string
}

// A Driver takes commands from any goroutine, and runs them one at a time.
type Driver struct {
	cfg Config

	// For the commands that do not wait for one that hangs.
	interrupt  atomic.Pointer[context.CancelCauseFunc] // cancels the command whose turn it is
	lastStatus atomic.Pointer[Reply]

	turn chan struct{} // guards the fields below

	session  *browserSession // nil before the first page, and after close
	viewport browserfleet.Viewport
}

// New returns a Driver that has started no browser yet. It must be closed.
func New(cfg Config) *Driver {
	d := &Driver{cfg: cfg, turn: make(chan struct{}, 1)}
	d.noteStatus()
	return d
}

// A Reply is what a command has to say. Much of it quotes the page.
type Reply struct {
	// Text is all of it, for a reader.
	Text string `json:"text"`

	URL   string `json:"url,omitempty"`
	Title string `json:"title,omitempty"`
	// Data is the list or the value that the command was asked for.
	Data json.RawMessage `json:"data,omitempty"`
	// File is where a picture or a PDF has been saved.
	File string `json:"file,omitempty"`
	// Image is that picture.
	Image []byte `json:"-"`
}

func (r *Reply) with(data any) *Reply {
	r.Data, _ = json.Marshal(data) // ours always encodes
	return r
}

// A UsageError means that a command's arguments make no sense.
type UsageError string

func (e UsageError) Error() string { return string(e) }

func usagef(format string, args ...any) error { return UsageError(fmt.Sprintf(format, args...)) }

// errNoPage means that a command needs a page, and none has been opened.
var errNoPage = errors.New("no page is open, or the session has ended; begin with open")

var errClosed = errors.New("the session was closed before the command ended")

// Do runs a command.
func (d *Driver) Do(ctx context.Context, args Action) (*Reply, error) {
	if !d.awaitTurn(args) {
		return d.lastStatus.Load(), nil
	}
	defer func() { <-d.turn }()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	d.interrupt.Store(&interrupt)
	d.noteStatus()
	reply, err := d.run(ctx, args)
	switch s := d.session; {
	case err != nil && errors.Is(context.Cause(ctx), errClosed):
		return nil, errClosed
	case err == nil || s == nil:
	case errors.Is(err, s.Err()):
		return nil, s.explainEnd()
	case errors.Is(err, browserfleet.ErrTimeout):
		s.stopHungScript(ctx)
		return nil, fmt.Errorf("%w. It has been stopped; network shows what it was waiting for, unless that was a script of its own", err)
	}
	return reply, err
}

func (d *Driver) run(ctx context.Context, args Action) (*Reply, error) {
	if command, ok := args.(runner); ok {
		return command.run(ctx, d)
	}
	s, err := d.page()
	if err != nil {
		return nil, err
	}
	if command, ok := args.(pageRunner); ok {
		return command.runOn(ctx, d, s)
	}
	return d.perform(ctx, s, args.(action.Action))
}

// turnTimeout is how long close and status wait for the command before them.
const turnTimeout = 2 * time.Second

// awaitTurn takes the turn. Close and status are what a person reaches for when a
// command hangs, so the one interrupts it, and the other returns false with no turn.
func (d *Driver) awaitTurn(args Action) bool {
	_, isStatus := args.(*statusArgs)
	_, isClose := args.(*closeArgs)
	var timeout <-chan time.Time
	if isStatus || isClose {
		timeout = time.Tick(turnTimeout)
	}
	for {
		select {
		case d.turn <- struct{}{}:
			return true
		case <-timeout:
		}
		if isStatus {
			return false
		}
		if interrupt := d.interrupt.Load(); interrupt != nil {
			(*interrupt)(errClosed)
		}
	}
}

// yield lets other commands run for a while.
func (d *Driver) yield(ctx context.Context, pause time.Duration) {
	mine := d.interrupt.Load()
	<-d.turn
	_ = stopwatch.Sleep(ctx, pause) // the caller looks at ctx
	d.turn <- struct{}{}
	d.interrupt.Store(mine)
}

// isOpen reports whether there is a session that a later command could use.
func (d *Driver) isOpen() bool {
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	return d.session != nil
}

// Close ends the session, and saves its profile.
func (d *Driver) Close() { _, _ = d.Do(context.Background(), &closeArgs{}) } // close never fails

// page returns the session, if it is fit for use.
func (d *Driver) page() (*browserSession, error) {
	if d.session == nil {
		return nil, errNoPage
	}
	return d.session, d.session.Err()
}

func (d *Driver) isPersonal() bool { return d.cfg.Browser.CDPURL != "" }
