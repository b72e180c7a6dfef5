package browserfleet

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

// maxUnsent is how many calls may wait for a browser that is not reading its pipe.
const maxUnsent = 1 << 14

var (
	errPipeClosed = errors.New("the connection to the browser is closed")
	errPipeFull   = errors.New("the browser has stopped reading its calls")
)

// A pipe carries DevTools messages to and from a browser that this process has
// started. Such a browser listens on no port, so no page and no other process
// can reach its DevTools.
//
// There is one pipe, and each task needs a connection of its own. Each therefore
// gets its own DevTools session with the browser, which has its own settings and
// events, and whose browser contexts are discarded when it ends.
type pipe struct {
	transport *pipeTransport
	client    *cdp.Client
	workers   sync.WaitGroup

	mu sync.Mutex
	// owners says which client gets the events of a DevTools session. It is nil once the pipe has closed.
	owners map[string]*pipeClient
}

// openPipe also returns the browser's ends of the pipe, which the caller must close.
func openPipe() (_ *pipe, browserReads, browserWrites *os.File, err error) {
	browserReads, toBrowser, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, err
	}
	fromBrowser, browserWrites, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, errors.Join(err, browserReads.Close(), toBrowser.Close())
	}
	transport := &pipeTransport{
		toBrowser:   toBrowser,
		fromBrowser: fromBrowser,
		reader:      bufio.NewReaderSize(fromBrowser, 1<<16),
		unsent:      make(chan []byte, maxUnsent),
		closed:      make(chan struct{}),
	}
	p := &pipe{transport: transport, client: cdp.New().Start(transport), owners: map[string]*pipeClient{}}
	p.workers.Go(transport.writeUntilClosed)
	p.workers.Go(p.routeEvents)
	return p, browserReads, browserWrites, nil
}

func (p *pipe) close() {
	_ = p.transport.toBrowser.Close()
	_ = p.transport.fromBrowser.Close()
	p.workers.Wait()
}

// awaitBrowser returns once the browser has answered a call.
func (p *pipe) awaitBrowser(ctx context.Context) error {
	return client{Client: p.client, ctx: ctx}.send(proto.BrowserGetVersion{})
}

// newClient opens a DevTools session with the browser, which lasts until ctx ends.
func (p *pipe) newClient(ctx context.Context) (*pipeClient, error) {
	attached, err := proto.TargetAttachToBrowserTarget{}.Call(client{Client: p.client, ctx: ctx})
	if err != nil {
		return nil, err
	}
	c := &pipeClient{pipe: p, ctx: ctx, session: string(attached.SessionID), events: make(chan *cdp.Event)}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.owners == nil {
		return nil, errPipeClosed
	}
	p.owners[c.session] = c
	context.AfterFunc(ctx, func() { p.removeClient(c) })
	return c, nil
}

func (p *pipe) removeClient(c *pipeClient) {
	client{Client: p.client, ctx: c.ctx}.post(proto.TargetDetachFromTarget{SessionID: proto.TargetSessionID(c.session)})

	p.mu.Lock()
	defer p.mu.Unlock()
	for session, owner := range p.owners {
		if owner == c {
			p.forgetSession(session)
		}
	}
}

// forgetSession stops routing a session's events. If it is a client's session with
// the browser, that client's events end. It needs the lock held.
func (p *pipe) forgetSession(session string) {
	if owner := p.owners[session]; owner != nil && owner.session == session {
		close(owner.events)
	}
	delete(p.owners, session)
}

// routeEvents hands each event to its client, until the pipe closes.
func (p *pipe) routeEvents() {
	for event := range p.client.Event() {
		p.route(event)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for session := range p.owners {
		p.forgetSession(session)
	}
	p.owners = nil
}

func (p *pipe) route(event *cdp.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	owner := p.owners[event.SessionID]
	if owner == nil {
		return
	}
	switch event.Method {
	case "Target.attachedToTarget":
		p.owners[childSession(event)] = owner
	case "Target.detachedFromTarget":
		delete(p.owners, childSession(event))
	}
	if event.SessionID == owner.session {
		event.SessionID = "" // which is how a WebSocket marks the events of the browser itself
	}
	// rod takes each event at once, so one client cannot hold up the others.
	select {
	case owner.events <- event:
	case <-owner.ctx.Done():
	}
}

// childSession returns the session with a tab, a frame or a worker that an event announces or ends.
func childSession(event *cdp.Event) string {
	var params struct{ SessionID string }
	_ = json.Unmarshal(event.Params, &params) // rod has checked that it is JSON
	return params.SessionID
}

// A pipeClient is one connection's share of a pipe. It implements [rod.CDPClient].
type pipeClient struct {
	pipe    *pipe
	ctx     context.Context // ends when the connection is closed
	session string          // its DevTools session with the browser
	events  chan *cdp.Event
}

func (c *pipeClient) Event() <-chan *cdp.Event { return c.events }

// Call sends a call to a target's session, or to the browser if session is "".
func (c *pipeClient) Call(ctx context.Context, session, method string, params any) ([]byte, error) {
	if c.ctx.Err() != nil {
		return nil, errPipeClosed
	}
	// The browser does not answer the calls of a session that has ended.
	untilClosed, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(c.ctx, cancel)
	defer stop()

	reply, err := c.pipe.client.Call(untilClosed, cmp.Or(session, c.session), method, params)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		return nil, errPipeClosed
	}
	return reply, err
}

// A pipeTransport sends and reads JSON messages that each end with a zero byte.
// It implements [cdp.WebSocketable].
type pipeTransport struct {
	toBrowser   *os.File
	fromBrowser *os.File
	reader      *bufio.Reader
	unsent      chan []byte
	overflowed  atomic.Bool
	closed      chan struct{} // is closed once nothing more can be read
}

// Send queues a message and never blocks, so a call to a frozen browser can time out.
func (t *pipeTransport) Send(message []byte) error {
	select {
	case <-t.closed:
		return errPipeClosed
	default:
	}
	// Once a call is lost, no later one may go: it might resume a page whose
	// requests were to be held. The pings fail too, so the browser is replaced.
	if t.overflowed.Load() {
		return errPipeFull
	}
	select {
	case t.unsent <- append(message, 0):
		return nil
	default:
		t.overflowed.Store(true)
		return errPipeFull
	}
}

func (t *pipeTransport) writeUntilClosed() {
	for {
		select {
		case message := <-t.unsent:
			_, _ = t.toBrowser.Write(message) // Read reports a browser that has gone
		case <-t.closed:
			return
		}
	}
}

// Read returns the next message. It must not be called again after an error.
func (t *pipeTransport) Read() ([]byte, error) {
	message, err := t.reader.ReadBytes(0)
	if err != nil {
		close(t.closed)
		return nil, errPipeClosed
	}
	return bytes.TrimSuffix(message, []byte{0}), nil
}
