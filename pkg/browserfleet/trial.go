package browserfleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
)

// Probe has the pool's browser run a page, as a task would, and returns the browser's name and version.
func (p *Pool) Probe(ctx context.Context) (string, error) {
	proxy, err := startTrialProxy(ctx)
	if err != nil {
		return "", err
	}
	defer proxy.close()
	s, err := p.Acquire(ctx, SessionOptions{Proxy: proxy.url, Timeout: launchTimeout})
	if err != nil {
		return "", err
	}
	defer s.Close()
	if err := s.Navigate(ctx, proxy.url); err != nil {
		return "", err
	}
	doc, err := s.Document(ctx, 1<<20)
	if err == nil && !strings.Contains(doc.HTML, "42") {
		err = errors.New("the browser runs no JavaScript")
	}
	return fmt.Sprintf("%s (%s)", s.browser.bin, s.browser.version), err
}

// A trialProxy answers every request with one small page, and passes none on.
type trialProxy struct {
	url     string
	used    atomic.Bool
	server  http.Server
	serving sync.WaitGroup
}

func startTrialProxy(ctx context.Context) (*trialProxy, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &trialProxy{url: "http://" + listener.Addr().String()}
	p.server.Handler, p.server.ReadHeaderTimeout = p, controlTimeout
	p.serving.Go(func() { _ = p.server.Serve(listener) })
	return p, nil
}

func (p *trialProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.IsAbs() { // as only a request to a proxy is
		p.used.Store(true)
	}
	_, _ = io.WriteString(w, "<p><script>document.write(6 * 7)</script>")
}

func (p *trialProxy) close() {
	_ = p.server.Close()
	p.serving.Wait()
}
