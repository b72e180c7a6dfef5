package streams

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

const (
	// maxInline bounds a body on a server that would take more.
	maxInline = 256 << 10
	// headroom is what a message may need beside its body: headers, and the names of a result's blobs.
	headroom = 8 << 10
	// minPayload is the least max_payload with which Trawl works.
	minPayload = 16 << 10
	// maxValue bounds a bucket's value once it is decompressed.
	maxValue = 8 << 20
)

// ErrUnfit means that a server's limits leave no room for Trawl, so that waiting is of no use.
var ErrUnfit = errors.New("the limits of the NATS server or account are too tight")

// MaxInline returns the size of the largest body that travels in a message.
func (c *Conn) MaxInline() int { return min(c.MaxBody(), maxInline) }

// MaxBody returns the size of the largest body that the server takes.
func (c *Conn) MaxBody() int {
	limit := int(c.NATS.MaxPayload())
	if limit == 0 { // it has not been reached yet
		return maxInline
	}
	return max(limit, minPayload) - headroom
}

func (c *Conn) checkPayload() error {
	if limit := c.NATS.MaxPayload(); limit > 0 && limit < minPayload {
		return fmt.Errorf("%w: max_payload is %d bytes; raise it to at least %d", ErrUnfit, limit, minPayload)
	}
	return nil
}

// packValue compresses a bucket's value if it would not fit into a message.
func (c *Conn) packValue(value []byte) []byte {
	if len(value) <= c.MaxBody() {
		return value
	}
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, _ = compressor.Write(value) // a Buffer takes all
	_ = compressor.Close()
	return packed.Bytes()
}

// unpackValue is the reverse of packValue. No other value starts as gzip does, so one that is damaged is left for its reader to report.
func unpackValue(value []byte) []byte {
	if !bytes.HasPrefix(value, []byte("\x1f\x8b")) {
		return value
	}
	decompressor, err := gzip.NewReader(bytes.NewReader(value))
	if err != nil {
		return value
	}
	unpacked, err := io.ReadAll(io.LimitReader(decompressor, maxValue))
	if err != nil {
		return value
	}
	return unpacked
}
