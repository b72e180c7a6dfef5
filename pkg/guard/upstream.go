package guard

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/proxy"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// ErrProxyRefused means that an upstream proxy will not serve us, so that
// trying again is of no use.
var ErrProxyRefused = errors.New("the proxy refuses")

// ViaProxy returns a Guard that connects through a job's proxy, which is an http,
// https or socks5 URL. The proxy's own address must be one that the operator's Config admits.
func (g *Guard) ViaProxy(upstream *url.URL) *Guard {
	routed := *g
	routed.proxies, routed.jobProxy, routed.byName = []*url.URL{upstream}, true, false
	return &routed
}

// connect opens a connection to an address of host that has been checked. A
// proxy is asked for that address and not for the name, which it might resolve
// otherwise, unless the operator has said so. So even plain HTTP goes through a tunnel.
func (g *Guard) connect(ctx context.Context, network, host, address string) (conn net.Conn, err error) {
	if len(g.proxies) == 0 {
		return g.dial(ctx, network, address)
	}
	for _, upstream := range rotate(g.proxies, weburl.Domain(host)) {
		conn, err = g.dialProxy(ctx, upstream)
		if err != nil {
			err = fmt.Errorf("connect to the proxy %s: %w", upstream.Host, err)
			continue
		}
		if err := openTunnel(ctx, conn, upstream, address); err != nil {
			_ = conn.Close()
			return nil, fmt.Errorf("through the proxy %s: %w", upstream.Host, err)
		}
		return conn, nil
	}
	return nil, err
}

// rotate returns the first few proxies to try for a domain. Every worker gets
// the same order, and a change to the list moves few domains.
func rotate(proxies []*url.URL, domain string) []*url.URL {
	const maxTries = 3
	weights := make(map[*url.URL]string, len(proxies))
	for _, upstream := range proxies {
		sum := sha256.Sum256([]byte(domain + " " + upstream.String()))
		weights[upstream] = string(sum[:])
	}
	order := slices.SortedFunc(slices.Values(proxies), func(a, b *url.URL) int { return cmp.Compare(weights[a], weights[b]) })
	return order[:min(len(order), maxTries)]
}

func (g *Guard) dialProxy(ctx context.Context, upstream *url.URL) (net.Conn, error) {
	dial := g.dial // the operator's own proxies may be anywhere
	if g.jobProxy {
		direct := *g
		direct.proxies, direct.job = nil, Lists{}
		dial = direct.DialContext
	}
	port := cmp.Or(upstream.Port(), map[string]string{"http": "80", "https": "443"}[upstream.Scheme], "1080")
	conn, err := dial(ctx, "tcp", net.JoinHostPort(upstream.Hostname(), port))
	if err != nil || upstream.Scheme != "https" {
		return conn, err
	}
	return tls.Client(conn, &tls.Config{ServerName: upstream.Hostname()}), nil
}

func openTunnel(ctx context.Context, conn net.Conn, upstream *url.URL, address string) (err error) {
	const timeout = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	if strings.HasPrefix(upstream.Scheme, "socks") {
		err = askSOCKS(conn, upstream.User, address)
	} else {
		err = askHTTP(conn, upstream.User, address)
	}
	if !stop() {
		return context.Cause(ctx)
	}
	return err
}

func askHTTP(conn net.Conn, user *url.Userinfo, address string) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	// The site speaks only when spoken to, so the buffer takes nothing of its.
	const maxReply = 64 << 10
	resp, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxReply)), req) //nolint:bodyclose // the body is the tunnel
	switch {
	case err != nil:
		return err
	case resp.StatusCode == http.StatusProxyAuthRequired:
		return fmt.Errorf("%w the user name and password (407)", ErrProxyRefused)
	case resp.StatusCode >= http.StatusInternalServerError && resp.StatusCode != http.StatusNotImplemented:
		return fmt.Errorf("it could not reach %s (%d)", address, resp.StatusCode)
	case resp.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%w to CONNECT to %s (%d)", ErrProxyRefused, address, resp.StatusCode)
	}
	return nil
}

func askSOCKS(conn net.Conn, user *url.Userinfo, address string) error {
	var auth *proxy.Auth
	if user != nil {
		password, _ := user.Password()
		auth = &proxy.Auth{User: user.Username(), Password: password}
	}
	dialer, err := proxy.SOCKS5("tcp", conn.RemoteAddr().String(), auth, dialed{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", address)
	}
	if err != nil && strings.Contains(err.Error(), "authentication") { // the package has no error to compare with
		return fmt.Errorf("%w the user name and password", ErrProxyRefused)
	}
	return err
}

// dialed is a [proxy.Dialer] whose connection is open already.
type dialed struct{ conn net.Conn }

func (d dialed) Dial(string, string) (net.Conn, error) { return d.conn, nil }
