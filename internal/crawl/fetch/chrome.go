package fetch

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	utls "github.com/refraction-networking/utls"

	"github.com/trawlfleet/trawl/internal/store/lrumap"
)

const handshakeTimeout = 30 * time.Second

var errOtherProtocol = errors.New("the server chose another version of HTTP")

// A chromeTransport speaks HTTPS with Chrome's handshake. net/http cannot see
// which protocol such a connection has negotiated, so each protocol has a
// transport that takes it for granted, and a dialer that checks.
type chromeTransport struct {
	http1, http2 *http.Transport
	lacksHTTP2   lrumap.Map[string, struct{}] // the keys are hosts
}

func newChromeTransport(plain *http.Transport) *chromeTransport {
	speaking := func(isHTTP2 bool) *http.Transport {
		t := plain.Clone()
		t.TLSNextProto, t.Protocols = nil, new(http.Protocols)
		t.Protocols.SetHTTP1(!isHTTP2)
		t.Protocols.SetUnencryptedHTTP2(isHTTP2) // as far as net/http can tell
		t.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := plain.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			host, _, _ := net.SplitHostPort(address) // it has just been dialled
			config := &utls.Config{ServerName: host}
			if plain.TLSClientConfig != nil {
				config.RootCAs = plain.TLSClientConfig.RootCAs
			}
			return handshake(ctx, utls.UClient(conn, config, utls.HelloChrome_Auto), isHTTP2)
		}
		return t
	}
	return &chromeTransport{speaking(false), speaking(true), lrumap.New[string, struct{}](maxRemembered)}
}

func handshake(ctx context.Context, conn *utls.UConn, wantHTTP2 bool) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	err := conn.HandshakeContext(ctx)
	if err == nil && (conn.ConnectionState().NegotiatedProtocol == "h2") != wantHTTP2 {
		err = errOtherProtocol
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func (c *chromeTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	host := req.URL.Host
	if !c.lacksHTTP2.Contains(host) {
		if resp, err := c.http2.RoundTrip(req); !errors.Is(err, errOtherProtocol) {
			return resp, err
		}
		c.lacksHTTP2.Add(host, struct{}{})
	}
	resp, err := c.http1.RoundTrip(req)
	if errors.Is(err, errOtherProtocol) {
		c.lacksHTTP2.Remove(host)
	}
	return resp, err
}

func (c *chromeTransport) closeIdleConnections() {
	c.http1.CloseIdleConnections()
	c.http2.CloseIdleConnections()
}
