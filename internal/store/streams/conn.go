// Package streams owns the connection to NATS JetStream: which streams and
// buckets there are, and reads and writes that sit out an outage.
//
// TRAWL_LOG is the record: submissions, outcomes and the dispatcher's journal
// share one stream, so that a power cut loses a suffix of all of them and never
// one without the other. It is shard 0, and each further shard has a log like it.
// TRAWL_READY holds only the work that may run now, and can be rebuilt from the logs.
package streams

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/outage"
)

// Config says how to reach the fleet's NATS server.
type Config struct {
	// URL is the server's address, or several, separated by commas.
	URL string

	Access Access

	// Local is a server in this process, which is then reached without a socket.
	Local nats.InProcessConnProvider

	// Name labels the connection in the server's monitoring.
	Name string

	// Wait makes Open wait for the server, as a service must. Otherwise Open
	// fails, as a command should.
	Wait bool

	// Ephemeral keeps TRAWL_READY in memory. It suits a server that lives and
	// dies with its workers.
	Ephemeral bool

	// Replicas is the least number of servers that keep each stream, bucket and
	// consumer. Default: 1.
	Replicas int

	// Shards is how many logs share the storage of an account that requires max_bytes. Default: 1.
	Shards int

	// AckWait is how long a silent worker keeps a task. It applies to a fleet
	// that this connection is the first to use. Default: 15 seconds.
	AckWait time.Duration

	Logger *slog.Logger
}

// A Conn is a connection to the fleet's streams. Its methods for the log
// work on that of one shard. It is safe for concurrent use.
type Conn struct {
	*link
	shard int
}

// A link is what the Conns of all shards share.
type link struct {
	NATS      *nats.Conn
	JetStream jetstream.JetStream
	Logger    *slog.Logger
	handles

	cfg       Config
	monitor   *outage.Monitor
	refusals  refusals
	lastFull  atomic.Pointer[time.Time] // when a write was last turned down for lack of room
	shardLogs sync.Map                  // by shard, its jetstream.Stream
}

// Open connects, and creates whatever streams are missing. The Conn is that of shard 0.
func Open(ctx context.Context, cfg Config) (*Conn, error) {
	cfg.AckWait = cmp.Or(cfg.AckWait, 15*time.Second)
	c := &Conn{link: &link{Logger: cfg.Logger, cfg: cfg, monitor: outage.NewMonitor("NATS", cfg.Logger)}}
	err := c.connect()
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", cmp.Or(asRefusal(err), err))
	}
	c.JetStream, err = jetstream.New(c.NATS)
	if err == nil {
		err = c.openStreams(ctx)
	}
	if err != nil {
		c.NATS.Close()
		return nil, err
	}
	return c, nil
}

// openStreams waits for the server if a service asks, unless no wait could help.
func (c *Conn) openStreams(ctx context.Context) error {
	setUp := func() (err error) {
		c.handles, err = c.setUp(ctx)
		return err
	}
	if !c.cfg.Wait {
		return c.outlastElection(ctx, func() error { return c.refusals.explain(setUp) })
	}
	var hopeless error
	err := c.Do(ctx, func() error {
		err := setUp()
		api, isAPI := errors.AsType[*jetstream.APIError](err)
		switch {
		case isAPI && api.ErrorCode == codeNotClustered:
			hopeless = ErrNotClustered
		case errors.Is(err, errFormat) || errors.Is(err, ErrUnfit):
			hopeless = err
		default:
			return err
		}
		return nil
	})
	return cmp.Or(err, hopeless)
}

// Close sends what is buffered, and disconnects.
func (c *Conn) Close() {
	_ = c.NATS.FlushTimeout(time.Second) // only acks and events are at stake
	c.NATS.Close()
}

// IsEphemeral reports whether the server lives and dies with this process.
func (c *Conn) IsEphemeral() bool { return c.cfg.Ephemeral }

// CheckConnected returns why a call would not reach the server now, or nil.
func (c *Conn) CheckConnected() error {
	if c.Connected() {
		return nil
	}
	return cmp.Or(asRefusal(c.NATS.LastError()), errNotConnected)
}

// Request sends a message and returns its reply. A missing permission is [ErrNotPermitted], and no mere timeout.
func (c *Conn) Request(ctx context.Context, request *nats.Msg) (reply *nats.Msg, err error) {
	err = c.refusals.explain(func() (err error) {
		reply, err = c.NATS.RequestMsgWithContext(ctx, request)
		return err
	})
	return reply, err
}

