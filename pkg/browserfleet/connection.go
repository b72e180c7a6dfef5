package browserfleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

// A connection is a DevTools connection of its own. On a shared one, a call
// that hangs for one task would hold up the rest.
type connection struct {
	*rod.Browser
	close func()
}

// connect returns a connection that lasts until ctx ends or it is closed.
func (b *browser) connect(ctx context.Context) (*connection, error) {
	ctx, cancel := context.WithCancel(ctx)
	timeout := time.AfterFunc(controlTimeout, cancel)
	defer timeout.Stop()

	devTools, err := b.dial(ctx)
	conn := &connection{rod.New().Context(ctx).NoDefaultDevice().Client(devTools), cancel}
	if err == nil {
		err = conn.Connect()
	}
	if err != nil {
		cancel()
		return nil, fmt.Errorf("connect to the browser: %w", err)
	}
	// rod has asked to hear of every change of every tab, which nothing here reads.
	client{Client: conn, ctx: ctx}.post(proto.TargetSetDiscoverTargets{Discover: false})
	return conn, nil
}

// isolate gives the connection a browser context of its own, whose every request goes through a proxy.
func (c *connection) isolate(proxy string) error {
	isolated, err := proto.TargetCreateBrowserContext{
		DisposeOnDetach: true, // closing the connection ends the session, however stuck its page is
		ProxyServer:     proxy,
		ProxyBypassList: "<-loopback>", // or loopback would go round the proxy
	}.Call(c)
	if err == nil {
		c.BrowserContextID = isolated.BrowserContextID
	}
	return err
}

// blankTab returns the request that opens a tab in the connection's browser context.
func (c *connection) blankTab() proto.TargetCreateTarget {
	return proto.TargetCreateTarget{URL: "about:blank", BrowserContextID: c.BrowserContextID}
}

// dial reaches our own browser through its pipe, and an attached one through a WebSocket.
func (b *browser) dial(ctx context.Context) (rod.CDPClient, error) {
	if b.pipe != nil {
		return b.pipe.newClient(ctx)
	}
	socket := &cdp.WebSocket{Dialer: boundDialer{}}
	if err := socket.Connect(ctx, b.url, nil); err != nil {
		return nil, err
	}
	return cdp.New().Start(socket), nil
}

// isConnectionLost reports whether a call has failed because its pipe or its WebSocket no longer works.
func isConnectionLost(err error) bool {
	pipeFailed := errors.Is(err, errPipeClosed) || errors.Is(err, errPipeFull)
	return pipeFailed || errors.As(err, new(*net.OpError)) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// A boundDialer closes the connection when the dial's context ends. rod's own
// would wait for ever on a frozen browser's handshake.
type boundDialer struct{}

func (boundDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err == nil {
		context.AfterFunc(ctx, func() { _ = conn.Close() })
	}
	return conn, err
}
