package guard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"sync/atomic"
	"time"
)

// A Proxy is an HTTP proxy on loopback that lets through only what its Guard
// admits. A browser that sends every request to it cannot get past the Guard.
type Proxy struct {
	guard     *Guard
	report    func(host string, err error)
	listener  net.Listener
	server    *http.Server
	transport *http.Transport
	forward   *httputil.ReverseProxy
	cancel    context.CancelFunc
	done      chan struct{}
	relaysAll atomic.Bool
}

// StartProxy starts a Proxy that serves until ctx ends or Close is called.
//
// A browser shows a refusal as an ordinary error page, so report is the only
// trustworthy record: it is called, concurrently, for each request that was
// refused or could not be delivered. It may be nil.
func (g *Guard) StartProxy(ctx context.Context, report func(host string, err error)) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the egress proxy: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	quiet := slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	p := &Proxy{guard: g, report: report, listener: listener, cancel: cancel, done: make(chan struct{})}
	p.transport = &http.Transport{DialContext: g.DialContext, DisableCompression: true, MaxIdleConnsPerHost: 6}
	p.forward = &httputil.ReverseProxy{
		// ReverseProxy would drop the query parameters that it cannot parse.
		Rewrite:        func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport:      p.transport,
		ModifyResponse: func(resp *http.Response) error { return g.report(resp.Request.Context(), CheckAnswer(resp)) },
		FlushInterval:  -1,
		ErrorHandler:   p.relayIfMalformed,
		ErrorLog:       quiet,
	}
	p.server = &http.Server{
		Handler:           http.HandlerFunc(p.serve),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          quiet,
	}
	context.AfterFunc(ctx, func() { _ = p.server.Close() })
	go func() {
		defer close(p.done)
		_ = p.server.Serve(listener) // it ends only when the server is closed
		p.transport.CloseIdleConnections()
	}()
	return p, nil
}

// URL returns the address to give to a client.
func (p *Proxy) URL() string { return "http://" + p.listener.Addr().String() }

// Close stops the proxy and cuts its connections.
func (p *Proxy) Close() {
	p.cancel()
	<-p.done
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		p.tunnel(w, r)
		return
	}
	if err := p.guard.Check(r.Context(), r.URL); err != nil {
		p.fail(w, r, err)
		return
	}
	if err := p.guard.MarkWrite(r); err != nil {
		p.fail(w, r, err)
		return
	}
	if p.relaysAll.Load() {
		p.relay(w, r)
		return
	}
	p.forward.ServeHTTP(w, r)
}

// tunnel carries HTTPS and WebSockets, of which only the host can be seen.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	upstream, err := p.guard.DialContext(r.Context(), "tcp", r.URL.Host)
	if err != nil {
		p.fail(w, r, err)
		return
	}
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = upstream.Close()
		p.fail(w, r, err)
		return
	}
	hangUp := func() {
		_ = client.Close()
		_ = upstream.Close()
	}
	defer context.AfterFunc(r.Context(), hangUp)()

	sent := make(chan struct{})
	go func() {
		defer close(sent)
		_, _ = io.Copy(upstream, buffered)
		hangUp()
	}()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err == nil {
		_, _ = io.Copy(client, upstream)
	}
	hangUp()
	<-sent
}

func (p *Proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	if p.report != nil && r.Context().Err() == nil {
		p.report(r.URL.Hostname(), err)
	}
	// The page can read this reply, so it says nothing about the network.
	status := http.StatusBadGateway
	if _, ok := errors.AsType[*Refusal](err); ok {
		status = http.StatusForbidden
	}
	w.Header().Set("Content-Security-Policy", sendNothing)
	http.Error(w, http.StatusText(status), status)
}
