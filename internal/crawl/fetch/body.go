package fetch

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// minPace, in bytes a second, is the least at which a body must come, once
	// it has had the request's timeout. It ends a response that drips for ever.
	minPace = 16 << 10
	// maxErrorBytes is how much is read of a page that only explains a status.
	maxErrorBytes = 1 << 20
	maxCodings    = 3
	sniffBytes    = 512
)

// A body is a response's body, decoded and within limits.
type body struct {
	io.Reader
	closers []func()
}

func (b *body) Close() error {
	for _, closer := range slices.Backward(b.closers) {
		closer()
	}
	b.closers = nil
	return nil
}

// openBody replaces the body of resp, and refuses one that will not be read
// before it is downloaded. A page that is a success it reads into t.last. cancel ends the request.
func (t *trip) openBody(ctx context.Context, cancel context.CancelCauseFunc, resp *http.Response) error {
	wire := resp.Body
	watchdog := time.AfterFunc(t.req.Timeout, func() {
		cancel(tasks.Errorf(tasks.CodeTimeout, "the page does not end: after %s (nav_timeout), "+
			"it came slower than the limit of %d KiB a second", t.req.Timeout, minPace>>10))
	})
	paced := &pacedReader{
		r: wire, watchdog: watchdog, timeout: t.req.Timeout, deadline: time.Now().Add(t.req.Timeout),
		cause: func() error { return context.Cause(ctx) },
	}
	b := &body{Reader: paced, closers: []func(){func() {
		watchdog.Stop()
		_ = wire.Close()
		cancel(nil)
	}}}
	resp.Body, resp.Uncompressed = b, true // colly would otherwise gunzip it again, with no limit

	if resp.StatusCode >= http.StatusMultipleChoices {
		if resp.Header.Get("Location") == "" {
			_ = b.decode(resp.Header) // the status says enough without it
		}
		b.Reader = lenientReader{io.LimitReader(b.Reader, maxErrorBytes)}
		return nil
	}
	if !t.isPage {
		return b.decode(resp.Header)
	}

	paced.r = &cappedReader{r: wire, left: page.MaxBytes}
	contentType := resp.Header.Get("Content-Type")
	if strings.HasPrefix(contentType, "text/event-stream") {
		return tasks.Errorf(tasks.CodeUnsupportedType, "it is a stream of events, not a page")
	}
	if err := b.decode(resp.Header); err != nil {
		return err
	}
	buffered := bufio.NewReaderSize(b.Reader, sniffBytes)
	head, err := buffered.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := page.Sniff(page.TypeAt(t.hop.URL.String(), contentType), head); err != nil {
		return err
	}
	if resp.ContentLength > page.MaxBytes {
		return page.ErrTooLarge
	}
	// colly would read the page in pieces of growing size, and copy them together. It is left an empty body.
	b.Reader = http.NoBody
	content, err := readSized(&cappedReader{r: buffered, left: page.MaxBytes}, resp)
	if err == nil {
		t.last.Body = content
	}
	return err
}

// readSized is [io.ReadAll] for the decoded body of resp. It allocates once if the response has said how long that is.
func readSized(decoded io.Reader, resp *http.Response) ([]byte, error) {
	const mostTrusted = 4 << 20 // a server could ask for memory that it never fills
	if resp.ContentLength <= 0 || resp.ContentLength > mostTrusted || resp.Header.Get("Content-Encoding") != "" {
		return io.ReadAll(decoded)
	}
	var content bytes.Buffer
	content.Grow(int(resp.ContentLength) + bytes.MinRead)
	_, err := content.ReadFrom(decoded)
	return content.Bytes(), err
}

// decode undoes the body's content codings. As a browser does, it takes one
// that it does not know for none.
func (b *body) decode(header http.Header) error {
	listed := strings.ToLower(strings.Join(header.Values("Content-Encoding"), ","))
	codings := strings.FieldsFunc(listed, func(r rune) bool { return r == ',' || r == ' ' })
	if len(codings) > maxCodings {
		return tasks.Errorf(tasks.CodeTooLarge, "the page is compressed more than the limit of %d times", maxCodings)
	}
	for _, coding := range slices.Backward(codings) {
		in := bufio.NewReader(b.Reader)
		magic, err := in.Peek(2)
		b.Reader = in
		if len(magic) == 0 && errors.Is(err, io.EOF) {
			return nil
		}
		out, decodeErr := b.decoder(coding, in, magic)
		if decodeErr != nil {
			return classify(decodeErr)
		}
		b.Reader = decodedReader{out}
	}
	return nil
}

func (b *body) decoder(coding string, in *bufio.Reader, magic []byte) (io.Reader, error) {
	switch coding {
	case "gzip", "x-gzip":
		if string(magic) == gzipMagic { // some servers say so of what is plain
			return &gzipReader{in: in}, nil
		}
	case "deflate": // meant to have zlib's header, and often sent without
		if len(magic) == 2 && magic[0]&0x0f == 8 && (int(magic[0])<<8|int(magic[1]))%31 == 0 {
			_, _ = in.Discard(len(magic)) // and its trailer may be missing
		}
		return flate.NewReader(in), nil
	case "br":
		return brotli.NewReader(in), nil
	case "zstd":
		const maxWindow = 8 << 20 // as RFC 9659 sets it for HTTP
		out, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err == nil {
			b.closers = append(b.closers, out.Close)
		}
		return out, err
	}
	return in, nil
}

// A decodedReader gives a decoder's errors a meaning.
type decodedReader struct{ r io.Reader }

func (d decodedReader) Read(p []byte) (int, error) {
	n, err := d.r.Read(p)
	if err == nil || err == io.EOF {
		return n, err
	}
	return n, classify(err)
}

// A pacedReader earns more time with each byte, but no one pause may be longer than the timeout.
type pacedReader struct {
	r        io.Reader
	watchdog *time.Timer
	timeout  time.Duration
	deadline time.Time
	cause    func() error
}

func (r *pacedReader) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	r.deadline = r.deadline.Add(time.Duration(n) * time.Second / minPace)
	r.watchdog.Reset(min(time.Until(r.deadline), r.timeout))
	if err == nil || err == io.EOF {
		return n, err
	}
	return n, cmp.Or(r.cause(), classify(err))
}

// A cappedReader fails, where io.LimitReader would pretend to have ended.
type cappedReader struct {
	r    io.Reader
	left int
}

func (r *cappedReader) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	r.left -= n
	if r.left < 0 {
		return 0, page.ErrTooLarge
	}
	return n, err
}

// A lenientReader takes any failure for the end.
type lenientReader struct{ r io.Reader }

func (r lenientReader) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	if err != nil {
		err = io.EOF
	}
	return n, err
}
