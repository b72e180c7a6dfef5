package fetch

import (
	"bytes"
	"io"
	"net/http"
	"time"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/capture"
)

// A fetch may stop before the end of a body: at the end of its compressed data, or since it has
// seen enough. A tee then reads on within these bounds, to have the body whole if it can.
const (
	drainBytes   = 64 << 10
	drainTimeout = time.Second
)

// A tee copies a body as it comes off the wire, and passes the response on when that is closed.
type tee struct {
	wire    io.ReadCloser
	abort   func() // ends a read that is blocked
	capture *capture.Capture
	keep    func(*capture.Capture)

	copied   bytes.Buffer
	hasEnded bool
}

// tee has a response captured, if the fetch asks for that.
func (t *trip) tee(resp *answer) {
	if t.req.Capture == nil {
		return
	}
	address := *t.hop.URL
	address.User, address.Fragment, address.RawFragment = nil, "", ""
	resp.Body = &tee{
		wire: resp.Body, abort: func() { resp.cancel(nil) }, keep: t.req.Capture,
		capture: &capture.Capture{URL: address.String(), Time: time.Now().UTC(), Status: resp.StatusCode, Header: resp.Header.Clone()},
	}
}

func (t *tee) Read(p []byte) (int, error) {
	n, err := t.wire.Read(p)
	if t.copied.Len() <= capture.MaxBytes {
		t.copied.Write(p[:n])
	}
	t.hasEnded = t.hasEnded || err == io.EOF
	return n, err
}

func (t *tee) Close() error {
	if !t.hasEnded {
		timer := time.AfterFunc(drainTimeout, t.abort)
		_, _ = io.CopyN(io.Discard, t, drainBytes) // hasEnded says how it went
		timer.Stop()
	}
	c := t.capture
	c.Body = t.copied.Bytes()
	if !t.hasEnded || len(c.Body) > capture.MaxBytes {
		c.Body, c.Lacks = bytes.Clone(c.Body[:min(len(c.Body), capture.CutBytes)]), "it was not read to its end"
	}
	t.keep(c)
	return t.wire.Close()
}

// Decoded returns a captured response as the page that a fetch makes of it, with at most
// limit bytes of its body. With an error, the page has what could be decoded.
func Decoded(c *capture.Capture, limit int64) (*page.Source, error) {
	src := &page.Source{URL: c.URL, Status: c.Status, Header: http.Header{}}
	for name, values := range c.Header {
		if name != "Content-Encoding" && name != "Content-Length" {
			src.Header[name] = values
		}
	}
	if c.Header.Get("Content-Encoding") == "" {
		src.Body = c.Body[:min(int64(len(c.Body)), limit)]
		return src, nil
	}
	b := &body{Reader: bytes.NewReader(c.Body)}
	defer b.Close()
	err := b.decode(c.Header)
	if err == nil {
		src.Body, err = io.ReadAll(io.LimitReader(b, limit))
	}
	return src, err
}
