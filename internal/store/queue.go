// Package store owns everything that Trawl keeps in NATS JetStream, and is the
// only package that speaks to it.
//
// TRAWL_LOG is the record: submissions, outcomes and the dispatcher's journal
// share one stream, so that a power cut loses a suffix of all of them and never
// one without the other. TRAWL_READY holds only the work that may run now, and
// can be rebuilt from the log.
//
// Storage is exactly once, because a result is written only if its subject is
// empty. Execution is at least once.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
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

	// AckWait is how long a silent worker keeps a task. It applies to a fleet
	// that this connection is the first to use. Default: 15 seconds.
	AckWait time.Duration

	// Observer hears of the work that is done. Default: none.
	Observer Observer

	Logger *slog.Logger
}

// A Queue is a connection to the fleet's streams. Its calls sit out an outage,
// until their context ends. It is safe for concurrent use.
type Queue struct {
	cfg      Config
	conn     *nats.Conn
	js       jetstream.JetStream
	monitor  *outage.Monitor
	refusals refusals
	stores

	lastFull atomic.Pointer[time.Time] // when a write was last turned down for lack of room

	storedLosses *lru.Cache[string, *Losses] // of the jobs whose summaries lack `complete`
	audited      *lru.Cache[uint64, bool]    // by the receipt of an ended job, whether it has no unaudited result
}

// Open connects, and creates whatever streams are missing, so the fleet's
// programs can start in any order.
func Open(ctx context.Context, cfg Config) (*Queue, error) {
	cfg.AckWait = cmp.Or(cfg.AckWait, 15*time.Second)
	cfg.Observer = cmp.Or[Observer](cfg.Observer, unobserved{})
	q := &Queue{cfg: cfg, monitor: outage.NewMonitor("NATS", cfg.Logger)}
	q.storedLosses, _ = lru.New[string, *Losses](maxStoredLosses) // it fails only for a size below 1
	q.audited, _ = lru.New[uint64, bool](maxStoredLosses)
	err := q.connect()
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", cmp.Or(asRefusal(err), err))
	}
	setUp := func() (err error) {
		q.stores, err = q.setUp(ctx)
		return err
	}
	switch q.js, err = jetstream.New(q.conn); {
	case err != nil:
	case cfg.Wait:
		var hopeless error
		err = q.do(ctx, func() error {
			err := setUp()
			if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.ErrorCode == codeNotClustered {
				hopeless, err = ErrNotClustered, nil
			}
			if errors.Is(err, errFormat) {
				hopeless, err = err, nil
			}
			return err
		})
		err = cmp.Or(err, hopeless)
	default:
		err = q.outlastElection(ctx, func() error { return q.refusals.explain(setUp) })
	}
	if err != nil {
		q.conn.Close()
		return nil, err
	}
	return q, nil
}

func (q *Queue) connect() error {
	options, err := q.cfg.Access.options()
	if err != nil {
		return err
	}
	down := func(conn *nats.Conn, err error) {
		if err != nil && (q.cfg.Wait || conn.Stats().OutMsgs > 0) { // otherwise Open returns it
			q.monitor.Down(err)
		}
	}
	q.conn, err = nats.Connect(q.cfg.URL, append(options,
		nats.Name(q.cfg.Name),
		nats.InProcessServer(q.cfg.Local),
		nats.RetryOnFailedConnect(q.cfg.Wait),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(250*time.Millisecond),
		nats.ReconnectBufSize(-1), // a write must fail now, not land long after it was given up
		nats.PingInterval(10*time.Second),
		nats.DisconnectErrHandler(down),
		nats.ReconnectErrHandler(down),
		nats.ReconnectHandler(func(*nats.Conn) { q.monitor.Up() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { q.hear(err) }),
	)...)
	return err
}

// outlastElection gives a cluster that has just lost a server the time to choose new
// leaders, and an embedded server the time that a stalled machine takes.
func (q *Queue) outlastElection(ctx context.Context, call func() error) error {
	for deadline := time.Now().Add(20 * time.Second); ; {
		err := call()
		api, _ := errors.AsType[*jetstream.APIError](err)
		passing := errors.Is(err, context.DeadlineExceeded) || api != nil && api.ErrorCode == codeNoLeader
		mayRecover := q.cfg.Ephemeral || q.conn.ConnectedClusterName() != ""
		if !passing || !mayRecover || time.Now().After(deadline) || stopwatch.Sleep(ctx, 250*time.Millisecond) != nil {
			return err
		}
	}
}

// Close sends what is buffered, and disconnects.
func (q *Queue) Close() {
	_ = q.conn.FlushTimeout(time.Second) // only acks and events are at stake
	q.conn.Close()
}

// Servers returns the URLs of the servers that were named, and of the others in their cluster.
func (q *Queue) Servers() []string { return q.conn.Servers() }

// Reconnects counts the times that the connection came back. The server may
// have lost its last writes on each.
func (q *Queue) Reconnects() uint64 { return q.conn.Stats().Reconnects }

// do runs a call to the server, until it succeeds or ctx ends. A service also
// waits for a permission that it lacks, which a command does not.
func (q *Queue) do(ctx context.Context, call func() error) error {
	for {
		full := false
		err := q.outlast(ctx, func() error {
			err := call()
			if full = q.noteFull(ctx, err); full {
				return nil // which is no outage
			}
			return err
		})
		if !full {
			return err
		}
		resume := stopwatch.Pause(ctx)
		err = stopwatch.Sleep(ctx, time.Second)
		if resume(); err != nil {
			return err
		}
	}
}

// outlast is do for the failures of the server or the way to it.
func (q *Queue) outlast(ctx context.Context, call func() error) error {
	failed := false
	var final error
	err := q.monitor.Retry(ctx, func() error {
		if !q.conn.IsConnected() {
			err := cmp.Or(q.conn.LastError(), errNotConnected)
			if asRefusal(err) != nil { // no handler hears of this before the first connection
				q.hear(err)
			}
			return err
		}
		if failed {
			_, _ = q.setUp(ctx) // the server may have come back empty; call will tell
		}
		err := q.refusals.explain(call)
		if failed = err != nil; errors.Is(err, ErrNotPermitted) && !q.cfg.Wait {
			final, err = err, nil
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
func (q *Queue) IsOutage(err error) bool {
	return !q.conn.IsConnected() || errors.Is(err, ErrReconnected) || q.Full()
}
