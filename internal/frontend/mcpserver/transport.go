package mcpserver

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// newTransport returns a transport that can be closed, as a terminal or a blocking pipe
// cannot, and that calls ended at the end of its input.
func newTransport(in io.Reader, out io.Writer, ended func()) mcp.Transport {
	r, messages := io.Pipe()
	replies := &lineWriter{w: out}
	go func() { // it may outlive Run, in a read that nothing can interrupt
		defer ended()
		_ = messages.CloseWithError(sift(in, messages, replies))
	}()
	return &mcp.IOTransport{Reader: r, Writer: replies, MaxLineLength: tasks.MaxJobBytes}
}

// sift passes on the lines that are messages, and answers the others itself. The
// SDK would hang up at the first, and with that cancel every job of the client.
func sift(in io.Reader, messages, replies io.Writer) (err error) {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, tasks.MaxJobBytes)
	for err == nil && lines.Scan() {
		switch line := bytes.TrimSpace(lines.Bytes()); {
		case len(line) == 0:
		case !json.Valid(line):
			err = refuse(replies, jsonrpc.CodeParseError, "the line is not JSON; send one message a line")
		case !isMessage(line):
			err = refuse(replies, jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message")
		default:
			_, err = fmt.Fprintf(messages, "%s\n", line)
		}
	}
	return cmp.Or(err, lines.Err())
}

// isMessage takes a batch too, which earlier versions of the protocol allow.
func isMessage(line []byte) bool {
	var batch []json.RawMessage
	if json.Unmarshal(line, &batch) != nil || len(batch) == 0 {
		batch = []json.RawMessage{line}
	}
	return !slices.ContainsFunc(batch, func(message json.RawMessage) bool {
		_, err := jsonrpc.DecodeMessage(message)
		return err != nil
	})
}

func refuse(replies io.Writer, code int, message string) error {
	_, err := fmt.Fprintf(replies, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, message)
	return err
}

// A lineWriter keeps the SDK's lines and sift's apart. Each writes a line at a time.
type lineWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lineWriter) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(line)
}

// Close leaves standard output open.
func (*lineWriter) Close() error { return nil }