func (c *Conn) connect() error {
	options, err := c.cfg.Access.options()
	if err != nil {
		return err
	}
	down := func(conn *nats.Conn, err error) {
		if err != nil && (c.cfg.Wait || conn.Stats().OutMsgs > 0) { // otherwise Open returns it
			c.monitor.Down(err)
		}
	}
	c.NATS, err = nats.Connect(c.cfg.URL, append(options,
		nats.Name(c.cfg.Name),
		nats.InProcessServer(c.cfg.Local),
		nats.RetryOnFailedConnect(c.cfg.Wait),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(250*time.Millisecond),
		nats.ReconnectBufSize(-1), // a write must fail now, not land long after it was given up
		nats.PingInterval(c.pingInterval()),
		nats.DisconnectErrHandler(down),
		nats.ReconnectErrHandler(down),
		nats.ReconnectHandler(func(*nats.Conn) { c.monitor.Up() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.hear(err) }),
	)...)
	return err
}

// pingInterval is a third of the longest that a client stays with a server that has gone silent. A service must
// move on before its tasks go to others. A command may be on a slow line, where a pong waits behind megabytes.
func (c *Conn) pingInterval() time.Duration {
	if c.cfg.Wait && !c.cfg.Ephemeral {
		return 3 * time.Second
	}
	return 10 * time.Second
}

// outlastElection gives a cluster that has just lost a server the time to choose new
// leaders, and an embedded server the time that a stalled machine takes.
func (c *Conn) outlastElection(ctx context.Context, call func() error) error {
	for deadline := time.Now().Add(20 * time.Second); ; {
		err := call()
		api, _ := errors.AsType[*jetstream.APIError](err)
		passing := errors.Is(err, context.DeadlineExceeded) || api != nil && api.ErrorCode == codeNoLeader
		mayRecover := c.cfg.Ephemeral || c.NATS.ConnectedClusterName() != ""
		if !passing || !mayRecover || time.Now().After(deadline) || stopwatch.Sleep(ctx, 250*time.Millisecond) != nil {
			return err
		}
	}
}

// Servers returns the URLs of the servers that were named, and of the others in their cluster.
func (c *Conn) Servers() []string { return c.NATS.Servers() }

// Reconnects counts the times that the connection came back. The server may
// have lost its last writes on each.
func (c *Conn) Reconnects() uint64 { return c.NATS.Stats().Reconnects }

// Connected reports whether a call would reach the server now, for a caller that will not sit out an outage.
func (c *Conn) Connected() bool { return c.NATS.IsConnected() }

// Do runs a call to the server, until it succeeds or ctx ends. A service also
// waits for a permission that it lacks, which a command does not.
func (c *Conn) Do(ctx context.Context, call func() error) error {
	for {
		full := false
		err := c.outlast(ctx, func() error {
			err := call()
			full = c.noteFull(ctx, err)
			if full {
				return nil // which is no outage
			}
			return err
		})
		if !full {
			return err
		}
		resume := stopwatch.Pause(ctx)
		err = stopwatch.Sleep(ctx, time.Second)
		resume()
		if err != nil {
			return err
		}
	}
}

// Find runs get as [Conn.Do] does. An error that is one of notFound is not
// retried: Find then returns the zero value, and no error.
func Find[T any](ctx context.Context, c *Conn, get func() (T, error), notFound ...error) (found T, err error) {
	err = c.Do(ctx, func() error {
		value, err := get()
		if err == nil {
			found = value
		} else if slices.ContainsFunc(notFound, func(target error) bool { return errors.Is(err, target) }) {
			return nil
		}
		return err
	})
	return found, err
}

// outlast is Do for the failures of the server or the way to it.
func (c *Conn) outlast(ctx context.Context, call func() error) error {
	failed := false
	var final error
	err := c.monitor.Retry(ctx, func() error {
		if !c.NATS.IsConnected() {
			err := cmp.Or(c.NATS.LastError(), errNotConnected)
			if asRefusal(err) != nil { // no handler hears of this before the first connection
				c.hear(err)
			}
			return err
		}
		if failed {
			_, _ = c.setUp(ctx) // the server may have come back empty; call will tell
		}
		err := c.refusals.explain(call)
		failed = err != nil
		if errors.Is(err, ErrNotPermitted) && !c.cfg.Wait {
			final, err = err, nil
		}
		if errors.Is(err, nats.ErrMaxPayload) {
			final, err = fmt.Errorf("%w: a message is over its max_payload of %d bytes", ErrUnfit, c.NATS.MaxPayload()), nil
		}
		return err
	})
	return cmp.Or(err, final)
}

// ErrNotClustered means that replicas were asked of a server that stands alone.
var ErrNotClustered = errors.New("more than one replica takes a NATS cluster, and this server is in none")

const (
	codeNoLeader     jetstream.ErrorCode = 10008
	codeNotClustered jetstream.ErrorCode = 10074
)

var errNotConnected = errors.New("not connected")

// ErrReconnected is for a caller that gives up its state because Reconnects has changed.
var ErrReconnected = errors.New("the connection to NATS was lost for a time")

// IsOutage reports whether err is due to an outage, which has been logged already.
func (c *Conn) IsOutage(err error) bool {
	return !c.NATS.IsConnected() || errors.Is(err, ErrReconnected) || c.Full()
}
