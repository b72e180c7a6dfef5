package guard

import (
	"cmp"
	"context"
	"net"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// fallbackDelay is how long an address may stay silent before the next one is
// tried beside it, as in RFC 8305.
const fallbackDelay = 300 * time.Millisecond

// DialContext connects to address if the Guard admits it, and otherwise returns
// a [*Refusal]. It fits [net/http.Transport.DialContext].
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := g.resolveAt(ctx, host, port)
	if err != nil {
		return nil, err
	}
	if g.byName && len(g.proxies) > 0 {
		name, err := weburl.Host(host) // as it was checked
		if err != nil {
			return nil, err
		}
		return g.connect(ctx, network, host, net.JoinHostPort(name, port))
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type attempt struct {
		conn net.Conn
		err  error
	}
	attempts := make(chan attempt)
	var firstErr error
	for started, failed := 0, 0; failed < len(addrs); {
		var fallback <-chan time.Time
		if started < len(addrs) {
			target := net.JoinHostPort(addrs[started].Unmap().String(), port)
			go func() {
				conn, err := g.connect(ctx, network, host, target)
				select {
				case attempts <- attempt{conn, err}:
				case <-ctx.Done():
					if err == nil {
						_ = conn.Close()
					}
				}
			}()
			started++
			fallback = time.After(fallbackDelay)
		}
		select {
		case a := <-attempts:
			if a.err == nil {
				return a.conn, nil
			}
			firstErr = cmp.Or(firstErr, a.err)
			failed++
		case <-fallback:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return nil, firstErr
}
