package testkit

import (
	"context"
	"net"
	"sync"
	"testing"
	"time"
)

// A Relay passes TCP connections on to a server, as a network that can be made to fail.
type Relay struct {
	// Addr is the loopback address to dial in place of the server's.
	Addr string

	network, target string

	mu    sync.Mutex
	open  map[net.Conn]context.CancelFunc // cuts each connection
	held  chan struct{}                   // nil unless bytes are held; closed when they may go on
	delay time.Duration
}

// NewRelay starts a relay to a "tcp" or "unix" address, until the test ends.
// While nothing listens there, it hangs up on each client.
func NewRelay(t *testing.T, network, target string) *Relay {
	t.Helper()
	// Trawl fetches nothing from the port of its own NATS or Redis on any loopback address, so no site may get the same.
	ports, release := ReservePorts(1)
	t.Cleanup(release)
	listener := Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+ports[0]))
	r := &Relay{Addr: listener.Addr().String(), network: network, target: target, open: map[net.Conn]context.CancelFunc{}}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { r.serve(t.Context(), client) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return r
}

// Hold starts a silent partition: connections stay open and new ones are accepted, but nothing passes, not even a close.
func (r *Relay) Hold() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held == nil {
		r.held = make(chan struct{})
	}
}

// Delay makes each read wait before it is passed on. Bytes then take between one and two delays each way.
func (r *Relay) Delay(delay time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.delay = delay
}

// Mend ends a delay or a partition. What was held is delivered, even if its sender has since hung up.
func (r *Relay) Mend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held != nil {
		close(r.held)
	}
	r.held, r.delay = nil, 0
}

// Cut closes the connections that are open, and drops what they hold.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, cut := range r.open {
		cut()
	}
}

// InUse reports whether a connection is open.
func (r *Relay) InUse() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.open) > 0
}

func (r *Relay) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	ctx, cut := context.WithCancel(ctx)
	defer cut()
	r.mu.Lock()
	r.open[client] = cut
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, client)
	}()

	if !r.awaitPassage(ctx) {
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, r.network, r.target)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() {
		_ = client.Close()
		_ = server.Close()
	})
	var replies sync.WaitGroup
	replies.Go(func() { r.pass(ctx, server, client) })
	r.pass(ctx, client, server)
	replies.Wait()
}

// pass copies one direction of a connection, and then its end.
func (r *Relay) pass(ctx context.Context, from, to net.Conn) {
	buffer := make([]byte, 128<<10)
	for {
		n, err := from.Read(buffer)
		if !r.awaitPassage(ctx) {
			return
		}
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			break
		}
	}
	if half, ok := to.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
}

// awaitPassage sits out a delay and a partition. It returns false if the connection was cut.
func (r *Relay) awaitPassage(ctx context.Context) bool {
	r.mu.Lock()
	held, delay := r.held, r.delay
	r.mu.Unlock()
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
	if held != nil {
		select {
		case <-held:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
