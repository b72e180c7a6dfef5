package fetch

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"errors"
	"io"
)

const (
	gzipMagic        = "\x1f\x8b"
	gzipTrailerBytes = 8
	// tailBytes is enough for a document's last tag, and the white space after it.
	tailBytes = 64
)

// A gzipReader reads gzip as browsers do, which is without a look at the trailer. Unlike
// them it fails if the data itself stops early, unless that is at the end of an HTML document.
type gzipReader struct {
	in     *bufio.Reader
	member io.Reader // nil before a member's header
	tail   []byte    // the last bytes that were decoded
}

func (g *gzipReader) Read(p []byte) (int, error) {
	if g.member == nil {
		if err := g.nextMember(); err != nil {
			return 0, err
		}
	}
	n, err := g.member.Read(p)
	g.tail = append(g.tail, p[max(n-tailBytes, 0):n]...)
	g.tail = g.tail[max(len(g.tail)-tailBytes, 0):]
	switch {
	case err == io.EOF:
		g.member = nil
		_, err = g.in.Discard(gzipTrailerBytes)
	case errors.Is(err, io.ErrUnexpectedEOF) && !errors.As(err, new(*Error)) && g.endsDocument():
		err = io.EOF // the server has flushed the page, and never closed the stream
	}
	return n, err
}

func (g *gzipReader) endsDocument() bool {
	return bytes.HasSuffix(bytes.ToLower(bytes.TrimSpace(g.tail)), []byte("</html>"))
}

// nextMember returns io.EOF if nothing follows, or only rubbish.
func (g *gzipReader) nextMember() error {
	magic, err := g.in.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if string(magic) != gzipMagic {
		return io.EOF
	}
	// From a bufio.Reader, this takes the header and no more.
	if _, err := gzip.NewReader(g.in); err != nil {
		return err
	}
	g.member = flate.NewReader(g.in)
	return nil
}
