package guard

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"
)

// A browser opens some replies that net/http refuses, such as one with a header line that has no
// colon. The proxy passes those on as bytes, as it does through a tunnel, and leaves them to the browser.

// maxHeadBytes bounds the status line and headers of a reply that is relayed.
const maxHeadBytes = 256 << 10

// IsMalformedReply reports whether err is net/http's refusal of an HTTP/1 reply for its
// syntax, as opposed to one that was cut short or is too large. Those errors have no types.
func IsMalformedReply(err error) bool {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.As(err, new(*net.OpError)) {
		return false
	}
	text := err.Error()
	isOfHead := strings.Contains(text, "transport connection broken") && !strings.Contains(text, "headers exceeded")
	return isOfHead || strings.Contains(text, "chunked line") || strings.Contains(text, "chunk length")
}

// RelayAll has the proxy relay every plain HTTP reply from now on. Otherwise it begins
// to with the first malformed one, whose request it must then send again.
func (p *Proxy) RelayAll() { p.relaysAll.Store(true) }

// relayIfMalformed answers a request that could not be forwarded.
func (p *Proxy) relayIfMalformed(w http.ResponseWriter, r *http.Request, err error) {
	if !IsMalformedReply(err) {
		p.fail(w, r, err)
		return
	}
	p.RelayAll()
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		p.fail(w, r, err) // a write must not be sent twice
		return
	}
	p.relay(w, r)
}

// relay sends a request that the guard has checked on a connection of its own, and copies the reply to the client.
func (p *Proxy) relay(w http.ResponseWriter, r *http.Request) {
	upstream, err := p.guard.DialContext(r.Context(), "tcp", net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), "80")))
	if err != nil {
		p.fail(w, r, err)
		return
	}
	defer upstream.Close()
	defer context.AfterFunc(r.Context(), func() { _ = upstream.Close() })()

	reply, err := p.exchange(upstream, r)
	if err != nil {
		p.fail(w, r, err)
		return
	}
	client, fromClient, err := http.NewResponseController(w).Hijack()
	if err != nil {
		p.fail(w, r, err)
		return
	}
	defer context.AfterFunc(r.Context(), func() { _ = client.Close() })()
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		// A further request has not been checked. The browser sends it again once this connection closes.
		_, _ = fromClient.ReadByte()
		_ = upstream.Close()
	}()
	_, _ = io.Copy(client, reply)
	_ = client.Close()
	<-watched
}

// exchange writes r to upstream, and returns the whole reply unless that is a door's.
func (p *Proxy) exchange(upstream net.Conn, r *http.Request) (io.Reader, error) {
	out := r.Clone(r.Context())
	out.Close = true
	maps.DeleteFunc(out.Header, func(name string, _ []string) bool { return name == "Connection" || strings.HasPrefix(name, "Proxy-") })
	if err := out.Write(upstream); err != nil {
		return nil, err
	}
	rest := bufio.NewReader(upstream)
	head, err := readHead(rest)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(bytes.ToLower(head), []byte("\n"+strings.ToLower(headerDoor))) {
		return nil, p.guard.report(r.Context(), doorAnswered(r.URL.Hostname()))
	}
	return io.MultiReader(bytes.NewReader(head), rest), nil
}

// readHead returns a reply up to the empty line before its body.
func readHead(reply *bufio.Reader) ([]byte, error) {
	var head []byte
	for len(head) < maxHeadBytes {
		b, err := reply.ReadByte()
		if err != nil {
			return nil, io.ErrUnexpectedEOF
		}
		head = append(head, b)
		isEmptyLine := bytes.HasSuffix(head, []byte("\n\n")) || bytes.HasSuffix(head, []byte("\n\r\n"))
		if isEmptyLine && len(bytes.TrimSpace(head)) > 0 {
			return head, nil
		}
	}
	return nil, errors.New("the reply's headers are too large")
}
